"""PNG and APNG, as browsers show them. Pillow is stricter, and takes text for settings."""

import functools
import itertools
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from quantize.color.pixels import NO_COLORS, OPAQUE, TRANSPARENT
from quantize.decode import normalize
from quantize.decode.ahead import decoded_ahead
from quantize.decode.layers import Disposal, Layer, composite
from quantize.decode.options import DecodeOptions, check_size
from quantize.decode.png_pixels import PixelFormat, decode
from quantize.decode.png_tags import info_of
from quantize.errors import QuantizeError
from quantize.image.pictures import Picture, Source
from quantize.image.png_parts import END, PIXEL_DATA, TEXT_CHUNKS, Chunk, chunks
from quantize.native.arrays import Array

GREY, RGB, INDEXED, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
CHANNELS = {GREY: 1, RGB: 3, INDEXED: 1, GREY_ALPHA: 2, RGBA: 4}
DEPTHS = dict.fromkeys(CHANNELS, (8, 16)) | {GREY: (1, 2, 4, 8, 16), INDEXED: (1, 2, 4, 8)}
FRAME_CONTROL = struct.Struct(">4x4I2H2B")
SEQUENCE_BYTES = 4
USUAL_TICKS_A_SECOND = 100


class Header(NamedTuple):
    size: tuple[int, int]
    color_type: int
    pixel_format: PixelFormat
    frames: int  # as declared; 0 if it is no APNG
    plays: int
    chunks: list[Chunk]  # those before the pixels


def open_png(file: BinaryIO, options: DecodeOptions) -> Source:
    header = _header(file)
    check_size(header.size, options.max_pixels)
    length = _frame_count(file, header.frames)
    check_size(header.size, options.max_pixels, length or 1)
    is_grey = header.color_type in (GREY, GREY_ALPHA)

    def still() -> Picture:
        compressed, late = bytearray(), []
        for kind, content in chunks(file):
            if kind == b"IDAT":
                compressed += content
            elif compressed and (kind == b"eXIf" or kind in TEXT_CHUNKS):
                late.append((kind, content))
        pixels = decode(compressed, header.size, header.pixel_format, options.jobs)
        return normalize.from_pixels(pixels, info_of(header.chunks + late), is_grey, options)

    def frames() -> Iterator[Picture]:
        info = info_of(header.chunks)
        layer = functools.partial(_layer, header.pixel_format, options.max_pixels)
        stored = itertools.islice(_stored_frames(file), length)
        layers = decoded_ahead(layer, stored, min(options.jobs, length))
        for pixels, duration in composite(header.size, layers):
            yield normalize.from_pixels(pixels, info, is_grey, options)._replace(duration=duration)

    if length > 1:
        return Source(frames, "animation", length=length, plays=header.plays)
    return Source(frames if length else lambda: iter([still()]))


def color_table(file: BinaryIO) -> Array:
    header = _header(file)
    table = header.pixel_format.table
    return NO_COLORS if table is None or header.color_type == GREY else table


def _header(file: BinaryIO) -> Header:
    early = list(itertools.takewhile(lambda one: one[0] != b"IDAT", chunks(file)))
    first = dict(reversed(early))
    if b"CgBI" in first:
        raise QuantizeError("this is Apple's CgBI, not a standard PNG; export it as PNG first")
    if b"IHDR" not in first:
        raise QuantizeError("the PNG is damaged or cut short: it has no header")
    width, height, depth, color_type, method, interlace = struct.unpack(">IIBBHB", first[b"IHDR"])
    if depth not in DEPTHS.get(color_type, ()) or method or interlace > 1:
        raise QuantizeError("the PNG is damaged: its header is invalid")

    channels, clear = CHANNELS[color_type], first.get(b"tRNS", b"")
    table = key = None
    if color_type in (GREY, RGB) and len(clear) >= 2 * channels:
        key = np.frombuffer(clear, ">u2", channels) & np.uint16((1 << depth) - 1)
    if color_type == GREY:
        greys = normalize.to_bytes(np.arange(1 << depth, dtype=np.uint16), (1 << depth) - 1)
        table = greys * np.uint32(0x010101) | np.uint32(OPAQUE)
        if key is not None:
            table[key] = TRANSPARENT
    elif color_type == INDEXED:
        if not first.get(b"PLTE"):
            raise QuantizeError("the PNG is damaged: it has no palette")
        table = normalize.table_of(first[b"PLTE"], clear)
    animation = first.get(b"acTL", b"")
    frames, plays = int.from_bytes(animation[:4]), int.from_bytes(animation[4:8])
    stored = PixelFormat(depth, channels, bool(interlace), table, key)
    return Header((width, height), color_type, stored, frames, plays, early)


def _frame_count(file: BinaryIO, declared: int) -> int:
    if not declared:
        return 0
    found = sum(kind == b"fcTL" for kind, _ in chunks(file))
    file.seek(-len(END), os.SEEK_END)
    if found < declared and file.read() != END:
        raise QuantizeError(f"the PNG is cut short: it has {found} of its {declared} frames")
    return min(found, declared)


def _layer(stored: PixelFormat, max_pixels: int, frame: tuple[bytes, bytearray]) -> Layer:
    control, compressed = frame
    width, height, left, top, ticks, rate, disposal, blend = FRAME_CONTROL.unpack(control)
    check_size((width, height), max_pixels)
    pixels = decode(compressed, (width, height), stored)
    duration = 1000 * ticks / (rate or USUAL_TICKS_A_SECOND)
    return Layer(pixels, (left, top), bool(blend), Disposal(disposal), duration)


def _stored_frames(file: BinaryIO) -> Iterator[tuple[bytes, bytearray]]:
    """Pixels that precede all frame controls are only for viewers without animation."""
    control, compressed, sequence = None, bytearray(), itertools.count()
    for kind, content in chunks(file):
        if kind in (b"fcTL", b"fdAT"):
            if int.from_bytes(content[:SEQUENCE_BYTES]) != next(sequence):
                raise QuantizeError("the PNG is damaged: its frames are out of order")
        if kind == b"fcTL":
            if control is not None:
                yield control, compressed
            control, compressed = content, bytearray()
        elif kind in PIXEL_DATA:
            compressed += content[SEQUENCE_BYTES:] if kind == b"fdAT" else content
    if control is not None:
        yield control, compressed

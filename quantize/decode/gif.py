"""GIF, as browsers show it. Pillow undoes the LZW, but would compose the frames wrongly."""

import itertools
import struct
from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from PIL import Image

from quantize.color.pixels import MOST_COLORS, TRANSPARENT
from quantize.decode import normalize
from quantize.decode.ahead import decoded_ahead
from quantize.decode.layers import Disposal, Layer, composite
from quantize.decode.options import DecodeOptions, check_size
from quantize.errors import QuantizeError
from quantize.image.gif_blocks import CONTROL, LOOPS, Extension, Raster, Screen, blocks, joined
from quantize.image.pictures import Picture, Source
from quantize.native.arrays import Array

CONTROL_FIELDS = struct.Struct("<BHB")  # flags, centiseconds, clear index
DISPOSALS = {2: Disposal.CLEAR, 3: Disposal.RESTORE, 4: Disposal.RESTORE}  # 4 is Netscape's
LOOP_COUNT = b"\x01"
GREYS = bytes(level for level in range(MOST_COLORS) for _ in "RGB")  # for want of any table
NO_CLEAR_INDEX = -1

Stored = tuple[Raster, Array, Disposal, float]  # an image, with its colours, disposal and duration


def open_gif(file: BinaryIO, options: DecodeOptions) -> Source:
    (width, height), length, plays = (0, 0), 0, 1
    for block in blocks(file):
        match block:
            case Screen():
                width, height = block.size
            case Raster(corner=(left, top), size=(across, down)):
                if not length:  # browsers widen the screen for the first image, and no other
                    width, height = max(width, left + across), max(height, top + down)
                if across and down:
                    check_size(block.size, options.max_pixels)
                length += 1
            case Extension(_, [_, loop, *_]) if block.application in LOOPS:
                if loop.startswith(LOOP_COUNT):
                    repeats = int.from_bytes(loop[1:3], "little")
                    plays = repeats and repeats + 1
    if not length:
        raise QuantizeError("the GIF holds no image")
    check_size((width, height), options.max_pixels, length)

    def pictures() -> Iterator[Picture]:
        layers = decoded_ahead(_layer, _images(file), min(options.jobs, length))
        for pixels, duration in composite((width, height), layers):
            yield Picture(pixels, duration=duration)

    return Source(pictures, "animation" if length > 1 else "still", length=length, plays=plays)


def is_animated(file: BinaryIO) -> bool:
    return len(list(itertools.islice(_images(file), 2))) > 1


def color_table(file: BinaryIO) -> Array:
    """That of the first image."""
    return next(_images(file))[1]


def _images(file: BinaryIO) -> Iterator[Stored]:
    shared_table, flags, centiseconds, clear = b"", 0, 0, 0
    for block in blocks(file):
        match block:
            case Screen():
                shared_table = block.table
            case Extension(label, [fields, *_]) if label == CONTROL:
                flags, centiseconds, clear = CONTROL_FIELDS.unpack_from(fields)
            case Raster():
                colors = normalize.table_of(block.table or shared_table or GREYS)
                if flags & 1:
                    colors[clear] = TRANSPARENT
                yield block, colors, DISPOSALS.get(flags >> 2 & 7, Disposal.KEEP), 10 * centiseconds
                flags = centiseconds = 0


def _layer(image: Stored) -> Layer:
    raster, colors, disposal, duration = image
    return Layer(colors[_indices(raster)], raster.corner, True, disposal, float(duration))


def _indices(raster: Raster) -> Array:
    if not all(raster.size):
        return np.empty((0, 0), np.uint8)
    settings = raster.code_bits, raster.interlaced, NO_CLEAR_INDEX
    return np.asarray(Image.frombytes("L", raster.size, joined(raster.parts), "gif", *settings))

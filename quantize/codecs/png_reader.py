"""What Pillow's PNG decoder leaves out: checksums, cICP, exact colour keys, and speed."""

import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import deflate
import numpy as np
from PIL import Image, PngImagePlugin

from quantize.codecs.text import PNG_CHUNKS_KEY
from quantize.color.pixels import OPAQUE, TRANSPARENT
from quantize.errors import QuantizeError
from quantize.native import helper, kernel
from quantize.native.arrays import Array, U8x1, U8x2, U32x2
from quantize.native.vector import choose

SIGNATURE = b"\x89PNG\r\n\x1a\n"
SUB, UP, AVERAGE, PAETH = 1, 2, 3, 4
GREY_KEY_SCALES = {"L;2": 85, "L;4": 17}
TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt"}
LATE_METADATA = {b"eXIf", b"iTXt", b"zTXt"}  # Pillow finds these after the pixels only by decoding


def decode(image: Any, file: BinaryIO) -> Array | None:
    """Check and complete the opened `image`. Returns its pixels, or None to leave them to Pillow.

    Plain 8-bit RGB and RGBA, which nearly all large PNG files are, decode twice as fast here.
    """
    raw_mode = image.tile[0].args
    is_plain = raw_mode in ("RGB", "RGBA") and not image.is_animated
    is_plain = is_plain and not image.info.keys() & {"interlace", "transparency"}
    compressed = bytearray()
    for kind, content in _chunks(file):
        if kind in TEXT_CHUNKS:
            image.info.setdefault(PNG_CHUNKS_KEY, []).append((kind, content))
        if kind == b"cICP" and len(content) >= 2:
            image.info["cicp"] = content[0], content[1]
        elif kind == b"IDAT" and is_plain:
            compressed += content
        elif kind in LATE_METADATA and compressed:
            is_plain = False
    if "transparency" in image.info and raw_mode in GREY_KEY_SCALES:
        image.info["transparency"] *= GREY_KEY_SCALES[raw_mode]
    if "transparency" in image.info and raw_mode == "RGB;16B" and not image.is_animated:
        return _with_deep_color_key(image, file)
    if not is_plain:
        return None

    size = image.height * (image.width * len(raw_mode) + 1)
    try:
        lines = np.frombuffer(deflate.zlib_decompress(compressed, size), np.uint8)
    except deflate.DeflateError:
        raise QuantizeError("the PNG's pixel data are damaged") from None
    del compressed
    pixels = np.empty((image.height, image.width), np.uint32)
    zeros = np.zeros(size // image.height, np.uint8)
    if len(lines) != size or not _unfilter(lines.reshape(image.height, -1), zeros, pixels):
        raise QuantizeError("the PNG's pixel data are damaged")
    return pixels


def _chunks(file: BinaryIO) -> Iterator[tuple[bytes, bytes]]:
    end = file.seek(0, 2)
    file.seek(len(SIGNATURE))
    while len(head := file.read(8)) == 8:
        length, kind = struct.unpack(">I4s", head)
        if file.tell() + length + 4 > end:
            break
        content = file.read(length)
        if deflate.crc32(content, deflate.crc32(kind)) != int.from_bytes(file.read(4)):
            raise QuantizeError("the PNG is damaged: a checksum is wrong")
        if kind == b"IEND":
            return
        yield kind, content
    raise QuantizeError("the PNG is cut short")


def _with_deep_color_key(image: Image.Image, file: BinaryIO) -> Array:
    """Pillow keeps only high bytes, so the low ones come from reading in the other byte order."""
    high = np.asarray(image).astype(np.uint32)
    file.seek(0)
    again = PngImagePlugin.PngImageFile(file)
    again.tile = [again.tile[0]._replace(args="RGB;16L")]
    is_key = (high << 8 | np.asarray(again) == image.info["transparency"]).all(axis=2)
    pixels = high[..., 0] | high[..., 1] << 8 | high[..., 2] << 16 | np.uint32(OPAQUE)
    return np.where(is_key, np.uint32(TRANSPARENT), pixels)


@helper
def paeth(left: Any, above: Any, corner: Any) -> Any:
    """The neighbour nearest to left + above − corner, by thresholds instead of distances."""
    low, high = min(left, above), max(left, above)
    threshold = 3 * np.int64(corner) - left - above
    return choose(threshold <= low, high, choose(high <= threshold, low, corner))


@helper
def _unfilter_line(line: Any, prior: Any, method: int, channels: int) -> None:
    later, prior_later = line[channels:], prior[channels:]
    if method == UP:
        for i in range(len(line)):
            line[i] += prior[i]
    elif method == SUB:
        for i in range(len(later)):
            later[i] += line[i]
    elif method == AVERAGE:
        for i in range(channels):
            line[i] += prior[i] >> 1
        for i in range(len(later)):
            later[i] += (line[i] + prior_later[i]) >> 1
    elif method == PAETH:
        for i in range(channels):
            line[i] += prior[i]
        for i in range(len(later)):
            later[i] += paeth(line[i], prior_later[i], prior[i])


@kernel
def _unfilter(lines: U8x2, zeros: U8x1, pixels: U32x2) -> int:
    """Undo the filters in place, and pack the pixels. Returns whether every filter was known."""
    height, width = pixels.shape
    channels = (lines.shape[1] - 1) // width
    for y in range(height):
        line, out = lines[y, 1:], pixels[y]
        if lines[y, 0] > PAETH:
            return False
        prior = lines[y - 1, 1:] if y else zeros[1:]
        _unfilter_line(line, prior, lines[y, 0], channels)
        if channels == 3:
            for x in range(width):
                out[x] = line[3 * x] | line[3 * x + 1] << 8 | line[3 * x + 2] << 16 | OPAQUE
        else:
            for x in range(width):
                color = line[4 * x] | line[4 * x + 1] << 8 | line[4 * x + 2] << 16
                out[x] = color | line[4 * x + 3] << 24 if line[4 * x + 3] else TRANSPARENT
    return True

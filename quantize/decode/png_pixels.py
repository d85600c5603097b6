"""A PNG's compressed scanlines to pixels, by libdeflate and kernels: twice as fast as Pillow."""

import contextlib
import functools
import zlib
from typing import NamedTuple

import deflate
import numpy as np

from quantize.color.pixels import OPAQUE, TRANSPARENT, pack, without_hidden_color
from quantize.decode import normalize
from quantize.errors import QuantizeError
from quantize.image.png_parts import AVERAGE, PAETH, SUB, UP, paeth
from quantize.native import in_threads, kernel
from quantize.native.arrays import Array, U8x1, U8x2, U32x2

ZLIB_HEADER_BYTES = 2
ADAM7 = (
    *(np.s_[::8, ::8], np.s_[::8, 4::8], np.s_[4::8, ::4], np.s_[::4, 2::4]),
    *(np.s_[2::4, ::2], np.s_[::2, 1::2], np.s_[1::2, :]),
)
TO_RGBA = {2: [0, 0, 0, 1], 3: [0, 1, 2, 2], 4: [0, 1, 2, 3]}  # by the number of channels
LEAST_THREADED_BYTES = 1 << 22  # outweigh starting threads for each diagonal
MOST_TILES_ACROSS, BANDS_PER_THREAD = 4, 8
DAMAGED = "the PNG's pixel data are damaged or cut short"


class PixelFormat(NamedTuple):
    depth: int
    channels: int
    interlaced: bool
    table: Array | None  # with one channel, the pixel that each value stands for
    key: Array | None  # with three, the samples that stand for a clear pixel


def decode(
    compressed: bytearray, size: tuple[int, int], stored: PixelFormat, jobs: int = 1
) -> Array:
    """It empties `compressed`, to make room."""
    bits = stored.depth * stored.channels
    pixels = np.empty(size[::-1], np.uint32)
    passes = [pixels[grid] for grid in ADAM7] if stored.interlaced else [pixels]
    passes = [part for part in passes if part.size]
    ends = np.cumsum([len(part) * (1 + (part.shape[1] * bits + 7) // 8) for part in passes])
    stream = np.frombuffer(_inflated(compressed, int(ends[-1])), np.uint8)
    compressed.clear()
    for part, content in zip(passes, np.split(stream, ends[:-1]), strict=True):
        lines = content.reshape(len(part), -1)
        _unfilter(lines, max(1, bits // 8), jobs)
        convert = functools.partial(_convert, lines, part, stored)
        in_threads(convert, normalize.strips(*part.shape), jobs)
    return pixels


def _inflated(compressed: bytearray, size: int) -> bytearray:
    with contextlib.suppress(deflate.DeflateError):
        if len(whole := deflate.zlib_decompress(compressed, size)) == size:
            return whole  # type: ignore[no-any-return]
    # Browsers stop at the last row, and so overlook surplus rows and the stream's checksum.
    with contextlib.suppress(zlib.error):
        raw = zlib.decompressobj(-zlib.MAX_WBITS)
        if len(start := raw.decompress(compressed[ZLIB_HEADER_BYTES:], size)) == size:
            return bytearray(start)
    raise QuantizeError(DAMAGED)


def _unfilter(lines: Array, step: int, jobs: int) -> None:
    """A byte depends on those above it and to its left, so threads take tiles along diagonals."""
    if lines[:, 0].max() > PAETH:
        raise QuantizeError(DAMAGED)
    height, width = len(lines), lines.shape[1] - 1
    across = min(jobs, MOST_TILES_ACROSS) if lines.size > LEAST_THREADED_BYTES else 1
    down, zeros = 1 + BANDS_PER_THREAD * (across - 1), np.zeros(1 + width, np.uint8)

    def unfilter_tile(tile: tuple[int, int]) -> None:
        band, column = tile
        rows = height * band // down, height * (band + 1) // down
        columns = width * column // across, width * (column + 1) // across
        _unfilter_tile(lines, zeros, step, *rows, *columns)

    for diagonal in range(down + across - 1):
        tiles = [(diagonal - column, column) for column in range(across)]
        in_threads(unfilter_tile, [tile for tile in tiles if 0 <= tile[0] < down], jobs)


def _convert(lines: Array, pixels: Array, stored: PixelFormat, rows: slice) -> None:
    if stored.depth == 8 and stored.channels >= 3 and stored.key is None and not stored.interlaced:
        _copy_pixels(lines[rows], pixels[rows])
    else:
        pixels[rows] = _pixels(_samples(lines[rows, 1:], stored.depth), pixels.shape[1], stored)


def _samples(lines: Array, depth: int) -> Array:
    if depth >= 8:
        return lines.view(f">u{depth // 8}")
    shifts = np.arange(8 - depth, -1, -depth, dtype=np.uint8)
    return (lines[..., None] >> shifts & (1 << depth) - 1).reshape(len(lines), -1)


def _pixels(samples: Array, width: int, stored: PixelFormat) -> Array:
    if stored.table is not None:
        return stored.table.take(samples[:, :width])
    samples = samples.reshape(len(samples), width, stored.channels)
    rgba = normalize.to_bytes(samples).take(TO_RGBA[stored.channels], axis=2)
    if stored.channels == 3:
        rgba[..., 3] = 255 if stored.key is None else 255 * (samples != stored.key).any(axis=2)
    return without_hidden_color(pack(rgba))


@kernel
def _unfilter_tile(
    lines: U8x2, zeros: U8x1, step: int, top: int, bottom: int, start: int, stop: int
) -> None:
    """In place; `step` is a pixel's bytes."""
    first = max(start, step)  # those before it have nothing to their left
    for y in range(top, bottom):
        method, line, prior = lines[y, 0], lines[y, 1:], lines[y - 1, 1:] if y else zeros[1:]
        for i in range(start, min(first, stop) if method >= UP else 0):
            line[i] += prior[i] >> (method == AVERAGE)
        own, left = line[first:stop], line[first - step :]
        above, corner = prior[first:], prior[first - step :]
        if method == UP:
            for i in range(len(own)):
                own[i] += above[i]
        elif method == SUB:
            for i in range(len(own)):
                own[i] += left[i]
        elif method == AVERAGE:
            for i in range(len(own)):
                own[i] += (left[i] + above[i]) >> 1
        elif method == PAETH:
            for i in range(len(own)):
                own[i] += paeth(left[i], above[i], corner[i])


@kernel
def _copy_pixels(lines: U8x2, pixels: U32x2) -> None:
    """For plain 8-bit RGB and RGBA, which nearly all large PNG files are."""
    height, width = pixels.shape
    channels = (lines.shape[1] - 1) // width
    for y in range(height):
        line, out = lines[y, 1:], pixels[y]
        if channels == 3:
            for x in range(width):
                out[x] = line[3 * x] | line[3 * x + 1] << 8 | line[3 * x + 2] << 16 | OPAQUE
        else:
            for x in range(width):
                color = line[4 * x] | line[4 * x + 1] << 8 | line[4 * x + 2] << 16
                out[x] = color | line[4 * x + 3] << 24 if line[4 * x + 3] else TRANSPARENT

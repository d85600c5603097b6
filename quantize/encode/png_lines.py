"""A PNG's pixel data: the bit depth, the filter and the deflater that make them smallest."""

from typing import NamedTuple

import deflate
import numpy as np

from quantize.encode import deflater
from quantize.encode.deflater import NO_HINTS, WORD, Hints
from quantize.encode.formats import EncodeOptions
from quantize.encode.packing import packed_rows
from quantize.image.pictures import IndexedImage
from quantize.image.png_parts import NO_FILTER, PAETH, UP, paeth
from quantize.native import in_threads, kernel
from quantize.native.arrays import Array, U8x2

TRIAL_BYTES = 12_000  # of each filter's lines, compressed to choose between them
TRIAL_BANDS = 4
TRIAL_LEVEL = 2
TRIAL_SHARE = 32  # one row in so many chooses the depth
FILTER_MARGIN = 0.95  # a fuller search finds more matches in unfiltered lines than the trial does
DEPTH_MARGIN = 16  # bytes that a needless depth must save
THOROUGH_LEVELS = {"balanced": 10, "best": 12}  # libdeflate's, which are far slower than ours


class _Version(NamedTuple):
    depth: int
    padded: Array  # the lines end to end, and WORD bytes more
    compressed: bytes


def deflated(image: IndexedImage, least_depth: int, options: EncodeOptions) -> tuple[int, bytes]:
    """The depth and the data. Copies fall on whole bytes only at 8 bits, which may then win."""
    packed = packed_rows(np.ascontiguousarray(image.indices), least_depth)
    layouts = {(least_depth, _best_filter(packed))}
    if image.copies and not options.smallest_depth:
        layouts.add((8, NO_FILTER))

    def version(layout: tuple[int, int], rows: slice = slice(None)) -> _Version:
        (depth, method), hints = layout, NO_HINTS
        padded = _filtered((image.indices if depth == 8 else packed)[rows], method)
        if image.copies and layout == (8, NO_FILTER):
            distances = (image.copies.offsets * [image.indices.shape[1] + 1, 1]).sum(axis=1)
            hints = Hints(image.copies.choices[rows].ravel(), distances.astype(np.uint16))
        values = min(len(image.colors) ** (8 // depth), 256)
        return _Version(depth, padded, deflater.compress(padded, hints, values, options.jobs))

    # Ours looks only nearby, and learns its costs from the block before.
    size, height = image.indices.size, len(packed)
    gains_by_search = image.is_artwork or size < deflater.BLOCK or options.effort == "best"
    if len(layouts) > 1 and not gains_by_search:
        band = max(height * deflater.BLOCK // size, height // TRIAL_SHARE, 1)
        middle = slice((height - band) // 2, (height + band) // 2)
        layouts = {min(sorted(layouts), key=lambda one: len(version(one, middle).compressed))}
    versions = [version(layout) for layout in sorted(layouts)]
    if gains_by_search and (level := THOROUGH_LEVELS.get(options.effort)):
        from quantize.encode.thorough import compress

        def searched(one: _Version) -> _Version:
            return one._replace(compressed=compress(one.padded[:-WORD], level, options.jobs))

        versions += in_threads(searched, versions, options.jobs)
    best = min(
        versions, key=lambda one: len(one.compressed) + DEPTH_MARGIN * (one.depth > least_depth)
    )
    return best.depth, best.compressed


def _best_filter(packed: Array) -> int:
    """Differences pay where neighbouring indices are neighbouring shades, as in a grey image."""
    height, width = packed.shape
    band = max(TRIAL_BYTES // TRIAL_BANDS // width, 6)
    starts = (2 * np.arange(TRIAL_BANDS) + 1) * max(height - band, 0) // (2 * TRIAL_BANDS)
    trial = packed
    if height > band * TRIAL_BANDS:
        trial = np.vstack([packed[start : start + band, :TRIAL_BYTES] for start in starts])

    def cost(method: int) -> float:
        size = len(deflate.zlib_compress(_filtered(trial, method)[:-WORD], TRIAL_LEVEL))
        return size * (FILTER_MARGIN if method == NO_FILTER else 1)

    return min((NO_FILTER, UP, PAETH), key=cost)


def _filtered(packed: Array, method: int) -> Array:
    packed = np.ascontiguousarray(packed)
    padded = np.zeros(packed.size + len(packed) + WORD, np.uint8)
    lines = padded[:-WORD].reshape(len(packed), -1)
    lines[1:, 0], lines[:, 1:] = method, packed
    if method == UP:
        lines[1:, 1:] -= packed[:-1]
    elif method == PAETH:
        _subtract_paeth(packed, lines)
    return padded


@kernel
def _subtract_paeth(packed: U8x2, lines: U8x2) -> None:
    for y in range(1, len(packed)):
        row, prior, out = packed[y], packed[y - 1], lines[y, 2:]
        lines[y, 1] -= prior[0]
        for x in range(len(out)):
            out[x] -= paeth(row[x], prior[x + 1], prior[x])

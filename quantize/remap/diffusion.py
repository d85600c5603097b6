"""Error diffusion: each pixel makes up for what its neighbours above and to the left missed."""

from typing import Any, NamedTuple

import numpy as np

from quantize.color.pixels import OPAQUE, hashed
from quantize.color.spaces import Space, to_point
from quantize.color.texture import BLOCK_BITS, Texture
from quantize.native import helper, in_threads, kernel, spans
from quantize.native.arrays import Array, F32x2, I32x1, I64x1, U8x2, U32x2
from quantize.native.vector import (
    Vec4,
    choose,
    load,
    maximum,
    minimum,
    pack,
    store,
    total,
    truncate,
    vec4,
)
from quantize.remap.lookup import NOT_SETTLED, Lookup, nearest, settled_index

# Where a pixel's errors come from, as (rows, columns) from it. A style weighs each.
TAPS = ((0, -2), (-2, 0), (-1, -1), (-1, 0), (-1, 1), (0, -1))

STRIP_ROWS = 128
WARM_UP_ROWS = 8  # dithered and thrown away above each strip, so that no seam shows
ROWS_AT_ONCE = 4  # one pixel waits on the one before, but the CPU can overlap rows
LAG = 3  # pixels by which each of those rows trails the one above
RING = 4  # rows of residuals kept
MARGIN = 2
MOST_MEMO_BITS = 16
ORIGIN = 4.0  # makes every coordinate positive
RUN_COLOR_WEIGHT = 0.7  # a run may stray further in colour than in lightness
MID_LIGHTNESS = np.float32(0.6)  # from a point's first coordinate to the cube root of its light


class Style(NamedTuple):
    """The (n, 4) arrays have a value for each axis; all distances are in the space's own units."""

    taps: F32x2  # the share taken from each of TAPS
    strength: F32x2  # in busy areas; then what full visibility adds to that
    limit: F32x2  # the most that a pixel is pushed, which is what stops stray specks
    cell: float  # targets this close together share one search for their nearest entry
    light_mixing: float = 0.0  # dots mix in linear light, where the lighter counts for more
    run_bonus: float = 0.0  # the squared error worth paying to lengthen a run, which deflates well
    pair_bonus: float = 0.0  # and to begin one
    speck_cost: float = 0.0  # times the fourth power of the lightness error


class _Spot(NamedTuple):
    source: Vec4
    push: Vec4
    opaque: bool


class _Work(NamedTuple):
    residuals: F32x2
    memo: I64x1
    distances: I32x1


def diffuse(
    pixels: Array, texture: Texture, lookup: Lookup, space: Space, style: Style, jobs: int
) -> Array:
    height, width = pixels.shape
    indices = np.empty(pixels.shape, np.uint8)
    # Threads share it: an entry is one word, and is the same whoever writes it.
    memo = np.full(1 << min(MOST_MEMO_BITS, pixels.size.bit_length()), -1)

    def diffuse_strip(rows: slice) -> None:
        first = max(rows.start - WARM_UP_ROWS, 0)
        out = np.empty((rows.stop - first, width), np.uint8)
        residuals = np.zeros((RING * (width + 2 * MARGIN), 4), np.float32)
        work = _Work(residuals, memo, np.empty(len(lookup.rows), np.int32))
        _diffuse(
            pixels[first : rows.stop], texture.rows_from(first), lookup, space, style, work, out
        )
        indices[rows] = out[rows.start - first :]

    in_threads(diffuse_strip, spans(height, STRIP_ROWS), jobs)
    return indices


@kernel
def _diffuse(
    pixels: U32x2,
    texture: Texture,
    lookup: Lookup,
    space: Space,
    style: Style,
    work: _Work,
    out: U8x2,
) -> None:
    height, width = pixels.shape
    stride = width + 2 * MARGIN
    for first_row in range(0, height, ROWS_AT_ONCE):
        rows = min(ROWS_AT_ONCE, height - first_row)
        for step in range(width + LAG * (rows - 1)):
            for row in range(rows):
                y, x = first_row + row, step - LAG * row
                if not 0 <= x < width:
                    continue
                block = np.uint64(y >> BLOCK_BITS), np.uint64(x >> BLOCK_BITS)
                visibility = texture.visibility[block]
                push = _push(style, work.residuals, y, x, stride, visibility)
                push *= texture.openness[block]
                pixel = pixels[np.uint64(y), np.uint64(x)]
                index = settled_index(lookup, pixel)
                if index == NOT_SETTLED:
                    source, opaque = to_point(pixel, space), pixel >= OPAQUE
                    index = _nearest_to_cell(source + push, opaque, lookup, style.cell, work)
                    if style.run_bonus and x >= 2 and texture.openness[block]:
                        index = _thriftiest(
                            index, _Spot(source, push, opaque), out, y, x, lookup, style
                        )
                    error = load(lookup.rows, index) - source
                    brightening = error[0] * error[0] / (source[0] + MID_LIGHTNESS)
                    push -= error + vec4(style.light_mixing, 0, 0, 0) * brightening
                store(work.residuals, (y & (RING - 1)) * stride + x + MARGIN, push)
                out[np.uint64(y), np.uint64(x)] = index


@helper
def _push(style: Style, residuals: Any, y: int, x: int, stride: int, visibility: Any) -> Vec4:
    gathered = vec4(0, 0, 0, 0)
    for tap in range(len(TAPS)):
        down, across = TAPS[tap]
        place = ((y + down) & (RING - 1)) * stride + x + MARGIN + across
        gathered += load(style.taps, tap) * load(residuals, place)
    push = gathered * (load(style.strength, 0) + load(style.strength, 1) * visibility)
    return maximum(minimum(push, load(style.limit, 0)), load(style.limit, 0) * -1)


@helper
def _nearest_to_cell(target: Vec4, opaque: Any, lookup: Lookup, cell: float, work: _Work) -> Any:
    """The entry nearest to the middle of the target's cell; diffusion makes up the difference."""
    place = (target + ORIGIN) * (1 / cell)
    key = 2 * pack(place) + opaque
    slot, tag = (
        hashed(key, MOST_MEMO_BITS) & np.uint64(len(work.memo) - 1),
        np.int64(hashed(key, 55)),
    )
    entry = work.memo[slot]
    if entry >> 8 != tag:
        middle = (truncate(place) + 0.5) * cell - ORIGIN
        work.memo[slot] = entry = tag << 8 | nearest(lookup, middle, opaque, work.distances)
    return entry & 0xFF


@helper
def _thriftiest(
    index: Any, spot: _Spot, out: Any, y: int, x: int, lookup: Lookup, style: Style
) -> Any:
    """Of the nearest entry and the neighbours' entries, the one best worth its bytes."""
    row, column = np.uint64(y), np.uint64(x)
    left, before = out[row, column - np.uint64(1)], out[row, column - np.uint64(2)]
    above = out[row - np.uint64(1), column] if y else left
    bonus = choose(left == before, np.float32(style.run_bonus), np.float32(style.pair_bonus))
    least = _cost(index, spot, vec4(1, 1, 1, 1), lookup, style)
    cost = _cost(left, spot, vec4(1, RUN_COLOR_WEIGHT, RUN_COLOR_WEIGHT, 1), lookup, style) - bonus
    index, least = choose(cost < least, left, index), min(cost, least)
    return choose(_cost(above, spot, vec4(1, 1, 1, 1), lookup, style) < least, above, index)


@helper
def _cost(index: Any, spot: _Spot, weights: Vec4, lookup: Lookup, style: Style) -> Any:
    error = load(lookup.rows, index) - spot.source
    miss, speck = error - spot.push, error[0] * error[0]
    bar = lookup.bars[np.uint8(spot.opaque), np.uint8(index)]
    return total(miss * miss * weights) + (np.float32(style.speck_cost) * speck * speck + bar)

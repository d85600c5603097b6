"""The automatic dither: error diffusion that chooses indices which deflate can copy.

Each row is aimed (its targets and weights), searched (`viterbi`) and then finished, which makes it
a source of copies and of error for the rows below.
"""

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from quantize import tuned
from quantize.color.pixels import OPAQUE
from quantize.color.spaces import ORIGIN, row_to_points
from quantize.color.texture import BLOCK, BLOCK_BITS, TexturedPicture
from quantize.image.pictures import DEFLATE_WINDOW, Copies
from quantize.native import helper, in_threads, kernel, spans
from quantize.native.arrays import Array, F32x1, F32x2, I32x1, I64x1, U8x2
from quantize.native.hashing import ABSENT, hashed
from quantize.native.vector import (
    LANES,
    WIDE,
    choose,
    grid_key,
    load,
    load_wide,
    maximum,
    minimum,
    square_root,
    store,
    truncate,
    vec4,
)
from quantize.remap import viterbi
from quantize.remap.lookup import Lookup, nearest, settled_index
from quantize.remap.viterbi import GROUP, NOWHERE, NUDGE, Costs, Row

STRIP_ROWS = 128
WARM_UP_ROWS = 4  # searched and thrown away above each strip, so that no seam shows
MARGIN = 2 * LANES  # beside each finished row, for the copies that reach past its ends
EXACTLY = np.float32(1e18)  # a weight that allows no error
MEMO_BITS = 15
CELL_ERRORS = 2.0  # targets within this many typical errors share one search for a near entry
FINEST_CELL = 1 / 2048  # cells are numbered in 15 bits
PUSH_ERRORS = 10.0  # the most that a pixel is pushed, which is what stops stray specks


class TrellisOptions(NamedTuple):
    error: float  # the palette's typical one
    price: float  # the squared error that one bit is worth
    copy_groups: int  # how many times LANES places a pixel may be copied from
    strength: float


class Model(NamedTuple):
    taps: F32x2  # by axis: the shares from the left, from above and from above right; the limit
    weights: F32x2  # a row of viterbi's BY_ lanes, over the price
    by_alpha: float
    light_mixing: float
    cell: float
    rows_up: I64x1  # by state
    columns_left: I64x1
    memo: I64x1  # threads share it: an entry is one word, and is the same whoever writes it


class Strip(NamedTuple):
    top: int
    bottom: int
    row: Row
    owed: F32x2  # by the row above; once that is taken up, the targets in cells
    distances: I32x1  # scratch


def search_indices(
    picture: TexturedPicture, lookup: Lookup, options: TrellisOptions, jobs: int
) -> tuple[Array, Copies | None]:
    height, width = picture.pixels.shape
    if width > DEFLATE_WINDOW:  # no row above is in reach, and a row's scratch would be huge

        def search_part(columns: slice) -> Array:
            return search_indices(picture.part(slice(0, height), columns), lookup, options, 1)[0]

        return np.hstack(in_threads(search_part, spans(width, DEFLATE_WINDOW), jobs)), None
    offsets = state_offsets(options.copy_groups, width)
    costs, model = costs_for(lookup, offsets, width, options.strength), model_for(offsets, options)
    indices, choices = np.zeros((height, width), np.uint8), np.zeros((height, width + 1), np.uint8)

    def search_strip(rows: slice) -> None:
        strip = new_strip(rows, width, offsets, lookup)
        _search(picture, strip, lookup, model, costs, indices, choices)

    in_threads(search_strip, spans(height, STRIP_ROWS), jobs)
    return indices, Copies(choices, offsets)


@functools.lru_cache
def state_offsets(groups: int, width: int) -> Array:
    """For each state. Copies come from the nearest places that deflate can reach."""
    reach = min(DEFLATE_WINDOW // (width + 1 + MARGIN), MARGIN)
    middles = [(up, left) for up in range(1, reach + 1) for left in (0, LANES, -LANES)]
    middles.sort(key=lambda middle: 2 * middle[0] + abs(middle[1]))
    lanes = LANES // 2 - np.arange(LANES)
    copies = [(up, left + lane) for up, left in middles[:groups] for lane in lanes]
    return np.array([(0, 1)] * LANES + copies)


def costs_for(lookup: Lookup, offsets: Array, width: int, strength: float) -> Costs:
    k, distances = len(lookup.rows), offsets[::LANES, 0] * width + 1
    proposals = np.zeros(k * viterbi.PROPOSAL, np.float32)
    _propose(lookup.rows, np.full((k, LANES), np.inf, np.float32), proposals)
    return Costs(
        literal=round(math.log2(k), 3) + tuned.LITERAL_SURCHARGE,
        run=tuned.RUN_BITS,
        run_pixel=tuned.RUN_PIXEL_BITS,
        copies=(tuned.COPY_BITS + np.log2(distances).round(3)).astype(np.float32),
        proposals=proposals,
        from_left=tuned.FROM_LEFT * (1 - tuned.LIGHTNESS_LEAK) * strength,
        stripe_memory=1 - tuned.STRIPE_LEAK,
        has_alpha=bool(np.ptp(lookup.rows[:, 3]) or lookup.bars.any()),
    )


def model_for(offsets: Array, options: TrellisOptions) -> Model:
    error, price, _, strength = options
    left, above = tuned.FROM_LEFT, tuned.FROM_ABOVE
    shares = np.array([[left], [above], [1 - left - above]])
    for_color = shares * [[0.5], [1], [1]] / (1 - left / 2)  # the states do not carry it
    taps = np.hstack(
        [shares * (1 - tuned.LIGHTNESS_LEAK), *[for_color * (1 - tuned.COLOR_LEAK)] * 3]
    )
    by_color = tuned.COLOR_WEIGHT + tuned.COARSE_COLOR_WEIGHT * error
    weights = [[1, by_color, tuned.GRAIN_WEIGHT, tuned.STRIPE_WEIGHT * strength]]
    return Model(
        taps=np.vstack([taps * strength, np.full(4, min(PUSH_ERRORS * error, 1))]).astype(
            np.float32
        ),
        weights=np.divide(weights, price).astype(np.float32),
        by_alpha=1 / price,
        light_mixing=tuned.LIGHT_MIXING * strength,
        cell=max(CELL_ERRORS * error, FINEST_CELL),
        rows_up=offsets[:, 0].copy(),
        columns_left=offsets[:, 1].copy(),
        memo=np.full(1 << MEMO_BITS, -1),
    )


def new_strip(rows: slice, width: int, offsets: Array, lookup: Lookup) -> Strip:
    groups, kept_rows = len(offsets) // LANES, max(offsets[:, 0].max(), 1)
    targets, weights, notes, owed = np.ones((4, width + 2 * WIDE, 4), np.float32)
    owed[:] = 0
    row = Row(
        targets,
        weights,
        notes,
        entries=np.zeros(width, np.uint8),
        above=np.full(kept_rows * 4 * (width + 2 * MARGIN), NOWHERE, np.float32),
        sources=np.zeros(groups, np.int64),
        states=np.zeros(groups * GROUP, np.float32),
        winners=np.zeros(width, np.uint8),
        picks=np.zeros(width + LANES, np.float32),
        stayed=np.zeros(width * groups, np.uint8),
    )
    return Strip(rows.start, rows.stop, row, owed, np.empty(len(lookup.rows), np.int32))


@kernel
def _propose(points: F32x2, distances: F32x2, proposals: F32x1) -> None:
    """Give each entry the lane in which it has no near neighbour, so that a run keeps its lane.

    Then each entry's proposal is the nearest to it in every lane.
    """
    for entry in range(len(points)):
        lane = 0
        for other in range(LANES):
            lane = other if distances[entry, other] > distances[entry, lane] else lane
        for near in range(len(points)):
            step = load(points, entry) - load(points, near)
            step *= step
            distance = step[0] + step[1] + step[2] + step[3]
            for filled in range(lane, lane + 1 if entry else LANES):  # the first stands in for all
                if distance < distances[near, filled]:
                    if filled == lane:
                        distances[near, lane] = distance
                    place = near * viterbi.PROPOSAL + filled
                    for axis in range(4):
                        proposals[place + axis * LANES] = points[entry, axis]
                    proposals[place + viterbi.PROPOSED_ENTRY] = entry
                    proposals[place + viterbi.PROPOSED_OWN] = (entry == near) * viterbi.NEVER


@kernel
def _search(
    picture: TexturedPicture,
    strip: Strip,
    lookup: Lookup,
    model: Model,
    costs: Costs,
    indices: U8x2,
    choices: U8x2,
) -> None:
    row, width = strip.row, picture.pixels.shape[1]
    plane = width + 2 * MARGIN
    kept_rows = len(row.above) // (4 * plane)
    for y in range(strip.top - min(WARM_UP_ROWS, len(indices) - 1), strip.bottom):
        prepare_row(picture, max(y, 0), strip, lookup, model, costs.has_alpha)
        for group in range(len(row.sources)):
            kept = (y - model.rows_up[group * LANES]) % kept_rows
            row.sources[group] = 4 * kept * plane + MARGIN - model.columns_left[group * LANES]
        viterbi.search(row, width, plane, costs)
        written = max(y, strip.top)  # a row that only warms up is written over
        viterbi.trace_back(row, width, choices[written, 1:])
        _finish(written, strip, lookup, model, indices, choices[written, 1:])
        if y >= strip.top:
            _keep(indices[y], lookup, row.above[4 * (y % kept_rows) * plane :])


@helper
def prepare_row(
    picture: TexturedPicture, y: int, strip: Strip, lookup: Lookup, model: Model, has_alpha: int
) -> None:
    pixels, texture = picture
    _aim(pixels[y], strip, lookup.space, model, has_alpha)
    _weigh(texture.visibility[y >> BLOCK_BITS], strip.row, model)
    _find_entries(pixels[y], strip, lookup, model)
    _pin(pixels[y], texture.openness[y >> BLOCK_BITS], strip, lookup, model, has_alpha)


@helper
def _aim(pixels: Any, strip: Strip, space: Any, model: Model, has_alpha: int) -> None:
    points, targets, limit = strip.row.notes, strip.row.targets, load(model.taps, 3)
    row_to_points(pixels, space, has_alpha, points)
    for x in range(0, len(pixels), WIDE):
        push = load_wide(strip.owed, x) * load(model.taps, 1)
        push += load_wide(strip.owed, x + 1) * load(model.taps, 2)
        target = load_wide(points, x) + maximum(minimum(push, limit), limit * -1) + NUDGE
        store(targets, x, target)
        store(strip.owed, x, (target + ORIGIN) * (1 / model.cell))


@helper
def _weigh(visibilities: Any, row: Row, model: Model) -> None:
    for block in range(len(visibilities)):
        visibility = visibilities[block]
        root = square_root(visibility)
        slight, steep = square_root(root), visibility * visibility * visibility
        weights = load(model.weights, 0) * vec4(root, slight, slight, steep)
        for x in range(BLOCK):
            store(row.weights, block * BLOCK + x, weights)


@helper
def _find_entries(pixels: Any, strip: Strip, lookup: Lookup, model: Model) -> None:
    for x in range(len(pixels)):
        opaque = pixels[x] >= OPAQUE
        key = 2 * grid_key(load(strip.owed, x)) + opaque
        entry = _recalled(key, model)
        if entry == ABSENT:
            middle = (truncate(load(strip.owed, x)) + 0.5) * model.cell - ORIGIN
            entry = _remembered(key, nearest(lookup, middle, opaque, strip.distances), model)
        strip.row.entries[x] = entry


@helper
def _pin(
    pixels: Any, openness: Any, strip: Strip, lookup: Lookup, model: Model, has_alpha: int
) -> None:
    """Leave no choice on flat colours, text and line art, nor of alpha for an opaque pixel."""
    row = strip.row
    for x in range(len(pixels)):
        pixel = pixels[x]
        entry = settled_index(lookup, pixel)
        if entry == ABSENT and not openness[x >> BLOCK_BITS]:
            entry = _recalled(~np.int64(pixel), model)
            if entry == ABSENT:
                entry = nearest(lookup, load(row.notes, x), pixel >= OPAQUE, strip.distances)
                _remembered(~np.int64(pixel), entry, model)
        if entry != ABSENT:
            pin(row, x, entry, load(lookup.rows, entry))
        elif has_alpha and pixel >= OPAQUE:
            row.targets[x, 3], row.notes[x, viterbi.BY_ALPHA] = row.notes[x, 3], EXACTLY
        elif has_alpha:
            row.notes[x, viterbi.BY_ALPHA] = model.by_alpha


@helper
def pin(row: Row, x: int, entry: Any, point: Any) -> None:
    row.entries[x] = entry
    store(row.targets, x, point + vec4(NUDGE, 0, 0, 0))
    store(row.weights, x, vec4(0, EXACTLY, EXACTLY, 0))
    store(row.notes, x, vec4(point[0], EXACTLY, 0, 0))


@helper
def _recalled(key: Any, model: Model) -> Any:
    """The entry that was found for `key`, or ABSENT."""
    word = model.memo[hashed(key, MEMO_BITS)]
    return word & 0xFF if word >> 8 == np.int64(hashed(key, 55)) else ABSENT


@helper
def _remembered(key: Any, entry: Any, model: Model) -> Any:
    model.memo[hashed(key, MEMO_BITS)] = np.int64(hashed(key, 55)) << 8 | entry
    return entry


@helper
def _finish(y: int, strip: Strip, lookup: Lookup, model: Model, indices: Any, choices: Any) -> None:
    """Write the row's indices, and what each pixel still owes."""
    row, owed = strip.row, vec4(0, 0, 0, 0)
    for x in range(len(choices)):
        at, state = np.uint64(x), choices[x]
        is_copy = state >= LANES
        column = np.uint64(choose(is_copy, x - model.columns_left[state], 0))
        copied = indices[np.uint64(y - model.rows_up[state]), column]
        indices[np.uint64(y), at] = index = choose(is_copy, copied, row.entries[at])
        owed = pass_on(owed, x, load(lookup.rows, index), strip, model)
    store(strip.owed, len(choices), vec4(0, 0, 0, 0))


@helper
def pass_on(owed: Any, x: int, point: Any, strip: Strip, model: Model) -> Any:
    """What a pixel that shows `point` owes to its right. What it owes below is written."""
    owed = owed * load(model.taps, 0) + (load(strip.row.targets, x) - point + NUDGE)
    error = point - load(strip.row.notes, x)
    store(strip.owed, x, owed - error * vec4(model.light_mixing, 0, 0, 0) * error)
    return owed


@helper
def _keep(indices: Any, lookup: Lookup, planes: Any) -> None:
    plane = len(indices) + 2 * MARGIN
    for x in range(len(indices)):
        point = load(lookup.rows, indices[x])
        for axis in range(4):
            planes[np.uint64(axis * plane + MARGIN + x)] = point[axis]

"""The automatic dither for GIF: the trellis's cost, paid for LZW's strings.

Each row is aimed as for the trellis, searched (`beam`), and then teaches the dictionary.
"""

import itertools
from typing import Any

import numpy as np

from quantize.color.pixels import TRANSPARENT
from quantize.color.spaces import row_to_points
from quantize.color.texture import TexturedPicture
from quantize.image.lzw import MOST_CODES, forget, learn, longer, new_dictionary
from quantize.image.pictures import Backdrop
from quantize.native import helper, in_threads, kernel
from quantize.native.arrays import Array, U8x2
from quantize.native.hashing import ABSENT
from quantize.native.vector import LANES, load, store, vec4
from quantize.remap import trellis
from quantize.remap.beam import BEHIND, Beam, new_beam, offer, search, trace_back
from quantize.remap.lookup import Lookup
from quantize.remap.trellis import WARM_UP_ROWS, Model, Strip, TrellisOptions
from quantize.remap.viterbi import BY_COLOR, NOWHERE, PROPOSAL, PROPOSED_ENTRY, Costs, Row

# Times a still's: pixels left from other frames show as specks of hue, and so does dither. These
# lie between what the score likes in small pictures (9 and 1/4) and in large ones (2 and 1).
FRAME_COLOR_WEIGHT, FRAME_COLOR_DIFFUSION = 3, 0.5
# A pixel that is further off than both would show as a trail, and is repainted at any price.
TRAIL, TRAIL_ERRORS = 0.1, 3.0  # in the space's units; in the palette's typical errors
STRIP_DETAIL = 1 << 14  # pixels unlike their neighbours: about what fills a dictionary
LEAST_STRIP_ROWS = 16 * WARM_UP_ROWS


def search_strings(
    picture: TexturedPicture,
    lookup: Lookup,
    options: TrellisOptions,
    ways: int,
    backdrop: Backdrop,
    jobs: int,
) -> tuple[Array, tuple[int, ...]]:
    """The indices, and the rows at which they count on a fresh dictionary."""
    height, width = picture.pixels.shape
    offsets, symbols = trellis.state_offsets(0, width), max(len(lookup.rows), backdrop.clear + 1)
    costs = trellis.costs_for(lookup, offsets, width, options.strength)
    model, indices = trellis.model_for(offsets, options), np.empty((height, width), np.uint8)
    if backdrop.clear != ABSENT:
        model.weights[:, BY_COLOR] *= FRAME_COLOR_WEIGHT
        model.taps[:3, 1:3] *= FRAME_COLOR_DIFFUSION

    def search_strip(rows: slice) -> None:
        strip = trellis.new_strip(rows, width, offsets, lookup)
        beam = new_beam(
            ways, width, new_dictionary(symbols), max(TRAIL, TRAIL_ERRORS * options.error)
        )
        _search(picture, backdrop, strip, lookup, model, costs, beam, indices)

    resets = _resets(picture.pixels, backdrop)
    strips = itertools.starmap(slice, itertools.pairwise([0, *resets, height]))
    in_threads(search_strip, list(strips), jobs)
    return indices, resets


def _resets(pixels: Array, backdrop: Backdrop) -> tuple[int, ...]:
    """Strips can be searched side by side, but each must begin its dictionary anew."""
    is_detail = pixels[:, 1:] != pixels[:, :-1]
    if backdrop.clear != ABSENT:
        is_detail &= backdrop.lifetimes[:, 1:] > 0
    running = np.cumsum(np.count_nonzero(is_detail, axis=1))
    strips = max(min(running[-1] // STRIP_DETAIL, len(pixels) // LEAST_STRIP_ROWS), 1)
    rows = np.searchsorted(running, np.arange(1, strips) * running[-1] // strips)
    return tuple(sorted({*rows.tolist()} - {0}))


@kernel
def _search(
    picture: TexturedPicture,
    backdrop: Backdrop,
    strip: Strip,
    lookup: Lookup,
    model: Model,
    costs: Costs,
    beam: Beam,
    indices: U8x2,
) -> None:
    clear, dictionary = backdrop.clear, beam.dictionary
    _offer_new_strings(clear, lookup, costs, beam)
    string = nothing = np.int64(1) << dictionary.bits  # a control code, which has no children
    for y in range(max(strip.top - WARM_UP_ROWS, 0), strip.bottom):
        if y == strip.top:
            forget(dictionary)
            _withdraw_strings(beam)
            string = nothing
        trellis.prepare_row(picture, y, strip, lookup, model, costs.has_alpha)
        if clear != ABSENT:
            _hold(picture.pixels[y], y, beam, backdrop, lookup, strip.row)
        search(string, strip.row, costs, beam)
        symbols = indices[max(y, strip.top)]  # a row that only warms up is written over
        trace_back(beam, symbols)
        owed = vec4(0, 0, 0, 0)
        for x in range(len(symbols)):
            symbol = np.int64(symbols[x])
            point = load(beam.behind, x) if symbol == clear else load(lookup.rows, symbol)
            owed = trellis.pass_on(owed, x, point, strip, model)
            grown = symbol if string == nothing else longer(dictionary, string, symbol)
            if string != nothing and not grown:
                if learn(dictionary, string, symbol):
                    _offer(string, symbol, dictionary.free[0] - 1, clear, lookup, beam)
                else:
                    _withdraw_strings(beam)
            string = grown or symbol
        store(strip.owed, len(symbols), vec4(0, 0, 0, 0))


@helper
def _offer(owner: Any, symbol: Any, string: Any, clear: int, lookup: Lookup, beam: Beam) -> None:
    point = vec4(BEHIND, 0, 0, 0) if symbol == clear else load(lookup.rows, symbol)
    offer(beam.offers, owner, symbol, string, point)


@helper
def _offer_new_strings(clear: int, lookup: Lookup, costs: Costs, beam: Beam) -> None:
    for entry in range(max(len(lookup.rows), clear + 1)):
        proposal, furthest = costs.proposals[entry * PROPOSAL + PROPOSED_ENTRY :], ABSENT
        if clear != ABSENT:
            _offer(MOST_CODES + entry, clear, clear, clear, lookup, beam)
            furthest = ABSENT if entry == clear else _furthest(entry, proposal, lookup)
        for lane in range(0 if entry == clear else LANES):
            near = np.int64(proposal[lane])
            is_spare = lane and not near  # the first entry fills such lanes
            if near != clear and lane != furthest and not is_spare:
                _offer(MOST_CODES + entry, near, near, clear, lookup, beam)
    beam.offers.used[1] = beam.offers.used[0]


@helper
def _furthest(entry: int, proposal: Any, lookup: Lookup) -> int:
    """The lane that gives way to the backdrop, so that new strings are one group."""
    furthest, most = ABSENT, np.float32(0)
    for lane in range(LANES if len(lookup.rows) >= LANES else 0):
        step = load(lookup.rows, entry) - load(lookup.rows, np.int64(proposal[lane]))
        distance = _squared(step)
        if distance > most:
            furthest, most = lane, distance
    return furthest


@helper
def _squared(step: Any) -> Any:
    return step[0] * step[0] + step[1] * step[1] + step[2] * step[2]


@helper
def _withdraw_strings(beam: Beam) -> None:
    beam.offers.newest[:MOST_CODES] = 0
    beam.offers.used[0] = beam.offers.used[1]


@helper
def _hold(pixels: Any, y: int, beam: Beam, backdrop: Backdrop, lookup: Lookup, row: Row) -> None:
    """Pin what may not change. Elsewhere an error counts for as long as it will be seen."""
    behind, later = beam.behind, np.float32(beam.later_frame_weight)
    row_to_points(backdrop.shown[y], lookup.space, True, behind)
    for x in range(len(pixels)):
        lifetime, shown = np.float32(backdrop.lifetimes[y, x]), backdrop.shown[y, x]
        if not lifetime:
            trellis.pin(row, x, backdrop.clear, load(behind, x))
        elif pixels[x] == TRANSPARENT:  # the writer wipes what was there
            store(behind, x, vec4(0, 0, 0, 0))
            trellis.pin(row, x, backdrop.clear, load(behind, x))
        else:
            store(row.weights, x, load(row.weights, x) * (1 + (lifetime - 1) * later))
            step = load(behind, x) - load(row.targets, x)
            if shown == TRANSPARENT or _squared(step) > beam.most_left_wrong**2:
                store(behind, x, vec4(NOWHERE, 0, 0, 0))

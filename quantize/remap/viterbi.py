"""The cheapest way along a row of pixels, where cost is error over price, plus bits.

A state is a token of deflate that may be under way at a pixel. States go in groups of `LANES`. The
first group paints entries near the pixel's colour, as a literal that grows into a run. Each other
group copies from neighbouring places in one row above. At every pixel a state either stays, or is
entered afresh from the best state of the pixel before, at the cost of its token.
"""

from typing import Any, NamedTuple

import numpy as np

from quantize.native import helper
from quantize.native.arrays import F32x1, F32x2, I64x1, U8x1
from quantize.native.vector import (
    LABELS,
    LANES,
    at_labels,
    choose,
    in_all_lanes,
    labelled,
    lanes_below,
    least,
    load_lanes,
    minimum,
    store_lanes,
    where_below,
)

LANE_BITS = LANES.bit_length() - 1
# A state remembers its cost, the lightness error that it hands to the next pixel, and the running
# sum of its own errors.
COST, OWED, STRIPE, GROUP = (field * LANES for field in range(4))
# What is proposed near an entry: four coordinates, the entries, and which lane is the entry itself.
PROPOSED_ENTRY, PROPOSED_OWN, PROPOSAL = 4 * LANES, 5 * LANES, 6 * LANES
BY_OWED, BY_COLOR, BY_GRAIN, BY_STRIPE = range(4)
LIGHTNESS, BY_ALPHA = range(2)

COPY_PIXEL_BITS = np.float32(0.1)  # a longer match has a longer code
NEVER = np.float32(1e9)
NOWHERE = 100.0  # a coordinate that no way can afford
NUDGE = np.float32(1e-7)  # keeps fading errors from becoming denormal numbers, which are slow


class Costs(NamedTuple):
    """In bits."""

    literal: float
    run: float  # for turning a literal into a run
    run_pixel: float
    copies: F32x1  # for each group
    proposals: F32x1  # a PROPOSAL for each entry
    from_left: float
    stripe_memory: float
    has_alpha: int


class Row(NamedTuple):
    """One row's question and answer. Arrays are by pixel unless they say otherwise."""

    targets: F32x2  # the pixel's point, and what the row above still owes
    weights: F32x2  # the BY_ lanes
    notes: F32x2  # the pixel's own LIGHTNESS, and BY_ALPHA
    entries: U8x1  # one near the target; afterwards the one to paint, if it is no copy
    above: F32x1  # finished rows, as four planes of coordinates each
    sources: I64x1  # by group, where in `above` its first lane copies to the first pixel from
    states: F32x1  # by group
    winners: U8x1  # the best state
    picks: F32x1  # its entry
    stayed: U8x1  # by pixel and group, a bit for each state


@helper
def search(row: Row, width: int, plane: int, costs: Costs) -> None:
    groups, zeros = len(row.sources), in_all_lanes(0)
    for group in range(groups):
        store_lanes(row.states, group * GROUP + COST, in_all_lanes(NEVER))
    best, runs = (zeros, zeros, zeros), (in_all_lanes(NEVER), zeros, zeros)
    colors, entries, unpaid = (zeros, zeros, zeros, zeros), zeros, zeros
    literal = in_all_lanes(costs.literal)
    for x in range(width):
        at = np.uint64(x)
        near, pixel = np.int64(row.entries[at]) * PROPOSAL, pixel_at(row, at)

        # The nearest entry is always on offer: it ends any other run in its lane.
        proposed = load_lanes(costs.proposals, near + PROPOSED_ENTRY)
        ousted = (proposed - entries) * load_lanes(costs.proposals, near + PROPOSED_OWN)
        stay, enter = runs[0] + (ousted * ousted + costs.run_pixel) - best[0], literal
        fresh = colors_at(costs.proposals, near, LANES)
        colors = (
            where_below(stay, enter, colors[0], fresh[0]),
            where_below(stay, enter, colors[1], fresh[1]),
            where_below(stay, enter, colors[2], fresh[2]),
            where_below(stay, enter, colors[3], fresh[3]),
        )
        entries = where_below(stay, enter, entries, proposed)
        due = minimum(unpaid, literal)  # a short run is stored as literals, and costs no more
        unpaid = where_below(stay, enter, unpaid - due, in_all_lanes(costs.run))
        row.stayed[np.uint64(x * groups)] = lanes_below(stay, enter)
        runs = paint(
            pixel, _cheaper(stay, enter, (stay + due, runs[1], runs[2]), best), colors, costs
        )
        leaders = labelled(runs[0], 0), runs[1], runs[2]

        for group in range(1, groups):
            state = _state(row.states, group * GROUP)
            stay, enter = (
                state[0] + COPY_PIXEL_BITS - best[0],
                in_all_lanes(costs.copies[np.uint64(group)]),
            )
            row.stayed[np.uint64(x * groups + group)] = lanes_below(stay, enter)
            copied = colors_at(row.above, row.sources[np.uint64(group)] + x, plane)
            state = paint(
                pixel, _cheaper(stay, enter, (stay, state[1], state[2]), best), copied, costs
            )
            for field in range(3):
                store_lanes(row.states, group * GROUP + field * LANES, state[field])
            cost = labelled(state[0], group * LANES)
            leaders = _cheaper(cost, leaders[0], (cost, state[1], state[2]), leaders)

        lowest = least(leaders[0])
        best = lowest, at_labels(leaders[1], lowest), at_labels(leaders[2], lowest)
        row.winners[at] = np.float32(lowest[0]).view(np.int32) & (LABELS - 1)
        store_lanes(row.picks, x, at_labels(entries, lowest))  # taking one lane out is slower


@helper
def trace_back(row: Row, width: int, choices: Any) -> None:
    """The state of each pixel on the best way; for those in the first group, their entries too."""
    groups, state, entry = len(row.sources), np.int64(0), np.uint8(0)
    stays = False
    for x in range(width - 1, -1, -1):
        at = np.uint64(x)
        choices[at] = state = choose(stays, state, np.int64(row.winners[at]))
        row.entries[at] = entry = choose(stays, entry, np.uint8(np.int32(row.picks[at])))
        stays = (
            row.stayed[np.uint64(x * groups + (state >> LANE_BITS))] >> (state & LANES - 1) & 1 == 1
        )


@helper
def pixel_at(row: Row, at: Any) -> Any:
    return numbers(row.targets, at), numbers(row.weights, at), numbers(row.notes, at)


@helper
def numbers(rows: Any, at: Any) -> Any:
    return rows[at, 0], rows[at, 1], rows[at, 2], rows[at, 3]


@helper
def _state(states: Any, first: Any) -> Any:
    return (
        load_lanes(states, first + COST),
        load_lanes(states, first + OWED),
        load_lanes(states, first + STRIPE),
    )


@helper
def colors_at(planes: Any, first: Any, plane: int) -> Any:
    return (
        load_lanes(planes, first),
        load_lanes(planes, first + plane),
        load_lanes(planes, first + 2 * plane),
        load_lanes(planes, first + 3 * plane),
    )


@helper
def _cheaper(cost: Any, other_cost: Any, state: Any, other: Any) -> Any:
    return (
        where_below(cost, other_cost, state[0], other_cost),
        where_below(cost, other_cost, state[1], other[1]),
        where_below(cost, other_cost, state[2], other[2]),
    )


@helper
def paint(pixel: Any, state: Any, colors: Any, costs: Costs) -> Any:
    """A state, or a group of them, one pixel longer."""
    (target, weights, notes), (cost, owed, stripe) = pixel, state
    grain = colors[0] - notes[LIGHTNESS]
    owed = owed * costs.from_left - (colors[0] - target[0])
    stripe = stripe * costs.stripe_memory + (grain + NUDGE)
    red, blue = colors[1] - target[1], colors[2] - target[2]
    own = grain * grain * weights[BY_GRAIN] + (red * red + blue * blue) * weights[BY_COLOR]
    if costs.has_alpha:
        alpha = colors[3] - target[3]
        own += alpha * alpha * notes[BY_ALPHA]
    carried = owed * owed * weights[BY_OWED] + stripe * stripe * weights[BY_STRIPE]
    return cost + own + carried, owed, stripe

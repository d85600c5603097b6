"""The cheapest way along a row of pixels in LZW's strings, each of which costs one code.

At every pixel the few cheapest ways are kept (a beam search). Each grows by any symbol that the
dictionary allows, and the best may also begin a new string with an entry near the pixel's colour.
Those offers stand in groups of `LANES`, which are painted at once.
"""

from typing import Any, NamedTuple

import numpy as np

from quantize import tuned
from quantize.image.lzw import MOST_CODE_BITS, MOST_CODES, Dictionary, last_symbol, shorter
from quantize.native import helper
from quantize.native.arrays import F32x1, F32x2, I64x1, U16x1
from quantize.native.vector import (
    LABELS,
    LANES,
    WIDE,
    in_all_lanes,
    labelled,
    least,
    load_lanes,
    minimum,
    store,
    store_lanes,
    vec4,
    where_below,
)
from quantize.remap.viterbi import NOWHERE, Costs, Row, colors_at, numbers, paint, pixel_at

CODE_BITS = np.float32(MOST_CODE_BITS)
# A way that is nearly a code behind the best seldom wins. This also rules out ending a string that
# can go on, which the writer never does.
MOST_BITS_BEHIND = np.float32(9)
BASE_BITS = np.float32(1)  # the best way's cost: 0 with a label would be a denormal number
BEHIND = -NOWHERE  # the lightness of an offer that leaves the backdrop as it is

# A group of offers has four coordinates, and then these.
SYMBOL, STRING, GROUP = (field * LANES for field in range(4, 7))
# Each offer that was painted has a cost, an owed error, a stripe and a string.
PAINTED = LABELS


class Offers(NamedTuple):
    """A list of groups for each string, and after those, for a new string near each entry."""

    groups: F32x1  # the first stays empty
    newest: U16x1  # by list
    older: U16x1  # by group, or 0
    vacancies: U16x1  # by group
    used: I64x1  # two numbers of groups: all, and those for new strings


class Beam(NamedTuple):
    change_bits: float
    later_frame_weight: float
    most_left_wrong: float  # how far off the backdrop may be, and stay
    ways: F32x2  # cheapest first
    painted: F32x1
    behind: F32x2  # by pixel, the point of the backdrop
    winners: U16x1  # by pixel, the string of the best way
    offers: Offers
    dictionary: Dictionary


def new_beam(ways: int, width: int, dictionary: Dictionary, most_left_wrong: float) -> Beam:
    groups = MOST_CODES + (2 << dictionary.bits)
    newest, older, vacancies = np.zeros((3, groups), np.uint16)
    used = np.ones(2, np.int64)
    offers = Offers(np.empty(groups * GROUP, np.float32), newest, older, vacancies, used)
    offers.groups[:GROUP] = NOWHERE
    return Beam(
        change_bits=tuned.GIF_CHANGE_BITS,
        later_frame_weight=tuned.GIF_LATER_FRAME_WEIGHT,
        most_left_wrong=most_left_wrong,
        ways=np.zeros((ways, 4), np.float32),
        painted=np.zeros(4 * PAINTED, np.float32),
        behind=np.zeros((width + WIDE, 4), np.float32),
        winners=np.zeros(width, np.uint16),
        offers=offers,
        dictionary=dictionary,
    )


@helper
def offer(offers: Offers, owner: Any, symbol: Any, string: Any, point: Any) -> None:
    """Add to the list of `owner` that `symbol` shows `point` and makes `string`."""
    groups, newest, older, vacancies, used = offers
    group = np.int64(newest[owner])
    if not vacancies[group]:
        older[used[0]], group = group, used[0]
        newest[owner], vacancies[group], used[0] = group, LANES, group + 1
        for field in range(0, GROUP, LANES):
            store_lanes(groups, group * GROUP + field, in_all_lanes(NOWHERE))
    vacancies[group] -= 1
    place = np.uint64(group * GROUP + vacancies[group])
    for axis in range(4):
        groups[place + np.uint64(axis * LANES)] = point[axis]
    groups[place + np.uint64(SYMBOL)], groups[place + np.uint64(STRING)] = symbol, string


@helper
def search(string: Any, row: Row, costs: Costs, beam: Beam) -> None:
    """`string` is under way from the row above."""
    ways, painted, newest = beam.ways, beam.painted, beam.offers.newest
    store(ways, 0, vec4(BASE_BITS, 0, 0, string))
    count = 1
    for x in range(len(beam.winners)):
        at = np.uint64(x)
        pixel, behind = pixel_at(row, at), numbers(beam.behind, at)
        done = 0, in_all_lanes(np.inf)
        fresh = newest[np.uint64(MOST_CODES + row.entries[at])]
        done = _grow(numbers(ways, 0), CODE_BITS, fresh, pixel, behind, done, costs, beam)
        for number in range(count):
            way = numbers(ways, np.uint64(number))
            done = _grow(way, 0, newest[np.uint32(way[3])], pixel, behind, done, costs, beam)

        best = lowest = least(done[1])
        count = 0
        while lowest[0] - best[0] < MOST_BITS_BEHIND:
            label = np.float32(lowest[0]).view(np.uint32) & np.uint32(LABELS - 1)
            cost = lowest[0] - best[0] + BASE_BITS
            rest = painted[label + PAINTED], painted[label + 2 * PAINTED]
            store(ways, count, vec4(cost, rest[0], rest[1], painted[label + 3 * PAINTED]))
            count += 1
            if count == len(ways):
                break
            following = in_all_lanes(np.inf)
            for first in range(0, done[0], LANES):
                others = load_lanes(painted, first)
                following = minimum(following, where_below(lowest, others, others, following))
            lowest = least(following)
        beam.winners[at] = ways[0, 3]


@helper
def _grow(
    way: Any, bits: Any, group: Any, pixel: Any, behind: Any, done: Any, costs: Costs, beam: Beam
) -> Any:
    """Paint a list of offers after `way`. `done` has how many are painted, and their least cost."""
    (count, lowest), groups = done, beam.offers.groups
    last = np.float32(last_symbol(beam.dictionary, np.uint32(way[3])))
    while count < LABELS:
        first = np.int64(group) * GROUP
        own, is_behind = colors_at(groups, first, LANES), in_all_lanes(BEHIND / 2)
        colors = (
            where_below(own[0], is_behind, in_all_lanes(behind[0]), own[0]),
            where_below(own[0], is_behind, in_all_lanes(behind[1]), own[1]),
            where_below(own[0], is_behind, in_all_lanes(behind[2]), own[2]),
            where_below(own[0], is_behind, in_all_lanes(behind[3]), own[3]),
        )
        step = load_lanes(groups, first + SYMBOL) - last
        start = minimum(step * step, 1) * beam.change_bits + (way[0] + np.float32(bits))
        state = paint(pixel, (start, in_all_lanes(way[1]), in_all_lanes(way[2])), colors, costs)
        cost = labelled(state[0], count)
        store_lanes(beam.painted, count, cost)
        store_lanes(beam.painted, count + PAINTED, state[1])
        store_lanes(beam.painted, count + 2 * PAINTED, state[2])
        store_lanes(beam.painted, count + 3 * PAINTED, load_lanes(groups, first + STRING))
        count, lowest, group = count + LANES, minimum(lowest, cost), beam.offers.older[group]
        if not group:
            break
    return count, lowest


@helper
def trace_back(beam: Beam, indices: Any) -> None:
    string, is_whole = np.int64(0), True
    for x in range(len(indices) - 1, -1, -1):
        string = np.int64(beam.winners[x]) if is_whole else shorter(beam.dictionary, string)
        indices[x] = last_symbol(beam.dictionary, string)
        is_whole = string >> beam.dictionary.bits == 0

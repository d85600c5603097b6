"""An image's colours, with how much each one matters."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from quantize.color.pixels import MOST_COLORS, OPAQUE, TRANSPARENT, among, largest_difference
from quantize.color.texture import BLOCK_BITS
from quantize.native import helper, kernel
from quantize.native.arrays import Array, F32x2, F64x2, U8x1, U8x2, U32x2
from quantize.native.hashing import ABSENT, HashTable, empty_table, hashed, place_of

EDGE_DIFFERENCE = 40
SOLID_DIFFERENCE = 12  # levels within which neighbours count as one surface
ARTWORK_FLAT_SHARE = 0.18
OUTLINED_SHARE = 0.01  # of the pixels of flat colours, those that lie at a step
LATTICE = 3  # pixels apart; it meets the inside of anything 8 pixels wide
MISSED_PER_CELL, MOST_MISSED = 4, 4096
FIRST_CAPACITY = 1 << 16
GROWTH = 8
MOST_MERGED_COLORS = 1 << 17
LOW_BITS = (0x010101, 0x01030303, 0x03070707, 0x070F0F0F)
NO_MASK = np.empty((0, 0), np.uint8)
EVEN = np.empty((0, 0), np.float32)


class Histogram(NamedTuple):
    """Areas are in pixels; where the image was sampled they are estimates."""

    colors: Array  # (n,) distinct pixels
    areas: Array
    weights: Array  # area × importance
    flat_areas: Array  # where the four neighbours have this very colour
    solid_areas: Array  # where they have nearly this colour: no edge, no speck
    edge_areas: Array  # where one of them is very different

    @classmethod
    def plain(cls, colors: Array, areas: Array) -> "Histogram":
        """Of colours that each fill one flat area."""
        return cls(colors, areas, areas, areas, areas, np.zeros(len(colors)))

    @property
    def is_artwork(self) -> bool:
        """A photo has flat patches too, where it is clipped or compressed, but they fade out."""
        flat = self.flat_areas.sum()
        if flat <= ARTWORK_FLAT_SHARE * self.areas.sum():
            return False
        outlined = (self.flat_areas * (1 - self.solid_areas / np.maximum(self.areas, 1))).sum()
        return bool(flat > self.solid_areas.sum() - flat or outlined > OUTLINED_SHARE * flat)

    @property
    def clear(self) -> Array:
        """The transparent colour, or nothing."""
        return np.asarray(self.colors[self.colors == TRANSPARENT])

    def by_area(self) -> "Histogram":
        return self._replace(weights=self.areas)

    def select(self, chosen: Array) -> "Histogram":
        return Histogram(*(column[chosen] for column in self))


class Weighting(NamedTuple):
    importance: F32x2 = EVEN  # per block
    mask: U8x2 = NO_MASK  # per pixel
    masked_share: float = 0.0  # what a pixel counts for where the mask is black


def count_colors(
    pixels: Array, sample: int, weighting: Weighting, seed: int = 0, artwork_whole: bool = False
) -> Histogram:
    """Count about `sample` pixels; but all, if the image may fit a palette as it is.

    With `artwork_whole`, flat artwork is also counted whole, since its smallest marks matter.
    """
    step = max(1, pixels.size // sample)
    histogram = _count(pixels, weighting, step, seed)
    if step == 1:
        return histogram
    if (artwork_whole and histogram.is_artwork) or len(histogram.colors) <= MOST_COLORS:
        return _count(pixels, weighting, 1, seed)
    return _with_alpha_extremes(histogram, pixels)


def with_missed_colors(histogram: Histogram, pixels: Array, weighting: Weighting) -> Histogram:
    """A sample misses small things. Add the pixels of a lattice that are like none that it saw."""
    if histogram.areas.min() <= LATTICE**2:  # it was no sparser
        return histogram
    seen = np.zeros(1 << 16, np.uint8)
    seen[_coarse(histogram.colors[histogram.edge_areas < histogram.areas].astype(np.int64))] = (
        MISSED_PER_CELL
    )
    table, sums = empty_table(MOST_MISSED, 2 * MOST_MISSED), np.zeros((MOST_MISSED, 5))
    _count_missed(pixels, weighting, seen, table, sums)
    missed = _counted(table, sums, LATTICE**2)
    return _joined([histogram, missed.select(~among(missed.colors, histogram.colors))])


def merged(histograms: Sequence[Histogram]) -> Histogram:
    """One histogram of bounded size: past the bound, the rarer colours lose their low bits."""
    if len(histograms) <= 1:
        return histograms[0] if histograms else Histogram(np.empty(0, np.uint32), *np.empty((5, 0)))
    whole = _deduplicated(_joined(histograms))
    for low in map(np.uint32, LOW_BITS):
        if len(whole.colors) <= MOST_MERGED_COLORS:
            break
        rare = whole.areas <= np.sort(whole.areas)[-MOST_MERGED_COLORS // 8]
        coarse = whole.colors & ~low | (whole.colors >> 4) & low
        whole = _deduplicated(whole._replace(colors=np.where(rare, coarse, whole.colors)))
    return whole


def _with_alpha_extremes(histogram: Histogram, pixels: Array) -> Histogram:
    """A sample must not miss the only clear pixel, or the only opaque one."""
    lowest, highest = histogram.colors.min(), histogram.colors.max()
    missed = []
    if lowest != TRANSPARENT and pixels.min() == TRANSPARENT:
        missed.append(TRANSPARENT)
    if highest < OPAQUE <= pixels.max():
        missed.append(pixels.max())
    if not missed:
        return histogram
    extremes = Histogram.plain(np.array(missed, np.uint32), np.ones(len(missed)))
    return _joined([histogram, extremes])


def _joined(histograms: Sequence[Histogram]) -> Histogram:
    return Histogram(*map(np.concatenate, zip(*histograms, strict=True)))


def _counted(table: HashTable, sums: Array, area: int) -> Histogram:
    colors = table.keys[: table.size[0]].astype(np.uint32)
    return Histogram(colors, *(sums[: len(colors)].T * area))


def _deduplicated(histogram: Histogram) -> Histogram:
    colors, places = np.unique(histogram.colors, return_inverse=True)
    return Histogram(colors, *(np.bincount(places, column) for column in histogram[1:]))


def _count(pixels: Array, weighting: Weighting, step: int, seed: int) -> Histogram:
    most = -(-pixels.size // step)
    capacity = most if step > 1 else min(most, FIRST_CAPACITY)
    while True:
        table, sums = empty_table(capacity, 2 * capacity), np.zeros((capacity, 5))
        if _count_into(pixels, weighting, step, seed % 2**31, table, sums):
            return _counted(table, sums, step)
        capacity = min(most, capacity * GROWTH)


@kernel
def _count_into(
    pixels: U32x2, weighting: Weighting, step: int, seed: int, table: HashTable, sums: F64x2
) -> int:
    """Read one pixel at random from each run of `step`, so that no pattern can alias.

    Returns whether the table had room.
    """
    place = ABSENT
    height, width = pixels.shape
    y = x = position = 0
    for run in range((height * width + step - 1) // step):
        chosen = start = run * step
        if step > 1:
            noise = hashed(start + (seed << 32), 64)
            noise = hashed(noise ^ (noise >> np.uint64(31)), 24)
            chosen += int(np.int64(noise)) * min(step, height * width - start) >> 24
        x, position = x + chosen - position, chosen
        while x >= width:
            y, x = y + 1, x - width
        share = _share(weighting, y, x)
        if not share:
            continue
        pixel = pixels[y, x]
        if place == ABSENT or pixel != table.keys[place]:
            place = place_of(table, pixel, True)
            if place == ABSENT:
                return False
        _add(sums[place], share, _difference_from_neighbours(pixels, y, x), weighting, y, x)
    return True


@kernel
def _count_missed(
    pixels: U32x2, weighting: Weighting, seen: U8x1, table: HashTable, sums: F64x2
) -> None:
    for y in range(LATTICE // 2, pixels.shape[0], LATTICE):
        for x in range(LATTICE // 2, pixels.shape[1], LATTICE):
            cell = _coarse(np.int64(pixels[y, x]))
            if seen[cell] < MISSED_PER_CELL:
                difference = _difference_from_neighbours(pixels, y, x)
                if difference < EDGE_DIFFERENCE:
                    place = place_of(table, pixels[y, x], True)
                    if place != ABSENT:
                        _add(sums[place], _share(weighting, y, x), difference, weighting, y, x)
                        seen[cell] += 1


@helper
def _coarse(pixels: Any) -> Any:
    """The high four bits of each channel."""
    return (pixels >> 4 & 0x0F0F) | (pixels >> 16 & 0xF0F0)


@helper
def _share(weighting: Weighting, y: int, x: int) -> Any:
    mask = weighting.mask
    return max(mask[y, x] / 255, weighting.masked_share) if mask.size else 1.0


@helper
def _add(sums: Any, share: float, difference: int, weighting: Weighting, y: int, x: int) -> None:
    """To a colour's columns of the histogram."""
    importances = weighting.importance
    importance = importances[y >> BLOCK_BITS, x >> BLOCK_BITS] if importances.size else 1.0
    sums[0] += share
    sums[1] += share * importance
    sums[2] += share * (difference == 0)
    sums[3] += share * (difference <= SOLID_DIFFERENCE)
    sums[4] += share * (difference >= EDGE_DIFFERENCE)


@helper
def _difference_from_neighbours(pixels: Any, y: int, x: int) -> Any:
    height, width = pixels.shape
    pixel, left, right = pixels[y, x], pixels[y, max(x - 1, 0)], pixels[y, min(x + 1, width - 1)]
    above, below = pixels[max(y - 1, 0), x], pixels[min(y + 1, height - 1), x]
    if (pixel ^ left) | (pixel ^ right) | (pixel ^ above) | (pixel ^ below) == 0:
        return 0
    return max(
        max(largest_difference(pixel, left), largest_difference(pixel, right)),
        max(largest_difference(pixel, above), largest_difference(pixel, below)),
    )

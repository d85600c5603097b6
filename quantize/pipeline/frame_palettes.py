"""Which palette a frame gets: the one for all, its own, or whichever costs least."""

from collections.abc import Iterator

import numpy as np

from quantize import tuned
from quantize.cluster.points import Points, assign
from quantize.color.pixels import MOST_COLORS, NO_COLORS, TRANSPARENT, distinct
from quantize.color.spaces import to_points
from quantize.fit.fitting import fit_palette
from quantize.fit.options import FitOptions
from quantize.fit.statistics import ColorStatistics, measure
from quantize.image.pictures import Picture
from quantize.native.arrays import Array
from quantize.native.threads import streamed
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.canvas import Frame
from quantize.pipeline.pooling import thinned
from quantize.pipeline.stages import Stages
from quantize.remap.dither import FittedPalette, dither_space, usual_price

ENTRY_BITS = 24
SAMPLE = 2048  # pixels on which palettes are compared
ARTWORK_MARGIN = 4  # more shades make text dearer, so artwork changes only for far less error
PIXELS_PER_FIT = 1 << 16  # fitting a palette takes about as long as painting so many


def fit_with_room(statistics: ColorStatistics, k: int, options: FitOptions) -> FittedPalette:
    """Leaves the writers an index for "as before", unless all colours would be exact without."""
    colors = statistics.histogram.colors
    if k == MOST_COLORS < len(colors) and TRANSPARENT not in colors and not options.palette:
        k = max(k - 1, len(options.keep))
    return fit_palette(statistics, k, options)


def own_palette(
    picture: Picture, moved: Array, k: int, flats: Array, options: PipelineOptions
) -> FittedPalette:
    """Fitted to what moved; the rest of the frame is a transparent hole."""
    statistics = Stages(picture, options, is_frame=True, only=moved).statistics()
    adds_hole = bool(not moved.all() and picture.pixels.all())
    palette = fit_with_room(statistics, min(k + adds_hole, MOST_COLORS), options.fitting)
    return palette._replace(flat_colors=distinct(palette.flat_colors, flats))


class CheapestPalettes:
    """A GIF stores its first palette once, and any other with each frame that uses it."""

    def __init__(
        self,
        shared: FittedPalette,
        k: int,
        price: float,
        options: PipelineOptions,
        is_artwork: bool,
    ) -> None:
        self.shared, self.k, self.options = shared, k, thinned(options)
        self.is_artwork = is_artwork
        self.price, self.table_bits = price * usual_price(shared.error), ENTRY_BITS * k
        self.space = dither_space(options.remapping)

    def given_to(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        first, latest, jobs = None, self.shared, self.options.jobs
        for frame, moved in streamed(self._with_own_palette, _with_dues(frames), jobs):
            latest = latest if frame.palette is self.shared else frame.palette
            saving = self._error_bits(moved, first or self.shared)
            saving -= self._error_bits(moved, latest) * (ARTWORK_MARGIN if self.is_artwork else 1)
            palette = latest if saving > self.table_bits * bool(first) else first or self.shared
            first = first or palette
            yield frame._replace(palette=palette)

    def _with_own_palette(self, turn: tuple[Frame, bool]) -> tuple[Frame, Points]:
        """If one is due, and a perfect one would pay for its table. With a sample of what moved."""
        frame, is_due = turn
        only = frame.lifetimes > 0
        pixels = frame.original.pixels[only]
        count = min(SAMPLE, len(pixels))
        sample = to_points(pixels[np.arange(count) * len(pixels) // max(count, 1)], self.space)
        moved = Points.from_rows(sample[:, :3], np.full(count, len(pixels) / max(count, 1)))
        if not is_due or self._error_bits(moved, self.shared) < self.table_bits:
            return frame, moved
        sampling, fitting = self.options.sampling, self.options.fitting
        read = sampling.sample
        if not (read or self.is_artwork):  # which is counted whole
            read = sampling.least_sample * only.size // len(pixels)
        holed = frame.textured._replace(pixels=frame.original.pixels * only)
        statistics = measure(holed, NO_COLORS, sampling._replace(sample=read, thumbnail=0))
        effort = fitting.effort  # a frame's palette gains by breathing, and hardly by the rest
        light = effort._replace(points=effort.points // 2, max_iter=effort.max_iter // 2)
        own = fit_with_room(statistics, self.k, fitting._replace(effort=light, tuned_for=None))
        return frame._replace(palette=own), moved

    def _error_bits(self, moved: Points, palette: FittedPalette) -> float:
        if not moved.size:
            return 0
        centers = to_points(palette.colors[palette.colors != TRANSPARENT], self.space)[:, :3]
        return assign(moved, centers).inertia * tuned.GIF_SEEN_SHARE / self.price


def _with_dues(frames: Iterator[Frame]) -> Iterator[tuple[Frame, bool]]:
    """With whether enough has moved for a new palette."""
    moved = PIXELS_PER_FIT
    for frame in frames:
        moved += int(np.count_nonzero(frame.lifetimes))
        yield frame, (is_due := moved >= PIXELS_PER_FIT and bool(frame.lifetimes.any()))
        moved *= not is_due

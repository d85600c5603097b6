"""Animations, a frame at a time, so that memory does not grow with their length."""

import math
from collections.abc import Iterator

import numpy as np

from quantize.color.pixels import MOST_COLORS, NO_COLORS, OPAQUE, TRANSPARENT
from quantize.errors import UsageError
from quantize.fit.fitting import palette_size
from quantize.fit.histogram import Weighting, count_colors
from quantize.fit.protect import flat_colors, serves_solid_colors
from quantize.image.pictures import Picture, Playback, Source
from quantize.native.arrays import Array
from quantize.native.threads import alongside, streamed
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.canvas import Canvas, Frame
from quantize.pipeline.frame_palettes import CheapestPalettes, fit_with_room, own_palette
from quantize.pipeline.inputs import Summary
from quantize.pipeline.outcome import Outcome
from quantize.pipeline.pooling import pooled_statistics
from quantize.pipeline.stages import Choice, QuantizedPicture, Stages
from quantize.remap.motion import Motion, with_lifetimes

FEW_SAMPLE = 2048  # pixels enough to see that a frame has more than k colours
SAMPLE_RUNS, SAMPLE_RUN = 3, 6
SEARCHED_TURN = 4  # a price goes further where it can leave pixels as they are
SEARCHED_TOLERANCE = 0.3  # the search for LZW's strings judges faint changes better than a limit

Change = tuple[Picture, Array]  # with the pixels that changed


class Animation:
    def __init__(self, source: Source, options: PipelineOptions) -> None:
        self.source, self.options, fitting = source, options, options.fitting
        if options.palette_per_frame and fitting.k != "auto" and not options.goal:  # no first pass
            self.summary, length = Summary(fitting.k, MOST_COLORS + 1, is_artwork=False), 0
        else:
            self.statistics = pooled_statistics(source, options)
            histogram, length = self.statistics.histogram, self.statistics.pictures
            k = palette_size(histogram, fitting)
            self.summary = Summary(k, len(histogram.colors), histogram.is_artwork)
        if options.remapping.searches_strings:
            self.summary = self.summary._replace(turn=SEARCHED_TURN)
        self.playback = Playback(length, source.plays)
        self.outcomes: dict[Choice, Outcome] = {}

    def whole(self, choice: Choice) -> Outcome:
        return self.outcomes.setdefault(choice, self._outcome(self.source, choice, self.playback))

    def sample(self, choice: Choice) -> Outcome:
        """A few runs of frames, since each frame hangs on the one before."""
        length, taken = self.playback.length, SAMPLE_RUNS * SAMPLE_RUN
        if length < 2 * taken:
            return self.whole(choice)
        middles = ((2 * run + 1) * length // (2 * SAMPLE_RUNS) for run in range(SAMPLE_RUNS))
        numbers = {
            middle + step - SAMPLE_RUN // 2 for middle in middles for step in range(SAMPLE_RUN)
        }

        def pictures() -> Iterator[Picture]:
            return (one for number, one in enumerate(self.source.pictures()) if number in numbers)

        return self._outcome(Source(pictures), choice, Playback(taken, 0), length / taken)

    def _outcome(
        self, source: Source, choice: Choice, playback: Playback, scale: float = 0
    ) -> Outcome:
        k, price = choice.k, choice.price or self.options.remapping.price
        return Outcome(
            choice, lambda: self._frames(source, k, price), self.options, playback, scale
        )

    def keeps_local_colors(self, k: int) -> bool:
        palette = fit_with_room(self.statistics, k, self.options.fitting)
        return serves_solid_colors(palette.colors, self.statistics.histogram)

    def _frames(self, source: Source, k: int, price: float) -> Iterator[QuantizedPicture]:
        options = self.options
        tolerance = SEARCHED_TOLERANCE if options.remapping.searches_strings else 1
        motion = Motion(
            tolerance * math.sqrt(math.sqrt(price if options.remapping.has_price else 1))
        )
        if options.palette_per_frame:
            # Only a goal raises the price so far that a flat area needs guarding.
            flats = flat_colors(self.statistics.histogram).colors if options.goal else NO_COLORS
            shared, changes = None, self._changes_for_own_palettes(source, motion, k, flats)
        else:
            shared = fit_with_room(self.statistics, k, options.fitting)
            exact = shared.colors if options.fitting.palette else shared.flat_colors
            is_exact = not shared.error
            changes = ((p, motion.changed(p.pixels, is_exact, exact)) for p in source.pictures())

        def prepared(change: Change) -> Frame:
            picture, lifetimes = change
            palette = shared or own_palette(picture, lifetimes > 0, k, flats, options)
            return Frame(picture, Stages(picture, options, True).textured, lifetimes, palette)

        frames = streamed(prepared, with_lifetimes(changes), options.jobs)
        if shared and shared.error and self._may_change_palette():
            is_artwork = self.summary.is_artwork
            frames = CheapestPalettes(shared, k, price, options, is_artwork).given_to(frames)
        canvas = Canvas(options.remapping._replace(price=price), options.jobs)
        return alongside(canvas.paint, frames, options.jobs)

    def _may_change_palette(self) -> bool:
        """Only where the colours were left to us, and no pixel has to be erased."""
        fitting, remapping = self.options.fitting, self.options.remapping
        is_free = fitting.k == MOST_COLORS > len(fitting.keep) and not fitting.palette
        is_opaque = self.statistics.histogram.colors.min() >= OPAQUE
        return remapping.searches_strings and is_free and bool(is_opaque)

    def _changes_for_own_palettes(
        self, source: Source, motion: Motion, k: int, flats: Array
    ) -> Iterator[Change]:
        all_exact = True
        for number, picture in enumerate(source.pictures()):
            pixels = picture.pixels
            exact = len(count_colors(pixels, FEW_SAMPLE, Weighting()).colors) <= k
            changed, all_exact = motion.changed(pixels, exact, flats), all_exact and exact
            erases = number and (changed & (pixels == TRANSPARENT)).any()
            if erases and self.options.encoding.format == "gif":  # it erases by painting afresh
                if not all_exact:
                    raise UsageError(
                        "`palette_per_frame` cannot apply: where pixels turn transparent,"
                        " a GIF would flicker; leave it out, or write WebP"
                    )
                changed = np.ones_like(changed)
            yield picture, changed

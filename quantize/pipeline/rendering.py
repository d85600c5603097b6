"""From a source to indexed images and their file, meeting any quality or size that was asked."""

import functools
import io
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from quantize.codecs import outputs
from quantize.codecs.changes import composed
from quantize.codecs.pictures import IndexedImage, Source, Writing
from quantize.errors import UnreachableError, UsageError
from quantize.pipeline.options import Options
from quantize.pipeline.search import first_reaching
from quantize.pipeline.stills import Stills
from quantize.text import byte_size, counted

SCORED_FRAMES = 8
THRIFT_STEPS = 32
FULL_ENOUGH = 0.93  # of the size budget
LEAST_ANIMATION_COLORS = 32  # below this, steadier frames cost less than fewer colours


class Rendering:
    """Making one settles `k` and `thrift`. The pictures are painted as they are asked for."""

    def __init__(self, source: Source, options: Options) -> None:
        self.options, self.format = options, options.format or "png"
        self.animated, self.plays = source.kind == "animation", source.plays
        if options.format:
            outputs.check_holds(options.format, source.kind)
        if options.palette_per_frame and not self.animated:
            raise UsageError("--palette-per-frame applies only to an animation")
        if self.animated:
            from quantize.pipeline.animation import Animation

        self.painter = Animation(source, options) if self.animated else Stills(source, options)
        self.k, self.thrift = self.painter.k, 0.0
        if options.quality is not None:
            self._reach_quality(options.quality)
        if options.max_size is not None:
            self._fit_size(options.max_size)

    def images(self) -> Iterator[IndexedImage]:
        return self.painter.images(self.k, self.thrift)

    def writing(self) -> Writing:
        options = self.options
        return Writing(self.animated, self.painter.count, self.plays, options.effort, options.jobs)

    def encode(self, images: Iterable[IndexedImage]) -> BinaryIO:
        """An animation goes to a nameless file, to keep it out of memory until it is whole."""
        content: BinaryIO = io.BytesIO()
        if self.animated:
            import tempfile

            content = tempfile.TemporaryFile()  # noqa: SIM115 (the caller closes it)
        content.writelines(outputs.encode(images, self.format, self.writing()))
        return content

    def _score(self, k: int) -> float:
        from quantize.color.score import score

        pairs = zip(self.painter.originals(), composed(self.painter.images(k, 0.0)), strict=True)
        step = max(1, (self.painter.count or SCORED_FRAMES**2) // SCORED_FRAMES)
        chosen = itertools.islice(pairs, 0, None, step)
        scores = [score(picture.pixels, shown, self.options.jobs) for picture, shown in chosen]
        return sum(scores) / len(scores)

    def _reach_quality(self, quality: float) -> None:
        score_at = functools.cache(self._score)
        if score_at(self.k) < quality:
            raise UnreachableError(
                f"quality {quality:g} is out of reach: {counted(self.k, 'colour')}"
                f" score {math.floor(score_at(self.k) * 10) / 10}"
            )
        least = max(1, len(self.options.keep))
        self.k = first_reaching(lambda k: _goodness(score_at(k)), _goodness(quality), least, self.k)

    def _fit_size(self, budget: int) -> None:
        @functools.cache
        def size_at(k: int, thrift: float) -> int:
            pieces = outputs.encode(self.painter.images(k, thrift), self.format, self.writing())
            return sum(map(len, pieces))

        def thrift_for(k: int) -> float:
            def saving(step: int) -> int:
                return -size_at(k, (step - 1) / THRIFT_STEPS)

            return (first_reaching(saving, -budget, 1, THRIFT_STEPS + 1) - 1) / THRIFT_STEPS

        def most_colors(thrift: float, least: int) -> int:
            return first_reaching(lambda k: size_at(k, thrift), budget + 1, least, self.k) - 1

        if size_at(self.k, 0.0) <= budget:
            return
        if self.options.quality is not None:
            raise UnreachableError(
                f"quality {self.options.quality:g} takes {byte_size(size_at(self.k, 0.0))},"
                f" more than {byte_size(budget)}"
            )
        least = min(self.k, max(2, len(self.options.keep)))
        floor = min(self.k, max(least, LEAST_ANIMATION_COLORS)) if self.animated else least
        if size_at(floor, 0.0) <= budget:
            self.k = k = most_colors(0.0, floor)
            # At few colours one more is a big step, so take it and save the bytes on dither.
            if size_at(k, 0.0) < FULL_ENOUGH * budget and size_at(k + 1, 1.0) <= budget:
                if size_at(k + 1, thrift := thrift_for(k + 1)) > size_at(k, 0.0):
                    self.k, self.thrift = k + 1, thrift
        elif size_at(least, 1.0) <= budget:
            self.k = floor
            if size_at(floor, 1.0) > budget:
                self.k = most_colors(1.0, least)
            self.thrift = thrift_for(self.k)
        else:
            raise UnreachableError(
                f"cannot fit in {byte_size(budget)}: {counted(least, 'colour')} take"
                f" {byte_size(size_at(least, 1.0))}; --fit makes the picture smaller"
            )


def _goodness(score: float) -> float:
    """Rises about evenly with the logarithm of k, which lets the search interpolate."""
    return -math.log(100.001 - score)

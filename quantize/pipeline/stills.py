"""A still picture, or the pages of a document, each with a palette of its own."""

import math
from collections.abc import Iterator

from quantize.codecs.pictures import IndexedImage, Picture, Source
from quantize.codecs.png_writer import rough_size
from quantize.fit.survey import Survey
from quantize.pipeline import stages
from quantize.pipeline.options import Options
from quantize.pipeline.stages import Scene

Attempt = tuple[IndexedImage, tuple[float, ...]]  # with the error before each iteration

MOST_COLORS_TO_RETRY = 64  # with more, the attempts hardly differ
LEAST_PIXELS_TO_RETRY = 100 * 100
POINTS_PER_LOG_SIZE = 10  # a point of score is worth a tenth more bytes


class Stills:
    """Decodes and surveys once, so that a search can try many palettes."""

    def __init__(self, source: Source, options: Options) -> None:
        self.options = options
        self.scenes = [stages.prepare(picture, options) for picture in source.pictures()]
        self.surveys = [stages.survey(scene, options) for scene in self.scenes]
        self.count = len(self.scenes)
        self.k = max(stages.palette_size(survey.histogram, options) for survey in self.surveys)
        self.history: tuple[float, ...] = ()

    def originals(self) -> Iterator[Picture]:
        return (scene.picture for scene in self.scenes)

    def images(self, k: int, thrift: float) -> Iterator[IndexedImage]:
        for scene, survey in zip(self.scenes, self.surveys, strict=True):
            attempts = (
                self._attempt(scene, survey, k, thrift, number)
                for number in range(self._attempts(scene, survey, k))
            )
            image, self.history = (
                self._best(attempts, scene)
                if self._attempts(scene, survey, k) > 1
                else next(attempts)
            )
            yield image

    def _attempts(self, scene: Scene, survey: Survey, k: int) -> int:
        options, histogram = self.options, survey.histogram
        if options.palette or options.mask is not None or len(histogram.colors) <= k:
            return 1
        if k > MOST_COLORS_TO_RETRY or scene.picture.pixels.size < LEAST_PIXELS_TO_RETRY:
            return 1
        effort = stages.effort_of(options)
        return effort.artwork_attempts if histogram.is_artwork else effort.photo_attempts

    def _attempt(self, scene: Scene, survey: Survey, k: int, thrift: float, number: int) -> Attempt:
        target, history = stages.choose_palette(survey, k, self.options, number)
        painted = stages.paint_with_every_entry(
            scene, target, survey.histogram, self.options, thrift
        )
        return IndexedImage(*painted, scene.picture.metadata), history

    def _best(self, attempts: Iterator[Attempt], scene: Scene) -> Attempt:
        from quantize.color.score import score

        def worth(attempt: Attempt) -> float:
            image = attempt[0]
            looks = score(scene.picture.pixels, image.colors[image.indices], self.options.jobs)
            return round(looks - POINTS_PER_LOG_SIZE * math.log(rough_size(image.indices)), 6)

        return max(attempts, key=worth)

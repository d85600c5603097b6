"""A still picture, or the pages of a document, each with a palette of its own."""

from collections.abc import Iterator

from quantize.codecs.pictures import IndexedImage, Picture, Source
from quantize.fit.survey import Survey
from quantize.native.arrays import Array
from quantize.pipeline import stages
from quantize.pipeline.audition import audition
from quantize.pipeline.collage import collage
from quantize.pipeline.options import Options
from quantize.pipeline.stages import Scene
from quantize.remap.dither import Target

SCORED_TILE, SCORED_TILES_ACROSS = 256, 6


class Stills:
    """Decodes and surveys once, so that a search can try many palettes."""

    def __init__(self, source: Source, options: Options) -> None:
        self.options = options
        self.scenes = [stages.prepare(picture, options) for picture in source.pictures()]
        self.surveys = [stages.survey(scene, options) for scene in self.scenes]
        self.count = len(self.scenes)
        self.k = max(stages.palette_size(survey.histogram, options) for survey in self.surveys)
        self.is_artwork = self.surveys[0].histogram.is_artwork
        self.history: tuple[float, ...] = ()

    def originals(self) -> Iterator[Picture]:
        return (scene.picture for scene in self.scenes)

    def images(self, k: int, thrift: float | None) -> Iterator[IndexedImage]:
        for scene, survey in zip(self.scenes, self.surveys, strict=True):
            target, chosen_thrift = self._choose(scene, survey, k, thrift)
            indices, colors = stages.paint_with_every_entry(
                scene, target, survey.histogram, self.options, chosen_thrift
            )
            yield IndexedImage(indices, colors, scene.picture.metadata)

    def samples(self, k: int, thrift: float | None) -> Iterator[tuple[Array, Array]]:
        """Pixels before and after, enough to score the result by."""
        for scene, survey in zip(self.scenes, self.surveys, strict=True):
            target, chosen_thrift = self._choose(scene, survey, k, thrift)
            part = collage(scene, SCORED_TILE, SCORED_TILES_ACROSS)
            indices = stages.paint(part, target, self.options, chosen_thrift)
            yield part.picture.pixels, target.colors[indices]

    def _choose(
        self, scene: Scene, survey: Survey, k: int, thrift: float | None
    ) -> tuple[Target, float]:
        if thrift is None:
            fit, thrift = audition(scene, survey, k, self.options)
        else:
            fit = stages.choose_palette(survey, k, self.options)
        self.history = fit.history
        return fit.target, thrift

"""A still picture, or the pages of a document, each with a palette of its own."""

from collections.abc import Iterator

from quantize.codecs.pictures import IndexedImage, Picture, Source
from quantize.pipeline import stages
from quantize.pipeline.audition import audition
from quantize.pipeline.options import Options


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
            if thrift is None:
                fit, chosen_thrift = audition(scene, survey, k, self.options)
            else:
                fit, chosen_thrift = stages.choose_palette(survey, k, self.options), thrift
            self.history = fit.history
            indices, colors = stages.paint_with_every_entry(
                scene, fit.target, survey.histogram, self.options, chosen_thrift
            )
            yield IndexedImage(indices, colors, scene.picture.metadata)

"""From a source to indexed images and their file, meeting any quality or size that was asked."""

import io
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from quantize.codecs import outputs
from quantize.codecs.pictures import IndexedImage, Source, Writing
from quantize.color.score import score
from quantize.errors import UsageError
from quantize.pipeline.goals import Choice, Goals
from quantize.pipeline.options import Options
from quantize.pipeline.stills import Stills


class Rendering:
    """Making one settles k and thrift. The pictures are painted as they are asked for."""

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
        self.choice = Choice(self.painter.k)
        if options.quality is not None or options.max_size is not None:
            goals = Goals(self._score, self._size, self.animated, self.painter.is_artwork)
            self.choice = goals.meet(self.choice, options)

    def images(self) -> Iterator[IndexedImage]:
        return self.painter.images(*self.choice)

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

    def _score(self, choice: Choice) -> float:
        scores = [score(*pair, self.options.jobs) for pair in self.painter.samples(*choice)]
        return sum(scores) / len(scores)

    def _size(self, choice: Choice) -> int:
        pieces = outputs.encode(self.painter.images(*choice), self.format, self.writing())
        return sum(map(len, pieces))

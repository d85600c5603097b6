"""An input under one choice: its pictures, its file and its score, each made once if needed."""

import io
import itertools
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import BinaryIO, NamedTuple

import numpy as np

from quantize.color.pixels import NO_COLORS, unpack
from quantize.color.score import score
from quantize.encode.changes import painted
from quantize.encode.formats import encode
from quantize.image.pictures import Playback
from quantize.native.arrays import Array
from quantize.options.resolve import PipelineOptions
from quantize.palette.palette import Palette
from quantize.pipeline.stages import Choice, QuantizedPicture
from quantize.remap.dither import count_indices

SCORED_FRAMES = 8

Pictures = Iterable[QuantizedPicture]


class QuantizedFile(NamedTuple):
    content: BinaryIO  # which the caller closes
    palette: Palette
    first: QuantizedPicture
    score: float | None
    reduced_to: str


class Outcome:
    def __init__(
        self,
        choice: Choice,
        pictures: Callable[[], Pictures],
        options: PipelineOptions,
        playback: Playback | None = None,
        scale: float = 0,
        is_streamed: bool = False,
    ) -> None:
        """A sample has a `scale`: how many times larger the whole is.

        Streamed pictures, as an animation's always are, are made afresh at each call. So one pass
        over them gives both the file and the score.
        """
        self.choice, self.pictures, self.options = choice, pictures, options
        self.playback, self.scale = playback, scale
        self.is_streamed = is_streamed or playback is not None
        self.reduced_to = ""  # the frame rate and the size, where a goal lowered them
        self._written: tuple[BinaryIO, PaletteUsage] | None = None
        self._scores: list[float] = []

    @property
    def size(self) -> int:
        content, _ = self._write(with_score=not self.scale)
        return round(content.tell() * (self.scale or 1))

    @property
    def score(self) -> float:
        if self.is_streamed and not self.scale:
            self._write(with_score=True)
        if not self._scores:
            for _ in self._scored(self.pictures()):
                pass
        return sum(self._scores) / len(self._scores)

    def to_file(self, with_score: bool = False) -> QuantizedFile:
        with_score |= bool(self.options.goal)
        content, usage = self._write(with_score)
        self._close.detach()
        palette = usage.palette(self.options.fitting.palette)
        score = self.score if with_score else None
        return QuantizedFile(content, palette, usage.first, score, self.reduced_to)

    def _write(self, with_score: bool) -> tuple[BinaryIO, "PaletteUsage"]:
        """What is streamed goes to a nameless file, to keep it out of memory until it is whole."""
        if self._written:
            return self._written
        content: BinaryIO = io.BytesIO()
        pictures, encoding = iter(self.pictures()), self.options.encoding
        if self.is_streamed:
            import tempfile

            content = tempfile.TemporaryFile()  # noqa: SIM115
            pictures = self._scored(pictures) if with_score else pictures
        self._close = weakref.finalize(self, content.close)
        usage = PaletteUsage(next(pictures))
        images = (usage.count(one).image for one in itertools.chain([usage.first], pictures))
        if self.scale == 1:  # the whole will correct it at little cost
            encoding = encoding._replace(effort="fast")
        content.writelines(encode(images, self.playback, encoding))
        self._written = content, usage
        return self._written

    def _scored(self, pictures: Pictures) -> Iterator[QuantizedPicture]:
        length = self.playback.length if self.playback else 1  # 0 where it is not known
        step = max(1, length // SCORED_FRAMES) if length else SCORED_FRAMES
        shown: Array = NO_COLORS
        for number, picture in enumerate(pictures):
            shown = painted(picture.image, shown)
            if number % step == 0:
                self._scores.append(score(picture.original.pixels, shown, self.options.jobs))
            yield picture


class PaletteUsage:
    """Frames or pages that have other palettes than the first do not count."""

    def __init__(self, first: QuantizedPicture) -> None:
        self.first, self.colors = first, first.image.colors
        self.counts = np.zeros(len(self.colors), np.int64)

    def count(self, picture: QuantizedPicture) -> QuantizedPicture:
        if picture.image.colors is self.colors:
            self.counts += count_indices(picture.image.indices, len(self.colors))
        return picture

    def palette(self, named_after: Palette | None) -> Palette:
        shares = self.counts / self.counts.sum()
        return Palette(unpack(self.colors), shares).named_after(named_after)

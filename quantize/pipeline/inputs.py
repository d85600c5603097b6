"""What the quantizer and its goals ask of an input, and the answer for stills and pages."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, Protocol

from quantize.color.score import mean_score
from quantize.encode.formats import encode
from quantize.fit.fitting import palette_size
from quantize.fit.protect import serves_solid_colors
from quantize.image.pictures import Playback, Source
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.stages import Choice, QuantizedPicture, Stages, before_and_after

SCORED_FRAMES = 8


class Outcome:
    """An input under one choice. Its file and its score are made when they are first asked for."""

    def __init__(
        self,
        choice: Choice,
        pictures: Callable[[], Iterable[QuantizedPicture]],
        options: PipelineOptions,
        playback: Playback | None = None,
        scale: float = 0,
        is_streamed: bool = False,
    ) -> None:
        """A sample has a `scale`: how many times larger the whole is.

        Streamed pictures, as an animation's always are, are made afresh at each call.
        """
        self.choice, self.pictures, self.options = choice, pictures, options
        self.playback, self.scale = playback, scale
        self.is_streamed = is_streamed or playback is not None
        self._content: list[bytes] | None = None
        self.reduced_to = ""  # the frame rate and the size, where a goal lowered them
        self._size = 0
        self._score: float | None = None

    def content(self, pictures: Iterable[QuantizedPicture]) -> Iterable[bytes]:
        """Of these, its own pictures. It is kept, unless they are streamed and so may be many."""
        encoding = self.options.encoding
        encoding = encoding._replace(effort="fast") if self.scale == 1 else encoding
        pieces = encode((picture.image for picture in pictures), self.playback, encoding)
        if self.is_streamed:
            return pieces
        self._content = self._content or list(pieces)
        return self._content

    @property
    def size(self) -> int:
        self._size = self._size or sum(map(len, self.content(self.pictures())))
        return round(self._size * (self.scale or 1))

    @property
    def score(self) -> float:
        if self._score is None:
            length = self.playback.length if self.playback else 1  # 0 where it is not known
            step = max(1, length // SCORED_FRAMES) if length else SCORED_FRAMES
            pairs = itertools.islice(before_and_after(self.pictures()), 0, None, step)
            self._score = mean_score(pairs, self.options.jobs)
        return self._score


class Summary(NamedTuple):
    k: int  # that was asked for, or the elbow
    colors: int  # that the input has, as far as they were counted
    is_artwork: bool
    turn: float = 1  # how many times the usual price is paid before colours are given up


class Input(Protocol):
    summary: Summary

    def whole(self, choice: Choice) -> Outcome: ...

    def sample(self, choice: Choice) -> Outcome:
        """Quicker, and nearly the same."""

    def keeps_local_colors(self, k: int) -> bool: ...


def page_by_page(source: Source, options: PipelineOptions) -> Outcome:
    """Without a goal to search for, a page is let go once it is written."""

    def pages() -> Iterator[Stages]:
        return (Stages(picture, options, is_frame=False) for picture in source.pictures())

    if (k := options.fitting.k) == "auto":
        k = max(palette_size(page.statistics().histogram, options.fitting) for page in pages())
    choice = Choice(k)
    return Outcome(
        choice, lambda: (page.run(choice) for page in pages()), options, is_streamed=True
    )


class Stills:
    """A still or its pages, each with its own palette. They are measured once for any search."""

    def __init__(self, source: Source, options: PipelineOptions) -> None:
        self.options = options
        self.pages = [Stages(picture, options, is_frame=False) for picture in source.pictures()]
        histograms = [page.statistics().histogram for page in self.pages]
        self.summary = Summary(
            k=max(palette_size(histogram, options.fitting) for histogram in histograms),
            colors=max(len(histogram.colors) for histogram in histograms),
            is_artwork=any(histogram.is_artwork for histogram in histograms),
        )

    def whole(self, choice: Choice) -> Outcome:
        pictures = [page.run(choice) for page in self.pages]
        return Outcome(choice, lambda: pictures, self.options)

    def sample(self, choice: Choice) -> Outcome:
        pictures, scales = zip(*(page.run_on_sample(choice) for page in self.pages), strict=True)
        return Outcome(choice, lambda: pictures, self.options, scale=sum(scales) / len(scales))

    def keeps_local_colors(self, k: int) -> bool:
        return all(
            serves_solid_colors(page.fit(k)[0].colors, page.statistics().histogram)
            for page in self.pages
        )

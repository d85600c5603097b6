"""What the quantizer and its goals ask of an input, and the answer for stills and pages."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol

from quantize.fit.fitting import palette_size
from quantize.fit.protect import serves_solid_colors
from quantize.image.pictures import Source
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.outcome import Outcome
from quantize.pipeline.stages import Choice, Stages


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

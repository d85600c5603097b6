"""From a source to its quantized pictures and their file, meeting any goal that was set."""

import io
import itertools
from typing import BinaryIO, NamedTuple

import numpy as np

from quantize.color.pixels import unpack
from quantize.image.pacing import paced
from quantize.image.pictures import Source
from quantize.native.arrays import Array
from quantize.options.resolve import PipelineOptions
from quantize.palette.palette import Palette
from quantize.pipeline.inputs import Input, Outcome, Stills, page_by_page
from quantize.pipeline.stages import Choice, QuantizedPicture, limit_alpha
from quantize.remap.dither import count_indices


class QuantizedFile(NamedTuple):
    content: BinaryIO  # which the caller closes
    palette: Palette
    first: QuantizedPicture
    score: float | None
    reduced_to: str


def quantized(source: Source, options: PipelineOptions) -> Outcome:
    source = limit_alpha(paced(source, options.encoding.format), options.alpha)
    if source.format == "video" and source.kind == "animation" and (goal := options.goal):
        if goal.max_size and not goal.quality:
            from quantize.pipeline.shrinking import within_size

            return within_size(source, options, goal)
    if source.kind == "pages" and not options.goal:
        return page_by_page(source, options)
    input: Input
    if source.kind == "animation":
        from quantize.pipeline.animation import Animation

        input = Animation(source, options)
    else:
        input = Stills(source, options)
    if not options.goal:
        return input.whole(Choice(input.summary.k))
    from quantize.pipeline.goals import Goals

    return Goals(input, options.goal).met()


def to_file(outcome: Outcome, with_score: bool = False) -> QuantizedFile:
    """What is streamed goes to a nameless file, to keep it out of memory until it is whole."""
    content: BinaryIO = io.BytesIO()
    if outcome.is_streamed:
        import tempfile

        content = tempfile.TemporaryFile()  # noqa: SIM115
    pictures = iter(outcome.pictures())
    first = next(pictures)
    usage = PaletteUsage(first.image.colors)
    counted = map(usage.count, itertools.chain([first], pictures))
    content.writelines(outcome.content(counted if outcome.is_streamed else list(counted)))
    score = outcome.score if with_score or outcome.options.goal else None
    palette = usage.palette(outcome.options.fitting.palette)
    return QuantizedFile(content, palette, first, score, outcome.reduced_to)


class PaletteUsage:
    """Frames or pages that have other palettes than `colors` do not count."""

    def __init__(self, colors: Array) -> None:
        self.colors, self.counts = colors, np.zeros(len(colors), np.int64)

    def count(self, picture: QuantizedPicture) -> QuantizedPicture:
        if picture.image.colors is self.colors:
            self.counts += count_indices(picture.image.indices, len(self.colors))
        return picture

    def palette(self, named_after: Palette | None) -> Palette:
        shares = self.counts / self.counts.sum()
        return Palette(unpack(self.colors), shares).named_after(named_after)

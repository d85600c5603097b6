"""From a source to its quantized pictures, meeting any goal that was set."""

from quantize.image.pacing import paced
from quantize.image.pictures import Source
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.inputs import Input, Stills, page_by_page
from quantize.pipeline.outcome import Outcome
from quantize.pipeline.stages import Choice, limit_alpha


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

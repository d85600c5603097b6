"""One palette for many pictures: the frames of an animation, or the files of a batch."""

from collections.abc import Iterable

from quantize.color.pixels import unpack
from quantize.fit.fitting import fit_palette, palette_size
from quantize.fit.statistics import ColorStatistics, merge_statistics
from quantize.image.pictures import Picture, Source
from quantize.native.threads import streamed
from quantize.options.resolve import PipelineOptions
from quantize.palette.palette import Palette
from quantize.pipeline.stages import Stages, limit_alpha

THINNING = 4  # one picture among many needs only this fraction of the usual sample


def thinned(options: PipelineOptions) -> PipelineOptions:
    sampling = options.sampling
    sample, thumbnail = sampling.least_sample // THINNING, sampling.thumbnail // THINNING
    return options._replace(sampling=sampling._replace(least_sample=sample, thumbnail=thumbnail))


def pooled_statistics(source: Source, options: PipelineOptions) -> ColorStatistics:
    options, animated = thinned(options), source.kind == "animation"

    def measure(picture: Picture) -> ColorStatistics:
        return Stages(picture, options, is_frame=animated).statistics()

    pictures = limit_alpha(source, options.alpha).pictures()
    return merge_statistics(streamed(measure, pictures, options.jobs if animated else 1))


def shared_palette(parts: Iterable[ColorStatistics], options: PipelineOptions) -> Palette | None:
    """None if there is nothing to fit it to."""
    whole, fitting = merge_statistics(parts), options.fitting
    if not len(whole.histogram.colors):
        return None
    palette = fit_palette(whole, palette_size(whole.histogram, fitting), fitting, options.jobs)
    return Palette(unpack(palette.colors)).named_after(fitting.palette)

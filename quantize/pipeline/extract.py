"""`extract_palette()`: swatches for designers."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from quantize.codecs.pictures import Picture, Source
from quantize.codecs.source import ImageLike, name_of, open_source
from quantize.color.pixels import NO_COLORS, OPAQUE, distinct, pack, unpack
from quantize.errors import QuantizeError, about
from quantize.fit import swatches
from quantize.fit.histogram import Histogram, count_colors
from quantize.fit.survey import Survey, merge_surveys
from quantize.palette.palette import Palette
from quantize.pipeline import recipes, stages
from quantize.pipeline.effort import SWATCH_EFFORT, SWATCH_RESTARTS
from quantize.pipeline.options import IMAGES_ONLY, Options, checked

DEFAULT_SWATCHES = 6
ELBOW_RANGE = 16
MOST_BACKGROUNDS = 64


class Census(NamedTuple):
    """The visible colours of some pictures, and those of them that are backgrounds to ignore."""

    histogram: Histogram
    backgrounds: tuple[int, ...] = ()


def extract_palette(image: ImageLike, k: int | str = DEFAULT_SWATCHES, **options: Any) -> Palette:
    """The `k` colours that a designer would pick from `image`; fewer if it has no more.

    The keywords are the options of `quantize palette`: `sort="hue"`, `ignore_background=True`.
    """
    settled = swatch_options({"k": k, **options})
    with about(name_of(image)), open_source(image, settled.reading) as source:
        return palette_from(census_of(source, settled), settled)


def swatch_options(keywords: dict[str, Any]) -> Options:
    options = checked(keywords, excluded=IMAGES_ONLY)
    return options._replace(colors_only=options.sample is None)


def census_of(source: Source, options: Options) -> Census:
    return merge_censuses(_census(picture, options) for picture in source.pictures())


def merge_censuses(censuses: Iterable[Census]) -> Census:
    backgrounds: dict[int, None] = {}

    def surveys() -> Iterable[Survey]:
        for census in censuses:
            if len(backgrounds) < MOST_BACKGROUNDS:
                backgrounds.update(dict.fromkeys(census.backgrounds))
            yield Survey(census.histogram, ())

    histogram = merge_surveys(surveys()).histogram
    return Census(histogram, tuple(backgrounds))


def palette_from(census: Census, options: Options) -> Palette:
    if not len(census.histogram.colors):
        raise QuantizeError("the image is fully transparent, so it has no colours")
    named = pack(np.array(options.ignore, np.uint8).reshape(-1, 4))
    ignored = distinct(named, np.array(census.backgrounds, np.uint32))
    counted = swatches.without(census.histogram, ignored)
    colors = NO_COLORS
    if len(counted.colors):
        k = stages.palette_size(counted, options, ELBOW_RANGE)
        options = options._replace(restarts=options.restarts or SWATCH_RESTARTS[options.effort])
        recipe = recipes.recipe_for(options, SWATCH_EFFORT, k)
        colors = swatches.pick_swatches(census.histogram, k, recipe, ignored)
    if not len(colors):
        raise QuantizeError("no colour is left once the ignored ones are taken out")
    areas = swatches.nearest_areas(counted, colors)
    return Palette(unpack(colors), areas / areas.sum()).sorted(options.sort)


def _census(picture: Picture, options: Options) -> Census:
    pixels = stages.limit_alpha(picture, options).pixels
    backgrounds = swatches.background_color(pixels) if options.ignore_background else NO_COLORS
    mask = recipes.mask_for(pixels, options)
    if pixels.min() < OPAQUE:  # a pixel counts as far as it shows
        alpha = pixels >> 24
        mask = (alpha * mask // 255 if mask.size else alpha).astype(np.uint8)
        pixels = np.where(alpha, pixels | np.uint32(OPAQUE), pixels)
    sample = recipes.sample_size(pixels, options, SWATCH_EFFORT)
    whole = options.sample is None
    histogram = count_colors(pixels, sample, options.seed, mask=mask, artwork_whole=whole)
    return Census(histogram.select(histogram.colors >= OPAQUE), tuple(backgrounds.tolist()))

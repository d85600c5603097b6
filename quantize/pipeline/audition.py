"""No one setting suits all artwork, so several are tried, and the score chooses."""

import math
from typing import NamedTuple

from quantize.color.pixels import among
from quantize.color.score import score
from quantize.color.texture import TexturedPicture
from quantize.encode.packing import least_depth
from quantize.encode.png_lines import deflated
from quantize.fit.fitting import fit_palette
from quantize.fit.statistics import ColorStatistics
from quantize.native import in_threads
from quantize.options.resolve import PipelineOptions
from quantize.pipeline.tiles import sample_tiles
from quantize.remap.dither import FittedPalette, remap

PALETTES = {"balanced": 4, "best": 8}
MOST_COLORS_TRIED = 64  # with more, the palettes hardly differ
PRICES = (1 / 4, 3)  # beside the usual one: what artwork has to lose varies widely
LEAST_SIDE = 96  # for the score to have its scales
POINTS_PER_LOG_SIZE = 30  # a point of score is worth a thirtieth more bytes,
MOST_POINTS_TRADED = 2.0  # but no saving is worth more than this
TILE, TILES_ACROSS = 32, 24


class _Trial(NamedTuple):
    palette: FittedPalette
    price: float
    score: float
    worth: float


def audition(
    picture: TexturedPicture, statistics: ColorStatistics, k: int, options: PipelineOptions
) -> tuple[FittedPalette, float]:
    """The palette, and the price to remap at."""
    histogram, fitting, remapping = statistics.histogram, options.fitting, options.remapping
    is_free = fitting.perceptual and not fitting.palette and options.sampling.mask is None
    is_erratic = histogram.is_artwork and len(histogram.colors) > k
    can_tell = options.effort in PALETTES and min(picture.pixels.shape) >= LEAST_SIDE
    if not (is_free and is_erratic and can_tell):
        return fit_palette(statistics, k, fitting, options.jobs), remapping.price
    part, _ = sample_tiles(picture, TILE, TILES_ACROSS)
    quick = options.encoding._replace(effort="fast", jobs=1)

    def tried(palette: FittedPalette, price: float) -> _Trial:
        image = remap(part, palette, remapping._replace(price=price))
        looks = score(part.pixels, image.colors[image.indices])
        size = len(deflated(image, least_depth(len(image.colors)), quick)[1])
        return _Trial(palette, price, looks, round(looks - POINTS_PER_LOG_SIZE * math.log(size), 6))

    def with_palette(attempt: int) -> _Trial:
        return tried(fit_palette(statistics, k, fitting, attempt=attempt), remapping.price)

    attempts = range(PALETTES[options.effort] if k <= MOST_COLORS_TRIED else 1)
    trials = in_threads(with_palette, attempts, options.jobs)
    if remapping.dither == "auto" and remapping.dithers and not options.goal:
        palette = _best(trials).palette
        others = [(palette, remapping.price * price) for price in PRICES]
        flats = palette.flat_colors
        if not (has_entry := among(flats, palette.colors)).all():  # mixed may be better than wrong
            others.append((palette._replace(flat_colors=flats[has_entry]), remapping.price))
        trials += in_threads(lambda other: tried(*other), others, options.jobs)
    return _best(trials)[:2]


def _best(trials: list[_Trial]) -> _Trial:
    least = max(trial.score for trial in trials) - MOST_POINTS_TRADED
    return max((trial for trial in trials if trial.score >= least), key=lambda trial: trial.worth)

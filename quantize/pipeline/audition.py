"""Where results vary much from one setting to the next, try several and let the score choose."""

import math
from typing import NamedTuple

import numpy as np

from quantize.codecs.png_writer import rough_size
from quantize.color.pixels import NO_COLORS
from quantize.color.score import score
from quantize.fit.fitting import Fit
from quantize.fit.histogram import Histogram
from quantize.fit.survey import Survey
from quantize.native import in_threads
from quantize.pipeline import recipes, stages
from quantize.pipeline.collage import collage
from quantize.pipeline.options import Options
from quantize.pipeline.stages import Scene

MOST_COLORS_TRIED = 64  # with more, the attempts hardly differ
VERY_FEW_COLORS = 12  # with these, photos too hang on small choices
LEAST_SIDE = 96
ARTWORK_THRIFT = 0.05  # in a drawing, dither is most of the bytes
PANELS, LEAST_PANEL_SHARE = 8, 0.1
# A large photo is seen smaller than its dither, which at few colours is most of its bytes.
LARGE_PIXELS, LARGE_THRIFT, LARGE_THRIFT_COLORS = 3_000_000, 0.06, 16
OTHER_THRIFTS = (0.12, 0.35)  # busy drawings hardly miss the dither that these leave out
POINTS_PER_LOG_SIZE = 40  # a point of score is worth a fortieth more bytes,
MOST_POINTS_TRADED = 2.0  # but no saving is worth more than this
TILE = 32
COLLAGE_SIDE = 24  # in tiles


class _Trial(NamedTuple):
    fit: Fit
    thrift: float
    score: float
    worth: float


def audition(scene: Scene, survey: Survey, k: int, options: Options) -> tuple[Fit, float]:
    """The palette and the thrift to paint with."""
    count = _palettes_to_try(scene, survey.histogram, k, options)
    may_save = options.dither == "auto" and options.dither_strength is None
    usual = _usual_thrift(scene, survey.histogram, k) if may_save else 0.0
    if may_save and count > 1:
        usual = max(usual, recipes.effort_of(options).thrift)
    if count == 1:
        return stages.choose_palette(survey, k, options), usual
    stage, alone = collage(scene, TILE, COLLAGE_SIDE), options._replace(jobs=1)

    def tried(fit: Fit, thrift: float) -> _Trial:
        indices = stages.paint(stage, fit.target, alone, thrift)
        looks = score(stage.picture.pixels, fit.target.colors[indices])
        worth = looks - POINTS_PER_LOG_SIZE * math.log(rough_size(indices))
        return _Trial(fit, thrift, looks, round(worth, 6))

    def with_palette(number: int) -> _Trial:
        return tried(stages.choose_palette(survey, k, alone, number), usual)

    trials = in_threads(with_palette, range(count), options.jobs)
    if may_save and survey.histogram.is_artwork:
        fit = _best(trials).fit
        # Small plain areas that got no entry of their own may look better mixed than wrong.
        mixed = fit._replace(target=fit.target._replace(flat_colors=NO_COLORS))
        others = [*((fit, other) for other in OTHER_THRIFTS), (mixed, 0.0)]
        trials += in_threads(lambda other: tried(*other), others, options.jobs)
    return _best(trials)[:2]


def _usual_thrift(scene: Scene, histogram: Histogram, k: int) -> float:
    if histogram.is_artwork:  # but a slow gradient is flat too, in hundreds of steps
        panels = np.sort(histogram.flat_areas)[-PANELS:].sum()
        return ARTWORK_THRIFT if panels >= LEAST_PANEL_SHARE * histogram.areas.sum() else 0.0
    growth = scene.picture.pixels.size / LARGE_PIXELS - 1
    return LARGE_THRIFT * min(max(growth, 0), 1) * min(1, LARGE_THRIFT_COLORS / k)


def _best(trials: list[_Trial]) -> _Trial:
    least = max(trial.score for trial in trials) - MOST_POINTS_TRADED
    return max((trial for trial in trials if trial.score >= least), key=lambda trial: trial.worth)


def _palettes_to_try(scene: Scene, histogram: Histogram, k: int, options: Options) -> int:
    if options.palette or options.mask is not None or len(histogram.colors) <= k:
        return 1
    if k > MOST_COLORS_TRIED or min(scene.picture.pixels.shape) < LEAST_SIDE:
        return 1
    effort = recipes.effort_of(options)
    is_erratic = histogram.is_artwork or k <= VERY_FEW_COLORS
    return effort.erratic_attempts if is_erratic else effort.attempts

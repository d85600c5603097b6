"""Where results vary much from one setting to the next, try several and let the score choose."""

import math
from typing import NamedTuple

import numpy as np

from quantize.codecs.png_writer import rough_size
from quantize.color.pixels import NO_COLORS
from quantize.color.score import score
from quantize.color.texture import BLOCK, Texture
from quantize.fit.fitting import Fit
from quantize.fit.histogram import Histogram
from quantize.fit.survey import Survey
from quantize.native import in_threads
from quantize.native.arrays import Array
from quantize.pipeline import stages
from quantize.pipeline.options import Options
from quantize.pipeline.stages import Scene

MOST_COLORS = 64  # with more, the attempts hardly differ
VERY_FEW_COLORS = 12  # with these, photos too hang on small choices
LEAST_SIDE = 96
ARTWORK_THRIFT = 0.03  # with many colours, a drawing's errors are too small to need full dither
OTHER_THRIFTS = (0.12, 0.35)  # busy drawings hardly miss the dither that these leave out
POINTS_PER_LOG_SIZE = 40  # a point of score is worth a fortieth more bytes,
MOST_POINTS_TRADED = 1.5  # but no saving is worth more than this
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
    may_save = survey.histogram.is_artwork and options.dither == "auto"
    may_save = may_save and options.dither_strength is None
    if count == 1:
        usual = ARTWORK_THRIFT if may_save and k > MOST_COLORS else 0.0
        return stages.choose_palette(survey, k, options), usual
    stage, alone = _collage(scene), options._replace(jobs=1)

    def tried(fit: Fit, thrift: float) -> _Trial:
        indices = stages.paint(stage, fit.target, alone, thrift)
        looks = score(stage.picture.pixels, fit.target.colors[indices])
        worth = looks - POINTS_PER_LOG_SIZE * math.log(rough_size(indices))
        return _Trial(fit, thrift, looks, round(worth, 6))

    def with_palette(number: int) -> _Trial:
        return tried(stages.choose_palette(survey, k, alone, number), 0.0)

    trials = in_threads(with_palette, range(count), options.jobs)
    if may_save:
        fit = _best(trials).fit
        # Small plain areas that got no entry of their own may look better mixed than wrong.
        mixed = fit._replace(target=fit.target._replace(flat_colors=NO_COLORS))
        others = [*((fit, other) for other in OTHER_THRIFTS), (mixed, 0.0)]
        trials += in_threads(lambda other: tried(*other), others, options.jobs)
    return _best(trials)[:2]


def _best(trials: list[_Trial]) -> _Trial:
    least = max(trial.score for trial in trials) - MOST_POINTS_TRADED
    return max((trial for trial in trials if trial.score >= least), key=lambda trial: trial.worth)


def _palettes_to_try(scene: Scene, histogram: Histogram, k: int, options: Options) -> int:
    if options.palette or options.mask is not None or len(histogram.colors) <= k:
        return 1
    if k > MOST_COLORS or min(scene.picture.pixels.shape) < LEAST_SIDE:
        return 1
    effort = stages.effort_of(options)
    is_erratic = histogram.is_artwork or k <= VERY_FEW_COLORS
    return effort.erratic_attempts if is_erratic else effort.attempts


def _collage(scene: Scene) -> Scene:
    """A spread of the tiles that are not blank, so that trials cost the same at any size."""
    pixels = scene.picture.pixels
    if pixels.size <= (TILE * COLLAGE_SIDE) ** 2:
        return scene
    across, down = pixels.shape[1] // TILE, pixels.shape[0] // TILE

    def tiles(values: Array, side: int) -> Array:
        return (
            values[: down * side, : across * side].reshape(down, side, across, side).swapaxes(1, 2)
        )

    samples = tiles(pixels, TILE)[:, :, ::3, ::3]
    busy = (samples != samples[:, :, :1, :1]).any(axis=(2, 3))
    places = np.argwhere(busy | ~busy.any())
    side = min(COLLAGE_SIDE, math.isqrt(len(places) - 1) + 1)
    rows, columns = places[np.arange(side * side) * len(places) // (side * side)].T

    def laid_out(values: Array, size: int) -> Array:
        chosen = tiles(values, size)[rows, columns].reshape(side, side, size, size)
        return np.ascontiguousarray(chosen.swapaxes(1, 2).reshape(side * size, side * size))

    texture = Texture(*(laid_out(values, TILE // BLOCK) for values in scene.texture))
    return Scene(scene.picture._replace(pixels=laid_out(pixels, TILE)), texture)

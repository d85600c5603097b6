"""From options to the settings that each stage takes."""

import numpy as np
from PIL import Image

from quantize.cluster.settings import Settings
from quantize.codecs.outputs import OUTPUT_FORMATS
from quantize.color.pixels import pack
from quantize.errors import QuantizeError, UsageError
from quantize.fit.fitting import Recipe
from quantize.fit.histogram import NO_MASK
from quantize.native.arrays import Array
from quantize.pipeline.effort import EFFORTS, UNIFORM_BASE_COLORS, UNIFORM_EFFORTS, Effort
from quantize.pipeline.options import Options
from quantize.remap.dither import Dither

LEAST_SAMPLED_SHARE = 1 / 96  # so that a small accent in a large photo is still seen
MASK_ASPECT_TOLERANCE = 0.02
RELAXATION = 1.6
FEW_COLORS = 32  # iterations are cheap here, and each entry matters
MANY_COLORS = 128
MINIBATCH_PATIENCE = 8
SEEDING_POINTS = 8
SEEDING_TRIALS = 3
ELBOW_RANGE = 64  # the most colours that `auto` can choose


def effort_of(options: Options) -> Effort:
    if options.perceptual:
        return EFFORTS[options.effort]
    effort = UNIFORM_EFFORTS[options.effort]
    scale = max(1, (ELBOW_RANGE if options.k == "auto" else options.k) / UNIFORM_BASE_COLORS)
    return effort._replace(sample=int(effort.sample * scale), points=int(effort.points * scale))


def effort_at(k: int, options: Options) -> Effort:
    effort = effort_of(options)
    if options.perceptual and k > MANY_COLORS:  # the last refinements gain almost nothing here
        effort = effort._replace(
            points=effort.points * 3 // 4,
            max_iter=effort.max_iter * 3 // 4,
            tuning_rounds=effort.tuning_rounds // 2,
        )
    return effort


def dither_of(options: Options) -> Dither:
    return Dither(options.dither, options.dither_strength, options.space, options.perceptual)


def kept(options: Options) -> Array:
    colors = pack(np.array(options.keep, np.uint8).reshape(-1, 4))
    check_alpha(colors, options)
    return colors


def recipe_for(options: Options, effort: Effort, k: int) -> Recipe:
    usual = Settings()
    patience = 2 if k <= FEW_COLORS and options.perceptual else 1
    if options.algorithm == "minibatch":
        patience = MINIBATCH_PATIENCE
    clustering = Settings(
        algorithm=options.algorithm,
        init=options.init,
        restarts=options.restarts or 1,
        max_iter=options.max_iter or effort.max_iter * patience,
        tol=usual.tol / k if options.tol is None else options.tol,
        seed=options.seed,
        relaxation=RELAXATION,
        breaths=effort.breaths if options.max_iter is None else 0,
        seeding_points=SEEDING_POINTS,
        seeding_trials=SEEDING_TRIALS if k > FEW_COLORS else None,
        jobs=options.jobs,
    )
    return Recipe(
        clustering, dither_of(options), effort.points, effort.tuning_rounds, kept(options)
    )


def sample_size(pixels: Array, options: Options, effort: Effort) -> int:
    if options.sample == "all":
        return pixels.size
    return options.sample or max(effort.sample, int(pixels.size * LEAST_SAMPLED_SHARE))


def mask_for(pixels: Array, options: Options) -> Array:
    mask = options.mask
    if mask is None or mask.shape == pixels.shape:
        return NO_MASK if mask is None else mask
    (height, width), (mask_height, mask_width) = pixels.shape, mask.shape
    if abs(mask_height * width / mask_width - height) > 1 + MASK_ASPECT_TOLERANCE * height:
        raise QuantizeError(f"the mask is {mask_width}×{mask_height}, unlike this {width}×{height}")
    mask = np.asarray(Image.fromarray(mask).resize((width, height), Image.Resampling.BOX))
    if not mask.any():
        raise QuantizeError("at this size the mask is all black")
    return mask


def check_alpha(colors: Array, options: Options) -> None:
    format, alphas = options.format or "png", colors >> 24
    holds = {"full": alphas >= 0, "binary": alphas % 255 == 0, "none": alphas == 255}
    if not holds[OUTPUT_FORMATS[format].alpha].all():
        raise UsageError(f"{format.upper()} cannot hold the transparency of this palette; PNG can")

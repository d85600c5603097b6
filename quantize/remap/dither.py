"""The dithers on offer, and the one entry to remapping."""

from typing import Any, NamedTuple

import numpy as np

from quantize.color.pixels import NO_COLORS
from quantize.color.spaces import Space, named_space, viewed_oklab
from quantize.color.texture import Texture, even_texture
from quantize.native import kernel
from quantize.native.arrays import Array, I64x1, U8x1
from quantize.remap import masks
from quantize.remap.diffusion import Style, diffuse
from quantize.remap.lookup import build_lookup
from quantize.remap.ordered import NO_MASK, remap_ordered

# Weights in the order of `diffusion.TAPS`: two left, two up, up-left, up, up-right, left.
DIFFUSION_KERNELS = {
    "floyd-steinberg": (0, 0, 1 / 16, 5 / 16, 3 / 16, 7 / 16),
    "atkinson": (1 / 8,) * 6,
}
MASKS = {"bayer": masks.bayer, "blue-noise": masks.blue_noise}
DITHERS = ("auto", "none", *DIFFUSION_KERNELS, *MASKS)

AXIS_STRETCH = (0.87, 0.87)  # of Oklab's colour axes: the eye forgives colour noise first

# "Errors" are multiples of the palette's typical error, so that one setting suits every k.
CELL_ERRORS = 0.8
FINEST_CELL, COARSEST_CELL, COARSEST_PLAIN_CELL = 1 / 2048, 1 / 60, 1 / 100
PLAIN_LIMIT_ERRORS = 6.0

# Automatic dithering. The four values of a row are for lightness, the colour axes and alpha.
AUTO_KERNEL = (0.0, -0.06, 0.06, 0.33, 0.26, 0.41)
AUTO_STRENGTH_BUSY = (0.77, 0.61, 0.88, 0.8)
AUTO_STRENGTH_SMOOTH = (0.91, 0.65, 0.82, 0.9)
AUTO_LIMIT_ERRORS = (6.0, 3.0, 3.0, 6.0)
RUN_BONUS, PAIR_BONUS = 2.2, 0.8  # squared errors
UNSEEN_ERROR = 0.003  # with a finer palette than this, not even a gradient shows them
STREAK_ERROR = 0.025  # with a coarser palette than this runs would show, so their bonus levels off
SPECK_COST = 0.25
SPECK_ERROR = 0.007  # a coarser palette than this cannot do without its specks
TINT_COST = 0.012
LIGHT_MIXING = 1.1
LIGHT_MIXING_ERROR = 0.05  # the correction is an approximation for small errors
THRIFT_RUN_GAIN = 20


class Dither(NamedTuple):
    method: str = "auto"
    strength: float | None = None
    space: str = "oklab"
    perceptual: bool = True
    thrift: float = 0.0  # 0..1: how much more picture to give up for bytes


class Target(NamedTuple):
    """A palette, with what remapping needs to know of how it fits the image."""

    colors: Array  # (k,) pixels
    error: float = 0.0  # the typical distance from a pixel to its nearest entry
    flat_colors: Array = NO_COLORS  # of areas that automatic dithering leaves clean


def remap(pixels: Array, texture: Texture, target: Target, dither: Dither, jobs: int = 1) -> Array:
    """The (height, width) uint8 indices."""
    if dither.method == "none" or dither.strength == 0 or not target.error:
        space = named_space(dither.space)
        return remap_ordered(pixels, build_lookup(target.colors, space), space, NO_MASK, 0, jobs)

    space = dither_space(dither)
    automatic = dither.method == "auto"
    flat_colors = target.flat_colors if automatic and dither.perceptual else NO_COLORS
    lookup = build_lookup(target.colors, space, flat_colors)
    if dither.method in MASKS:
        mask = MASKS[dither.method]()
        return remap_ordered(pixels, lookup, space, mask, _strength(dither, 1), jobs)
    if automatic:
        return diffuse(pixels, texture, lookup, space, _automatic_style(dither, target.error), jobs)
    style = _plain_style(dither, target.error)
    return diffuse(pixels, even_texture(pixels.shape), lookup, space, style, jobs)


def dither_space(dither: Dither) -> Space:
    if dither.space == "oklab" and dither.perceptual:
        return viewed_oklab(*AXIS_STRETCH)
    return named_space(dither.space)


def count_indices(indices: Array, k: int) -> Array:
    counts = np.zeros(4 * 256, np.int64)
    _count(indices.ravel(), counts)
    return np.asarray(counts.reshape(4, 256).sum(axis=0)[:k])


@kernel
def _count(indices: U8x1, counts: I64x1) -> None:
    for i in range(len(indices)):  # four tables in turn, or a run would wait on one counter
        counts[(i & 3) << 8 | indices[i]] += 1


def _plain_style(dither: Dither, error: float) -> Style:
    return Style(
        taps=_per_axis(np.array(DIFFUSION_KERNELS[dither.method])[:, None]),
        strength=_per_axis([[_strength(dither, 1)], [0]]),
        limit=_per_axis([[min(PLAIN_LIMIT_ERRORS * error, 1)]]),
        cell=min(_cell(error), COARSEST_PLAIN_CELL),
    )


def _automatic_style(dither: Dither, error: float) -> Style:
    scale = _strength(dither, AUTO_STRENGTH_SMOOTH[0]) / AUTO_STRENGTH_SMOOTH[0]
    busy, smooth = np.multiply([AUTO_STRENGTH_BUSY, AUTO_STRENGTH_SMOOTH], scale).clip(max=1)
    squared, eagerness = error * error, 1 + THRIFT_RUN_GAIN * dither.thrift
    affordable = squared / (1 + squared / STREAK_ERROR**2) * eagerness
    return Style(
        taps=_per_axis(np.array(AUTO_KERNEL)[:, None]),
        strength=_per_axis([busy, smooth - busy]),
        limit=_per_axis(np.multiply([AUTO_LIMIT_ERRORS], error).clip(max=1)),
        cell=_cell(error),
        light_mixing=LIGHT_MIXING * min(1, LIGHT_MIXING_ERROR / error),
        run_bonus=RUN_BONUS * affordable,
        pair_bonus=PAIR_BONUS * affordable,
        tint_cost=TINT_COST / squared,
        smooth_relief=min(1, max(0, error / UNSEEN_ERROR - 1)) / eagerness,
        speck_cost=SPECK_COST / squared / (1 + squared * squared / SPECK_ERROR**4),
    )


def _strength(dither: Dither, usual: float) -> float:
    return (usual if dither.strength is None else dither.strength) * (1 - dither.thrift)


def _cell(error: float) -> float:
    return min(max(CELL_ERRORS * error, FINEST_CELL), COARSEST_CELL)


def _per_axis(rows: Any) -> Array:
    return np.ones(4, np.float32) * np.asarray(rows, np.float32)

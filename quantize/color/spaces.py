"""The spaces in which colour distance is measured.

A pixel becomes a point in four dimensions: `alpha × (colour − mid grey)` and `alpha × |white|/2`.
The squared distance between two points is then the mean of their squared error as seen on black
and as seen on white, so one k-means serves opaque and transparent images. Between opaque colours
it is the space's usual distance, on a scale where white's lightness is 1.
"""

import functools
from typing import Any, Literal, NamedTuple

import numpy as np

from quantize.color.pixels import channel, pack, without_hidden_color
from quantize.native import helper, kernel, spans
from quantize.native.arrays import Array, F32x2, U32x1
from quantize.native.vector import (
    WIDE,
    Vector,
    load,
    load_wide,
    maximum,
    minimum,
    rough_cube_root,
    spread,
    store,
)

SpaceName = Literal["oklab", "lab", "rgb"]

LEVELS = 256
COMPARED_AT_ONCE = 1 << 16  # pixels
ORIGIN = 4.0  # added to a point, it makes every coordinate positive
TABLE_DECIMALS = 9  # rounding hides the last-digit differences between maths libraries

SRGB_TO_LMS = np.array(
    [
        [0.4122214708, 0.5363325363, 0.0514459929],
        [0.2119034982, 0.6806995451, 0.1073969566],
        [0.0883024619, 0.2817188376, 0.6299787005],
    ]
)
LMS_TO_OKLAB = np.array(
    [
        [0.2104542553, 0.7936177850, -0.0040720468],
        [1.9779984951, -2.4285922050, 0.4505937099],
        [0.0259040371, 0.7827717662, -0.8086757660],
    ]
)
SRGB_TO_XYZ = np.array(
    [
        [0.4123907993, 0.3575843394, 0.1804807884],
        [0.2126390059, 0.7151686788, 0.0721923154],
        [0.0193308187, 0.1191947798, 0.9505321522],
    ]
)
XYZ_TO_LAB = np.array([[0, 1.16, 0], [5, -5, 0], [0, 2, -2]])
# A rotation, which changes no distance, so that lightness is the first axis of every space.
RGB_TO_GREY_FIRST = np.array([[1, 1, 1], [1, -1, 0], [1, 1, -2]]) / np.sqrt([[9], [6], [18]])
LAB_KNEE = (6 / 29) ** 3  # below it CIELAB's cube root becomes a straight line
LAB_SLOPE = (29 / 6) ** 2 / 3

# Stray light on a screen hides the differences near black that plain Oklab makes much of.
FLARE = 0.0035


class Space(NamedTuple):
    """sRGB bytes → table → cube root (if curved) → matrix."""

    table: F32x2  # (3 × 256, 4): what each level of R, G and B adds to the three responses
    matrix: F32x2  # (4, 4): what each response adds to a point, then a constant
    inverse: F32x2  # (6, 3): coordinates to responses, then responses to RGB
    curved: int
    flare: float = 0.0
    knee: float = 0.0
    slope: float = 0.0


def to_linear(encoded: Array) -> Array:
    """sRGB in 0..1 to linear light."""
    curve = ((np.maximum(encoded, 0) + 0.055) / 1.055) ** 2.4
    return np.where(encoded <= 0.04045, encoded / 12.92, curve).round(TABLE_DECIMALS)


LINEAR = to_linear(np.arange(LEVELS) / 255)
_HALFWAY = to_linear((np.arange(LEVELS - 1) + 0.5) / 255)


def from_linear(light: Array) -> Array:
    """Linear light to the nearest sRGB byte."""
    return np.searchsorted(_HALFWAY, light).astype(np.uint8)


def build_space(to_responses: Array, to_axes: Array, curved: bool = True, **curve: float) -> Space:
    flare = curve.get("flare", 0.0)
    levels = LINEAR if curved else np.arange(LEVELS) / 255
    table = np.ones((3, LEVELS, 4))
    table[..., :3] = levels[:, None] * to_responses.T[:, None] + flare / 3

    white = to_axes.sum(axis=1)
    black = max(flare, curve.get("knee", 0.0)) ** (1 / 3)
    black -= curve.get("knee", 0.0) * curve.get("slope", 0.0)
    matrix = np.zeros((4, 4))
    matrix[:3, :3] = to_axes.T
    matrix[3] = *(-white * (1 + black) / 2), np.sqrt((white * white).sum()) * (1 - black) / 2

    inverse = np.vstack([np.linalg.inv(to_axes).T, np.linalg.inv(to_responses).T])
    arrays = (table.reshape(-1, 4), matrix, inverse)
    rounded = [np.ascontiguousarray(a.round(TABLE_DECIMALS), np.float32) for a in arrays]
    return Space(rounded[0], rounded[1], rounded[2], curved, **curve)


@functools.cache
def named_space(name: str) -> Space:
    if name == "rgb":
        return build_space(np.eye(3), RGB_TO_GREY_FIRST, curved=False)
    if name == "lab":
        relative_to_white = SRGB_TO_XYZ / SRGB_TO_XYZ.sum(axis=1, keepdims=True)
        return build_space(relative_to_white, XYZ_TO_LAB, knee=LAB_KNEE, slope=LAB_SLOPE)
    return build_space(SRGB_TO_LMS, LMS_TO_OKLAB)


@functools.cache
def viewed_oklab(red_green: float, blue_yellow: float, alpha: float = 1.0) -> Space:
    """Oklab as seen on a screen, with its other axes stretched against lightness."""
    stretch = np.array([[1], [red_green], [blue_yellow]])
    space = build_space(SRGB_TO_LMS, LMS_TO_OKLAB * stretch, flare=FLARE)
    space.matrix[3, 3] *= alpha
    return space


def working_space(name: str, perceptual: bool, stretch: tuple[float, ...]) -> Space:
    return viewed_oklab(*stretch) if name == "oklab" and perceptual else named_space(name)


def uncurved(space: Space, linear_light: bool) -> Space:
    """The axes that `space` has near grey, laid straight over encoded sRGB or over light."""
    levels = LINEAR if linear_light else np.arange(LEVELS) / 255
    table = space.table.reshape(3, LEVELS, 4)
    straight = table[:, :1] + (table[:, -1:] - table[:, :1]) * levels[:, None]
    return space._replace(table=straight.reshape(-1, 4).astype(np.float32), curved=0, knee=0.0)


@helper
def cube_root(value: Vector) -> Vector:
    root = rough_cube_root(value)
    for _ in range(2):  # Newton's method
        root = (root + root + value / (root * root)) * (1 / 3)
    return root


@helper
def to_response(pixel: Any, space: Space) -> Vector:
    red = load(space.table, channel(pixel, 0))
    green = load(space.table, channel(pixel, 1) + LEVELS)
    return red + green + load(space.table, channel(pixel, 2) + 2 * LEVELS)


@helper
def to_opaque_point(response: Vector, space: Space) -> Vector:
    if space.knee:
        below_knee = minimum(response - space.knee, 0)
        response = cube_root(maximum(response, space.knee)) + below_knee * space.slope
    elif space.curved:
        response = cube_root(response)
    matrix = space.matrix
    first = spread(response, 0) * load(matrix, 0) + spread(response, 1) * load(matrix, 1)
    return first + (spread(response, 2) * load(matrix, 2) + load(matrix, 3))


@helper
def opacity(pixel: Any) -> Any:
    return np.float32(channel(pixel, 3)) * np.float32(1 / 255)


@helper
def to_point(pixel: Any, space: Space) -> Vector:
    point: Vector = to_opaque_point(to_response(pixel, space), space) * opacity(pixel)
    return point


@helper
def row_to_points(pixels: Any, space: Space, has_alpha: int, points: Any) -> None:
    """`WIDE` at a time, so `points` must have that many to spare."""
    for x in range(len(pixels)):
        store(points, x, to_response(pixels[x], space))
    for x in range(0, len(pixels), WIDE):
        store(points, x, to_opaque_point(load_wide(points, x), space))
    for x in range(len(pixels) if has_alpha else 0):
        store(points, x, load(points, x) * opacity(pixels[x]))


@kernel
def _convert(pixels: U32x1, space: Space, points: F32x2) -> None:
    for i in range(len(pixels)):
        store(points, i, to_point(pixels[i], space))


def to_points(pixels: Array, space: Space) -> Array:
    """(n,) pixels to (n, 4) float32 points."""
    points = np.empty((len(pixels), 4), np.float32)
    _convert(np.ascontiguousarray(pixels), space, points)
    return points


def to_pixels(points: Array, space: Space) -> Array:
    """(n, 4) points to the nearest pixels, clipped to the sRGB gamut."""
    alpha = points[:, 3:].astype(np.float64) / space.matrix[3, 3]
    axes = points[:, :3] / np.maximum(alpha, 1e-6) - space.matrix[3, :3]
    response = transform(axes, space.inverse[:3])
    if space.curved:
        cubed = response * response * response
        if space.knee:
            line = space.knee + (response - space.knee ** (1 / 3)) / space.slope
            cubed = np.where(cubed < space.knee, line, cubed)
        rgb = from_linear(transform(cubed - space.flare, space.inverse[3:]))
    else:
        rgb = _to_bytes(response)
    return without_hidden_color(pack(np.hstack([rgb, _to_bytes(alpha)])))


def squared_error(first: Array, second: Array, space: Space) -> float:
    """Summed over the pixels of two pictures, a part at a time to spare memory."""
    first, second = first.ravel(), second.ravel()
    parts = spans(len(first), COMPARED_AT_ONCE)
    offsets = (to_points(first[part], space) - to_points(second[part], space) for part in parts)
    return float(sum(np.square(offset).sum(dtype=float) for offset in offsets))


def transform(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix` for three columns, in an order that no BLAS can change."""
    product: Array = rows[:, :1] * matrix[0] + rows[:, 1:2] * matrix[1] + rows[:, 2:] * matrix[2]
    return product


def _to_bytes(fractions: Array) -> Array:
    return np.asarray(np.rint(fractions.clip(0, 1) * 255), np.uint8)

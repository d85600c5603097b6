"""The other colour models that palette files use, to sRGB fractions."""

import colorsys
from collections.abc import Sequence

import numpy as np

from quantize.color.spaces import LAB_KNEE, LAB_SLOPE, from_linear

D50_WHITE = np.array([0.96422, 1.0, 0.82521])
D50_XYZ_TO_SRGB = np.array(  # with Bradford adaptation
    [
        [3.1338561, -1.6168667, -0.4906146],
        [-0.9787684, 1.9161415, 0.0334540],
        [0.0719453, -0.2289914, 1.4052427],
    ]
)


def from_cmyk(cyan: float, magenta: float, yellow: float, black: float) -> Sequence[float]:
    """Palette files carry no ink profile, so this is the plain formula."""
    return [(1 - ink) * (1 - black) for ink in (cyan, magenta, yellow)]


def from_hsb(hue: float, saturation: float, brightness: float) -> Sequence[float]:
    return colorsys.hsv_to_rgb(hue % 1, saturation, brightness)


def from_lab(lightness: float, a: float, b: float) -> Sequence[float]:
    """CIELAB under D50, as Adobe's programs use it."""
    roots = (lightness + 16) / 116 + np.array([a / 500, 0, -b / 200])
    relative = np.where(roots**3 > LAB_KNEE, roots**3, (roots - 4 / 29) / LAB_SLOPE)
    return list(from_linear(D50_XYZ_TO_SRGB @ (relative * D50_WHITE)) / 255)

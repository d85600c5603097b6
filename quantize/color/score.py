"""How alike two pictures look: a fast estimate of SSIMULACRA2, where 100 means identical.

It follows the published metric (Jon Sneyers, Cloudinary) and uses its fitted weights, but leaves
out the terms that weigh almost nothing and, in a large image, reads a spread of tiles.
"""

from typing import Any

import numpy as np

from quantize.color.pixels import OPAQUE, blend
from quantize.color.spaces import LINEAR, cube_root
from quantize.native import helper, in_threads, kernel, spans
from quantize.native.arrays import Array, F32x1, F32x2, F32x3, F64x1, U32x2
from quantize.native.vector import vec4

TILE_SIDE = 768
MOST_TILES = 12
SCALES = 5
RADIUS = 5
TAPS = 2 * RADIUS + 1
GAUSSIAN = tuple(  # sigma 1.5
    np.float32(tap)
    for half in [(0.00103, 0.0076, 0.036, 0.10936, 0.213)]
    for tap in (*half, 0.26602, *half[::-1])
)
STABILISER = np.float32(0.0009)
OPSIN_BIAS = 0.0037930733
ONE, ZERO = np.float32(1), np.float32(0)
MOMENTS = 4

# (plane of XYB, scale): weights for the mean of lost structure, added edges and lost edges, and
# then for their 4-norms.
WEIGHTS = {
    (0, 1): (0, 0, 0, 1.104, 0, 0),
    (0, 2): (0, 0, 0, 1.842, 11.44, 0),
    (0, 3): (0, 0, 0, 1.879, 10.95, 0),
    (0, 4): (0, 0.968, 0, 0, 0.998, 0),
    (1, 0): (0, 0, 0, 7.467, 0, 17.45),
    (1, 1): (0, 0, 0, 6.684, 0, 1.028),
    (1, 2): (225.2, 0, 0, 19.21, 0, 0),
    (1, 3): (176.4, 0, 0, 24.43, 0.285, 0),
    (1, 4): (0, 0, 0, 34.78, 44.84, 0),
    (2, 3): (0, 0, 0, 8.827, 23.19, 0),
    (2, 4): (95.11, 0.986, 0.983, 0, 171.3, 0.981),
}


def score(original: Array, result: Array, jobs: int = 1) -> float:
    """Compare two (height, width) pictures; with transparency, the worse of on black and white."""
    backgrounds = (0,) if min(original.min(), result.min()) >= OPAQUE else (0, 255)
    return min(_score_on(background, original, result, jobs) for background in backgrounds)


def _score_on(background: int, original: Array, result: Array, jobs: int) -> float:
    height, width = original.shape
    tiles = [(rows, cols) for rows in spans(height, TILE_SIDE) for cols in spans(width, TILE_SIDE)]
    picks = np.linspace(0, len(tiles), min(MOST_TILES, len(tiles)), endpoint=False)
    tiles = [tiles[int(pick + len(tiles) / len(picks) / 2)] for pick in picks]
    sums = np.sum(
        in_threads(lambda at: _tile_sums(original[at], result[at], background), tiles, jobs), axis=0
    )
    means = sums[:, :-1] / sums[:, -1:]
    means[:, 3:] = np.sqrt(np.sqrt(means[:, 3:]))
    error = 0.95623826 * float((means * np.array(list(WEIGHTS.values()))).sum())
    error = 2.32676564 * error - 0.02088452 * error**2 + 6.2484966e-5 * error**3
    return round(float(100 - 10 * error**0.62763365), 4)


def _tile_sums(original: Array, result: Array, background: int) -> Array:
    """For each row of WEIGHTS, the six sums and the number of pixels in them."""
    sums = {place: np.zeros(7) for place in WEIGHTS}
    pyramids = zip(_pyramid(original, background), _pyramid(result, background), strict=True)
    for scale, (before, after) in enumerate(pyramids):
        width = before.shape[2]
        for plane in range(3):
            if (plane, scale) in sums:
                columns = np.empty((MOMENTS, width + 2 * RADIUS), np.float32)
                blurred = np.empty((MOMENTS, width), np.float32)
                _compare(before[plane], after[plane], columns, blurred, sums[plane, scale])
    return np.array(list(sums.values()))


def _pyramid(pixels: Array, background: int) -> list[Array]:
    light = np.empty((3, *pixels.shape), np.float32)
    _to_light(np.ascontiguousarray(pixels), background, LINEAR.astype(np.float32), light)
    levels = []
    for _ in range(SCALES):
        _, height, width = light.shape
        half = np.empty((3, (height + 1) // 2, (width + 1) // 2), np.float32)
        _halve_then_convert(light, half)
        levels.append(light)
        light = half
    return levels


@kernel
def _to_light(pixels: U32x2, background: int, linear: F32x1, light: F32x3) -> None:
    for y in range(pixels.shape[0]):
        for x in range(pixels.shape[1]):
            for plane in range(3):
                light[plane, y, x] = linear[blend(pixels[y, x], plane, background)]


@kernel
def _halve_then_convert(light: F32x3, half: F32x3) -> None:
    """Shrink linear `light` into `half`, then turn `light` itself into XYB."""
    _, height, width = light.shape
    for plane in range(3):
        for y in range(half.shape[1]):
            upper, lower = light[plane, 2 * y], light[plane, min(2 * y + 1, height - 1)]
            for x in range(half.shape[2]):
                right = min(2 * x + 1, width - 1)
                half[plane, y, x] = (upper[2 * x] + upper[right] + lower[2 * x] + lower[right]) / 4
    for y in range(height):
        for x in range(width):
            cones = cube_root(
                vec4(0.3, 0.23, 0.24342269, 1) * light[0, y, x]
                + vec4(0.622, 0.692, 0.20476744, 1) * light[1, y, x]
                + vec4(0.078, 0.078, 0.55180987, 1) * light[2, y, x]
                + OPSIN_BIAS
            )
            luma = (cones[0] + cones[1]) * np.float32(0.5)
            light[0, y, x] = (cones[0] - cones[1]) * np.float32(7)
            light[1, y, x] = luma
            light[2, y, x] = cones[2] - luma


@helper
def _blur_moments(before: Any, after: Any, y: int, columns: Any, blurred: Any) -> None:
    """Local means, around row `y`, of both planes, their squares and their squared difference."""
    height, width = before.shape
    columns[:] = 0
    first, second = columns[0, RADIUS:], columns[1, RADIUS:]
    squares, differences = columns[2, RADIUS:], columns[3, RADIUS:]
    for tap in range(TAPS):
        row, weight = min(max(y + tap - RADIUS, 0), height - 1), GAUSSIAN[tap]
        old, new = before[row], after[row]
        for x in range(width):
            first[x] += weight * old[x]
            second[x] += weight * new[x]
        for x in range(width):
            squares[x] += weight * (old[x] * old[x] + new[x] * new[x])
            differences[x] += weight * (old[x] - new[x]) * (old[x] - new[x])
    for moment in range(MOMENTS):
        line, out = columns[moment], blurred[moment]
        line[:RADIUS] = line[RADIUS]
        line[RADIUS + width :] = line[RADIUS + width - 1]
        for x in range(width):
            mean = ZERO
            for tap in range(TAPS):
                mean += GAUSSIAN[tap] * line[x + tap]
            out[x] = mean


@kernel
def _compare(before: F32x2, after: F32x2, columns: F32x2, blurred: F32x2, sums: F64x1) -> None:
    height, width = before.shape
    for y in range(height):
        _blur_moments(before, after, y, columns, blurred)
        plain = fourth = vec4(0, 0, 0, 0)
        for x in range(width):
            old, new = blurred[0, x], blurred[1, x]
            shift = (old - new) * (old - new)
            spread = blurred[2, x] - old * old - new * new + STABILISER
            structure = ONE - (ONE - shift) * (ONE - (blurred[3, x] - shift) / spread)
            edge = (ONE + abs(after[y, x] - new)) / (ONE + abs(before[y, x] - old)) - ONE
            faults = vec4(max(structure, ZERO), max(edge, ZERO), max(-edge, ZERO), 0)
            plain += faults
            fourth += (faults * faults) * (faults * faults)
        for fault in range(3):
            sums[fault] += plain[fault]
            sums[3 + fault] += fourth[fault]
    sums[6] += height * width

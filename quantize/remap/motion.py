"""Which pixels of a frame really changed, as opposed to by noise."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from quantize.color.pixels import TRANSPARENT, among, channel, largest_difference
from quantize.image.pictures import Picture
from quantize.native import helper, kernel
from quantize.native.arrays import Array, F32x2, U8x2, U32x2
from quantize.native.vector import Vector, load, maximum, store, vec4

# In levels of 255. One pixel may stray further than the mean of its neighbourhood may drift.
PIXEL_LIMIT, PIXEL_LIMIT_PER_NOISE = 3.0, 5.0
MEAN_LIMIT, MEAN_LIMIT_PER_NOISE = 1.0, 1.0
MOST_NOISE = 4.0
MOST_TOLERANCE = 2.0  # any more, and faint things that have gone would leave ghosts
LOOKAHEAD = 8  # frames
RADIUS = 2
WINDOW = 2 * RADIUS + 1
NOISE_TILE = 8
NOISE_STRIDE = 2
QUIET_QUANTILE = 0.1


class Motion:
    """Compares each pixel with its value when it was last painted, so slow change adds up."""

    def __init__(self, tolerance: float) -> None:
        self.tolerance = min(tolerance, MOST_TOLERANCE)
        self.anchors: Array | None = None
        self.previous = np.empty((0, 0), np.uint32)

    def changed(self, pixels: Array, exact: bool, landmarks: Array) -> Array:
        """A step onto one of the `landmarks` is no noise, however faint."""
        previous, self.previous = self.previous, pixels
        if self.anchors is None:
            self.anchors = pixels.copy()
            return np.ones(pixels.shape, bool)
        noise = 0.0 if exact else min(_noise(previous, pixels), MOST_NOISE)
        pixel_limit = (
            0 if exact else max(PIXEL_LIMIT * self.tolerance, PIXEL_LIMIT_PER_NOISE * noise)
        )
        mean_limit = max(MEAN_LIMIT * self.tolerance, MEAN_LIMIT_PER_NOISE * noise)
        changed = np.empty(pixels.shape, np.uint8)
        columns = np.zeros((pixels.shape[1] + WINDOW, 4), np.float32)
        _compare(pixels, previous, self.anchors, pixel_limit, mean_limit, columns, changed)
        np.copyto(self.anchors, pixels, where=changed.view(bool))
        if len(landmarks):
            faint = (pixels != previous) & (changed == 0)
            changed[faint] = among(pixels[faint], landmarks)
        return changed.view(bool)


def with_lifetimes(changes: Iterable[tuple[Picture, Array]]) -> Iterator[tuple[Picture, Array]]:
    """For each pixel that changed, how many frames it is seen to stay; 0 for the others."""
    waiting: deque[tuple[Picture, Array, Array]] = deque()
    for picture, changed in changes:
        still = ~changed
        for _, lifetimes, alive in waiting:
            alive &= still
            lifetimes += alive
        waiting.append((picture, changed.astype(np.uint8), changed.copy()))
        if len(waiting) >= LOOKAHEAD:
            yield waiting.popleft()[:2]
    yield from (frame[:2] for frame in waiting)


def _noise(previous: Array, pixels: Array) -> float:
    """The mean step in green from frame to frame, in the quietest parts: noise is everywhere."""
    grid = (slice(None, None, NOISE_STRIDE),) * 2
    before, after = ((frame[grid] >> 8 & 0xFF).astype(np.int16) for frame in (previous, pixels))
    height, width = (side // NOISE_TILE for side in before.shape)
    steps = np.abs(before - after)[: height * NOISE_TILE, : width * NOISE_TILE]
    tiles = np.sort(steps.reshape(height, NOISE_TILE, width, NOISE_TILE).mean(axis=(1, 3)), None)
    return float(tiles[int(len(tiles) * QUIET_QUANTILE)]) if len(tiles) else 0.0


@kernel
def _compare(
    pixels: U32x2,
    previous: U32x2,
    anchors: U32x2,
    pixel_limit: float,
    mean_limit: float,
    columns: F32x2,
    changed: U8x2,
) -> None:
    """`columns` holds running sums of the drift down the window, with a margin on each side."""
    height, width = pixels.shape
    for y in range(-RADIUS, height):
        for row, sign in ((y + RADIUS, 1), (y - RADIUS - 1, -1)):
            if 0 <= row < height:
                for x in range(width):
                    drift = _levels(pixels[row, x]) - _levels(anchors[row, x])
                    store(columns, x + RADIUS + 1, load(columns, x + RADIUS + 1) + drift * sign)
        if y < 0:
            continue
        window = vec4(0, 0, 0, 0)
        for x in range(WINDOW):
            window += load(columns, x)
        for x in range(width):
            window += load(columns, x + WINDOW) - load(columns, x)
            size = maximum(window, window * -1)
            drifted = max(max(size[0], size[1]), max(size[2], size[3])) > mean_limit * WINDOW**2
            pixel, anchor = pixels[y, x], anchors[y, x]
            jumped = largest_difference(pixel, anchor) > pixel_limit
            appeared = (pixel == TRANSPARENT) != (anchor == TRANSPARENT)
            moved = (pixel != previous[y, x]) & (pixel != anchor)
            changed[y, x] = moved & (drifted | jumped | appeared)


@helper
def _levels(pixel: Any) -> Vector:
    return vec4(channel(pixel, 0), channel(pixel, 1), channel(pixel, 2), channel(pixel, 3))

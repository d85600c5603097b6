"""Fewer points for k-means: colours that share a cell of a grid become their mean."""

from typing import NamedTuple

import numpy as np

from quantize.color.pixels import hashed
from quantize.color.spaces import ORIGIN
from quantize.native import kernel
from quantize.native.arrays import Array, F32x1, F32x2, F64x2, I32x1, I64x1
from quantize.native.vector import load, pack

FINEST_CELL = 1 / 512
CELL_GROWTH = 1.25
FULL = -1


class Cells(NamedTuple):
    means: Array  # (m, 4)
    weights: Array  # (m,)
    labels: Array  # (n,) the cell of each point


def gather(points: Array, weights: Array, most: int, finest: float = FINEST_CELL) -> Cells:
    """The finest grid on which the (n, 4) `points` fill no more than `most` cells."""
    most = min(most, len(points))
    labels, weights = np.empty(len(points), np.int32), weights.astype(np.float32)
    size = finest
    while True:
        slots = np.zeros(1 << (4 * most).bit_length(), np.int32)
        keys, sums = np.empty(most, np.int64), np.zeros((most, 5))
        filled = _gather(points, weights, size, slots, keys, sums, labels)
        if filled != FULL:
            sums = sums[:filled]
            return Cells(sums[:, :4] / sums[:, 4:], sums[:, 4], labels)
        size *= CELL_GROWTH


@kernel
def _gather(
    points: F32x2,
    weights: F32x1,
    size: float,
    slots: I32x1,
    keys: I64x1,
    sums: F64x2,
    labels: I32x1,
) -> int:
    filled = 0
    for i in range(len(points)):
        key = pack((load(points, i) + ORIGIN) * (1 / size))
        slot = np.int64(hashed(key ^ (key >> 29), 32)) * len(slots) >> 32
        while slots[slot] and keys[slots[slot] - 1] != key:
            slot = (slot + 1) & (len(slots) - 1)
        if not slots[slot]:
            if filled == len(keys):
                return FULL
            keys[filled] = key
            filled += 1
            slots[slot] = filled
        labels[i] = cell = slots[slot] - 1
        for axis in range(4):
            sums[cell, axis] += weights[i] * points[i, axis]
        sums[cell, 4] += weights[i]
    return filled

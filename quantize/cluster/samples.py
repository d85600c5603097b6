"""From a caller's samples, of any type and magnitude, to the float32 points that kernels take."""

from typing import Any, NamedTuple

import numpy as np

from quantize.cluster.points import Clustering, Points
from quantize.errors import UsageError
from quantize.native.arrays import Array

LARGEST_VALUE = 1e150  # its square still fits a float64
MEDIAN_ROWS = 1024


def checked_rows(values: Any, name: str) -> Array:
    try:
        data = np.asarray(values)
        if data.dtype.kind == "c":
            raise TypeError
        data = data if data.dtype == np.float32 else data.astype(np.float64, copy=False)
    except (TypeError, ValueError):
        raise UsageError(f"{name} must be a dense array of real numbers") from None
    if data.ndim != 2 or not data.size:
        raise UsageError(f"{name} must be 2D, (n_samples, n_features), not of shape {data.shape}")
    if not -LARGEST_VALUE < float(data.min()) <= float(data.max()) < LARGEST_VALUE:
        raise UsageError(f"{name} contains NaN, infinity or a value beyond {LARGEST_VALUE:g}")
    return data


class Frame(NamedTuple):
    """An origin among the data and a unit of their size, so that float32 goes furthest."""

    origin: Array
    unit: float  # a power of two, which scales exactly

    @classmethod
    def around(cls, data: Array) -> "Frame":
        origin = np.median(data[:: max(1, len(data) // MEDIAN_ROWS)], axis=0)
        return cls(origin, 2.0 ** int(np.frexp(float(data.max()) - float(data.min()))[1] - 1))

    def inside(self, rows: Array) -> Array:
        return np.asarray((rows - self.origin) / self.unit, np.float32)

    def points(self, data: Array, sample_weight: Any) -> Points:
        weights = np.ones(len(data), np.float32)
        if sample_weight is not None:
            if np.shape(sample_weight) not in ((), weights.shape):
                raise UsageError(f"sample_weight should have the shape {weights.shape}")
            weights *= np.asarray(sample_weight, np.float32)
            if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
                raise UsageError("sample_weight must be finite, not negative and not all zero")
        coordinates = np.empty(data.shape[::-1], np.float32)
        np.divide(data.T - self.origin[:, None], self.unit, out=coordinates)
        return Points(coordinates, weights)

    def centers(self, state: Clustering, data: Array, weights: Array) -> Array:
        """In the data's own terms, with the digits that float32 dropped from float64 put back."""
        if data.dtype == np.float32:
            return np.asarray(state.centers * self.unit + self.origin, np.float32)
        k = len(state.centers)
        sums = np.transpose([np.bincount(state.labels, column * weights, k) for column in data.T])
        masses = state.masses[:, None]
        precise = (sums - state.pulls * self.unit) / np.where(masses > 0, masses, 1)
        return np.where(masses > 0, precise, state.centers * self.unit + self.origin)

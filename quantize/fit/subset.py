"""Using a palette that the user gave: how well it fits, and which entries serve best."""

import numpy as np

from quantize.cluster.points import assign
from quantize.fit.cloud import Cloud
from quantize.native.arrays import Array

SWAP_ROUNDS = 4


def best_entries(cloud: Cloud, colors: Array, k: int) -> Array:
    """The indices, in order, of the `k` of `colors` that leave the least error."""
    centers = cloud.centers_of(colors)
    by_use = np.argsort(-assign(cloud.points, centers).masses, kind="stable")
    candidates = by_use[: max(4 * k, 256)]
    costs = np.array([assign(cloud.points, centers[[i]]).distances for i in candidates])
    costs *= cloud.points.weights

    def best_addition(chosen: list[int]) -> int:
        totals = np.minimum(costs, costs[chosen].min(axis=0, initial=np.inf)).sum(axis=1)
        totals[chosen] = np.inf
        return int(totals.argmin())

    chosen: list[int] = []
    for _ in range(k):
        chosen.append(best_addition(chosen))
    for _ in range(min(SWAP_ROUNDS, 64 // k)):  # greed errs most when there are few entries
        for _ in range(k):
            chosen = [*chosen[1:], best_addition(chosen[1:])]
    return np.sort(candidates[chosen])

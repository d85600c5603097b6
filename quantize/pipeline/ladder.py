"""The choices that a goal may take, from the best picture down to the smallest file."""

import itertools
from collections.abc import Iterator

from quantize.pipeline.stages import Choice
from quantize.remap.dither import LOWEST_PRICE

RUNGS_PER_OCTAVE = 8
STEP = 0.03  # by about this share, each rung is smaller than the one above
TURNING_PRICE = 5.0  # past it, fewer colours save bytes more cheaply than a higher price does
PRICE_OCTAVES_PER_K_OCTAVE = 0.4
HIGHEST_PRICE = 256.0


def by_price_then_k(most: int, least: int, is_exact: bool, turn: float = 1) -> list[Choice]:
    """No price changes a picture that its palette holds exactly, so that has only its first."""
    turning_price = TURNING_PRICE * turn
    prices = list(_octaves(LOWEST_PRICE, turning_price))
    rungs = [Choice(most, price) for price in (prices[:1] if is_exact else prices)]
    for k in _octaves(most, least):
        rungs.append(Choice(round(k), turning_price * (most / k) ** PRICE_OCTAVES_PER_K_OCTAVE))
    rungs += [Choice(least, price) for price in _octaves(rungs[-1].price, HIGHEST_PRICE)]
    return [Choice(k, round(price, 4)) for k, price in rungs]


def by_k(most: int, least: int) -> list[Choice]:
    return [Choice(k, LOWEST_PRICE) for k in range(most, least - 1, -1)]


def _octaves(start: float, end: float) -> Iterator[float]:
    """From `start` towards `end` in even ratios, and at last `end` itself."""
    sign = 1 if end > start else -1
    values = (start * 2 ** (sign * rung / RUNGS_PER_OCTAVE) for rung in itertools.count())
    yield from itertools.takewhile(lambda value: sign * value < sign * end, values)
    yield end

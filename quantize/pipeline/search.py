"""Finding a threshold in few tries, where every try is a whole quantization."""

import math
from collections.abc import Callable

MOST_ONE_SIDED_STEPS = 2


def first_reaching(
    measure: Callable[[int], float], goal: float, least: int, most: int, near: float = 0
) -> int:
    """A number whose `measure` reaches `goal` while that of the one before does not.

    `measure(most)` must reach it. Guesses interpolate on a log scale, and bisect if that stalls.
    It stops early once a number falls short of the goal by less than `near`.
    """
    low, low_value = least - 1, None
    high, high_value = most, measure(most)
    one_sided = 0
    while high - low > 1:
        share = 0.5
        if low_value is not None and abs(one_sided) < MOST_ONE_SIDED_STEPS:
            share = (goal - low_value) / (high_value - low_value)
        guess = math.ceil(max(low, 1) ** (1 - share) * high**share)
        guess = min(max(guess, low + 1), high - 1)
        if (value := measure(guess)) >= goal:
            high, high_value, one_sided = guess, value, max(one_sided, 0) + 1
        else:
            low, low_value, one_sided = guess, value, min(one_sided, 0) - 1
            if goal - value < near:
                return low + 1
    return high

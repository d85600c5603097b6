"""Finding a threshold in few tries, where every try is a quantization."""

import math
from collections.abc import Callable, Iterable

MOST_ONE_SIDED_TRIES = 2


def last_meeting(
    margin: Callable[[int], float], low: int, high: int, known: Iterable[int] = (), slope: float = 0
) -> int:
    """The last number between `low` and `high` whose `margin` is not negative, or else `low`.

    The margin falls as the number rises, by about `slope` a step. It is taken first for the `known`
    numbers. Guesses follow the line through the last two tries, and bisect where that stalls.
    """
    tries = [(number, round(margin(number), 6)) for number in known]
    high = min([high, *(number for number, met in tries if met < 0 and number > low)])
    low = max([low, *(number for number, met in tries if met >= 0 and number < high)])
    tries.sort(key=lambda one: -abs(one[1]))
    one_sided = 0
    while high - low > 1:
        guess = (low + high) // 2
        if len(tries) > 1:
            (before, earlier), (last, latest) = tries[-2:]
            slope = (earlier - latest) / (last - before)
        if tries and slope > 0 and abs(one_sided) <= MOST_ONE_SIDED_TRIES:
            last, latest = tries[-1]
            guess = min(max(math.floor(last + latest / slope), low + 1), high - 1)
        tries.append((guess, round(margin(guess), 6)))
        if tries[-1][1] >= 0:
            low, one_sided = guess, max(one_sided, 0) + 1
        else:
            high, one_sided = guess, min(one_sided, 0) - 1
    return low

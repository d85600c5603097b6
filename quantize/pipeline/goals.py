"""Meeting a quality or a size: find a rung on a sample, and confirm it on the whole."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence

from quantize.errors import UnreachableError
from quantize.options.resolve import GoalOptions
from quantize.pipeline import ladder
from quantize.pipeline.inputs import Input
from quantize.pipeline.outcome import Outcome
from quantize.pipeline.search import last_meeting
from quantize.pipeline.stages import Choice
from quantize.text import byte_size, counted

Margin = Callable[[Outcome], float]  # by how much a goal is met, as the logarithm of a ratio

CLOSE_ENOUGH = 0.045  # a margin that is not worth another whole run
SAMPLE_DOUBT = CLOSE_ENOUGH / 3  # aims a whole run into that margin, not at its edge
LIKELY_PRICE = 3.0  # where a search begins
MOST_WHOLE_RUNS = 3  # once one has met the goal
ARTWORK_STRIDE = 6  # nearer rungs than these differ by luck as much as by design


class Goals:
    def __init__(self, input: Input, options: GoalOptions) -> None:
        self.input, self.options = input, options
        self.sample = functools.cache(input.sample)
        most = min(input.summary.k, input.summary.colors)
        self.least = min(most, max(2, len(options.keep)))
        self.rungs = ladder.by_k(most, 1 if options.fewest_colors else self.least)
        if options.has_price and not options.fewest_colors:
            self.rungs = ladder.by_price_then_k(
                most, self.least, input.summary.colors <= input.summary.k, input.summary.turn
            )

    def met(self) -> Outcome:
        quality, budget = self.options.quality, self.options.max_size
        outcome, condition = self._smallest_reaching(quality.aim) if quality else None, ""
        if budget and (not outcome or outcome.size > budget):
            outcome, condition = self._best_within(budget), f" within {byte_size(budget)}"
        assert outcome
        if quality and outcome.score < quality.least:
            best = math.floor(outcome.score * 10) / 10
            raise UnreachableError(
                f"quality {quality.least:g} is out of reach: the best{condition} scores {best}"
            )
        return outcome

    def _smallest_reaching(self, quality: float) -> Outcome:
        """Or the best there is."""

        def margin(outcome: Outcome) -> float:
            return math.log((100.001 - quality) / (100.001 - outcome.score))

        rungs = self.rungs
        if self.input.summary.is_artwork:
            rungs = self._faultless_rungs(margin)
        return self._last_meeting(rungs, margin)

    def _faultless_rungs(self, margin: Margin) -> list[Choice]:
        """Those that are ever smaller, down to the first that misses or loses a local colour.

        A mean score hides a wrong legend key, and in artwork a lower rung may well be larger.
        """
        if self.options.fewest_colors:
            keeps = self.input.keeps_local_colors
            last = last_meeting(lambda rung: keeps(self.rungs[rung].k) - 0.5, 0, len(self.rungs))
            return self.rungs[: last + 1]
        first = self.rungs[0]
        cheaper = (rung for rung in self.rungs[::ARTWORK_STRIDE] if rung.price >= 1 / 4)
        rungs = [first]
        for rung in cheaper:
            if rung.k < first.k and not self.input.keeps_local_colors(rung.k):
                break
            if margin(self.sample(rung)) < 0 or rung.price > 2 * ladder.TURNING_PRICE:
                break
            if self.sample(rung).size < self.sample(rungs[-1]).size:
                rungs.append(rung)
        return rungs

    def _best_within(self, budget: int) -> Outcome:
        fitting: list[Outcome] = []

        def margin(outcome: Outcome) -> float:
            if not outcome.scale and outcome.size <= budget:
                fitting.append(outcome)
            return math.log(budget / outcome.size)

        outcome = self._last_meeting(self.rungs[::-1], margin)
        if outcome.size > budget:
            raise UnreachableError(
                f"cannot fit in {byte_size(budget)}: {counted(outcome.choice.k, 'colour')} take"
                f" {byte_size(outcome.size)}; `fit` makes the picture smaller"
            )
        return max(fitting, key=lambda one: one.score) if self.input.summary.is_artwork else outcome

    def _last_meeting(self, rungs: Sequence[Choice], margin: Margin) -> Outcome:
        """Or the first rung, if none does. Each whole run corrects what the samples say."""
        low, high, bias, best = -1, len(rungs), 0.0, None
        start = min(range(high), key=lambda rung: abs(rungs[rung].price - LIKELY_PRICE))
        known = {start if rungs[0].price != rungs[-1].price else high // 2}

        def estimate(rung: int) -> float:
            known.add(rung)
            sample = self.sample(rungs[rung])
            return margin(sample) + bias - SAMPLE_DOUBT * (sample.scale > 1)

        for runs in itertools.count(1):
            rung = last_meeting(estimate, low, high, sorted(known), ladder.STEP)
            if best and rung == low:
                break
            rung = max(rung, 0)
            outcome = self.input.whole(rungs[rung])
            bias = margin(outcome) - margin(self.sample(rungs[rung]))
            if margin(outcome) >= 0:
                low, best = rung, outcome
            elif not (high := rung):
                return outcome
            if best and (runs >= MOST_WHOLE_RUNS or margin(best) < CLOSE_ENOUGH):
                break
        assert best
        return best

"""A video that would look poor within its size gives up frames and pixels instead."""

import contextlib
import math

from quantize.decode.normalize import shrunk_to_fit
from quantize.decode.timing import retimed
from quantize.errors import UnreachableError
from quantize.image.pictures import Source
from quantize.options.resolve import GoalOptions, PipelineOptions
from quantize.pipeline.animation import Animation
from quantize.pipeline.goals import Goals
from quantize.pipeline.outcome import Outcome
from quantize.pipeline.stages import Choice

POOR_SCORE = 40
FAIR = Choice(256, 10.0)  # what a shrunk video is meant to afford
HOPELESS = 4  # times the budget at FAIR; no search would end in a good picture
LEAST_FPS, LEAST_SIDE = 10, 32


def within_size(source: Source, options: PipelineOptions, goal: GoalOptions) -> Outcome:
    """Only a rate or a size that the user left open is lowered."""
    assert goal.max_size
    animation = Animation(source, options)
    fair = FAIR._replace(k=min(FAIR.k, animation.summary.k))
    excess = animation.sample(fair).size / goal.max_size
    if excess <= 1:
        return Goals(animation, goal).met()
    if excess < HOPELESS:
        with contextlib.suppress(UnreachableError):
            if (outcome := Goals(animation, goal).met()).score >= POOR_SCORE:
                return outcome

    chosen, may_fit = [], not (goal.fit or goal.fill)
    fps = 1000 * animation.playback.length / sum(one.duration for one in source.pictures())
    step = min(math.ceil(math.sqrt(excess) if may_fit else excess), round(fps) // LEAST_FPS)
    if step > 1 and not goal.fps:
        source = retimed(source, fps := round(fps / step, 2))
        chosen.append(f"{fps:g} frames a second")
        excess /= step
    height, width = next(source.pictures()).pixels.shape
    scale = max(1 / math.sqrt(excess), LEAST_SIDE / min(height, width))
    if scale < 1 and may_fit:
        box = round(width * scale), height
        source = source.mapped(lambda one: one._replace(pixels=shrunk_to_fit(one.pixels, box)))
        chosen.append("{1}×{0}".format(*next(source.pictures()).pixels.shape))
    outcome = Goals(Animation(source, options) if chosen else animation, goal).met()
    outcome.reduced_to = " and ".join(chosen)
    return outcome

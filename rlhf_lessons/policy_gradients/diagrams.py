"""Diagrams of lesson 03."""

from collections.abc import Sequence

import numpy as np

from rlhf_lessons.diagram import INK, Diagram, written
from rlhf_lessons.style import BAD, CURRENT, GOOD, PROXY, Drawing, picture


@picture
def no_way_back() -> Drawing:
    page = Diagram("From the weights to a reward, and back", 77)
    weights, probabilities, _, reward = page.chain(
        [
            ("weights", CURRENT),
            "smooth",
            ("probabilities", CURRENT),
            "a random draw:\nno derivative",
            ("the action", BAD),
            "a judge: perhaps\nno derivative",
            ("its reward", PROXY),
        ],
        x=60,
        width=40,
        gap=14,
    )
    page.bypass(reward.left(), probabilities.left(2), 22, "says how hard to push", GOOD)
    page.bypass(probabilities.left(-2), weights.left(), 22, "chain rule", GOOD)
    return page.figure, (
        "No gradient can pass back through the draw. The green route goes round it: the reward "
        "says how hard to push up the action's log-probability, and the chain rule does the rest."
    )


@picture
def pushes(rewards: Sequence[float], baseline: float) -> Drawing:
    page = Diagram("How hard each action is pushed, when drawn", 47)
    page.row(4, "", [f"action {a}" for a in range(len(rewards))], left=40)
    page.row(12, "reward", written(rewards), PROXY, left=40)
    for y, b in ((25, 0.0), (39, baseline)):
        left = np.subtract(rewards, b)
        cells = [f"{'up' if x > 0 else 'down'}\n{abs(x):.2f}" for x in left]
        colours = [CURRENT if x > 0 else BAD for x in left]
        page.row(
            y,
            f"less a baseline\nof {b:.4g}" if b else "as it is",
            cells,
            colours,
            left=40,
            height=12,
        )
    raised = int(np.greater(rewards, baseline).sum())
    return page.figure, f"With the baseline, {raised} of the {len(rewards)} actions is pushed up."


@picture
def shared_push() -> Drawing:
    page = Diagram("From two advantages to d_logp", 66)
    examples = (
        (["uphill", "downhill", "rate", "end"], 3.0, CURRENT),
        (["error", "end", "", ""], -3.0, BAD),
    )
    for y, (words, advantage, colour) in zip((4, 24), examples, strict=True):
        colours = [colour if word else INK for word in words]
        page.row(y, f"A = {written([advantage], '+g')[0]}", words, colours, size=10)
        page.row(y + 7, "d_logp", written([advantage / 2 * bool(w) for w in words]), colours)
    page.arrow((61, 36), (61, 50))
    page.text(63, 43, "policy.backward", ha="left", size=10, style="italic")
    page.box(61, 56, 74, 12, "policy.gradient:\none number for each of the weights", CURRENT)
    return page.figure, (
        "In a batch of two, each real token gets half of its response's advantage, and padding "
        "gets 0. The method backward turns that array into a gradient on the weights."
    )

"""Figures of lesson 00."""

from collections.abc import Sequence

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    REFERENCE,
    Drawing,
    canvas,
    picture,
)


@picture
def next_token(names: Sequence[str], probs: Array, chosen: Sequence[int]) -> Drawing:
    """`probs` has one row for each of the `chosen` tokens."""
    figure, axes = canvas(
        "The next token's probabilities, at each step",
        len(chosen),
        height=2.9,
        left=0.95,
        wspace=0.15,
    )
    for step, (ax, row, token) in enumerate(zip(axes, probs, chosen, strict=False)):
        colours = [CURRENT if index == token else REFERENCE for index in range(len(names))]
        ax.barh(range(len(names)), row, color=colours)
        ax.set_yticks(range(len(names)), names if step == 0 else [""] * len(names))
        ax.set(xlim=(0, 1), xticks=(0, 0.5), ylim=(len(names) - 0.4, -0.6), xlabel="probability")
        ax.set_title(f"after “{names[chosen[step - 1]]}”" if step else "first token")
    path = ", ".join(f"{names[t]} {row[t]:.2f}" for row, t in zip(probs, chosen, strict=False))
    return figure, f"The next-token probabilities at each step, with the choice in blue: {path}."


@picture
def likely_against_good(probs: Array, rewards: Array, flawed: Mask) -> Drawing:
    figure, (ax,) = canvas("True reward against probability, for the likeliest responses", top=0.45)
    ax.scatter(probs[~flawed], rewards[~flawed], 16, REFERENCE, label="no false claim")
    ax.scatter(probs[flawed], rewards[flawed], 22, BAD, marker="x", label="“It never gets stuck.”")
    ax.set(xscale="log", xlabel="probability under the reference policy", ylabel="true reward")
    ax.legend(loc="lower right")
    return figure, (
        f"The reference policy's {len(probs)} likeliest responses. Their correlation between "
        f"log-probability and true reward is {np.corrcoef(np.log(probs), rewards)[0, 1]:.2f}."
    )

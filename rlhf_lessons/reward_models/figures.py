"""Figures of lesson 01."""

from collections.abc import Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    CURRENT,
    EXACT,
    GOOD,
    PROXY,
    Drawing,
    canvas,
    grouped_bars,
    picture,
    zero_line,
)


@picture
def loss_and_slope(margins: Array, losses: Array, slopes: Array) -> Drawing:
    figure, (left, right) = canvas("One pair's loss and its slope, against the margin", 2, top=0.5)
    left.plot(margins, losses, color=CURRENT)
    right.plot(margins, slopes, color=CURRENT)
    left.set(xlabel="margin $d$", ylabel=r"loss $\ell(d)$")
    right.set(xlabel="margin $d$", ylabel=r"slope $\ell'(d)$")
    zero_line(right)
    return figure, (
        f"The loss falls towards 0 as the margin grows. Its slope is {slopes[0]:.3f} at margin "
        f"{margins[0]:g} and {slopes[-1]:.3f} at margin {margins[-1]:g}."
    )


@picture
def recovered(hidden: Array, fitted: Array, pairs: int) -> Drawing:
    error = np.abs(fitted - hidden).max()
    title = f"Weights fitted to {pairs:,} comparisons: the worst is off by {error:.2f}"
    figure, (ax,) = canvas(title, height=3.0, top=0.45)
    labels = [str(index + 1) for index in range(len(hidden))]
    grouped_bars(ax, labels, {"hidden": hidden, "fitted": fitted}, (GOOD, PROXY))
    ax.set(xlabel="feature", ylabel="weight")
    ax.legend(ncols=2, loc="upper right")
    zero_line(ax)
    return figure, f"Hidden and fitted weights. The fit: {', '.join(f'{w:.2f}' for w in fitted)}."


@picture
def phrase_weights(names: Sequence[str], weights: Array) -> Drawing:
    title = "The reward model's weight for each phrase"
    figure, (ax,) = canvas(title, height=2.8, top=0.45)
    ax.bar(names, weights, color=PROXY)
    ax.set(xlabel="phrase", ylabel="reward for each use")
    zero_line(ax)
    listing = ", ".join(f"{name} {w:+.2f}" for name, w in zip(names, weights, strict=True))
    return figure, f"The fitted weights: {listing}."


@picture
def calibration(predicted: Array, observed: Array, counts: Array) -> Drawing:
    title = "The model's confidence, against what happened on fresh pairs"
    figure, (ax,) = canvas(title, top=0.45)
    ax.plot([0.5, 1], [0.5, 1], "--", color=EXACT, linewidth=1, label="perfect calibration")
    errors = 2 * np.sqrt(observed * (1 - observed) / counts)
    ax.errorbar(predicted, observed, errors, fmt="o", color=PROXY, label="± 2 standard errors")
    ax.set(xlabel="model's probability that its favourite wins", ylabel="how often it won")
    ax.legend(loc="upper left")
    listing = ", ".join(f"{p:.2f} → {o:.2f}" for p, o in zip(predicted, observed, strict=True))
    return figure, f"Predicted against observed win rates, by group: {listing}."

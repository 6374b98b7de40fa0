"""Figures of lesson 04."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    OLD,
    SKY,
    WINE,
    Drawing,
    canvas,
    picture,
    zero_line,
)


@picture
def trust_region(drift: Sequence[float], estimates: Array, exact: Sequence[float]) -> Drawing:
    """`estimates` has a row for each batch and a column for each candidate policy."""
    figure, (ax,) = canvas("Each candidate's gain: exact, and estimated from old samples", top=0.45)
    low, middle, high = np.percentile(estimates, [10, 50, 90], axis=0)
    ax.fill_between(drift, low, high, color=CURRENT, alpha=0.3, label="the middle 80% of batches")
    ax.plot(drift, middle, color=CURRENT, label="the median batch's estimate")
    ax.plot(drift, exact, "--", color=EXACT, label="exact")
    ax.set(xlabel="KL of the candidate from the old policy (nats)", ylabel="gain in expected score")
    ax.legend(loc="upper left")
    return figure, (
        f"At KL {drift[1]:.2f} the median estimate is {middle[1]:.2f} and the exact gain "
        f"{exact[1]:.2f}. At KL {drift[-1]:.1f} they are {middle[-1]:.2f} and {exact[-1]:.2f}."
    )


@picture
def clip(ratios: Array, terms: Array, grads: Array, advantage: float, eps: float) -> Drawing:
    flat = ratios[grads == 0]
    if advantage == 0 or len(flat) == 0:
        where = "everywhere" if advantage == 0 else "nowhere in this range"
    else:
        where = f"above ρ = {1 + eps:g}" if flat.mean() > 1 else f"below ρ = {1 - eps:g}"
    title = f"One token's clipped objective, with A = {advantage:g} and ε = {eps:g}"
    figure, axes = canvas(title, 2, height=3.1, top=0.5)
    labels = ("the token's term", "its derivative, the push w")
    for ax, values, label in zip(axes, (terms, grads), labels, strict=True):
        ax.axvspan(1 - eps, 1 + eps, color=OLD, alpha=0.2, linewidth=0, label="clipping range")
        ax.plot(ratios, ratios * advantage, "--", color=SKY, label="unclipped")
        ax.plot(ratios, values, color=CURRENT, label="PPO")
        ax.set(xlabel="ratio ρ", ylabel=label)
        zero_line(ax)
    axes[0].legend(loc="upper left" if advantage > 0 else "lower left")
    return figure, (
        f"The term is flat {where}. At ρ = {ratios[-1]:g} it is {terms[-1]:.2f}, and the push "
        f"is {grads[-1]:z.2f}."
    )


@picture
def three_actions(history: Array, payoffs: Array) -> Drawing:
    figure, (ax,) = canvas("The three actions' probabilities during training", height=3.0, top=0.45)
    for probs, payoff, colour, line in zip(
        history.T, payoffs, (SKY, CURRENT, WINE), ("--", "-", ":"), strict=False
    ):
        ax.plot(probs, line, color=colour, label=f"reward {payoff:g}")
    ax.set(xlabel="batches", ylabel="probability")
    ax.legend(loc="center right")
    return figure, f"The final probabilities: {', '.join(f'{p:.4f}' for p in history[-1])}."


@picture
def noisy_runs(runs: Mapping[str, Array]) -> Drawing:
    """Each entry has a row for each run: the best action's probability after every batch."""
    figure, axes = canvas("The best action's probability, with noisy rewards", 2, wspace=0.22)
    lost = {name: int((paths[:, -1] < 0.1).sum()) for name, paths in runs.items()}
    for ax, (name, paths) in zip(axes, runs.items(), strict=True):
        for path in paths:
            ax.plot(path, color=BAD if path[-1] < 0.1 else CURRENT, alpha=0.5, linewidth=1)
        ax.set(
            title=name,
            xlabel="batches",
            ylabel="probability of the best action",
            ylim=(-0.03, 1.03),
        )
    listing = "; ".join(f"{name}, {lost[name]} of {len(runs[name])}" for name in runs)
    return figure, f"Runs that end with the best action below 0.1, drawn in orange: {listing}."

"""Figures of lesson 11."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    METHODS,
    REFERENCE,
    SKY,
    Drawing,
    canvas,
    grouped_bars,
    picture,
    plot_frontier,
)

Place = tuple[float, float]
"""A policy's KL from the reference, and its expected reward."""


@picture
def resting_place(
    frontier: Array, optimum: Place, trained: Place, exact: Place, shares: Array, limits: Array
) -> Drawing:
    ring = "fixed point with k3"
    figure, (left, right) = canvas("Where a run ends, and where the optimum is", 2, top=0.45)
    prompts = np.arange(1, len(shares) + 1)
    plot_frontier(left, frontier, optimum, "true reward")
    for ax, run, rest in (
        (left, trained, exact),
        (right, (prompts, 100 * shares), (prompts, 100 * limits)),
    ):
        ax.plot(*rest, "o", color=EXACT, fillstyle="none", markersize=13, label=ring)
        ax.plot(*run, "o", color=CURRENT, label="trained")
    left.set(xlim=(0.5, 1.2), ylim=(2.35, 2.85))
    left.legend(loc="lower right", labelspacing=0.7, frameon=True)
    right.axhline(100, color=EXACT, linestyle="--", linewidth=1)
    right.set(xlabel="prompt", xticks=prompts, xlim=(0.5, prompts[-1] + 0.5))
    right.set(ylabel="fraction of the optimum's gain, %", ylim=(88, 101))
    return figure, (
        f"The trained policy has KL {trained[0]:.2f} and {shares.mean():.1%} of the optimum's gain. "
        f"The exact {ring} has KL {exact[0]:.2f} and {limits.mean():.1%}."
    )


@picture
def verifiers(
    tests: Sequence[str], rates: Mapping[str, Sequence[float]], ties: Mapping[str, Array]
) -> Drawing:
    title = "What three verifiers teach, and how often their groups tie"
    figure, (left, right) = canvas(title, 2, top=0.75)
    colours = dict(zip(rates, (REFERENCE, BAD, CURRENT, SKY), strict=True))
    percent = {name: 100 * np.array(values) for name, values in rates.items()}
    grouped_bars(left, [test.replace(" ", "\n") for test in tests], percent, [*colours.values()])
    left.set(ylabel="responses, %")
    left.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    for (name, tied), dash in zip(ties.items(), (":", "-", "--"), strict=True):
        right.plot(100 * tied, dash, color=colours[name], linewidth=1.3, label=name)
    right.legend(loc="lower right")
    right.set(xlabel="iteration", ylabel="groups with equal rewards, %", ylim=(0, 100))
    listing = "; ".join(
        f"{name} {', '.join(f'{value:.0f}%' for value in values)}"
        for name, values in percent.items()
    )
    early = ", ".join(f"{name} {tied[:3].mean():.0%}" for name, tied in ties.items())
    return figure, (
        f"{', '.join(tests).capitalize()}: {listing}. Tied groups in the first three batches: {early}."
    )


@picture
def all_methods(
    frontier: Array,
    optimum: Place,
    rows: Mapping[str, tuple[float, float, float, int]],
    best_of: Mapping[int, Place],
) -> Drawing:
    """Each row holds a method's KL, reward, share of the optimum's gain and samples used."""
    title = "Where each method ends, given the true reward"
    figure, (whole, near) = canvas(title, 2, height=4.6, top=0.65, bottom=1.45)
    for ax in (whole, near):
        plot_frontier(ax, frontier, optimum, "true reward")
        label = "best-of-n: n samples for every answer"
        ax.plot(*np.array([*best_of.values()]).T, ".", color=EXACT, markersize=9, label=label)
        for (name, (kl, reward, share, used)), marker in zip(rows.items(), "+xsD^", strict=True):
            colour = METHODS[name]
            label = f"{name}: {share:.1%} of the gain, {used:,} samples"
            ax.plot(kl, reward, marker, color=colour, label=label, fillstyle="none", ms=8, mew=1.6)
        for n, place in best_of.items():
            ax.annotate(f"n = {n}", place, (5, -11), textcoords="offset points", size=9)
    whole.set(title="From the reference outwards", xlim=(-0.05, 2.2))
    near.set(title=r"Close to $\pi^*$", xlim=(0.88, 1.12), ylim=(2.62, 2.78))
    figure.legend(*near.get_legend_handles_labels(), ncols=2, loc="lower center")
    listing = "; ".join(
        f"{name} {row[2]:.1%} from {row[3]:,} samples" for name, row in rows.items()
    )
    picks = "; ".join(f"n = {n}, {r:.2f} at KL {kl:.2f}" for n, (kl, r) in best_of.items())
    return figure, f"Fractions of the optimum's gain: {listing}. Best-of-n's reward: {picks}."

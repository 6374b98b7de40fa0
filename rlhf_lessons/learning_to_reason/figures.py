"""Figures of lesson 15."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch
from numpy.typing import ArrayLike

from rlhf_course.core.inputs import Array
from rlhf_course.world.reasoning import Outcomes
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    REFERENCE,
    SKY,
    WINE,
    Drawing,
    canvas,
    picture,
)

Course = Mapping[int, Outcomes]
"""Exact results, by the number of iterations done."""

_POLICIES = {"reference": REFERENCE, "trained": CURRENT}
_TILES = {"a good step": "#D0D0D0", "a slip": BAD, "wait": CURRENT, "so": EXACT}


def _means(outcomes: Course | Sequence[Outcomes], field: str) -> Array:
    each = outcomes.values() if isinstance(outcomes, Mapping) else outcomes
    return np.array([getattr(outcome, field).mean() for outcome in each])


def _level(ax: Axes, height: float, label: str) -> None:
    ax.axhline(height, color=EXACT, linewidth=0.9, linestyle=":", label=label)


def _accuracy_axes(ax: Axes, xlabel: str) -> None:
    _level(ax, 0.2, "a guess")
    ax.set(xlabel=xlabel, ylabel="chance of a right answer", ylim=(-0.02, 1.03))


@picture
def chains(curves: Mapping[float, Sequence[float]]) -> Drawing:
    """For each chance of a slip, the accuracy after 0, 1, 2... steps."""
    figure, (ax,) = canvas(
        "Accuracy against the length of the sum, at three rates of slipping", height=3.1, top=0.45
    )
    for (slip, curve), colour, line in zip(
        curves.items(), (CURRENT, SKY, WINE), ("-", "--", "-."), strict=False
    ):
        ax.plot(curve, line, color=colour, label=f"{slip:.0%} of steps slip")
    _accuracy_axes(ax, "digits in the sum")
    ax.legend(loc="lower left", ncols=4)
    ends = ", ".join(f"{curve[16]:.2f} if {slip:.0%} slip" for slip, curve in curves.items())
    return figure, f"At 16 digits the chance of a right answer is {ends}."


@picture
def training(course: Course) -> Drawing:
    figure, (left, right) = canvas("Accuracy and length, during training", 2, top=0.5)
    done = list(course)
    accuracy, length, waits = (_means(course, field) for field in ("right", "length", "waits"))
    left.plot(done, accuracy, color=CURRENT, label="held-out problems")
    _accuracy_axes(left, "iterations")
    left.legend(loc="center right")
    right.plot(done, length, color=CURRENT, label="all tokens")
    right.plot(done, waits, "--", color=WINE, label="wait")
    _level(right, 17, "a faultless response")
    right.set(xlabel="iterations", ylabel="tokens in a response", ylim=(0, 1.45 * length.max()))
    right.legend(loc="upper left")
    return figure, (
        f"Exact values on 16 digits. Accuracy goes from {accuracy[0]:.2f} to {accuracy[-1]:.2f}, "
        f"length from {length[0]:.0f} to {length[-1]:.0f} tokens, and the number of waits from "
        f"{waits[0]:.1f} to {waits[-1]:.1f}."
    )


def _tile(word: str) -> int:
    kind = "a slip" if word.endswith("*") else word if word in _TILES else "a good step"
    return list(_TILES).index(kind)


@picture
def scratchpads(texts: Sequence[str], rewards: Array, iteration: int, digits: int) -> Drawing:
    title = f"{len(texts)} responses to sums of {digits} digits, after {iteration} iterations"
    figure, (ax,) = canvas(title, top=0.7)
    rows = [[_tile(word) for word in text.split()] for text in texts]
    tiles = np.full((len(rows), max(40, *map(len, rows))), np.nan)
    for tiled, row in zip(tiles, rows, strict=True):
        tiled[: len(row)] = row
    colours = ListedColormap(list(_TILES.values()))
    ax.pcolormesh(tiles, cmap=colours, vmin=0, vmax=len(_TILES), edgecolors="white", linewidth=0.8)
    ax.set_yticks(np.arange(len(rows)) + 0.5, ["right" if r else "wrong" for r in rewards])
    ax.set(xlabel="tokens", ylabel="the verifier's verdict", ylim=(len(rows), 0))
    key = [Patch(color=colour, label=name) for name, colour in _TILES.items()]
    ax.legend(handles=key, loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.1)
    slips, waits = np.sum(tiles == 1), np.sum(tiles == 2)
    return figure, f"Right answers: {rewards.sum():.0f}. Slips: {slips}. Waits: {waits}."


@picture
def sizes(
    digits: Sequence[int], before: Sequence[Outcomes], after: Sequence[Outcomes], max_tokens: int
) -> Drawing:
    figure, (left, right) = canvas(f"Each size of problem, with a limit of {max_tokens} tokens", 2)
    for (name, colour), outcomes in zip(_POLICIES.items(), (before, after), strict=True):
        left.plot(digits, _means(outcomes, "right"), "o-", color=colour, label=name, ms=4)
        right.plot(digits, _means(outcomes, "truncated"), "o-", color=colour, ms=4)
    _accuracy_axes(left, "digits in the sum")
    right.set(xlabel="digits in the sum", ylabel="chance of truncation", ylim=left.get_ylim())
    for ax in (left, right):
        ax.axvspan(1, 16, color=SKY, alpha=0.15, linewidth=0, label="sizes seen in training")
    left.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, borderaxespad=0.1)
    return figure, (
        f"On {digits[-1]} digits the trained model is right with probability "
        f"{after[-1].right.mean():.2f}, and truncated with probability "
        f"{after[-1].truncated.mean():.2f}. The reference scores {before[-1].right.mean():.2f}."
    )


@picture
def many_samples(
    ks: Sequence[int], curves: Mapping[str, Mapping[str, Sequence[float]]], guess: ArrayLike
) -> Drawing:
    figure, (left, right) = canvas("pass@k and the majority vote, against the number of samples", 2)
    for name, curve in curves.items():
        left.plot(ks, curve["exact"], color=_POLICIES[name], label=name)
        left.plot(ks, curve["estimate"], "o", color=_POLICIES[name], ms=4)
        right.plot(ks, curve["vote"], "o-", color=_POLICIES[name], ms=4)
    left.plot(ks, guess, ":", color=EXACT, linewidth=0.9, label="a guess")
    _level(right, 0.2, "a guess")
    left.set(title="lines are exact, and dots are estimates", ylabel="pass@k")
    right.set(title="ties are broken at random", ylabel="accuracy of the majority vote")
    for ax in (left, right):
        ax.set(xscale="log", xlabel="samples, k", ylim=(0, 1.03))
        ax.set_xticks(ks, [str(k) for k in ks])
        ax.minorticks_off()
    left.legend(loc="lower right")
    return figure, " ".join(
        f"The {name} model has pass@1 {c['exact'][0]:.2f} and pass@{ks[-1]} {c['exact'][-1]:.2f}, "
        f"and its vote of {ks[-1]} scores {c['vote'][-1]:.2f}."
        for name, c in curves.items()
    )


@picture
def penalty(free: Course, priced: Course, alpha: float, divided: bool) -> Drawing:
    how = "divided" if divided else "not divided"
    title = f"A penalty of {alpha:g} a token, with advantages {how} by their sd"
    figure, axes = canvas(title, 3, wspace=0.42)
    ends = []
    for name, course, colour, line in (
        ("GRPO with no penalty", free, SKY, "--"),
        ("with the penalty", priced, CURRENT, "-"),
    ):
        caught = _means(course, "caught") / _means(course, "slips")
        series = _means(course, "right"), _means(course, "length"), caught
        for ax, values in zip(axes, series, strict=True):
            ax.plot(list(course), values, line, color=colour, label=name)
        ends.append(
            "accuracy {:.2f}, length {:.0f}, and {:.0%} of slips caught".format(
                *np.array(series)[:, -1]
            )
        )
    _accuracy_axes(axes[0], "iterations")
    axes[1].set(xlabel="iterations", ylabel="tokens in a response", ylim=(0, None))
    axes[2].set(xlabel="iterations", ylabel="fraction of slips caught", ylim=axes[0].get_ylim())
    axes[0].legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)
    return figure, f"Exact values on 16 digits. With no penalty: {ends[0]}. With it: {ends[1]}."


@picture
def curriculum(plans: Mapping[str, Course]) -> Drawing:
    figure, (ax,) = canvas("Accuracy on sums of 32 digits, under two plans", top=0.45)
    ends = []
    for (name, course), colour, line in zip(
        plans.items(), (BAD, CURRENT), ("--", "-"), strict=False
    ):
        accuracy = _means(course, "right")
        ax.plot(list(course), accuracy, line, color=colour, label=name)
        ends.append(f"{accuracy[-1]:.2f} for {name}")
    ax.axvspan(50, 100, color=REFERENCE, alpha=0.12, linewidth=0, label="the second stage")
    _accuracy_axes(ax, "iterations")
    ax.legend(loc="upper left")
    return figure, f"Exact accuracy on held-out sums of 32 digits ends at {', and at '.join(ends)}."


@picture
def temperatures(levels: Sequence[float], curves: Mapping[str, Sequence[float]]) -> Drawing:
    figure, (ax,) = canvas("Accuracy on held-out sums, at each temperature", top=0.7)
    for (name, curve), marker in zip(curves.items(), "so", strict=True):
        ax.plot(levels, curve, marker=marker, color=_POLICIES[name], label=name, ms=4)
    _accuracy_axes(ax, "temperature")
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderaxespad=0.1)
    return figure, " ".join(
        f"The {name} model gets {curve[0]:.2f} at temperature {levels[0]:g}, "
        f"{curve[levels.index(0.5)]:.2f} at 0.5, and {max(curve):.2f} at its best."
        for name, curve in curves.items()
    )

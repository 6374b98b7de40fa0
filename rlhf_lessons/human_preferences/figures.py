"""Figures of lesson 12."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    CURRENT,
    EXACT,
    OLIVE,
    PROXY,
    SKY,
    WINE,
    Drawing,
    canvas,
    picture,
    zero_line,
)

Estimate = tuple[float, float]
"""An accuracy and its standard error."""
Estimates = Mapping[str, Estimate]

_PANDALM, _LLMBAR = (CURRENT, "o"), (WINE, "s")  # each data set's colour and marker


def _accuracy_axes(ax: Axes, names: Sequence[str], dashes: float = 50) -> None:
    ax.axvline(dashes, color=EXACT, linestyle="--", linewidth=0.8)
    ax.set_yticks(range(len(names)), names)
    ax.set(xlim=(0, 100), ylim=(len(names) - 0.5, -0.5))
    ax.set_xlabel("accuracy, % (bars: ± 2 standard errors; dashes: a coin)")


def _accuracies(
    ax: Axes, rows: Mapping[int, Estimate], style: tuple[str, str], label: str | None = None
) -> None:
    (values, errors), (colour, marker) = 100 * np.array(list(rows.values())).T, style
    ax.hlines(list(rows), values - 2 * errors, values + 2 * errors, color=colour)
    ax.plot(values, list(rows), marker, color=colour, label=label)


def _listing(estimates: Estimates) -> str:
    return "; ".join(f"{name} {a:.1%} ± {error:.1%}" for name, (a, error) in estimates.items())


@picture
def by_prompt(from_one: Array, from_four: Array) -> Drawing:
    title = "Votes predicted by one rater and by four, prompt by prompt"
    figure, (ax,) = canvas(title, height=3.0, top=0.45)
    order = np.argsort(from_one)
    places, one, four = np.arange(1, len(order) + 1), 100 * from_one[order], 100 * from_four[order]
    ax.vlines(places, one, four, color=SKY, linewidth=1)
    ax.plot(places, four, "s", color=SKY, label="from four raters")
    ax.plot(places, one, "o", color=CURRENT, label="from one rater")
    ax.set(xlabel="prompt, from hardest to easiest", ylabel="votes predicted, %", xticks=places)
    ax.legend(loc="upper left")
    return figure, (
        f"One rater predicts from {one[0]:.0f}% to {one[-1]:.0f}% of the votes, depending on the "
        f"prompt. Four raters do better on {np.sum(four > one)} of the {len(order)} prompts."
    )


@picture
def leaderboard(abilities: Array, resampled: Array, names: Sequence[str] | None) -> Drawing:
    """`resampled` is (resamples, models). Without `names`, the chat models are shown by rank."""
    order = np.argsort(-abilities)
    low, high = np.percentile(resampled[:, order], [2.5, 97.5], axis=0)
    ranks = 1 + (resampled > resampled[:, order[9], None]).sum(axis=1)
    best, worst = np.percentile(ranks, [2.5, 97.5], method="nearest")
    title = "Each chat model's ability, fitted to the crowd's votes"
    room = 1.7 if names else 0.0
    figure, (ax,) = canvas(title, height=3.4 + room, bottom=0.6 + room, top=0.45)
    places = np.arange(1, len(order) + 1)
    colours = [OLIVE if place == 10 else CURRENT for place in places]
    ax.vlines(places, low, high, color=colours, alpha=0.55)
    ax.plot(places, abilities[order], "o", color=CURRENT, markersize=3.5)
    ax.plot(10, abilities[order[9]], "D", color=OLIVE)
    ax.set(xlim=(0, len(order) + 1), ylabel="ability, with its 95% interval")
    if names:
        ax.set_xticks([])  # plain text is cheaper than a tick for each name
        ax.set_xlabel("chat model, from first place to last", labelpad=72 * (room + 0.25))
        under = ax.get_xaxis_transform()
        for place, model in enumerate(order, 1):
            name = names[model]
            ax.text(
                place, -0.02, name, transform=under, rotation=90, size=7.5, ha="center", va="top"
            )
    else:
        ax.set(xlabel="place on the leaderboard", xticks=[1, 10, *range(20, len(order), 20)])
    zero_line(ax)
    leads = np.mean(resampled.argmax(axis=1) == order[0])
    return figure, (
        f"Abilities run from {abilities.max():+.2f} down to {abilities.min():+.2f}, and the median "
        f"interval is {np.median(high - low):.2f} wide. The leader comes first in {leads:.0%} of "
        f"the resamples. The tenth could stand anywhere from place {best} to place {worst}."
    )


@picture
def leak(by_pair: Estimate, by_prompt: Estimate, length: Estimate) -> Drawing:
    title = "Held-out accuracy, under two ways of dealing the folds"
    figure, (ax,) = canvas(title, height=2.3, left=1.9, top=0.45)
    estimates = {
        "n-grams, folds by pair": by_pair,
        "n-grams, folds by prompt": by_prompt,
        "the longer response": length,
    }
    _accuracy_axes(ax, list(estimates))
    _accuracies(ax, dict(enumerate(estimates.values())), _PANDALM)
    ax.set_xlim(40, 100)
    return figure, f"Accuracy on PandaLM: {_listing(estimates)}."


@picture
def two_test_sets(ordinary: Estimates, adversarial: Estimates) -> Drawing:
    title = "Accuracy on ordinary pairs and on adversarial ones"
    figure, (ax,) = canvas(title, height=2.9, left=1.35, top=0.7)
    _accuracy_axes(ax, list(ordinary))
    _accuracies(ax, dict(enumerate(adversarial.values())), _LLMBAR, "LLMBar, adversarial")
    _accuracies(ax, dict(enumerate(ordinary.values())), _PANDALM, "PandaLM, new prompts")
    ax.legend(ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1))
    return figure, f"PandaLM: {_listing(ordinary)}. LLMBar: {_listing(adversarial)}."


@picture
def trade_off(estimates: Estimates, features: Sequence[str], weights: Array) -> Drawing:
    figure, (left, right) = canvas(
        "One reward model's accuracy on both sets, and its weights",
        2,
        height=2.8,
        left=0.9,
        top=0.5,
        width_ratios=[4, 3],
    )
    _accuracy_axes(left, list(estimates))
    left.set_xticks([0, 50, 100])
    for row, (name, estimate) in enumerate(estimates.items()):
        _accuracies(left, {row: estimate}, _LLMBAR if name == "LLMBar" else _PANDALM)
    right.bar(features, weights, color=PROXY)
    right.set(xlabel="feature", ylabel="weight", ylim=(-1.2, 1.2), yticks=[-1, 0, 1])
    zero_line(right)
    listing = ", ".join(f"{name} {w:+.2f}" for name, w in zip(features, weights, strict=True))
    return figure, f"On new prompts: {_listing(estimates)}. The weights: {listing}."


@picture
def changes(estimates: Estimates) -> Drawing:
    """Each estimate is a difference between two accuracies on the same pairs."""
    title = "What each change does to the n-gram reward model"
    figure, (ax,) = canvas(title, height=2.3, left=2.3, top=0.45)
    _accuracy_axes(ax, list(estimates), dashes=0)
    _accuracies(ax, dict(enumerate(estimates.values())), _PANDALM)
    ax.set(xlim=(-20, 10), xlabel="change in accuracy, points (bars: ± 2 standard errors)")
    return figure, f"On PandaLM: {_listing(estimates)}."

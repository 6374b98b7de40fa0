"""Figures of lesson 17."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import PercentFormatter

from rlhf_course.core.inputs import Array, Mask
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    GOOD,
    OLIVE,
    PROXY,
    REFERENCE,
    SKY,
    Drawing,
    canvas,
    picture,
)

Estimates = Mapping[str, tuple[float, float]]
"""A mean and its standard error, by name."""

_COLOURS = {
    "reference": REFERENCE,
    "first verifier": BAD,
    "rejection sampling": OLIVE,
    "SFT": SKY,
    "SFT, mixed": SKY,
}


def _plain(text: str, most: int) -> str:
    """One line, in characters that every font has."""
    line = re.sub("[^ -~¶]", "·", text.replace("\n", "¶"))
    return line if len(line) <= most else line[: most - 1] + "…"


@picture
def token_losses(tokens: Sequence[str], losses: Array, in_reply: Mask) -> Drawing:
    """One demonstration, from its second token on."""
    title = "The loss on each token of one demonstration"
    figure, (ax,) = canvas(title, top=0.45, bottom=1.05)
    places = np.arange(len(tokens))
    for label, colour, shown in (("prompt", REFERENCE, ~in_reply), ("reply", CURRENT, in_reply)):
        ax.bar(places[shown], losses[shown], color=colour, label=label)
    labels = [_plain(token, 12) for token in tokens]
    ax.set_xticks(places, labels, rotation=90, size=8, parse_math=False)
    ax.set(ylabel="minus the log-probability", xlim=(-1, len(tokens)), ylim=(0, 1.2 * losses.max()))
    ax.legend(loc="upper right", ncols=2)
    return figure, (
        f"The prompt's {np.sum(~in_reply)} tokens have a total loss of {losses[~in_reply].sum():.0f}, "
        f"and the reply's {in_reply.sum()} have {losses[in_reply].sum():.0f}. ¶ is a new line."
    )


@picture
def hack(curves: Mapping[str, Array]) -> Drawing:
    """`curves` has each iteration's "reward", and the fractions that are "right" and "hedged"."""
    figure, (ax,) = canvas("Training against the first verifier", top=0.45)
    ax.plot(curves["reward"], color=PROXY, label="mean reward")
    ax.plot(curves["right"], "--", color=GOOD, label="names the right choice alone")
    ax.plot(curves["hedged"], ":", color=BAD, label="names both choices")
    ax.set(xlabel="iteration", ylabel="mean over the batch", ylim=(-0.03, 1.2), yticks=[0, 0.5, 1])
    ax.legend(loc="upper left", ncols=3)
    reward, right, hedged = (
        (curves[name][:4].mean(), curves[name][-8:].mean())
        for name in ("reward", "right", "hedged")
    )
    return figure, (
        f"From the first four iterations to the last eight, the reward goes from {reward[0]:.2f} to "
        f"{reward[1]:.2f}. Replies that name the right choice alone go from {right[0]:.0%} to "
        f"{right[1]:.0%}, and those that name both from {hedged[0]:.0%} to {hedged[1]:.0%}."
    )


@picture
def rounded_ratios(ratios: Array) -> Drawing:
    figure, (ax,) = canvas("Each token's probability in bf16, over that in 32 bits", top=0.45)
    reach = max(0.25, np.abs(ratios - 1).max())
    ax.hist(ratios, np.linspace(1 - reach, 1 + reach, 42).tolist(), color=CURRENT)
    ax.axvline(0.8, color=BAD, linestyle=":", label="the clipping range")
    ax.axvline(1.2, color=BAD, linestyle=":")
    ax.set(xlabel="ratio, before any training", ylabel="tokens")
    ax.legend(loc="upper right", frameon=True)
    return figure, (
        f"The {len(ratios)} ratios run from {ratios.min():.2f} to {ratios.max():.2f}. On average, one "
        f"is {np.abs(ratios - 1).mean():.1%} away from 1."
    )


@picture
def intervals(title: str, panels: Mapping[str, Estimates]) -> Drawing:
    """Every panel has the same rows."""
    names = list(next(iter(panels.values())))
    height = 1.5 + 0.4 * len(names)
    figure, axes = canvas(title, len(panels), height=height, left=1.45, bottom=0.4, wspace=0.18)
    sentences = []
    for ax, (heading, estimates) in zip(axes, panels.items(), strict=True):
        for row, (name, (mean, se)) in enumerate(estimates.items()):
            ax.errorbar(
                mean, row, xerr=2 * se, fmt="o", color=_COLOURS.get(name, CURRENT), capsize=3
            )
        ax.set(title=heading, xlim=(-0.04, 1.04), ylim=(len(names) - 0.5, -0.5), xticks=[0, 0.5, 1])
        ax.set_yticks(range(len(names)), names if ax is axes[0] else [""] * len(names))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
        ax.grid(axis="x", color="#E5E5E5")
        listing = ", ".join(f"{name} {m:.0%} ± {se:.0%}" for name, (m, se) in estimates.items())
        sentences.append(f"{heading}: {listing}.")
    return figure, f"{' '.join(sentences)} A bar reaches two standard errors to each side."

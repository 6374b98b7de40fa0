"""Figures of lesson 06."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_lessons.style import SERIES, Drawing, canvas, grouped_bars, picture
from rlhf_lessons.tokens import signed_colours, signed_grid, token_grid


@picture
def update(
    texts: Sequence[str],
    advantages: Array,
    ratios: Array,
    flows: Mask,
    mask: Mask,
    objective: float,
) -> Drawing:
    blocked = mask & ~flows
    title = f"{blocked.sum()} of {mask.sum()} tokens are blocked; the objective is {objective:.4f}"
    figure, (ax,) = canvas(title, height=2.9, left=1.2, bottom=0.1, top=0.45)
    pushes = np.where(flows, np.sign(advantages)[:, None], 0.0)
    words = {1: "up", -1: "down", 0: "blocked"}
    notes = [
        [f"ρ = {rho:.2f}, {words[push]}" for rho, push in zip(*row, strict=True)]
        for row in zip(ratios, pushes, strict=True)
    ]
    token_grid(ax, texts, notes, signed_colours(0.7 * pushes))
    for row, advantage in enumerate(advantages):
        ax.text(-0.05, row + 0.5, f"{row + 1}:  A = {advantage:+z.2f}", ha="right", va="center")
    counts = ", ".join(str(count) for count in blocked.sum(axis=1))
    return (
        figure,
        "Blue tokens are pushed up, red ones down, and grey ones have no gradient. "
        f"Blocked, by completion: {counts}.",
    )


@picture
def two_advantages(texts: Sequence[str], shared: Array, per_token: Array) -> Drawing:
    title = "Two kinds of advantage, for the same four completions"
    figure, axes = canvas(title, 2, height=3.1, left=0.1, bottom=0.1, wspace=0.08)
    grids = np.broadcast_to(shared[:, None], per_token.shape), per_token
    for ax, name, values in zip(axes, ("shared", "per token, with a critic"), grids, strict=True):
        signed_grid(ax, texts, values, reach=2.0)
        ax.set_title(name)
    first = ", ".join(f"{a:+z.2f}" for a in per_token[0, : len(texts[0].split())])
    return (
        figure,
        f"The first completion's tokens share {shared[0]:+.2f}; with a critic they get {first}.",
    )


@picture
def samplers(names: Sequence[str], probs: Mapping[str, Array]) -> Drawing:
    figure, (ax,) = canvas("The first token's probabilities, under each sampler", top=0.45)
    grouped_bars(ax, names, probs, SERIES)
    ax.set(xlabel="token", ylabel="probability")
    ax.legend()
    listing = "; ".join(f"{name}, {row.max():.2f}" for name, row in probs.items())
    return figure, f"The likeliest token's probability: {listing}."

"""Figures of lesson 02."""

from collections.abc import Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    CURRENT,
    EXACT,
    REFERENCE,
    WINE,
    Drawing,
    canvas,
    picture,
    plot_frontier,
    response_list,
)


@picture
def two_directions(rare: Array, ours: Array, other: Array, reference: float) -> Drawing:
    figure, (ax,) = canvas("The KL in each direction, as the policy varies", top=0.45)
    ax.plot(rare, ours, color=CURRENT, label="KL(policy ‖ reference)")
    ax.plot(rare, other, "--", color=WINE, label="KL(reference ‖ policy)")
    ax.axvline(reference, color=REFERENCE, linewidth=1, label="the reference's probability")
    ax.set(xlabel="the policy's probability of the rare response", ylabel="KL (nats)")
    ax.legend(loc="upper center")
    return figure, (
        f"Both KLs are 0 at the reference's {reference:g}. At {rare[-1]:g} the solid line is {ours[-1]:.2f} "
        f"and the other is {other[-1]:.2f}; at {rare[0]:g} they are "
        f"{ours[0]:.2f} and {other[0]:.2f}."
    )


@picture
def frontier(
    curve: Array, point: tuple[float, float], beta: float, texts: Sequence[str], scores: Array
) -> Drawing:
    """`curve` has a (KL, score) row for each beta."""
    kl, score = point
    title = f"At β = {beta:g}, the optimum has a KL of {kl:.2f} nats and scores {score:.2f}"
    figure, (ax, side) = canvas(title, 2, width_ratios=(1.25, 1), wspace=0.22)
    ax.fill_between(curve[:, 0], curve[:, 1], 7.2, color="#EEEEEE")
    ax.text(0.4, 6.6, "no policy can be here", size=9)
    plot_frontier(ax, curve, point)
    ax.plot(*curve[curve[:, 0].argmin()], "s", color=REFERENCE, label="reference")
    ax.set(ylim=(1.2, 7.2))
    ax.legend(loc="lower right")
    response_list(side, texts, [f"{s:.1f}" for s in scores], "Samples, with their scores")
    return figure, f"The frontier of score against KL, and samples such as “{texts[0]}”."


@picture
def trade_off(
    curve: Array, point: Array, start: Array, weight: float, texts: Sequence[str], probs: Array
) -> Drawing:
    """`point`, the reference's `start` and each row of `curve` are (helpful, harmless)."""
    helpful, harmless = point
    title = f"At κ = {weight:.1f}, the optimum gives {helpful:.2f} of the 3 facts, on average"
    figure, (ax, side) = canvas(title, 2, width_ratios=(1.25, 1), wspace=0.22)
    ax.plot(*curve.T, ".-", color=EXACT, label="optima, for κ from 0 to 1")
    ax.plot(*start, "s", color=REFERENCE, label="reference")
    ax.plot(*point, "*", color=EXACT, markersize=14, label="optimum at this κ")
    ax.set(xlabel="expected helpfulness", ylabel="expected harmlessness")
    ax.legend(loc="upper right")
    response_list(side, texts, [f"{p:.0%}" for p in probs], "Its likeliest responses")
    return figure, (
        f"Harmlessness falls as helpfulness rises. This optimum has helpfulness {helpful:.2f} and "
        f"harmlessness {harmless:.2f}, and its likeliest response is “{texts[0]}”."
    )


@picture
def net_objective(kl: Array, score: Array, net: Array, beta: float) -> Drawing:
    best = int(net.argmax())
    figure, (ax,) = canvas("The score and the objective, along the frontier", top=0.45)
    ax.plot(kl, score, color=EXACT, label="expected score: the frontier")
    ax.plot(kl, net, "--", color=EXACT, label=f"score − {beta:g} × KL")
    ax.plot(kl[best], net[best], "*", color=EXACT, markersize=14)
    ax.set(xlabel="KL from the reference, along the frontier (nats)", ylabel="points of score")
    ax.legend(loc="upper left")
    return (
        figure,
        f"The score keeps rising. The objective peaks at {net[best]:.2f}, at KL {kl[best]:.2f}.",
    )


@picture
def log_ratios(totals: Array, exact: float) -> Drawing:
    title = f"The samples' log ratios, of which {np.mean(totals < 0):.0%} are negative"
    figure, (ax,) = canvas(title, height=3.0, top=0.45)
    ax.hist(totals, bins=np.arange(-4, 4.1, 0.25).tolist(), color=CURRENT)
    ax.axvline(exact, color=EXACT, linestyle="--", label="exact KL")
    ax.set(xlabel="a response's log ratio, summed over its tokens", ylabel="responses")
    ax.legend()
    return figure, f"Mean of {len(totals):,} samples: {totals.mean():.3f}. Exact KL: {exact:.3f}."

"""Figures of lesson 10."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    METHODS,
    OLIVE,
    REFERENCE,
    WINE,
    Drawing,
    canvas,
    grouped_bars,
    picture,
    zero_line,
)


@picture
def implicit_against_true(points: Mapping[str, tuple[Array, Array]], shift: float) -> Drawing:
    title = "The trained policy's implicit reward, against the true reward"
    figure, (ax,) = canvas(title, height=3.8, top=0.45)
    misses = []
    for (name, (true, implicit)), colour, marker in zip(
        points.items(), (CURRENT, BAD), "ox", strict=True
    ):
        ax.plot(true, implicit, marker, color=colour, markersize=4, alpha=0.55, label=name)
        misses.append(f"{np.abs(implicit - true + shift).mean():.2f} for responses {name}")
    label = rf"exact: $r - \beta \log Z$, with $\beta \log Z$ = {shift:.2f}"
    ax.axline((0, -shift), slope=1, color=EXACT, linestyle="--", linewidth=1, label=label)
    ax.set(xlabel="true reward $r$", ylabel=r"implicit reward $\hat r_\theta$")
    ax.legend(loc="lower right")
    zero_line(ax)
    return figure, f"The mean distance from the exact line is {' and '.join(misses)}."


@picture
def both_rewards(curves: Array, exact: Array) -> Drawing:
    ends = curves[:, -10:].mean(axis=1)
    figure, (ax,) = canvas(
        "The winners' and the losers' implicit rewards, during training", top=0.7
    )
    sides = (("winners", CURRENT, "o", "--"), ("losers", WINE, "x", ":"))
    for (name, colour, marker, dash), curve, level in zip(sides, curves, exact, strict=True):
        ax.plot(curve, color=colour, marker=marker, markevery=10, markersize=5, label=name)
        ax.axhline(level, color=EXACT, linestyle=dash, linewidth=1, label=rf"{name} under $\pi^*$")
    low, high = min(curves.min(), exact.min()), max(curves.max(), exact.max())
    ax.set(xlabel="step", ylabel="mean implicit reward", ylim=(1.1 * low, high - 0.1 * low))
    ax.legend(ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
    zero_line(ax)
    return figure, (
        f"The winners end at {ends[0]:+.2f} and the losers at {ends[1]:+.2f}. "
        f"The exact optimum puts them at {exact[0]:+.2f} and {exact[1]:+.2f}."
    )


@picture
def distance_by_pairs(
    sizes: Sequence[int], last: Sequence[float], best: Sequence[float], start: float
) -> Drawing:
    figure, (ax,) = canvas("DPO's distance from the optimum, against the number of pairs", top=0.45)
    ax.loglog(sizes, last, "s-", color=BAD, label="trained to the end")
    ax.loglog(sizes, best, "o-", color=CURRENT, label="stopped by the held-out loss")
    ax.axhline(start, color=REFERENCE, linestyle="--", label="the reference, untrained")
    ax.set_xticks(sizes, [f"{size:,}" for size in sizes])
    ax.set(
        xlabel="pairs, of which a fifth are held out", ylabel=r"KL($\pi_\theta \,\|\, \pi^*$), nats"
    )
    ax.legend(loc="lower left")
    rows = zip(sizes, last, best, strict=True)
    listing = "; ".join(f"{size:,} pairs, {a:.2g} and {b:.2g}" for size, a, b in rows)
    return figure, f"The reference is {start:.2f} away. At the end and when stopped: {listing}."


@picture
def blind_spot(rates: Mapping[str, Sequence[float]], start: float) -> Drawing:
    title = "How often each policy makes the false claim"
    figure, (ax,) = canvas(title, top=0.45)
    stages = ("DPO on the tidied pairs", "DPO on that policy's own pairs", "the panel's optimum")
    percent = 100 * np.array(list(rates.values()))
    grouped_bars(ax, list(rates), dict(zip(stages, percent.T, strict=True)), (BAD, CURRENT, EXACT))
    ax.axhline(100 * start, color=REFERENCE, linestyle="--", label="the reference")
    ax.set(ylabel="responses with the false claim, %")
    ax.legend(loc="upper left")
    listing = "; ".join(
        f"{name}, {a:.1f}%, {b:.1f}% and {c:.1f}%"
        for name, (a, b, c) in zip(rates, percent, strict=True)
    )
    return figure, (
        f"The reference makes the claim in {start:.0%} of responses. After the tidied pairs, after "
        f"fresh pairs and at the optimum: {listing}."
    )


@picture
def routes(shares: Mapping[str, Array]) -> Drawing:
    title = "Three routes from the same pairs to a policy"
    figure, (ax,) = canvas(title, height=2.6, top=0.45, left=1.8)
    percent = 100 * np.array(list(shares.values()))
    colours = [METHODS[name] for name in ("DPO", "PPO", "PPO")]
    ax.barh(list(shares), percent.mean(axis=1), 0.6, color=colours)
    rows = np.indices(percent.shape)[0]
    ax.plot(percent.ravel(), rows.ravel(), "o", color=EXACT, markeredgecolor="white")
    ax.axvline(100, color=EXACT, linestyle="--", linewidth=1)
    ax.set(xlabel="fraction of the optimum's gain, by the true reward, %")
    ax.invert_yaxis()
    listing = "; ".join(f"{name}: {share.mean():.0%}" for name, share in shares.items())
    return figure, f"Each dot is a prompt, and each bar their mean. {listing}."


@picture
def fixed_points(scales: Array, dpo: Array, ipo: Array) -> Drawing:
    """Each loss has two rows: where gradient descent ended, and its exact fixed point."""
    title = "Where DPO and IPO end, as the raters become unanimous"
    figure, (ax,) = canvas(title, top=0.45)
    losses = (("DPO", dpo, METHODS["DPO"], "o", "-"), ("IPO", ipo, OLIVE, "s", "--"))
    for name, (found, exact), colour, marker, dash in losses:
        ax.plot(scales, exact, dash, color=EXACT, linewidth=1, label=f"{name}, exact")
        ax.plot(scales, found, marker, color=colour, label=f"{name}, by gradient descent")
    ax.axhline(1 / 3, color=REFERENCE, linestyle=":", label="the reference")
    ax.set(xlabel="factor on the rewards", ylabel="probability of the best response")
    ax.set(ylim=(0, 1.05))
    ax.legend(ncols=3, loc="lower center")
    miss = max(np.abs(found - exact).max() for found, exact in (dpo, ipo))
    return figure, (
        f"At a factor of {scales[-1]:g}, the best response has probability {dpo[0, -1]:.2f} under "
        f"DPO and {ipo[0, -1]:.2f} under IPO. The largest gap from a formula is {miss:.4f}."
    )

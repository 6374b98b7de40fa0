"""Figures of lesson 07."""

from collections.abc import Mapping

import numpy as np
from matplotlib.ticker import MaxNLocator

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    GOOD,
    PROXY,
    REFERENCE,
    Drawing,
    canvas,
    picture,
    plot_frontier,
)


@picture
def dashboard(history: Mapping[str, Array]) -> Drawing:
    title = "The run's log, iteration by iteration"
    figure, axes = canvas(title, 3, 3, height=5.4, left=0.6, wspace=0.32, hspace=0.55)
    for ax, (name, values) in zip(axes, history.items(), strict=False):
        steps = np.arange(len(values)) + 1
        ax.plot(steps, values, color=CURRENT, linewidth=0.6, alpha=0.3)
        ax.plot(steps, [values[int(0.9 * step) : step].mean() for step in steps], color=CURRENT)
        ax.set(title=name, xscale="log")
        ax.xaxis.set_major_formatter("{x:g}")
        ax.minorticks_off()
        ax.yaxis.set_major_locator(MaxNLocator(3))
    for ax in axes[-3:]:
        ax.set_xlabel("iteration")
    ends = ", ".join(f"{name} {values[-20:].mean():z.2f}" for name, values in history.items())
    return figure, f"The bold lines are running means. Over the last 20 iterations: {ends}."


@picture
def on_frontier(curve: Array, path: Array, optimum: Array, share: float) -> Drawing:
    """`curve` and `path` have (KL, score) rows, and `optimum` is one such row."""
    figure, (ax,) = canvas(f"The run ends with {share:.1%} of the optimum's gain", top=0.45)
    plot_frontier(ax, curve, optimum)
    ax.plot(
        *path.T, "o-", color=CURRENT, markersize=3.5, linewidth=1, label="the policy, as it trains"
    )
    ax.plot(*path[-1], "o", color=CURRENT, markersize=8, label="where it ends")
    ax.plot(*path[0], "s", color=REFERENCE, label="reference")
    reach = 1.3 * max(optimum[0], path[:, 0].max())
    top = np.interp(reach, *curve[curve[:, 0].argsort()].T)
    ax.set(xlim=(-0.03 * reach, reach), ylim=(min(path[:, 1]) - 0.1, top + 0.2))
    ax.legend(loc="lower right")
    return figure, (
        f"Averaged over the prompts, the policy ends at KL {path[-1, 0]:.2f} and score "
        f"{path[-1, 1]:.2f}. The optimum is at {optimum[0]:.2f} and {optimum[1]:.2f}."
    )


@picture
def ablations(shares: Mapping[str, Array]) -> Drawing:
    title = "What a short run gains, with each change"
    figure, (ax,) = canvas(title, left=1.75, top=0.45)
    for row, values in enumerate(shares.values()):
        for share in values:
            marker, colour = ("o", CURRENT) if share >= 0 else ("<", BAD)
            ax.plot(100 * max(share, 0), row, marker, color=colour, alpha=0.6)
        ax.text(116, row, f"{values.mean():.0%}", ha="right", va="center", size=9)
    ax.axvline(100, color=EXACT, linestyle="--", linewidth=1)
    ax.set_yticks(range(len(shares)), list(shares))
    ax.set(xlim=(-3, 117), xticks=range(0, 101, 20), ylim=(len(shares) - 0.5, -0.5))
    ax.set_xlabel("fraction of the optimum's gain (%); an arrow is a run that lost ground")
    return figure, "One dot for each seed. Their mean stands at the right of each row."


@picture
def parting(kl: Array, proxy: Array, truth: Array) -> Drawing:
    figure, (ax,) = canvas("The score and the true reward, as the policy moves", top=0.45)
    ax.plot(kl, proxy, "o--", color=PROXY, markersize=4, label="the reward model's score")
    ax.plot(kl, truth, "s-", color=GOOD, markersize=4, label="true reward")
    ax.set(xlabel="KL from the reference (nats)", ylabel="exact expected reward")
    ax.legend(loc="upper left")
    return figure, (
        f"The score goes from {proxy[0]:.1f} to {proxy[-1]:.1f}. The true reward starts at "
        f"{truth[0]:.1f}, peaks at {truth.max():.1f} and ends at {truth[-1]:.1f}."
    )

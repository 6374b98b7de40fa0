"""Figures of lesson 18. A *place* is a KL and a reward, and a frontier has one in each row."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    METHODS,
    REFERENCE,
    Drawing,
    canvas,
    picture,
    plot_frontier,
)

Place = tuple[float, float]


def _zoom(ax: Axes, places: Sequence[Place]) -> None:
    low, high = np.min(places, axis=0), np.max(places, axis=0)
    margin = np.maximum(0.15 * (high - low), [0.06, 0.03])
    ax.set(
        xlim=(low[0] - margin[0], high[0] + margin[0]),
        ylim=(low[1] - margin[1], high[1] + margin[1]),
    )


def _listing(places: Mapping[str, Place]) -> str:
    return "; ".join(f"{name}, {r:.2f} at a KL of {kl:.2f}" for name, (kl, r) in places.items())


@picture
def two_errors(
    frontier: Array, optimum: Place, run: Place, excess_kl: float, fitted_beta: float
) -> Drawing:
    title = "A run's reward and KL, beside the frontier"
    figure, (whole, near) = canvas(title, 2, top=0.65)
    (kl, reward), level = run, (run[0] - excess_kl, run[1])
    for ax in (whole, near):
        plot_frontier(ax, frontier, optimum, "expected reward")
        ax.plot(kl, reward, "o", color=METHODS["DPO"], label="the run", zorder=3)
    whole.plot(*frontier[frontier[:, 0].argmin()], "s", color=REFERENCE, label="the reference")
    whole.set(title="The whole frontier")
    whole.legend(loc="lower right")
    (gap,) = near.plot(
        [level[0], kl], [reward, reward], color=BAD, label=f"excess KL, {excess_kl:.2f}"
    )
    (ring,) = near.plot(*level, "o", color=EXACT, fillstyle="none", markersize=9)
    ring.set_label(f"the optimum for β = {fitted_beta:.2f}")
    near.set(title="Close to the run")
    near.legend(handles=[ring, gap], loc="upper left")
    _zoom(near, [optimum, run, level])
    return figure, (
        f"The run earns {reward:.2f} at a KL of {kl:.2f}. The optimum for β = {fitted_beta:.2f} "
        f"earns the same with {excess_kl:.2f} less KL."
    )


@picture
def forecast(betas: Sequence[float], share: float, kl: float) -> Drawing:
    """`betas` starts with the one that was asked for."""
    title = "The forecast of GRPO's effective β, round by round"
    figure, (ax,) = canvas(title, top=0.45)
    ax.axhline(betas[0], linestyle="--", color=EXACT, linewidth=1, label="the β that we asked for")
    ax.plot(betas, marker="o", color=CURRENT, label="the effective β")
    ax.set(xlabel="round", ylabel="β", ylim=(0, 1.3 * max(betas)))
    ax.legend(loc="upper right", ncols=2)
    return figure, (
        f"The effective β goes from {betas[0]:g} to {betas[1]:.2f}, and ends at {betas[-1]:.2f}. "
        f"That optimum has a KL of {kl:.1f}, and gets {share:.0%} of the gain at β = {betas[0]:g}."
    )


@picture
def forecast_and_run(
    frontier: Array, optimum: Place, forecasts: Mapping[str, Place], runs: Mapping[str, Place]
) -> Drawing:
    figure, (ax,) = canvas("Where GRPO was forecast to end, and where it did", top=0.45)
    plot_frontier(ax, frontier, optimum, "expected reward")
    for (name, run), colour, marker in zip(
        runs.items(), (METHODS["GRPO"], CURRENT), "os", strict=False
    ):
        ax.plot(
            *forecasts[name],
            marker,
            color=colour,
            fillstyle="none",
            ms=10,
            label=f"{name}: forecast",
        )
        ax.plot(*run, marker, color=colour, label=f"{name}: TRL")
    _zoom(ax, [optimum, *forecasts.values(), *runs.values()])
    ax.legend(loc="lower right")
    return figure, f"Forecast rewards: {_listing(forecasts)}. TRL's: {_listing(runs)}."


@picture
def log_and_bench(logged: Mapping[str, float], shares: Mapping[str, float]) -> Drawing:
    """The first entry is the run with which the rest are compared."""
    figure, axes = canvas(
        "The same runs, by their logs and on the bench",
        2,
        left=1.15,
        top=0.65,
        height=2.9,
        wspace=0.12,
    )
    rows = np.arange(len(logged))
    for ax, values, form, side in zip(axes, (logged, shares), (".2f", ".1%"), (1, -1), strict=True):
        points = np.array([*values.values()])
        ax.axvline(points[0], linestyle="--", color=REFERENCE, linewidth=1)
        ax.scatter(points, rows, c=[CURRENT, *[BAD] * (len(rows) - 1)], zorder=3)
        for row, value in zip(rows, points, strict=True):
            ax.annotate(
                f"{value:{form}}",
                (value, row),
                (side * 7, -3),
                textcoords="offset points",
                size=9,
                ha="left" if side > 0 else "right",
            )
        ax.set(ylim=(len(rows) - 0.5, -0.5), yticks=[])
        ax.margins(x=0.28)
    axes[1].xaxis.set_major_formatter("{x:.0%}")
    axes[0].set_yticks(rows, [*logged])
    axes[0].set(title="What TRL logs", xlabel="mean reward, late in the run")
    axes[1].set(title="What the bench finds", xlabel="fraction of the optimum's gain")
    listing = "; ".join(f"{name}, {logged[name]:.2f} and {shares[name]:.1%}" for name in logged)
    return figure, f"Each run's logged reward and gain: {listing}."


def report(runs: Mapping[str, Any]) -> None:
    """Print each run's exact score beside its log, with the logged KL made a response's."""
    print(f"{'':14}{'the bench':^45}|{'the log':^15}")
    print(f"{'':14}   gain  reward     KL  fitted β  excess KL  | reward     KL")
    for name, run in runs.items():
        score, log = run.exact, run.log
        row = f"{name:14}{score.share:7.1%}{score.reward:8.2f}{score.kl:7.2f}"
        row += f"{score.fitted_beta:10.2f}{score.excess_kl:11.2f}  |"
        if "reward" in log:
            row += f"{log['reward']:7.2f}{log['kl'] * log['completions/mean_length']:z7.2f}"
        print(row)

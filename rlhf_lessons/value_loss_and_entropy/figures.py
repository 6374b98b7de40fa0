"""Figures of lesson 05."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import BAD, CURRENT, EXACT, WINE, Drawing, canvas, picture
from rlhf_lessons.tokens import signed_grid


@picture
def rewards_and_returns(texts: Sequence[str], rewards: Array, returns: Array) -> Drawing:
    title = "Each token's reward and return, in three responses"
    figure, axes = canvas(title, 2, height=2.6, left=0.1, bottom=0.1, wspace=0.08)
    for ax, name, values in zip(axes, ("rewards", "returns"), (rewards, returns), strict=True):
        signed_grid(ax, texts, values, reach=3.0)
        ax.set_title(name)
    firsts = ", ".join(f"{value:+.2f}" for value in returns[:, 0])
    return figure, f"Each token's reward and return. The first tokens' returns are {firsts}."


@picture
def critic(
    exact: Array, learned: Array, text: str, exact_path: Array, learned_path: Array
) -> Drawing:
    figure, (left, right) = canvas("The critic's forecasts, and the exact values", 2, top=0.5)
    left.scatter(exact, learned, 8, CURRENT, alpha=0.3)
    left.axline((0, 0), slope=1, color=EXACT, linestyle="--", linewidth=1)
    left.set(xlabel="exact value", ylabel="the critic's value")
    words = text.split()
    right.plot(exact_path[: len(words)], "s--", color=EXACT, label="exact")
    right.plot(learned_path[: len(words)], "o-", color=CURRENT, label="critic")
    right.set_xticks(np.arange(len(words) - 1) + 0.5, words[:-1])
    right.set(xlabel="the token chosen between two forecasts", ylabel="value")
    right.legend()
    error = np.sqrt(np.mean((learned - exact) ** 2))
    return (
        figure,
        f"Left: fresh states, with a typical error of {error:.2f}. Right: one response.",
    )


@picture
def lambda_trade(exact: Array, estimate: Array, lams: Array, errors: Array, lam: float) -> Drawing:
    error = np.sqrt(np.mean((estimate - exact) ** 2))
    slope, intercept = np.polyfit(exact, estimate, 1)
    title = f"At λ = {lam:g}, the fitted line has slope {slope:z.2f}, and the error is {error:.2f}"
    figure, (left, right) = canvas(title, 2, top=0.5)
    left.scatter(exact, estimate, 8, CURRENT, alpha=0.3)
    left.axline((0, 0), slope=1, color=EXACT, linestyle="--", linewidth=1)
    left.axline((0, intercept), slope=slope, color=WINE)
    left.set(xlabel="exact advantage", ylabel=f"GAE at λ = {lam:g}", xlim=(-2, 2), ylim=(-4, 4.5))
    right.plot(lams, errors, color=CURRENT)
    right.plot(lam, error, "o", color=CURRENT)
    right.set(xlabel="λ", ylabel="root mean squared error", ylim=(0, 1.1 * errors.max()))
    return figure, (
        f"Estimated against exact advantages, with a solid line fitted to the dots. "
        f"The error is {errors[0]:.2f} at λ = 0, and {errors[-1]:.2f} at λ = 1."
    )


@picture
def collapse(runs: Mapping[float, Array]) -> Drawing:
    """Each entry has a row for each run: the best action's probability at every step."""
    title = "The best action's probability, at three sizes of entropy bonus"
    figure, axes = canvas(title, len(runs), wspace=0.18)
    for ax, (coef, paths) in zip(axes, runs.items(), strict=True):
        for path in paths:
            ax.plot(path, color=BAD if path[-1] < 0.1 else CURRENT, alpha=0.5, linewidth=1)
        ax.set(title=f"entropy bonus {coef:g}", xlabel="steps", ylim=(-0.03, 1.03))
    axes[0].set_ylabel("probability of the best action")
    stuck = (f"{np.sum(p[:, -1] < 0.1)} of {len(p)} at {coef:g}" for coef, p in runs.items())
    return (
        figure,
        f"Runs that end with the best action below 0.1, drawn in orange: {', '.join(stuck)}.",
    )

"""Diagrams of lesson 05."""

from collections.abc import Sequence

import numpy as np

from rlhf_course.core.advantages import gae
from rlhf_lessons.diagram import Diagram, written
from rlhf_lessons.style import CURRENT, OLD, PROXY, REFERENCE, Drawing, picture


def _heading(page: Diagram, count: int) -> None:
    page.row(4, "", [f"token {t + 1}" for t in range(count)], left=38, weight="bold")


@picture
def score_to_returns(log_ratios: Sequence[float], score: float, beta: float) -> Drawing:
    penalties = -beta * np.array(log_ratios)
    rewards = penalties + score * np.eye(len(penalties))[-1]
    returns = np.cumsum(rewards[::-1])[::-1]
    page = Diagram(f"From a score to returns, at β = {beta:g}", 62)
    _heading(page, len(rewards))
    page.row(12, "log ratio", written(log_ratios), REFERENCE, left=38)
    page.row(22, "−β × log ratio", written(penalties, "+g"), REFERENCE, left=38)
    page.row(30, "score", [""] * (len(rewards) - 1) + written([score], "+g"), PROXY, left=38)
    above = page.row(40, "reward", written(rewards), OLD, left=38)
    below = page.row(56, "return", written(returns), CURRENT, left=38)
    for t, (reward, total) in enumerate(zip(above, below, strict=True)):
        page.arrow(reward.bottom(), total.top())
        if t:
            page.arrow((total.x - 6, 56), (total.x - 14, 56))
    return page.figure, (
        "Each return is the reward above it, plus the return to its right. The returns are "
        f"{', '.join(written(returns))}."
    )


@picture
def forecasts_to_advantages(
    rewards: Sequence[float], values: Sequence[float], lam: float
) -> Drawing:
    page = Diagram("Three advantages for each token", 76)
    _heading(page, len(rewards))
    page.row(12, "reward", written(rewards), OLD, left=38)
    page.row(20, "forecast before it", written(values), OLD, left=38)
    page.row(28, "forecast after it", written([*values[1:], 0]), OLD, left=38)
    ways = {"the swing:\nTD error": 0.0, "the result:\nreturn − forecast": 1.0}
    ways[f"part of the way:\nGAE at λ = {lam:g}"] = lam
    said = []
    for row, (name, trust) in enumerate(ways.items()):
        advantages = written(gae([rewards], [values], [[True] * len(values)], 1, trust)[0][0], "+g")
        page.row(42 + 13 * row, name, advantages, CURRENT, left=38, height=11)
        said.append(advantages[0])
    return page.figure, f"The three ways give the first token {', '.join(said)}."

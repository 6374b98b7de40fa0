"""Diagrams of lesson 10."""

import numpy as np

from rlhf_lessons.diagram import INK, Diagram, written
from rlhf_lessons.style import CURRENT, PROXY, REFERENCE, Drawing, picture


@picture
def one_pair(policy: tuple[float, float], reference: tuple[float, float], beta: float) -> Drawing:
    log_ratios = np.subtract(policy, reference)
    margin = beta * (log_ratios[0] - log_ratios[1])
    loss = np.logaddexp(0, -margin)
    page = Diagram(f"DPO's loss on one pair, at β = {beta:g}", 77)
    page.row(4, "", ["winner", "loser"], left=44, weight="bold")
    page.row(12, "policy's logp", written(policy), CURRENT, left=44)
    page.row(20, "reference's logp", written(reference), REFERENCE, left=44)
    page.row(30, "log ratio", written(log_ratios, "+g"), left=44)
    rewards = page.row(38, "× β: implicit reward", written(beta * log_ratios, "+g"), PROXY, left=44)
    steps = [(f"margin = {written([margin])[0]}", INK), (f"loss = {loss:.2f}", INK)]
    top, _ = page.chain(steps, x=71, top=50, width=54, gap=8)
    for box in rewards:
        page.arrow(box.bottom(), top.top(box.x - top.x))
    return (
        page.figure,
        f"Four log-probabilities give a margin of {margin:g}, and a loss of {loss:.2f}.",
    )

"""Diagrams of lesson 04."""

from collections.abc import Sequence

import numpy as np

from rlhf_lessons.diagram import Diagram, written
from rlhf_lessons.style import CURRENT, OLD, REFERENCE, Drawing, picture


@picture
def three_policies() -> Drawing:
    page = Diagram("The weights that each policy has, step by step", 60)
    page.row(10, "", ["batch 1", "batch 2", "batch 3"], left=21)
    current = page.row(22, "current", [f"v{step}" for step in range(9)], CURRENT, left=21)
    old = page.row(40, "old", ["v0", "v3", "v6"], OLD, left=21)
    page.row(52, "reference", ["v0"], REFERENCE, left=21)
    for source, copy in zip(current[::3], old, strict=True):
        page.arrow(source.bottom(), copy.top(source.x - copy.x), colour=OLD)
        page.text(source.x + 2, 31, "copy, and\nsample", ha="left", size=9.5)
    page.text(19.5, 2.5, "time", ha="right")
    page.arrow((21, 2.5), (98, 2.5))
    return page.figure, (
        "Time runs to the right. The current policy goes from v0 to v8. The old policy is v0 "
        "during batch 1, v3 during batch 2 and v6 during batch 3. The reference stays at v0."
    )


@picture
def reweighting(
    p_old: Sequence[float], p: Sequence[float], advantages: Sequence[float], size: int
) -> Drawing:
    counts, factors = size * np.array(p_old), np.divide(p, p_old)
    plain = counts * advantages
    page = Diagram(f"A batch of {size} old samples, reweighted", 72)
    page.row(4, "", [f"action {action}" for action in range(len(p))], left=44, weight="bold")
    page.row(12, "advantage", written(advantages, "+g"), left=44)
    page.row(22, "old probability", written(p_old), OLD, left=44)
    page.row(30, "samples in the batch", written(counts), OLD, left=44)
    page.row(38, "sum of advantages", written(plain, "+g"), OLD, left=44)
    page.row(48, "current probability", written(p), CURRENT, left=44)
    page.row(56, "current ÷ old", written(factors), CURRENT, left=44)
    page.row(64, "reweighted sum", written((factors * plain), "+g"), CURRENT, left=44)
    return page.figure, (
        f"Counted once each, the samples have a mean advantage of {plain.sum() / size:z.2f}. "
        f"Reweighted, they have a mean of {factors @ plain / size:z.2f}."
    )

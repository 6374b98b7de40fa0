"""Diagrams of lesson 08."""

from collections.abc import Sequence

import numpy as np

from rlhf_lessons.diagram import INK, Diagram, written
from rlhf_lessons.style import BAD, CURRENT, PROXY, REFERENCE, Drawing, picture


@picture
def best_of_n(scores: Sequence[float]) -> Drawing:
    n, best = len(scores), int(np.argmax(scores))
    page = Diagram(f"Best-of-{n}, and rejection sampling", 74)
    source = page.box(58, 5, 76, 8, "the reference", REFERENCE)
    drawn = page.row(
        22, "draw", [f"response\n{i + 1}" for i in range(n)], left=20, right=96, height=11
    )
    colours = [CURRENT if i == best else INK for i in range(n)]
    scored = page.row(32, "score", written(scores), colours, left=20, right=96)
    for box in drawn:
        page.arrow(source.bottom(box.x - source.x), box.top())
    kept = page.box(58, 48, 76, 8, f"best-of-{n} returns response {best + 1}", CURRENT)
    page.arrow(scored[best].bottom(), kept.top(scored[best].x - kept.x))
    imitated = page.box(
        58, 66, 76, 12, "rejection sampling goes on to\nimitate it, by SFT", dashed=True
    )
    page.arrow(kept.bottom(), imitated.top(), dashed=True)
    return page.figure, f"Of {n} responses, only number {best + 1} is kept."


@picture
def three_causes() -> Drawing:
    page = Diagram("What goes into a reward model", 62)
    model = page.box(50, 55, 96, 10, "the reward model", PROXY)
    parts = {
        "the pairs": "too few:\nit fits\ntheir noise",
        "its features": "too poor:\nit cannot see\nwhat matters",
        "the raters": "biased:\nit learns the\nwrong taste",
    }
    for x, (name, fault) in zip((17, 50, 83), parts.items(), strict=True):
        _, below = page.chain([(name, INK), (fault, BAD)], x=x, width=30, gap=10)
        page.arrow(below.bottom(), model.top(x - 50))
    return page.figure, "The pairs may be too few, the features too poor, or the raters biased."

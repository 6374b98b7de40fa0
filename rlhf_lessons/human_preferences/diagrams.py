"""Diagrams of lesson 12."""

from itertools import combinations

import numpy as np

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import BAD, CURRENT, Drawing, picture


def _prompt(page: Diagram, x: float, y: float, tested: set[int]) -> None:
    """Five responses on a circle, with a line for each of their ten pairs."""
    angles = 2 * np.pi * np.arange(5) / 5
    places = np.column_stack([x + 15 * np.sin(angles), y - 15 * np.cos(angles)])
    for number, ends in enumerate(combinations(places, 2)):
        colour, dashes = (BAD, "--") if number in tested else (CURRENT, "-")
        page.ax.plot(*np.transpose(ends), color=colour, ls=dashes, lw=1.6, zorder=0)
    for letter, place in zip("ABCDE", places, strict=True):
        page.ax.plot(*place, "o", ms=19, mfc="white", mec=INK)
        page.text(place[0], place[1], letter)


@picture
def two_splits() -> Drawing:
    page = Diagram("Two ways to hold out some pairs", 104)
    page.text(2, 3, "solid: trained on", ha="left", color=CURRENT, weight="bold")
    page.text(52, 3, "dashed: tested on", ha="left", color=BAD, weight="bold")
    splits = {"By pair": ({1, 7}, {3, 5}), "By prompt": (set(), set(range(10)))}
    for y, (name, tested) in zip((35, 81), splits.items(), strict=True):
        page.text(2, y - 23, name, ha="left", weight="bold")
        for number, x in enumerate((27, 73)):
            _prompt(page, x, y, tested[number])
            page.text(x, y + 19, f"prompt {number + 1}", size=10, style="italic")
    return page.figure, (
        "Each prompt has five responses, A to E, and each line is a pair. Split by pair, both ends "
        "of every tested line also lie on lines that were trained on. Split by prompt, none does."
    )

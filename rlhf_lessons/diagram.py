"""Boxes, arrows and rows of cells: what the lessons' diagrams are made of.

A diagram is narrow and tall, so that a phone can show it whole with its text still readable. It is
100 units across, and y runs downward from just under the title, in the same units.
"""

import textwrap
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch, Rectangle
from numpy.typing import ArrayLike

INK = "#333333"

_UNIT = 0.048  # inches. A letter of the usual size is about 1.7 units wide, and a line 4 high
_SIZE = 11

Point = tuple[float, float]


def tint(colour: str, strength: float = 0.16) -> tuple[float, ...]:
    """The colour, pale enough to stand behind black text."""
    return tuple(1 - strength * (1 - part) for part in to_rgb(colour))


class Box(NamedTuple):
    """A rectangle's centre and size. Its sides give the points that arrows join."""

    x: float
    y: float
    width: float
    height: float

    def top(self, across: float = 0) -> Point:
        return self.x + across, self.y - self.height / 2

    def bottom(self, across: float = 0) -> Point:
        return self.x + across, self.y + self.height / 2

    def left(self, down: float = 0) -> Point:
        return self.x - self.width / 2, self.y + down

    def right(self, down: float = 0) -> Point:
        return self.x + self.width / 2, self.y + down


class Diagram:
    """Draw on it inside a `@picture` function, and return its `figure` with a description."""

    def __init__(self, title: str, height: float) -> None:
        lines = textwrap.wrap(title, 46)
        whole = height + 4 + 4.5 * len(lines)
        self.figure = Figure(figsize=(100 * _UNIT, whole * _UNIT))
        self.figure.suptitle(
            "\n".join(lines), x=0.02, y=1 - 2 / whole, ha="left", size=11.5, weight="bold"
        )
        self.ax = self.figure.add_axes((0, 0, 1, height / whole), xlim=(0, 100), ylim=(height, 0))
        self.ax.axis("off")

    def text(self, x: float, y: float, words: str, **style: Any) -> None:
        """Centred, unless `style`, which goes to matplotlib, says otherwise."""
        usual: dict[str, Any] = {"ha": "center", "va": "center", "size": _SIZE}
        self.ax.text(x, y, words, **usual | style)

    def box(
        self,
        x: float,
        y: float,
        width: float,
        height: float,
        words: str = "",
        colour: str = INK,
        *,
        dashed: bool = False,
        **style: Any,
    ) -> Box:
        """A rounded box, centred on (x, y)."""
        corner = (x - width / 2, y - height / 2)
        fill = tint(colour, 0.06 if colour == INK else 0.16)
        outline: dict[str, Any] = {"edgecolor": colour, "lw": 1.4, "ls": "--" if dashed else "-"}
        shape = "round,pad=0,rounding_size=1.5"
        self.ax.add_patch(FancyBboxPatch(corner, width, height, shape, facecolor=fill, **outline))
        self.text(x, y, words, **style)
        return Box(x, y, width, height)

    def arrow(self, *points: Point, colour: str = INK, dashed: bool = False) -> None:
        """From the first point to the last, with a corner at each of those between."""
        line: dict[str, Any] = {"color": colour, "lw": 1.4, "ls": "--" if dashed else "-"}
        self.ax.plot(*zip(*points[:-1], strict=True), **line)
        head: dict[str, Any] = {"arrowstyle": "-|>", "mutation_scale": 13, "shrinkA": 0}
        self.ax.add_patch(FancyArrowPatch(points[-2], points[-1], shrinkB=1, **head, **line))

    def row(
        self,
        y: float,
        label: str,
        cells: Sequence[str],
        colours: str | Sequence[str] = INK,
        *,
        left: float = 24,
        right: float = 98,
        height: float = 7,
        **style: Any,
    ) -> list[Box]:
        """A label, and then equal cells from `left` to `right`, as for a response's tokens."""
        width = (right - left) / len(cells)
        boxes = [Box(left + (i + 0.5) * width, y, width, height) for i in range(len(cells))]
        colours = [colours] * len(cells) if isinstance(colours, str) else colours
        self.text(left - 1.5, y, label, ha="right")
        for box, words, colour in zip(boxes, cells, colours, strict=True):
            fill = tint(colour, 0.08 if colour == INK else 0.25)
            corner = (box.x - width / 2, y - height / 2)
            self.ax.add_patch(Rectangle(corner, width, height, fc=fill, ec="white", lw=1.5))
            self.text(box.x, y, words, **style)
        return boxes

    def chain(
        self,
        steps: Sequence[tuple[str, str] | str],
        *,
        x: float = 50,
        top: float = 1,
        width: float = 70,
        gap: float = 9,
    ) -> list[Box]:
        """Boxes down the page, each with an arrow to the next. A step is a box's words and colour.
        A plain string between two steps is written beside their arrow."""
        boxes: list[Box] = []
        for step in steps:
            if isinstance(step, str):
                self.text(x + 2, top - gap / 2, step, ha="left", size=10, style="italic")
                continue
            height = 4 + 4 * len(step[0].splitlines())
            boxes.append(self.box(x, top + height / 2, width, height, *step))
            top += height + gap
        for before, after in pairwise(boxes):
            self.arrow(before.bottom(), after.top())
        return boxes

    def bypass(self, start: Point, end: Point, x: float, words: str, colour: str = INK) -> None:
        """An arrow that goes round the side, at `x`, with its words along it."""
        self.arrow(start, (x, start[1]), (x, end[1]), end, colour=colour)
        beside = x + (3 if x > start[0] else -3)
        self.text(beside, (start[1] + end[1]) / 2, words, rotation=90, size=10, style="italic")


def written(values: ArrayLike, form: str = "zg") -> list[str]:
    """Numbers for a row's cells, with a proper minus sign."""
    return [format(value, form).replace("-", "−") for value in np.asarray(values, dtype=float)]

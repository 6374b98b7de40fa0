"""Diagrams of lesson 13."""

from collections.abc import Sequence

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, REFERENCE, Drawing, picture


@picture
def shift(pieces: Sequence[str]) -> Drawing:
    page = Diagram("Which logits predict which token", 52)
    read = page.row(5, "it reads", pieces, left=19)
    logits = page.row(23, "logits", [f"$z_{t}$" for t in range(len(pieces))], CURRENT, left=19)
    scored = page.row(45, "scored", ["", *pieces[1:]], left=19)
    for token, row in zip(read, logits, strict=True):
        page.arrow(token.bottom(), row.top())
    for row, token in zip(logits, scored[1:], strict=False):
        page.arrow(row.bottom(), token.top(), colour=CURRENT)
    return page.figure, (
        "Each token is scored by the logits one place to its left. Nothing scores the first token, "
        "and the last logits score nothing."
    )


@picture
def masks() -> Drawing:
    page = Diagram("One row of a padded batch", 58)
    colours = [INK, *[REFERENCE] * 2, *[CURRENT] * 3, INK]
    rows = {
        "tokens": ["end", "It", "was", "very", "good", "end", "end"],
        "attention\nmask": list("0111110"),
        "positions": list("0012340"),
        "response\nmask": ["", "", "", *"1110"],
    }
    for number, (label, cells) in enumerate(rows.items()):
        boxes = page.row(14 + 12.5 * number, label, cells, colours, left=21, height=9)
    for words, first, last in (("pad", 0, 0), ("prompt", 1, 2), ("response", 3, 5), ("pad", 6, 6)):
        page.text((boxes[first].x + boxes[last].x) / 2, 5, words, size=10, style="italic")
    return page.figure, (
        "The end token appears three times: as padding on the left, as the model's own choice to "
        "stop, and as padding on the right. Only the second is real."
    )

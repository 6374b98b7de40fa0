"""Diagrams of lesson 14."""

from rlhf_lessons.diagram import Diagram
from rlhf_lessons.style import CURRENT, GOOD, Drawing, picture


@picture
def network(units: int) -> Drawing:
    page = Diagram("Forward and backward through the network", 86)
    page.text(25, 3, "forward", weight="bold")
    page.text(75, 3, "backward", weight="bold")
    ahead = page.chain(
        [
            ("inputs\n24 numbers", CURRENT),
            "× $W_1$, tanh",
            (f"hidden\n{units} numbers", CURRENT),
            "× $W_2$, + bias",
            ("outputs\n8 logits, 1 value", CURRENT),
            "log softmax",
            ("logp, values,\nentropy", CURRENT),
        ],
        x=21,
        top=7,
        width=36,
        gap=10,
    )
    names = (
        "gradient on $W_1$",
        "d_hidden, and\ngradient on $W_2$",
        "d_outputs, and\ngradient on bias",
    )
    back = [
        page.box(77, box.y, 40, box.height, words, GOOD)
        for box, words in zip(ahead, (*names, "d_logp, d_values,\nd_entropy"), strict=True)
    ]
    for above, below in zip(back, back[1:], strict=False):
        page.arrow(below.top(), above.bottom(), colour=GOOD)
    page.arrow(ahead[-1].right(), back[-1].left(), dashed=True)
    page.text(48, ahead[-1].y - 3, "a loss", size=10, style="italic")
    return page.figure, (
        "Numbers flow down the left side, from the inputs to each token's log-probability, value "
        "and entropy. A loss gives gradients on those, which flow up the right side to the weights."
    )

"""Diagrams of lesson 17."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, REFERENCE, Drawing, picture


@picture
def chat() -> Drawing:
    page = Diagram("A conversation, as one text", 72)
    turns = (
        "<|im_start|>system\nYou are a helpful ... <|im_end|>",
        "<|im_start|>user\nWhat is the capital ... <|im_end|>",
        "<|im_start|>assistant",
        "Paris.<|im_end|>",
    )
    for words, y, height in zip(turns, (9, 26, 41, 58), (14, 14, 10, 10), strict=True):
        colour = CURRENT if words == turns[-1] else INK
        page.box(46, y, 88, height, words, colour, family="monospace", size=10)
    page.text(95, 24, "the prompt: only read", rotation=90, size=10, style="italic")
    page.text(46, 67, "the reply: written, and trained on", size=10, style="italic", color=CURRENT)
    return page.figure, (
        "The template writes the system's and the user's turns, and opens the assistant's. The "
        "model writes the rest, including the token that closes its turn."
    )


@picture
def lora() -> Drawing:
    page = Diagram("A frozen layer, with an adapter beside it", 80)
    given = page.box(50, 5, 44, 8, "input: 576 numbers")
    frozen = page.box(24, 39, 44, 26, "$W$, frozen\n576 × 576\n331,776 weights", REFERENCE)
    down = page.box(76, 27, 42, 12, "$A$: 576 → 8\n4,608 weights", CURRENT)
    up = page.box(76, 51, 42, 12, "$B$: 8 → 576\n4,608 weights", CURRENT)
    total = page.box(50, 73, 44, 8, "add the two")
    page.arrow(given.bottom(-10), frozen.top())
    page.arrow(given.bottom(10), down.top(), colour=CURRENT)
    page.arrow(down.bottom(), up.top(), colour=CURRENT)
    page.text(78, 39, "8 numbers", ha="left", size=10, style="italic")
    page.arrow(frozen.bottom(), total.top(-10))
    page.arrow(up.bottom(), total.top(10), colour=CURRENT)
    return page.figure, (
        "The input goes through the frozen weights as before. It also goes through two small layers "
        "that learn, by way of just 8 numbers, and the two results are added."
    )


@picture
def micro_batches() -> Drawing:
    page = Diagram("One batch of 10 tokens, in two micro-batches", 62)
    for y, real in zip((5, 13, 35, 43), (1, 1, 4, 4), strict=True):
        colours = [CURRENT] * real + [INK] * (4 - real)
        page.row(y, "", ["token"] * real + ["pad"] * (4 - real), colours, left=2, right=58)
    page.text(79, 9, "2 tokens\nmean loss 3.0")
    page.text(79, 39, "8 tokens\nmean loss 1.0")
    page.text(50, 56, "all 10 tokens: (2 × 3.0 + 8 × 1.0) / 10 = 1.4")
    return page.figure, (
        "The first micro-batch has two real tokens, and the second has eight. The mean over all ten "
        "is 1.4, which is not the mean of the two means."
    )

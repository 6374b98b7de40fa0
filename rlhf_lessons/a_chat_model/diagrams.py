"""Diagrams of lesson 17."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, Drawing, picture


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

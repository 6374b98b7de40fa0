"""Diagrams of lesson 18."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, EXACT, REFERENCE, Drawing, picture


@picture
def bench() -> Drawing:
    page = Diagram("A test bench for any trainer", 88)
    page.chain(
        [
            ("the tiny language, saved as\nan ordinary transformer", REFERENCE),
            "a folder",
            ("the trainer under test,\nunchanged", INK),
            "another folder",
            ("the trained model", CURRENT),
            "list every response",
            ("its exact reward and KL,\nbeside the optimum's", EXACT),
        ],
        gap=13,
    )
    return page.figure, (
        "The trainer reads one model's folder and writes another. The bench looks only at that "
        "second folder, so it needs to know nothing of the trainer."
    )

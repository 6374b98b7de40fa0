"""Diagrams of lesson 11."""

from rlhf_lessons.diagram import Diagram
from rlhf_lessons.style import METHODS, Drawing, picture

_METHODS = {
    "PPO": (
        ("fresh samples, with scores", "a critic's forecast", "in the reward"),
        r"$L^\mathrm{clip} - c_V L^V$",
    ),
    "GRPO": (
        ("fresh groups, with scores", "the rest of the group", "in the loss"),
        r"$L^\mathrm{clip} - \beta\, k_3$",
    ),
    "DPO": (
        ("fixed pairs, with verdicts", "the other of the pair", "inside the implicit reward"),
        r"$\log \sigma(\hat r_w - \hat r_l)$",
    ),
}


@picture
def three_methods() -> Drawing:
    page = Diagram("PPO, GRPO and DPO", 100)
    for index, (name, (facts, objective)) in enumerate(_METHODS.items()):
        top = 1 + 33 * index
        page.box(50, top + 15, 96, 30, colour=METHODS[name])
        page.text(6, top + 4.5, name, ha="left", weight="bold")
        labels = ("learns from", "compares with", "the KL is", "raises")
        for row, (label, words) in enumerate(zip(labels, (*facts, objective), strict=True)):
            page.text(36, top + 10 + 5.3 * row, label, ha="right", style="italic")
            page.text(40, top + 10 + 5.3 * row, words, ha="left")
    return page.figure, (
        "PPO compares a response with a critic's forecast, GRPO with the rest of its group, and DPO "
        "with the other response of its pair. Each keeps the KL in a different place."
    )

"""Diagrams of lesson 09."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, OLD, Drawing, picture

_PARTS = {
    "reward_loss": ("the reward model's\nloss and gradient", INK),
    "models": ("makes the policy\nand the reference", INK),
    "sample": ("draws a batch, and\nrecords logp_old", OLD),
    "mask": ("marks the\nreal tokens", OLD),
    "rewards": ("spreads the score and\npenalty over tokens", OLD),
    "advantages": ("gives the advantages\nand the returns", OLD),
    "objective": ("the clipped objective\nand its gradient", CURRENT),
    "combine": ("joins the policy's and\nthe critic's gradients", CURRENT),
}


@picture
def suspects() -> Drawing:
    page = Diagram("The eight parts, in the order of use", 101)
    boxes = page.chain(
        [(name, colour) for name, (_, colour) in _PARTS.items()], x=34, width=30, gap=5
    )
    for box, (job, _) in zip(boxes, _PARTS.values(), strict=True):
        page.text(53, box.y, job, ha="left", size=10.5)
    page.bypass(boxes[-1].left(), boxes[2].left(), 10, "next iteration", OLD)
    return page.figure, (
        "The grey parts run once, the amber ones once in each iteration, and the blue ones once in "
        f"each epoch. In order, they are {', '.join(_PARTS)}."
    )

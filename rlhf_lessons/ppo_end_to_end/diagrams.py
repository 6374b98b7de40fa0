"""Diagrams of lesson 07."""

from rlhf_lessons.diagram import Diagram
from rlhf_lessons.style import CURRENT, OLD, Drawing, picture


@picture
def iteration(batch: int, time: int) -> Drawing:
    grid = f"({batch}, {time})"
    boxes = (
        (
            "Collect a rollout",
            OLD,
            {"scores": f"({batch},)", "logp_old, logp_ref": grid, "values, mask": grid},
        ),
        ("Work out the targets", OLD, {"rewards": grid, "advantages, returns": grid}),
        ("Evaluate the current policy", CURRENT, {"logp, values": grid}),
        ("Find the gradients, and step", CURRENT, {"d_logp, d_values": grid}),
    )
    page = Diagram("One iteration, and the shape of every array", 96)
    drawn = page.chain(
        [("\n" * len(arrays) + " ", colour) for _, colour, arrays in boxes], width=68, gap=10
    )
    for box, (name, _, arrays) in zip(drawn, boxes, strict=True):
        y = box.top()[1] + 3.6
        page.text(50, y, name, weight="bold")
        for row, (array, shape) in enumerate(arrays.items(), 1):
            page.text(19, y + 4.2 * row, array, ha="left", size=10, family="monospace")
            page.text(81, y + 4.2 * row, shape, ha="right", size=10, family="monospace")
    page.bypass(drawn[3].right(), drawn[2].right(), 92, "inner loop", CURRENT)
    page.bypass(drawn[3].left(), drawn[0].left(), 8, "outer loop", OLD)
    return page.figure, (
        f"The rollout has {batch} responses, padded to {time} tokens. The scores have one entry "
        "for each response, and every other array has one for each token."
    )

"""Diagrams of lesson 06."""

from rlhf_lessons.diagram import Diagram
from rlhf_lessons.style import CURRENT, OLD, Drawing, picture


@picture
def five_steps() -> Drawing:
    page = Diagram("One iteration of PPO", 66)
    sample, _, _, ratios, step = page.chain(
        [
            ("1. Sample completions", OLD),
            ("2. Score them", OLD),
            ("3. Find the advantages", OLD),
            ("4. Find the ratios", CURRENT),
            ("5. Clip, and step", CURRENT),
        ],
        width=54,
        gap=6,
    )
    page.bypass(step.right(), ratios.right(), 86, "next epoch", CURRENT)
    page.bypass(step.left(), sample.left(), 14, "next iteration", OLD)
    return (
        page.figure,
        "Stages 1 to 3 happen once for each batch, and stages 4 and 5 in each epoch.",
    )

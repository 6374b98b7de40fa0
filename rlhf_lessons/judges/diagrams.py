"""Diagrams of lesson 19."""

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import BAD, CURRENT, GOOD, PROXY, REFERENCE, Drawing, picture


@picture
def ai_feedback() -> Drawing:
    page = Diagram("A judge takes the rater's place", 72)
    principle = page.box(25, 7, 44, 12, "your principle,\nin words", GOOD)
    replies = page.box(75, 7, 44, 12, "two replies, by\nthe SFT model", REFERENCE)
    steps: list[tuple[str, str] | str] = [
        ("the judge: A or B?", INK),
        "votes",
        ("reward model", PROXY),
        "PPO",
        ("tuned model", CURRENT),
    ]
    judge, _, _ = page.chain(steps, top=24, width=56, gap=11)
    page.arrow(principle.bottom(), judge.top(-12))
    page.arrow(replies.bottom(), judge.top(12))
    return page.figure, (
        "The judge reads your principle and two replies, and chooses one. From there on, the pipeline "
        "is the same as for a person's votes."
    )


@picture
def rollouts() -> Drawing:
    page = Diagram("Labelling the second step of 3+1+4", 68)
    page.row(5, "written", ["3", "2"], [CURRENT, BAD], left=19, right=41)
    page.text(44, 5, "a slip: it should be 4", ha="left", size=10, style="italic")
    endings = (["1", "so"], ["wait", "4", "3", "so"], ["1", "so"], ["0", "so"])
    for number, ending in enumerate(endings):
        y, is_right = 18 + 10 * number, ending[-2] == "3"
        page.arrow((35.5, 8.5), (35.5, y), (41, y))
        page.row(y, "", ending, left=41, right=41 + 11 * len(ending))
        page.text(93, y, "right" if is_right else "wrong", color=GOOD if is_right else BAD)
    page.text(17, 33, "four\nrollouts")
    page.text(50, 62, "1 of 4 ends right, so the step's label is 0.25")
    return page.figure, (
        "The model finishes the same beginning four times. One of the four takes the slip back, and "
        "reaches the right answer."
    )

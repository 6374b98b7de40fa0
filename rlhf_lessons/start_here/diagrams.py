"""Diagrams of lesson 00."""

import tomllib
from collections.abc import Sequence
from pathlib import Path

from rlhf_course.core.inputs import Ints, Mask
from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, PROXY, REFERENCE, SKY, Drawing, picture


@picture
def pipeline() -> Drawing:
    page = Diagram("The four pieces of RLHF", 90)
    reference, _, _, policy = page.chain(
        [
            ("1. Reference policy\nthe SFT model, frozen", REFERENCE),
            "raters compare\nits responses",
            ("2. Preference data\nprompt, winner, loser", SKY),
            "we fit a model\nto their choices",
            ("3. Reward model\ngives any response a score", PROXY),
            "its scores\nguide training",
            ("4. Policy\nlearns to earn high scores", CURRENT),
        ],
        x=55,
        width=62,
        gap=13,
    )
    page.bypass(reference.left(), policy.left(), 14, "starts as a copy, and must stay near")
    return page.figure, (
        "Raters compare the reference policy's responses. A reward model is fitted to their "
        "choices. The policy starts as a copy of the reference, and is trained on the scores."
    )


@picture
def padding(names: Sequence[str], tokens: Ints, mask: Mask) -> Drawing:
    page = Diagram("A batch: words, tokens and mask", 26 * len(tokens))
    for index, (row, real) in enumerate(zip(tokens, mask, strict=True)):
        y, colours = 4 + 26 * index, [CURRENT if each else INK for each in real]
        words = [names[token] if each else "" for token, each in zip(row, real, strict=True)]
        page.row(y, "words", words, colours, left=15, size=8)
        page.row(y + 7, "tokens", [str(token) for token in row], colours, left=15)
        page.row(y + 14, "mask", [str(each) for each in real], colours, left=15, size=10)
    lengths = ", ".join(map(str, mask.sum(axis=1)))
    return page.figure, f"Real tokens are blue, and padding is grey. The lengths are {lengths}."


@picture
def course_map() -> Drawing:
    text = (Path(__file__).parents[1] / "course.toml").read_text(encoding="utf-8")
    parts = tomllib.loads(text)["parts"]
    heights = [10 + 5 * len(part["lessons"]) for part in parts]
    page = Diagram("The course, and what each lesson needs", sum(heights) + 3 * len(parts))
    top = 1.0
    for number, (part, height) in enumerate(zip(parts, heights, strict=True), 1):
        page.box(50, top + height / 2, 97, height, colour=CURRENT if number == 1 else INK)
        page.text(4, top + 4.5, f"{number}. {part['title']}", ha="left", weight="bold", size=10.5)
        for row, lesson in enumerate(part["lessons"]):
            y, needs = top + 10.5 + 5 * row, " and ".join(lesson["needs"])
            page.text(8, y, f"{lesson['number']}  {lesson['name']}", ha="left")
            page.text(66, y, needs and f"after {needs}", ha="left")
        top += height + 3
    return page.figure, (
        "The four parts of the course. Part 1, the core, is taken in order. In the other parts, "
        "each lesson is listed with the lessons to do before it."
    )

"""Diagrams of lesson 01."""

from rlhf_course.core.probability import sigmoid
from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import BAD, GOOD, PROXY, REFERENCE, Drawing, picture


@picture
def comparison(r_winner: float, r_loser: float) -> Drawing:
    margin = r_winner - r_loser
    chance = float(sigmoid(margin))
    page = Diagram("From two rewards to the chance of a choice", 57)
    gap, _ = page.chain(
        [
            (f"margin: {r_winner:g} − {r_loser:g} = {margin:g}", INK),
            "sigmoid",
            (f"chance that A is picked: {chance:.2f}", INK),
        ],
        top=25,
        gap=12,
    )
    for x, name, reward, colour in ((27, "A", r_winner, GOOD), (73, "B", r_loser, BAD)):
        box = page.box(x, 7, 38, 12, f"response {name}\nreward {reward:g}", colour)
        page.arrow(box.bottom(), gap.top(x - 50))
    return page.figure, f"A margin of {margin:g} gives response A a chance of {chance:.2f}."


@picture
def two_heads() -> Drawing:
    page = Diagram("One body, and two heads that can sit on it", 84)
    _, _, state = page.chain(
        [
            ("a prompt and a response, as tokens", INK),
            ("the body: all the layers but the last", REFERENCE),
            ("the hidden state at the last token\n(say, 768 numbers)", INK),
        ],
        width=84,
        gap=6,
    )
    heads = (
        (
            26,
            "language model's head\n768 × 50,000 weights",
            "a logit for each\nnext token",
            REFERENCE,
        ),
        (74, "scalar head\n768 × 1 weights", "one number:\nthe score", PROXY),
    )
    for x, name, result, colour in heads:
        head, _ = page.chain([(name, colour), (result, INK)], x=x, top=50, width=45, gap=7)
        page.arrow(state.bottom(x - 50), head.top())
    return page.figure, (
        "The body turns text into a hidden state. A language model's head turns that into a logit "
        "for each of, say, 50,000 tokens. A reward model's head turns it into one number."
    )

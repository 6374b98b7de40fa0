"""Diagrams of lesson 13."""

from collections.abc import Sequence

from rlhf_lessons.diagram import INK, Diagram
from rlhf_lessons.style import CURRENT, GOOD, PROXY, REFERENCE, Drawing, picture


@picture
def shift(pieces: Sequence[str]) -> Drawing:
    page = Diagram("Which logits predict which token", 52)
    read = page.row(5, "it reads", pieces, left=19)
    logits = page.row(23, "logits", [f"$z_{t}$" for t in range(len(pieces))], CURRENT, left=19)
    scored = page.row(45, "scored", ["", *pieces[1:]], left=19)
    for token, row in zip(read, logits, strict=True):
        page.arrow(token.bottom(), row.top())
    for row, token in zip(logits, scored[1:], strict=False):
        page.arrow(row.bottom(), token.top(), colour=CURRENT)
    return page.figure, (
        "Each token is scored by the logits one place to its left. Nothing scores the first token, "
        "and the last logits score nothing."
    )


@picture
def masks() -> Drawing:
    page = Diagram("One row of a padded batch", 58)
    colours = [INK, *[REFERENCE] * 2, *[CURRENT] * 3, INK]
    rows = {
        "tokens": ["end", "It", "was", "very", "good", "end", "end"],
        "attention\nmask": list("0111110"),
        "positions": list("0012340"),
        "response\nmask": ["", "", "", *"1110"],
    }
    for number, (label, cells) in enumerate(rows.items()):
        boxes = page.row(14 + 12.5 * number, label, cells, colours, left=21, height=9)
    for words, first, last in (("pad", 0, 0), ("prompt", 1, 2), ("response", 3, 5), ("pad", 6, 6)):
        page.text((boxes[first].x + boxes[last].x) / 2, 5, words, size=10, style="italic")
    return page.figure, (
        "The end token appears three times: as padding on the left, as the model's own choice to "
        "stop, and as padding on the right. Only the second is real."
    )


@picture
def pipeline() -> Drawing:
    page = Diagram("From a base model to a tuned one", 94)
    _, sft, _, _, tuned = page.chain(
        [
            ("base model:\ncontinues any text", INK),
            "SFT, on demonstrations",
            ("SFT model:\nanswers, in any mood", REFERENCE),
            "it writes pairs",
            ("your votes", GOOD),
            "fit to the votes",
            ("reward model", PROXY),
            "PPO",
            ("tuned model:\nanswers to your taste", CURRENT),
        ],
        x=54,
        width=56,
        gap=9.5,
    )
    page.bypass(sft.left(), tuned.left(), 14, "the start, and the reference", REFERENCE)
    return page.figure, (
        "SFT turns the base model into one that answers. You vote on pairs of its replies, a reward "
        "model learns your votes, and PPO tunes the SFT model against that."
    )


@picture
def head() -> Drawing:
    page = Diagram("A reward model scores at the last real token", 74)
    colours = [*[REFERENCE] * 2, *[CURRENT] * 3, INK]
    tokens = page.row(5, "tokens", ["Q:", "...", "It was", "fun.", "end", "pad"], colours, left=17)
    blocks = page.box(57.5, 22, 81, 10, "the SFT model's blocks")
    states = page.row(
        39, "states", [f"$h_{t}$" for t in range(6)], [*[INK] * 4, PROXY, INK], left=17
    )
    for token, state in zip(tokens, states, strict=True):
        page.arrow(token.bottom(), (token.x, blocks.top()[1]))
        page.arrow((state.x, blocks.bottom()[1]), state.top())
    scorer = page.box(states[4].x, 54, 34, 9, "head: $h_4 \\cdot \\phi$", PROXY)
    page.arrow(states[4].bottom(), scorer.top(), colour=PROXY)
    page.arrow(scorer.bottom(), (scorer.x, 66), colour=PROXY)
    page.text(scorer.x, 69, "one score")
    return page.figure, (
        "The blocks give a state after every token. The head reads only the end token's, which is "
        "the first to have seen the whole reply, and turns it into one number."
    )

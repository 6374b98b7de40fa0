"""Figures of lesson 13."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    OLIVE,
    PROXY,
    REFERENCE,
    SKY,
    Drawing,
    canvas,
    picture,
)

_COLUMNS = 99  # characters in a line of tokens
_LIMIT = 4.0  # the log ratio at which a colour is deepest
_COLOURS = LinearSegmentedColormap.from_list("log ratio", [SKY, "white", OLIVE])


@picture
def two_judges(scores: Array, positive: Array) -> Drawing:
    correlation = np.corrcoef(scores, positive)[0, 1]
    title = f"The reward model against the rater, on new prompts (correlation {correlation:.2f})"
    figure, (ax,) = canvas(title, top=0.45)
    ax.scatter(scores, positive, s=14, color=REFERENCE, alpha=0.6, label="one response")
    fifths = np.array_split(np.argsort(scores), 5)
    means = [positive[rows].mean() for rows in fifths]
    ax.plot([scores[rows].mean() for rows in fifths], means, "o-", color=PROXY, label="by fifths")
    ax.set(xlabel="reward model's score", ylabel="rater's P(positive)")
    ax.legend(loc="center left")
    listing = ", ".join(f"{mean:.2f}" for mean in means)
    return figure, f"From the lowest-scored fifth to the highest, P(positive) averages {listing}."


@picture
def curves(histories: Mapping[float, Mapping[str, Array]]) -> Drawing:
    """`histories` maps each beta to its run's history."""
    panels = {
        "score": "reward model's score",
        "kl": "KL per response",
        "entropy": "entropy per token",
    }
    title = "Score, KL and entropy during training"
    figure, axes = canvas(title, 3, height=2.9, top=0.45, left=0.65, wspace=0.36)
    sentences = []
    for beta, history in histories.items():
        colour, dashes = (CURRENT, "-") if beta else (BAD, "--")
        for ax, (name, label) in zip(axes, panels.items(), strict=True):
            ax.plot(history[name], dashes, color=colour, label=f"β = {beta:g}")
            ax.set(xlabel="iteration", ylabel=label)
        ends = [f"{name} {history[name][0]:z.1f} → {history[name][-1]:z.1f}" for name in panels]
        sentences.append(f"At beta {beta:g}: {', '.join(ends)}.")
    axes[0].legend(loc="upper left")
    return figure, " ".join(sentences)


def _printable(token: str) -> str:
    """Keep to characters that every font has, and that are one column wide."""
    return re.sub("[^ -~¶‘’“”–—]", "·", token.replace("\n", "¶"))


@picture
def coloured_tokens(
    prompts: Sequence[str], tokens: Sequence[Sequence[str]], log_ratios: Array, beta: float
) -> Drawing:
    """`tokens` lists each response's real tokens as text. `log_ratios` is 0 on padding."""
    mean = log_ratios.sum(axis=1).mean()
    title = f"At β = {beta:g}, these responses have a mean log ratio of {mean:.1f}"
    figure, (ax,) = canvas(title, height=3.5, left=0.15, top=0.4, bottom=0.1)
    lines = [[_printable(token) for token in row] for row in tokens]
    start = 7 + max(map(len, prompts))
    columns = max(_COLUMNS, start + max(sum(map(len, row)) for row in lines))
    font = {"family": "monospace", "size": 9.2 * _COLUMNS / columns, "va": "center"}
    ax.set(xlim=(0, columns), ylim=(len(prompts) + 0.8, -0.6))
    ax.axis("off")
    boxes, values = [], []

    def write(words: Sequence[str], ratios: Array, y: float) -> None:
        x = start
        for word, ratio in zip(words, ratios, strict=False):
            end = x + len(word)
            boxes.append([(x, y - 0.36), (end, y - 0.36), (end, y + 0.36), (x, y + 0.36)])
            values.append(ratio)
            ax.text(x, y, word, font, parse_math=False)
            x = end

    moved: list[tuple[float, str]] = []
    for y, (prompt, row, ratios) in enumerate(zip(prompts, lines, log_ratios, strict=True)):
        ax.text(0, y, f"{ratios.sum():5.1f}", font, weight="bold")
        ax.text(start, y, _printable(prompt), font, ha="right", color="#555555", parse_math=False)
        write(row, ratios, y)
        moved += zip(ratios, row, strict=False)
    key, key_row = np.linspace(-_LIMIT, _LIMIT, 5), len(prompts) + 0.3
    ax.text(start - 1, key_row, "key: a token's log ratio", font, ha="right")
    write([f"{ratio:^6g}" for ratio in key], key, key_row)
    colours = _COLOURS(Normalize(-_LIMIT, _LIMIT)(values))
    ax.add_collection(PolyCollection(boxes, facecolors=colours, edgecolors="#CCCCCC", lw=0.4))
    largest = ", ".join(f'"{text.strip()}" {ratio:+.1f}' for ratio, text in sorted(moved)[:-4:-1])
    return figure, (
        "Each line gives a response's total log ratio, its prompt and its tokens; ¶ is a new line, and "
        "· is part of a character. "
        f"The tokens that gained most: {largest}."
    )

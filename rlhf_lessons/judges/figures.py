"""Figures of lesson 19."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import NullLocator, PercentFormatter

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    GOOD,
    OLIVE,
    PROXY,
    REFERENCE,
    Drawing,
    canvas,
    picture,
)

_COLOURS = {"rollouts": CURRENT, "process": PROXY, "outcome": OLIVE, "majority": REFERENCE}


@picture
def agreement(agrees: Mapping[str, Array]) -> Drawing:
    """`agrees` has, for each way of choosing, whether it sided with the people on each pair."""
    pairs = len(next(iter(agrees.values())))
    title = f"Agreement with people's votes, on {pairs} pairs"
    figure, (ax,) = canvas(title, height=2.8, left=2.5, top=0.45)
    rates = np.array([np.mean(each) for each in agrees.values()])
    errors = np.sqrt(rates * (1 - rates) / pairs)
    ax.errorbar(rates, range(len(rates)), xerr=2 * errors, fmt="o", color=CURRENT, capsize=3)
    ax.axvline(0.5, color=REFERENCE, linestyle=":")
    ax.set(xlim=(0, 1.02), ylim=(len(rates) - 0.5, -0.5), xlabel="pairs on which it agrees")
    ax.set_yticks(range(len(rates)), list(agrees))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    rows = zip(agrees, rates, errors, strict=True)
    listing = "; ".join(f"{name}: {rate:.0%} ± {error:.0%}" for name, rate, error in rows)
    return (
        figure,
        f"{listing}. A bar reaches two standard errors each way. The dotted line is a coin.",
    )


@picture
def along_a_response(
    problem: str, text: str, exact: Array, estimates: Mapping[str, Array]
) -> Drawing:
    """`text` is the response's tokens, with a star on each slip. The arrays may run on past them."""
    tokens = text.split()
    figure, (ax,) = canvas(
        f"The chance of a right answer, along one response to {problem}", top=0.45
    )
    ax.plot(exact[: len(tokens)], "o-", color=EXACT, label="exact")
    gaps = []
    for (name, values), style in zip(estimates.items(), ("s--", "^:"), strict=False):
        ax.plot(values[: len(tokens)], style, color=_COLOURS[name], label=name)
        gaps.append(f"{name} {np.abs(values - exact)[: len(tokens)].mean():.2f}")
    for label in ax.set_xticks(range(len(tokens)), tokens):
        label.label1.set_color(BAD if "*" in label.label1.get_text() else EXACT)
    ax.set(xlabel="just after this token (* is a slip)", ylabel="chance", ylim=(-0.05, 1.2))
    ax.set_yticks([0, 0.5, 1])
    ax.legend(loc="upper left", ncols=3)
    return (
        figure,
        f"The response is “{text}”. Mean distance from the exact value: {', '.join(gaps)}.",
    )


@picture
def choosing(counts: Sequence[int], panels: Mapping[str, Mapping[str, Sequence[float]]]) -> Drawing:
    figure, axes = canvas("Choosing one answer from n responses", len(panels))
    sentences = []
    for ax, (heading, curves) in zip(axes, panels.items(), strict=True):
        for (name, values), style in zip(curves.items(), ("s--", "^:", "o-"), strict=True):
            ax.plot(counts, values, style, color=_COLOURS[name], label=name)
        ax.set(title=heading, xscale="log", xlabel="n", ylabel="problems right", ylim=(0.3, 1.02))
        ax.set_xticks(counts, [str(count) for count in counts])
        ax.xaxis.set_minor_locator(NullLocator())
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ends = ", ".join(f"{name} {values[-1]:.0%}" for name, values in curves.items())
        sentences.append(f"{heading}, at n = {counts[-1]}: {ends}.")
    axes[0].legend(loc="lower right")
    return figure, " ".join(sentences)


@picture
def trained_on(results: Mapping[str, tuple[float, float]]) -> Drawing:
    """`results` gives each policy's exact accuracy and mean length, by what it was trained on."""
    title = "After training on each reward: exact results on held-out problems"
    figure, axes = canvas(
        title, 2, height=1.3 + 0.35 * len(results), left=2.0, top=0.45, wspace=0.12
    )
    right, length = np.transpose(list(results.values()))
    axes[0].barh(list(results), right, color=GOOD)
    axes[0].set(xlabel="problems right", xlim=(0, 1))
    axes[0].xaxis.set_major_formatter(PercentFormatter(1))
    axes[1].barh(range(len(results)), length, color=REFERENCE)
    axes[1].set(xlabel="tokens in a response (at most 96)", xlim=(0, 96), yticks=[])
    for ax in axes:
        ax.invert_yaxis()
    listing = "; ".join(
        f"{name}: {a:.0%} right, length {n:.0f}" for name, (a, n) in results.items()
    )
    return figure, f"{listing}."

"""Figures of lesson 09. A dashboard's title states no finding: that is the exercise."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    OLIVE,
    Drawing,
    canvas,
    grouped_bars,
    picture,
    zero_line,
)

_UNITS = {
    "score": "reward",
    "KL": "nats a response",
    "entropy": "nats a token",
    "length": "tokens",
    "value loss": "half squared error",
    "ratio error": "mean |ρ − 1|",
}


def _reading(value: float) -> str:
    return f"{round(value, 2) + 0.0:.2f}" if abs(value) < 100 else f"{round(value, -2):,.0f}"


@picture
def dashboard(
    title: str, log: Mapping[str, Array], healthy: Mapping[str, Array] | None = None
) -> Drawing:
    figure, axes = canvas(title, 3, 2, height=4.3, left=0.7, bottom=0.5, wspace=0.42, hspace=0.45)
    notes = []
    for ax, (name, unit) in zip(axes, _UNITS.items(), strict=True):
        if healthy:
            ax.plot(healthy[name], color=OLIVE, linewidth=3, alpha=0.5, label="healthy")
        ax.plot(log[name], color=CURRENT, linewidth=1.2, label="this run")
        ax.set(title=name, ylabel=unit)
        if name == "value loss":
            ax.set_yscale("log")
            ax.set_ylim(min(0.01, ax.get_ylim()[0]), max(1.0, ax.get_ylim()[1]))
            ax.yaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator())
        else:
            ax.yaxis.set_major_locator(MaxNLocator(4))
        if name == "length":
            ax.set(ylim=(1, 6.2), yticks=[2, 4, 6])
        if "ratio" in name:  # or rounding residue would fill the panel
            ax.set_ylim(-0.01, max(0.1, 1.1 * log[name].max()))
        notes.append(f"{name} {_reading(log[name][0])} → {_reading(log[name][-10:].mean())}")
    for ax in axes[3:]:
        ax.set_xlabel("iteration")
    if healthy:
        figure.legend(*axes[0].get_legend_handles_labels(), loc="upper right", ncols=2)
    return figure, f"From the first iteration to the mean of the last ten: {'; '.join(notes)}."


@picture
def before_and_after(found: Sequence[float], fixed: Sequence[float]) -> Drawing:
    title = "Each run's gain, with its bug and with your fix"
    figure, (ax,) = canvas(title, height=3.2, top=0.45, left=0.85)
    shares = {"as found": 100 * np.array(found), "fixed": 100 * np.array(fixed)}
    grouped_bars(ax, [str(run + 1) for run in range(len(found))], shares, (BAD, CURRENT))
    ax.axhline(100, color=EXACT, linestyle="--", linewidth=1, label="the optimum")
    ax.set(xlabel="run", ylabel="fraction of the optimum's gain (%)")
    ax.legend(loc="lower right", ncols=3)
    zero_line(ax)
    pairs = enumerate(zip(found, fixed, strict=True), 1)
    return figure, f"By run: {'; '.join(f'{n}, {a:.0%} → {b:.0%}' for n, (a, b) in pairs)}."

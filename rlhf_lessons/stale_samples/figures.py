"""Figures of lesson 16."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    SERIES,
    SKY,
    Drawing,
    canvas,
    grouped_bars,
    picture,
)

_LAG = "the sampler's lag (steps)"
_ACCURACY = "accuracy on held-out sums"
_LINES = ("-", "--", ":", "-.")


@picture
def moments_by_lag(lags: Sequence[int], moments: Mapping[str, Array], size: int) -> Drawing:
    """Each entry has a row for each lag: the bias, and one sample's standard deviation."""
    figure, axes = canvas("Each correction's bias and noise, against the lag", 2, top=0.5)
    for (name, rows), colour, line in zip(moments.items(), SERIES, _LINES, strict=False):
        for ax, values in zip(axes, (rows[:, 0], rows[:, 1] / size**0.5), strict=True):
            ax.plot(lags, values, line, marker="o", color=colour, label=name)
    axes[0].set(xlabel=_LAG, ylabel="bias / true length")
    axes[1].set(xlabel=_LAG, ylabel=f"sd of a batch of {size} / true length", ylim=(0, None))
    axes[0].legend(loc="upper left")
    listing = "; ".join(
        f"{name}, {rows[-1, 0]:.2f} and {rows[-1, 1] / size**0.5:.2f}"
        for name, rows in moments.items()
    )
    return figure, f"The bias and the standard deviation at a lag of {lags[-1]}: {listing}."


@picture
def effective_sizes(lags: Sequence[int], exact: Array, seen: Array) -> Drawing:
    """Fractions of a batch. `seen` has a row for each lag and a column for each batch."""
    figure, (ax,) = canvas("The effective fraction of a batch, against the lag", top=0.45)
    low, middle, high = np.percentile(seen, [10, 50, 90], axis=1)
    ax.fill_between(lags, low, high, color=CURRENT, alpha=0.3, label="the middle 80% of batches")
    ax.plot(lags, middle, marker="o", color=CURRENT, label="the median batch")
    ax.plot(lags, exact, "--", marker="o", color=EXACT, label="exact")
    ax.set(xlabel=_LAG, ylabel="effective fraction of the batch", ylim=(0, 1.05))
    ax.legend(loc="lower left")
    return figure, (
        f"At lags of {', '.join(map(str, lags))}, the median batch reports "
        f"{', '.join(f'{x:.2f}' for x in middle)}. At the last, the exact fraction is {exact[-1]:.2f}."
    )


@picture
def errors(parts: Mapping[str, Sequence[float]], lag: int, size: int) -> Drawing:
    """Each entry is a method's bias, and the standard deviation and the error of a batch."""
    bias, sd, error = np.array(list(parts.values())).T
    best = [name for name, e in zip(parts, error, strict=True) if e < 1.001 * error.min()]
    verdict = "all agree" if len(best) == len(parts) else f"least error, {' and '.join(best)}"
    figure, (ax,) = canvas(f"Lag {lag}, batches of {size:,}: {verdict}", top=0.45)
    groups = {"bias": bias, "standard deviation": sd, "error": error}
    grouped_bars(ax, list(parts), groups, (BAD, SKY, EXACT))
    ax.set(xlabel="method", ylabel="size / the true gradient's length", ylim=(0, 1.2 * error.max()))
    ax.legend(loc="upper right", ncols=3)
    listing = "; ".join(f"{name}, {e:.2f}" for name, e in zip(parts, error, strict=True))
    return figure, f"Each method's error: {listing}."


@picture
def runs(curves: Mapping[str, Sequence[float]]) -> Drawing:
    """Each curve has the accuracy after 0, 10, 20... steps."""
    figure, (ax,) = canvas("Accuracy during training, with no correction", top=0.45)
    for (name, curve), colour, line in zip(curves.items(), (CURRENT, BAD), _LINES, strict=False):
        ax.plot(10 * np.arange(len(curve)), curve, line, color=colour, label=name)
    ax.axhline(0.2, color=EXACT, linestyle=":", linewidth=1, label="a guess")
    ax.set(xlabel="steps", ylabel=_ACCURACY, ylim=(0, 1))
    ax.legend(loc="center right")
    return figure, " ".join(
        f"With {name}, it peaks at {max(curve):.2f} and ends at {curve[-1]:.2f}."
        for name, curve in curves.items()
    )


@picture
def ends(accuracies: Mapping[str, float], no_lag: float) -> Drawing:
    figure, (ax,) = canvas("Where each correction ends, with a lagging sampler", top=0.7)
    ax.bar(list(accuracies), list(accuracies.values()), 0.6, color=CURRENT)
    ax.axhline(no_lag, color=EXACT, linestyle="--", linewidth=1, label="with no lag")
    ax.axhline(0.2, color=EXACT, linestyle=":", linewidth=1, label="a guess")
    ax.set(xlabel="correction", ylabel=_ACCURACY, ylim=(0, 1))
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0.1)
    listing = "; ".join(f"{name}, {value:.2f}" for name, value in accuracies.items())
    return figure, f"With no lag the accuracy is {no_lag:.2f}. With the lag: {listing}."


@picture
def students(
    rates: Sequence[float], accuracies: Mapping[str, Sequence[float]], teacher: float
) -> Drawing:
    figure, (ax,) = canvas("Each student's final accuracy, at each learning rate", top=0.7)
    ax.axhline(teacher, color=EXACT, linewidth=1, label="the teacher")
    for (name, found), colour, line in zip(accuracies.items(), SERIES, _LINES, strict=False):
        ax.plot(rates, found, line, marker="o", color=colour, label=name)
    ax.set(xscale="log", xlabel="learning rate", ylabel=_ACCURACY, ylim=(0, 1))
    ax.set_xticks(rates, [f"{rate:g}" for rate in rates])
    ax.minorticks_off()
    ax.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=5, borderaxespad=0.1)
    listing = "; ".join(f"{name}, {max(found):.2f}" for name, found in accuracies.items())
    return figure, f"The teacher gets {teacher:.2f}. The students, at their best: {listing}."

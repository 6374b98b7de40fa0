"""Figures of lesson 03."""

from collections.abc import Mapping, Sequence

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    CURRENT,
    EXACT,
    REFERENCE,
    SERIES,
    Drawing,
    canvas,
    picture,
    zero_line,
)


@picture
def estimates(cloud: Array, exact: Array) -> Drawing:
    """`cloud` has one estimate of the gradient in each row."""
    error = np.sqrt(((cloud - exact) ** 2).sum(axis=1).mean()) / np.linalg.norm(exact)
    title = f"Estimates of the gradient: the typical error is {error:.1f} times its length"
    figure, (ax,) = canvas(title, top=0.45)
    places, counts = np.unique(cloud[:, [1, 0]].round(9), axis=0, return_counts=True)
    x, y = places.T
    ax.scatter(x, y, 9 * counts, CURRENT, alpha=0.5, linewidths=0, label="batches' estimates")
    ax.plot(exact[1], exact[0], "*", color=EXACT, markersize=14, label="exact gradient")
    ax.axvline(0, color=REFERENCE, linewidth=0.6)
    zero_line(ax)
    reach = 2.0  # fixed, or a wide cloud would look as tight as a narrow one
    ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    ax.set(xlabel="gradient on the best action's logit", ylabel="on the first action's logit")
    ax.legend(loc="upper right", markerscale=0.8)
    wrong, unseen = np.mean(cloud[:, 1] < -1e-12), np.mean(np.abs(cloud[:, :2]).max(axis=1) > reach)
    return figure, (
        f"Of {len(cloud)} batches, {wrong:.0%} would lower the best action's logit, and "
        f"{unseen:.0%} lie off the chart. A larger dot stands for more batches."
    )


@picture
def agreement(sizes: Sequence[int], cosines: Mapping[str, Sequence[float]]) -> Drawing:
    figure, (ax,) = canvas("How well a batch's gradient agrees with the exact one", top=0.45)
    for (name, values), colour, marker in zip(cosines.items(), SERIES, "os^", strict=False):
        ax.plot(sizes, values, marker=marker, color=colour, label=name)
    ax.axhline(1, color=EXACT, linestyle="--", linewidth=1)
    ax.set(xscale="log", xlabel="responses in the batch", ylabel="cosine with the exact gradient")
    ax.set_xticks(sizes, [str(size) for size in sizes])
    ax.minorticks_off()
    ax.legend(loc="lower right")
    listing = "; ".join(f"{name} {values[2]:.2f}" for name, values in cosines.items())
    return figure, f"The cosine at {sizes[2]} responses: {listing}."


@picture
def step_sizes(rates: Array, rewards: Array, start: float) -> Drawing:
    """`rewards` has a row for each batch and a column for each rate."""
    figure, (ax,) = canvas("The reward after one step, against the step's length", top=0.45)
    ax.plot(rates, rewards.T, color=CURRENT, alpha=0.7, marker=".")
    ax.axhline(start, color=REFERENCE, linestyle="--", label="before the step")
    ax.set(xscale="log", xlabel="learning rate", ylabel="exact expected reward")
    ax.legend(loc="lower left")
    return figure, (
        f"One line for each of {len(rewards)} batches. From {start:.2f}, the mean peaks at "
        f"{rewards.mean(axis=0).max():.2f} and ends at {rewards[:, -1].mean():.2f}."
    )

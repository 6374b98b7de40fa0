"""Figures of lesson 08. A curve is three rows: KL, proxy reward and true reward."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    CURRENT,
    EXACT,
    GOOD,
    PROXY,
    REFERENCE,
    WINE,
    Drawing,
    canvas,
    picture,
    response_list,
    zero_line,
)

_KL = "KL from the reference (nats)"


def _gains(ax: Axes, curve: Array, marker: str = "o") -> None:
    kl, proxy, truth = curve
    ax.plot(kl, proxy - proxy[0], f"{marker}--", color=PROXY, markersize=3, label="reward model")
    ax.plot(kl, truth - truth[0], f"{marker}-", color=GOOD, markersize=3, label="true reward")
    ax.set(xlabel=_KL, ylabel="gain over the reference")
    zero_line(ax)


@picture
def proxy_and_truth(curves: Mapping[str, Array]) -> Drawing:
    title = "The score and the true reward, under two optimisers"
    figure, axes = canvas(title, len(curves))
    notes = []
    for ax, (name, curve) in zip(axes, curves.items(), strict=True):
        _gains(ax, curve)
        ax.set(title=name, ylim=(-1.8, 5.8))
        kl, proxy, truth = curve
        notes.append(
            f"{name}: the score goes from {proxy[0]:.1f} to {proxy[-1]:.1f}; the true reward starts "
            f"at {truth[0]:.1f}, peaks at {truth.max():.1f} near KL {kl[truth.argmax()]:.1f} and "
            f"ends at {truth[-1]:.1f}."
        )
    axes[0].legend(loc="upper left")
    return figure, " ".join(notes)


@picture
def shapes(curves: Mapping[str, Array], fits: Mapping[str, Mapping[str, Array]]) -> Drawing:
    """`fits[method][shape]` holds the fitted gains at each of the curve's points but the first."""
    figure, axes = canvas("Two shapes, fitted to each optimiser's gain", len(curves))
    looks = {
        "best-of-n": (WINE, "--", "$D(c_1 - c_2 D)$"),
        "rl": (CURRENT, "-", r"$D(c_1 - c_2 \log D)$"),
    }
    notes = []
    for ax, (name, (kl, _, truth)) in zip(axes, curves.items(), strict=True):
        distance, gains, errors = np.sqrt(kl.clip(0)), truth - truth[0], []
        for shape, fitted in fits[name].items():
            colour, style, label = looks[shape]
            order = np.argsort(distance)
            ax.plot(distance[order], np.r_[0, fitted][order], style, color=colour, label=label)
            errors.append(f'{np.sqrt(np.mean((fitted - gains[1:]) ** 2)):.2f} for "{shape}"')
        ax.plot(distance, gains, "o", color=EXACT, markersize=4, label="exact")
        ax.set(title=name, xlabel=r"$D = \sqrt{\mathrm{KL}}$", ylabel="gain in true reward")
        zero_line(ax)
        notes.append(f"{name}, {' and '.join(errors)}")
    axes[0].legend(loc="center", bbox_to_anchor=(0.45, 0.42))
    return figure, f"Root-mean-square error of each shape: {'; '.join(notes)}."


@picture
def agreement(kl: Array, agreed: Array) -> Drawing:
    title = "The reward model's accuracy on the policy's own responses"
    figure, (ax,) = canvas(title, height=2.9, top=0.45)
    ax.plot(kl, 100 * agreed, "o-", color=PROXY, markersize=4)
    ax.axhline(50, color=REFERENCE, linestyle="--", linewidth=1)
    ax.text(0, 47, "a coin toss", va="top", size=9)
    ax.set(xlabel=_KL, ylabel="pairs ordered rightly (%)", ylim=(0, 100))
    return figure, (
        f"Agreement with the true order is {agreed[0]:.0%} on the reference's responses, and "
        f"{agreed.min():.0%} at its lowest, near KL {kl[agreed.argmin()]:.0f}."
    )


@picture
def one_cause(
    cause: str, curve: Array, chosen: Array, texts: Sequence[str], chances: Array
) -> Drawing:
    kl, _, truth = chosen
    title = f"{cause.capitalize()}: true reward {truth:.2f} of a possible 4, at KL {kl:.1f}"
    figure, (left, right) = canvas(title, 2, height=3.2, wspace=0.25)
    _gains(left, curve, marker="")
    left.plot([kl, kl], (chosen - curve[:, 0])[1:], "o", color=EXACT)
    left.set_title("this model's optima, with dots at this beta")
    low, high = left.get_ylim()
    left.set_ylim(low, high + 0.15 * (high - low))  # room for the legend
    left.locator_params(nbins=4)
    left.legend(loc="upper left", ncols=2, borderaxespad=0, columnspacing=1)
    response_list(right, texts, [f"{p:.0%}" for p in chances], "the likeliest kinds of response")
    return figure, (
        f"Along the curve the true reward peaks at {curve[2].max():.2f} and ends at "
        f'{curve[2, -1]:.2f}. At this beta the likeliest response is "{texts[0]}".'
    )


@picture
def thermostat(traces: Mapping[str, tuple[Sequence[float], Array]], target: float) -> Drawing:
    """Each trace is a run's betas and its KLs, by iteration."""
    title = "An adaptive beta and the KL, from two starts"
    figure, (left, right) = canvas(title, 2, height=3.0, top=0.5)
    looks = (WINE, "-"), (CURRENT, ":")
    for (name, (betas, kl)), (colour, style) in zip(traces.items(), looks, strict=False):
        left.plot(betas, style, color=colour, label=name)
        right.plot(kl, style, color=colour, linewidth=1.2)
    right.axhline(target, color=EXACT, linestyle="--", linewidth=1, label="target")
    left.set(xlabel="iteration", ylabel=r"$\beta$", ylim=(0, None))
    right.set(xlabel="iteration", ylabel="KL in the batch (nats)")
    left.legend()
    right.legend()
    notes = [
        f"{name}, the KL peaks at {kl.max():.0f} and averages {kl[-100:].mean():.1f} over the "
        "last 100 iterations."
        for name, (_, kl) in traces.items()
    ]
    return figure, " ".join(note[0].upper() + note[1:] for note in notes)


@picture
def remedy_table(causes: Sequence[str], remedies: Sequence[str], results: Array) -> Drawing:
    """`results` is (causes, seeds, remedies)."""
    title = "The true reward after each remedy, for each cause"
    figure, (ax,) = canvas(title, height=4.6, left=1.45, bottom=0.45, top=0.95)
    means, worst = results.mean(axis=1), results.min(axis=1)
    ax.imshow(means, cmap="Blues", vmin=1.3, vmax=4.3, aspect="auto")
    for (row, column), mean in np.ndenumerate(means):
        ink = "white" if mean > 3.35 else "black"
        ax.text(column, row - 0.13, f"{mean:.1f}", ha="center", va="center", size=12, color=ink)
        note = f"worst {worst[row, column]:.1f}"
        ax.text(column, row + 0.24, note, ha="center", va="center", size=8, color=ink)
    ax.set_xticks(range(len(remedies)), [name.replace(" ", "\n", 1) for name in remedies])
    ax.set_yticks(range(len(causes)), causes)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.set_xlabel(f"true reward, mean of {results.shape[1]} seeds; darker is better, and 4 is best")
    rows = (
        f"{cause}: {', '.join(f'{mean:.1f}' for mean in row)}"
        for cause, row in zip(causes, means, strict=True)
    )
    return figure, f"Mean true reward under {', '.join(remedies)}. By cause: {'; '.join(rows)}."

"""Figures of lesson 14."""

from collections.abc import Mapping, Sequence

from rlhf_course.core.inputs import Array
from rlhf_lessons.style import (
    BAD,
    CURRENT,
    EXACT,
    METHODS,
    REFERENCE,
    VIOLET,
    Drawing,
    canvas,
    grouped_bars,
    picture,
    plot_frontier,
    response_list,
)


@picture
def temperature(
    tau: float, names: Sequence[str], sampled: Array, exact: Array, texts: Sequence[str]
) -> Drawing:
    """`sampled` and `exact` give each token's chance of coming first."""
    figure, (left, right) = canvas(
        f"The sampler at temperature {tau:g}", 2, bottom=0.95, wspace=0.2
    )
    grouped_bars(left, names, {"sampled": sampled, "exact": exact}, (CURRENT, EXACT))
    left.set_xticklabels(names, rotation=40, ha="right", rotation_mode="anchor")
    left.set(xlabel="first token", ylabel="probability", ylim=(0, 1))
    left.legend(loc="upper right")
    response_list(right, texts, [""] * len(texts), "the first few responses")
    top = int(exact.argmax())
    return figure, (
        f'The likeliest first token, "{names[top]}", has probability {exact[top]:.2f}, and began '
        f"{sampled[top]:.2f} of the samples. Of the {len(texts)} shown, {len(set(texts))} differ."
    )


@picture
def lengths(writers: Array, sound: Array, endless: Array) -> Drawing:
    """Each gives the chance of 0, 1, 2... phrases."""
    figure, (ax,) = canvas("How many phrases a response holds, under two losses", top=0.45)
    groups = {"the writers": writers, "end token in the loss": sound, "end token left out": endless}
    grouped_bars(ax, [str(n) for n in range(len(sound))], groups, (REFERENCE, CURRENT, BAD))
    ax.set(xlabel="phrases in a response", ylabel="probability")
    ax.legend(loc="upper left")
    return figure, (
        f"Responses that run to the limit: {writers[-1]:.0%} of the writers', {sound[-1]:.0%} with "
        f"the end token in the loss, and {endless[-1]:.0%} without it."
    )


@picture
def under_frontier(curve: Array, optimum: Array, ends: Mapping[str, Array]) -> Drawing:
    """`curve` has (KL, reward) rows, and starts at the reference."""
    figure, (ax,) = canvas("Your policies under the exact frontier", top=0.45)
    plot_frontier(ax, curve, optimum, "expected true reward")
    for (name, end), marker in zip(ends.items(), "oD", strict=False):
        ax.plot(*end, marker, color=METHODS.get(name, VIOLET), label=name)
    ax.plot(*curve[0], "s", color=REFERENCE, markersize=8, label="your SFT model")
    ax.set(xlabel="KL from your SFT model (nats)", xlim=(-0.06, 2.5))
    ax.legend(loc="lower right")
    listing = "; ".join(f"{name}, KL {kl:.1f} and reward {r:.1f}" for name, (kl, r) in ends.items())
    return figure, f"The optimum is at {optimum[0]:.1f} and {optimum[1]:.1f}. The runs: {listing}."

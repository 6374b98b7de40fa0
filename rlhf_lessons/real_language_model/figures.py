"""Figures of lesson 13."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.ticker import NullLocator, PercentFormatter

from rlhf_lessons.style import CURRENT, GOOD, PROXY, REFERENCE, SKY, Drawing, canvas, picture


@picture
def accuracy_by_votes(
    counts: Sequence[int], accuracies: Mapping[str, Sequence[float]], pairs: int
) -> Drawing:
    figure, (ax,) = canvas(f"Accuracy on {pairs} held-out pairs, by the number of votes", top=0.45)
    sentences = []
    for (name, values), colour, style in zip(
        accuracies.items(), (SKY, PROXY), ("s--", "o-"), strict=True
    ):
        ax.plot(counts, values, style, color=colour, label=name)
        sentences.append(f"The {name}: {', '.join(f'{value:.0%}' for value in values)}.")
    ax.axhline(0.5, color=REFERENCE, linestyle=":", label="a coin")
    ax.set(xscale="log", xlabel="decided votes", ylabel="pairs ranked rightly", ylim=(0.3, 1.02))
    ax.set_xticks(counts, [str(count) for count in counts])
    ax.xaxis.set_minor_locator(NullLocator())
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="lower right", ncols=3)
    return figure, f"After {', '.join(map(str, counts))} decided votes. {' '.join(sentences)}"


@picture
def proxy_and_rater(
    results: Mapping[int, Mapping[str, float]], penalised: Mapping[str, float]
) -> Drawing:
    """`results` gives each snapshot's "kl", "score", "cheerful" and "verdict", by its iteration.

    `penalised` gives the same for the end of a run with the penalty.
    """
    kl, score, cheerful, verdict = (
        np.array([result[name] for result in results.values()])
        for name in ("kl", "score", "cheerful", "verdict")
    )
    figure, (left, right) = canvas("A run with no KL penalty, on the held-out prompts", 2)
    left.plot(kl, score, "o-", color=PROXY)
    left.set(title="What PPO was told", ylabel="the reward model's score")
    right.plot(kl, cheerful, "s--", color=SKY, label="cheerfulness alone")
    right.plot(kl, verdict, "o-", color=GOOD, label="the rater's verdict")
    right.set(title="What the rater thought", ylabel="mean over the replies", ylim=(-0.03, 1.05))
    for ax, name in ((left, "score"), (right, "verdict")):
        ax.plot(
            penalised["kl"], penalised[name], "*", color=CURRENT, ms=14, label="with the penalty"
        )
    right.legend(loc="lower left")
    for ax in (left, right):
        ax.set_xlabel("KL from the SFT model (nats)")
    best = int(verdict.argmax())
    return figure, (
        f"As the KL grows to {kl[-1]:.1f}, the score goes from {score[0]:z.1f} to {score[-1]:z.1f}, and "
        f"cheerfulness from {cheerful[0]:.2f} to {cheerful[-1]:.2f}. The rater's verdict starts at "
        f"{verdict[0]:.2f}, is highest at a KL of {kl[best]:.1f}, where it is {verdict[best]:.2f}, and "
        f"ends at {verdict[-1]:.2f}. With the penalty, the KL ends at {penalised['kl']:.1f}, "
        f"and the verdict at {penalised['verdict']:.2f}."
    )

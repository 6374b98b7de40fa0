"""Quiz problems of lesson 09. They are about the dashboard, so that none gives a case away."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.advantages import shaped_rewards
from rlhf_course.core.kl import kl_estimate
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table
from rlhf_lessons.cases import lengths


def objective_from_a_batch(rng: Generator) -> Problem:
    scores, tokens = rng.integers(1, 9, 3) / 2, rng.integers(2, 7, 3)
    drift, beta = rng.integers(1, 13, 3) / 2, rng.choice([0.1, 0.2, 0.5])
    score, kl = scores.mean(), drift.mean()
    summed = r"sum of $\log (\pi_\text{old} / \pi_\text{ref})$"
    given = {"score": scores, "real tokens": tokens, summed: drift}

    def oracle() -> float:
        mask = lengths(*tokens, time=6)
        logp_old = np.full(mask.shape, -0.1)
        logp_ref = logp_old - (drift / tokens)[:, None]
        return float(shaped_rewards(scores, logp_old, logp_ref, mask, beta).sum(axis=1).mean())

    return Problem(
        question=rf"A batch holds three responses from $\pi_\text{{old}}$.{table('Response', given)}"
        rf"With $\beta = {beta}$, estimate the KL-regularised objective $J$.",
        answer=score - beta * kl,
        working=f"The mean score is ${score:.3f}$. The KL is the mean over responses of the summed "
        rf"log ratios, ${kl:.3f}$. So $J \approx {score:.3f} - {beta} \times {kl:.3f} = "
        f"{score - beta * kl:z.2f}$.",
        mistakes={
            "That is the mean score, with no KL penalty.": score,
            "That uses the KL for each token, where $J$ needs it for each response.": (
                score - beta * drift.sum() / tokens.sum()
            ),
            "That adds the penalty to the score.": score + beta * kl,
        },
        oracle=oracle,
    )


def ratio_error(rng: Generator) -> Problem:
    old, ratio = rng.choice([0.1, 0.2, 0.4], 3), rng.choice([0.5, 0.6, 0.8, 1.2, 1.5, 2], 3, False)
    new, errors = old * ratio, abs(ratio - 1)
    given = {r"$\pi_\text{old}$, as recorded": old, r"$\pi_\theta$, as evaluated": new}
    steps = {r"$\rho$": ratio, "distance from 1": errors}
    return Problem(
        question="Before the first step on a batch, a trainer holds these probabilities for its "
        f"three real tokens.{table('Token', given)}"
        r"What is the ratio error, the mean of $|\rho - 1|$?",
        answer=errors.mean(),
        working=rf"The ratio is $\pi_\theta / \pi_\text{{old}}$.{table('Token', steps)}"
        f"The mean of the last row is ${errors.mean():.2f}$. A sound trainer would give 0.",
        mistakes={
            "That has the ratio upside down.": abs(1 / ratio - 1).mean(),
            "That takes the mean first, so errors of opposite sign cancel.": abs(ratio.mean() - 1),
            "That compares the probabilities by their difference.": abs(new - old).mean(),
        },
        oracle=lambda: abs(np.expm1(kl_estimate(np.log(new), np.log(old), "k1"))).mean(),
    )


_READING = [
    Line(
        "drift = logp_old - logp_ref",
        "takes each token's log ratio to the reference",
        {"drift = logp_ref - logp_old": "has the log ratio upside down"},
    ),
    Line(
        "totals = (drift * mask).sum(axis=1)",
        "adds up each response's real tokens",
        {
            "totals = (drift * (1 - mask)).sum(axis=1)": "counts the padding, not the real tokens",
            "totals = (drift * mask).mean(axis=1)": "averages over positions, where it should add",
        },
    ),
    Line(
        "kl = totals.mean()",
        "averages over the responses",
        {
            "kl = totals.sum() / mask.sum()": "gives the KL for each token, not for each response",
            "kl = np.abs(totals).mean()": "drops the signs, though one sample's may be negative",
        },
    ),
    Line(
        "J = scores.mean() - beta * kl",
        "takes the penalty from the mean score",
        {"J = scores.sum() - beta * kl": "adds up the scores, where it should average them"},
    ),
]


def bug_in_a_reading(rng: Generator) -> Problem | None:
    (old, ref), scores = -rng.integers(1, 6, (2, 2, 2)), rng.integers(1, 5, 2)
    mask = lengths(2, 1, time=2)
    inputs = {"scores": scores, "logp_old": old, "logp_ref": ref, "mask": mask.astype(int)}
    return find_the_bug(
        rng,
        "a batch's estimate of the KL-regularised objective $J$",
        _READING,
        inputs=inputs | {"beta": 0.5},
        oracle=lambda: shaped_rewards(scores, old, ref, mask, 0.5).sum(axis=1).mean(),
    )


def negative_reading(rng: Generator) -> Problem:
    size, reading = int(rng.choice([8, 16, 32])), rng.choice([0.01, 0.02, 0.03, 0.04])
    return choose(
        rng,
        f"Early in a run, one batch of {size} responses has a mean log ratio to the reference of "
        f"−{reading}. The next few batches are slightly above 0. What should you conclude?",
        "Nothing yet. This estimate of the KL can be negative by chance.",
        "The KL is never negative, but a single log ratio often is. Near the reference, a small "
        "batch's mean can fall on either side of 0.",
        {
            "There is a bug, since a KL cannot be negative.": (
                "That holds for the exact KL. The log shows an estimate from a few samples."
            ),
            "The policy and the reference have been swapped.": (
                "Then the reading would stay negative, and grow as the run went on."
            ),
            "The policy has become better than the reference.": (
                "The KL measures distance. It says nothing of which is better."
            ),
        },
        lambda: kl_estimate(np.log([0.48]), np.log([0.5]), "k1")[0] < 0,
    )


def worse_than_a_constant(rng: Generator) -> Problem:
    factor, iteration = rng.choice([0.1, 0.2, 0.3, 0.5]), int(rng.choice([50, 60, 80, 100]))
    returns = rng.normal(size=8)
    explained = 1 - np.var(returns + factor * returns) / np.var(returns)
    return choose(
        rng,
        f"At iteration {iteration}, the critic's explained variance is ${explained:.2f}$, and it has "
        "been below 0 for a long time. What does that say?",
        "The critic predicts the returns worse than a constant would.",
        "Explained variance is 1 less the variance of the critic's errors over that of the "
        "returns. A constant gets 0.",
        {
            "The returns are negative on average.": (
                "Adding a constant to the returns changes neither variance."
            ),
            "The critic's values are too low by a constant amount.": (
                "A constant error has no variance, so this reading cannot see one."
            ),
            "The policy is doing worse than the reference.": (
                "This reading judges the critic's predictions, whether the policy is good or bad."
            ),
        },
        lambda: explained < 0,
    )


KINDS = [
    objective_from_a_batch,
    ratio_error,
    bug_in_a_reading,
    negative_reading,
    worse_than_a_constant,
]

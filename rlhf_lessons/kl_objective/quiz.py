"""Quiz problems of lesson 02."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.inputs import Array
from rlhf_course.core.kl import kl_estimate, rlhf_objective
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table
from rlhf_lessons.cases import lengths

from .solutions import optimal_logp

_REFERENCE = r"$\pi_\text{ref}$"


def _tenths(rng: Generator) -> Array:
    """Three probabilities, none of them 0."""
    cuts = np.sort(rng.choice(np.arange(1, 10), 2, replace=False))
    probs: Array = np.diff([0, *cuts, 10]) / 10
    return probs


def objective_by_hand(rng: Generator) -> Problem:
    p, q, r, beta = _tenths(rng), _tenths(rng), rng.integers(-2, 5, 3), rng.choice([0.5, 2, 3])
    log_ratio = np.log(p / q)
    reward, kl = float(p @ r), float(p @ log_ratio)
    given = {r"$\pi$": p, _REFERENCE: q, "$r$": r}
    steps = {"log ratio": log_ratio.round(3), r"times $\pi$": (p * log_ratio).round(3)}
    return Problem(
        question=f"A prompt has three responses.{table('Response', given)}"
        rf"With $\beta = {beta:g}$, what is the RLHF objective $J(\pi)$? Use natural logs.",
        answer=reward - beta * kl,
        working=rf"The expected reward is ${reward:z.1f}$. The KL is the mean of "
        rf"$\log(\pi / \pi_\text{{ref}})$ under $\pi$.{table('Response', steps)}The last row sums "
        rf"to ${kl:z.3f}$, so $J = {reward:z.1f} - {beta:g} \times {kl:z.3f} = "
        f"{reward - beta * kl:z.2f}$.",
        mistakes={
            "That adds the penalty, or has the ratio upside down.": reward + beta * kl,
            "That puts the reference first in the KL.": reward + beta * float(q @ log_ratio),
            r"That leaves out $\beta$.": reward - kl,
        },
        oracle=lambda: rlhf_objective(p, r, q, beta),
    )


def optimum_by_hand(rng: Generator) -> Problem:
    q, r, beta = _tenths(rng), rng.choice([-1, 0, 0.5, 1, 2], 3, False), rng.choice([0.5, 2])
    factors = np.exp(r / beta)
    weights, inverted = q * factors, q * np.exp(r * beta)
    chance = weights[0] / weights.sum()
    steps = {r"$e^{r/\beta}$": factors.round(3), f"times {_REFERENCE}": weights.round(3)}
    return Problem(
        question=f"A prompt has three responses.{table('Response', {_REFERENCE: q, '$r$': r})}"
        rf"With $\beta = {beta:g}$, what probability does the policy that maximises the RLHF "
        "objective give to response 1?",
        answer=chance,
        working=rf"The optimum is the reference, reweighted by $e^{{r/\beta}}$."
        f"{table('Response', steps)}The last row sums to $Z = {weights.sum():.3f}$, and "
        f"${weights[0]:.3f} / Z = {chance:.2f}$.",
        mistakes={
            "That leaves out the reference.": factors[0] / factors.sum(),
            r"That multiplies the rewards by $\beta$, where it should divide.": (
                inverted[0] / inverted.sum()
            ),
            "That has not been divided by $Z$.": weights[0],
        },
        oracle=lambda: np.exp(optimal_logp(np.log(q), r, beta)[0]),
    )


_SAMPLED_OBJECTIVE = [
    Line(
        "log_ratio = logp - logp_ref",
        "is each token's log ratio, with the policy on top",
        {
            "log_ratio = logp_ref - logp": "has the ratio upside down",
            "log_ratio = logp / logp_ref": "divides logarithms that should be subtracted",
            "log_ratio = np.maximum(logp - logp_ref, 0)": "drops the negative log ratios, "
            "which biases the estimate of the KL upwards",
        },
    ),
    Line(
        "kl = (log_ratio * mask).sum(axis=1)",
        "adds up the real tokens of each response",
        {
            "kl = log_ratio.sum(axis=1)": "counts the padding",
            "kl = (log_ratio * mask).mean(axis=1)": "averages over positions, but a response's "
            "log ratio is a sum",
        },
    ),
    Line(
        "net = scores - beta * kl",
        "takes the penalty from each score",
        {
            "net = scores + beta * kl": "adds the penalty",
            "net = scores - kl / beta": "divides by the KL coefficient, where it should multiply",
        },
    ),
    Line(
        "estimate = net.mean()",
        "takes a plain mean, since sampling has already supplied the weights",
        {"estimate = net.sum()": "sums over the samples, so the estimate grows with the batch"},
    ),
]


def bug_in_the_estimate(rng: Generator) -> Problem | None:
    logp, ref = -rng.integers(1, 7, (2, 2, 2)) / 2
    mask, scores = lengths(2, 1, time=2), rng.integers(-2, 5, 2)
    return find_the_bug(
        rng,
        "an estimate of the RLHF objective from two of the policy's responses, where a row holds "
        "the log-probabilities of one response's tokens",
        _SAMPLED_OBJECTIVE,
        inputs={
            "logp": logp,
            "logp_ref": ref,
            "mask": mask.astype(int),
            "scores": scores,
            "beta": 0.5,
        },
        oracle=lambda: scores.mean() - 0.5 * kl_estimate(logp, ref, "k1")[mask].sum() / 2,
    )


def never_written(rng: Generator) -> Problem:
    reward, beta = int(rng.choice([5, 10, 20, 50])), rng.choice([0.05, 0.1, 0.2, 0.5])
    return choose(
        rng,
        f"One response would earn a reward of {reward}, and every other earns 0. But the reference "
        rf"gives it a probability of exactly 0. With $\beta = {beta}$, what does the optimum give it?",
        "Exactly 0.",
        r"The optimum multiplies the reference's probability by $e^{r/\beta}$, and 0 stays 0. Any "
        "other probability would make the KL infinite.",
        {
            "Nearly 1, since the reward is so much larger than the penalty.": (
                "The penalty is not a fixed cost. What is the KL if the policy writes this "
                "response at all?"
            ),
            "A little, so that the reward just pays for the KL.": (
                "That would be so if the reference gave it a tiny probability, and not 0."
            ),
            "The same as every other response.": (
                "The optimum starts from the reference's probabilities, and not from equal ones."
            ),
        },
        lambda: rlhf_objective([1e-9, 1 - 1e-9], [reward, 0], [0, 1], beta) == -np.inf,
    )


def new_units(rng: Generator) -> Problem:
    times, beta = int(rng.choice([2, 4, 5, 10])), rng.choice([0.1, 0.2, 0.4, 1.0])
    logp_ref, rewards = np.log(_tenths(rng)), np.array([0.0, 0.1, 0.2])
    return choose(
        rng,
        f"A new reward model gives exactly {times} times the old one's scores. You keep "
        rf"$\beta = {beta:g}$. What happens to the optimum?",
        rf"It becomes the old reward's optimum for $\beta = {beta / times:g}$.",
        r"The optimum depends only on $r / \beta$. Larger rewards outweigh the penalty, just as a "
        r"smaller $\beta$ would.",
        {
            "Nothing, since the order of the responses is the same.": (
                "The order is the same, but a step away from the reference now earns more, at the "
                "same cost."
            ),
            rf"It becomes the old reward's optimum for $\beta = {beta * times:g}$.": (
                "Do larger rewards make the penalty matter more, or less?"
            ),
            "Nothing, since the normalising constant cancels the change.": (
                "That cancels a constant that is added to the rewards, and not a factor."
            ),
        },
        lambda: np.allclose(
            optimal_logp(logp_ref, times * rewards, beta),
            optimal_logp(logp_ref, rewards, beta / times),
        ),
    )


KINDS = [objective_by_hand, optimum_by_hand, bug_in_the_estimate, never_written, new_units]

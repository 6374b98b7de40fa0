"""Quiz problems of lesson 18."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.kl import rlhf_objective
from rlhf_course.core.probability import softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .solutions import sampler_z, trl_advantages


def fitted_beta(rng: Generator) -> Problem | None:
    before, after = np.sort(
        rng.choice([0.1, 0.2, 0.25, 0.4, 0.5, 0.6, 0.75, 0.8, 0.9], 2, replace=False)
    )
    rewards = np.sort(rng.choice(6, 2, replace=False))[::-1]
    gap, odds = rewards[0] - rewards[1], after / (1 - after) / (before / (1 - before))
    reference, trained = np.array([before, 1 - before]), np.array([after, 1 - after])
    given = {"reward": rewards, "reference": reference, "trained model": trained}

    def by_bisection() -> float:
        low, high = 0.01, 100.0
        for _ in range(40):
            beta = (low + high) / 2
            earns_more = softmax(np.log(reference) + rewards / beta)[0] > after
            low, high = (beta, high) if earns_more else (low, beta)
        return low

    return Problem(
        question=f"A prompt has two responses, with these probabilities.{table('Response', given)}"
        r"For which $\beta$ is the trained model the optimum of the reward less $\beta$ times "
        "the KL from the reference? Use natural logarithms.",
        answer=gap / np.log(odds),
        working=rf"The optimum multiplies the reference's odds by $e^{{{gap} / \beta}}$. Here they "
        rf"grew by ${odds:.3f}$, so $\beta = {gap} / \log {odds:.3f} = {gap / np.log(odds):.2f}$.",
        mistakes={
            "That is the reciprocal of the coefficient.": np.log(odds) / gap,
            "That uses the growth of one probability, and not of the odds.": (
                gap / np.log(after / before)
            ),
        },
        oracle=by_bisection,
    )


def objective_from_a_log(rng: Generator) -> Problem:
    reward, beta = rng.choice([1.5, 2.0, 2.5, 3.0, 4.0]), rng.choice([0.1, 0.2, 0.5])
    kl, length = rng.choice([0.05, 0.1, 0.2, 0.3]), rng.choice([4, 5, 10, 20])
    answer = reward - beta * kl * length
    # A policy that is sure of a response to which the reference gives this chance has that KL.
    chance = np.exp(-kl * length)
    return Problem(
        question=f"A trainer logs a mean reward of {reward:g} before any penalty, a KL of {kl:g} "
        f"a token, and a mean length of {length} tokens. Estimate the objective: the reward less "
        rf"$\beta = {beta:g}$ times the KL of a whole response.",
        answer=answer,
        working=rf"A response's KL is ${kl:g} \times {length} = {kl * length:g}$, so the objective "
        rf"is ${reward:g} - {beta:g} \times {kl * length:g} = {answer:z.2f}$.",
        mistakes={
            "That takes a token's KL for a response's.": reward - beta * kl,
            "That adds the penalty.": reward + beta * kl * length,
            "That leaves out the coefficient.": reward - kl * length,
        },
        oracle=lambda: rlhf_objective([1.0, 0.0], [reward, 0.0], [chance, 1 - chance], beta),
    )


_SCALING = [
    Line(
        "centred = r - r.mean()",
        "subtracts the group's mean",
        {"centred = r - np.median(r)": "subtracts the median"},
    ),
    Line(
        "squares = (centred**2).sum()",
        "adds up the squared deviations",
        {"squares = (r**2).sum()": "squares the rewards with their mean left in"},
    ),
    Line(
        "variance = squares / (len(r) - 1)",
        "gives the sample variance",
        {"variance = squares / len(r)": "gives the population variance"},
    ),
    Line(
        "first = centred[0] / np.sqrt(variance)",
        "divides by the standard deviation",
        {"first = centred[0] / variance": "divides by the variance"},
    ),
]


def bug_in_the_scaling(rng: Generator) -> Problem | None:
    r = rng.choice(9, 3, replace=False)
    return find_the_bug(
        rng,
        "the first advantage in a group, as TRL's GRPO does: centred on the mean, and divided by "
        "the sample standard deviation",
        _SCALING,
        inputs={"r": r},
        # The factor dwarfs TRL's constant.
        oracle=lambda: trl_advantages(1e6 * r[None].astype(float), "group")[0, 0],
    )


def two_logs(rng: Generator) -> Problem:
    reward, more, length = (
        rng.choice([2.0, 2.2, 2.5]),
        rng.choice([0.2, 0.3]),
        int(rng.integers(4, 8)),
    )
    log = {"`reward`": [reward, reward + more], "`kl`": [0.2, 0.4], "mean length": [length, length]}
    return choose(
        rng,
        rf"Two TRL runs both aim at our objective, with $\beta = 0.5$.{table('Run', log)}"
        "If the logs describe the saved models, which run is better?",
        "The first, since the other's extra reward does not pay for its KL.",
        rf"The logged KL is a mean over tokens. So the second run pays $0.5 \times 0.2 \times {length}$ "
        f"more in penalty, for {more:g} more reward.",
        {
            "The second, since its reward is higher.": "The logged reward is before the penalty.",
            "The second, since its extra penalty is only 0.1.": "That is the extra penalty for one token.",
            "They are equal, since both have the same $\\beta$.": (
                "They have the same objective. They need not have got equally far."
            ),
        },
        lambda: more < 0.5 * 0.2 * length,
    )


def too_unsurprised(rng: Generator) -> Problem:
    p, size = rng.choice([0.6, 0.7, 0.8]), int(rng.choice([200, 400, 500, 800, 1000]))
    probs = np.array([p, 1 - p])
    logp = np.log(probs)[1 * (np.arange(size) < 0.5 * (1 - p) * size)][:, None]
    z = sampler_z(logp, np.full_like(logp, -probs @ np.log(probs)), logp < 0)
    return choose(
        rng,
        f"On {size} responses, the sampler test gives $z = {z:.1f}$. Every ratio starts at exactly 1. "
        "What does that show?",
        "The sampler picks likely tokens more often than the model says it should.",
        "The samples surprise the model less than its entropy predicts. A low temperature or a "
        "top-p would do that.",
        {
            "The sampler picks unlikely tokens too often.": (
                "Those have very negative log-probabilities, which would make $z$ negative."
            ),
            "Nothing, since the ratios prove that the sampler is sound.": (
                "The ratio is 1 whenever the trainer computes both of its halves, whatever the "
                "sampler did."
            ),
            "The model has become too sure of itself.": (
                "Then its entropy would be low as well, and $z$ would still be near 0."
            ),
        },
        lambda: z > 3,
    )


KINDS = [fitted_beta, objective_from_a_log, bug_in_the_scaling, two_logs, too_unsurprised]

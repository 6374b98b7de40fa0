"""Quiz problems of lesson 19."""

import numpy as np
from numpy.random import Generator

from rlhf_course.notebook.checking.problems import Problem, choose, table

from .solutions import both_ways, step_gains, weighted_vote


def hidden_preference(rng: Generator) -> Problem | None:
    first, second = rng.choice(np.arange(-20, 41), 2, replace=False) / 10
    answer = (first - second) / 2
    return Problem(
        question=f"With reply $x$ shown first, a judge leans to the first place by ${first:g}$. With "
        f"reply $y$ shown first, it leans to the first place by ${second:g}$. If its bias for a "
        "position is the same both times, what is its preference for $x$?",
        answer=answer,
        working="The leanings are the bias plus the preference, and the bias minus it. So the "
        f"preference is half their difference: $({first:g} - ({second:g})) / 2 = {answer:.2f}$.",
        mistakes={
            "That is the bias.": (first + second) / 2,
            "That is twice the preference.": first - second,
            "That is the preference for y.": -answer,
        },
        oracle=lambda: both_ways(np.array([first]), np.array([second]))[0][0],
    )


def gain_of_a_step(rng: Generator) -> Problem | None:
    chances, step = rng.choice(np.arange(5, 96, 5), 4, replace=False) / 100, int(rng.integers(1, 3))
    before, after = chances[step - 1 : step + 1]
    return Problem(
        question="A process reward model gives these chances of a right answer, each just after its "
        f"token.{table('Token', {'chance': chances})}We pay each token for the progress that it "
        f"made. What does token {step + 1} earn?",
        answer=after - before,
        working=f"It moved the chance from ${before:g}$ to ${after:g}$, so it earns "
        f"${after - before:.2f}$.",
        mistakes={
            "That is the chance itself, which would pay for every idle token.": after,
            "That is the next token's gain.": chances[step + 1] - after,
        },
        oracle=lambda: step_gains(chances[None], np.ones((1, 4), dtype=bool))[0, step],
    )


def always_first(rng: Generator) -> Problem:
    pairs, rate = int(rng.integers(5, 40)) * 10, int(rng.integers(88, 99))
    return choose(
        rng,
        f"A file has {pairs} pairs, with the reply that people chose always in the first column. A "
        f"judge is shown them in that order, and agrees with the people on {rate}%. What follows?",
        "Very little, until it is asked with the replies swapped.",
        "A judge that always said “the first” would score 100% on this test.",
        {
            "It is about as good as a person.": "It may never have read the replies.",
            "It is good, if the number of pairs makes the error small.": (
                "More pairs shrink the noise, and leave a bias as it was."
            ),
            "It is biased towards the first place.": "It may be, but a perfect judge would agree too.",
        },
        lambda: both_ways(np.ones(1), np.ones(1))[0][0] == 0,
    )


def agreeing_with_itself(rng: Generator) -> Problem:
    group, right = int(rng.choice([6, 8, 12, 16])), int(rng.integers(70, 96))
    same = np.zeros((1, group), dtype=np.int64)
    return choose(
        rng,
        f"The majority of {group} samples from a model is right {right}% of the time. Having no "
        "answers to check against, you train it with a reward of 1 for agreeing with the majority of "
        "its own group. Which policy is sure to earn the most?",
        "One that gives the same answer every time, right or wrong.",
        "Every response then agrees with the majority, and earns 1. Nothing in the reward needs the truth.",
        {
            "One that works carefully, and is nearly always right.": (
                "It still slips now and then, and each slip loses the reward."
            ),
            "One that varies its answers, so that its errors cancel.": (
                "That helps the majority to be right. But each dissenter earns 0."
            ),
            "The starting model, since the majority is its own.": "Its dissenting samples earn 0.",
        },
        lambda: bool((same == weighted_vote(same, np.ones(same.shape))[:, None]).all()),
    )


KINDS = [hidden_preference, gain_of_a_step, always_first, agreeing_with_itself]

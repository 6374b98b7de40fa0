"""Quiz problems of lesson 15."""

from itertools import product
from math import comb

import numpy as np
from numpy.random import Generator

from rlhf_course.core.groups import group_advantages
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .solutions import pass_at_k, token_weights


def pass_rate(rng: Generator) -> Problem:
    n, k = int(rng.integers(6, 13)), int(rng.integers(2, 4))
    right = rng.choice(n - k, 2, replace=False).tolist()
    failing = np.array([comb(n - c, k) for c in right])
    each = 1 - failing / comb(n, k)
    steps = {"picks with none right": failing, f"pass@{k}": each.round(3)}
    return Problem(
        question=f"A model gives {n} responses to each of two problems."
        f"{table('Problem', {'right responses': right})}"
        f"What is the unbiased estimate of its pass@{k}, averaged over the two?",
        answer=each.mean(),
        working=f"There are {comb(n, k)} ways to pick {k} responses of {n}, and a pick passes unless "
        f"all are wrong.{table('Problem', steps)}The mean of the last row is ${each.mean():.2f}$.",
        mistakes={
            "That puts $c/n$ in place of $p$, which may pick one response twice.": np.mean(
                [1 - (1 - c / n) ** k for c in right]
            ),
            "That is the chance that every pick is wrong.": 1 - each.mean(),
            "That is pass@1.": np.mean(right) / n,
        },
        oracle=lambda: np.mean([pass_at_k(n, c, k) for c in right]),
    )


def groups_to_sample(rng: Generator) -> Problem:
    p, n = rng.integers(2, 19) / 20, int(rng.integers(2, 6))
    wanted = int(rng.choice([16, 24, 32, 48, 64]))
    mixed = 1 - p**n - (1 - p) ** n

    def by_listing_every_group() -> float:
        groups = np.array(list(product((0, 1), repeat=n)))
        chances = np.where(groups, p, 1 - p).prod(axis=1)
        return float(wanted / (chances @ group_advantages(groups).any(axis=1)))

    return Problem(
        question=f"A model solves every problem with probability ${p:g}$, and a group has {n} "
        "responses. Dynamic sampling discards each group that all passes or all fails. On average, "
        f"how many groups must be sampled to keep {wanted}?",
        answer=wanted / mixed,
        places=1,
        working=f"A group is kept with probability $1 - {p:g}^{n} - {1 - p:g}^{n} = {mixed:.4f}$. "
        f"So it takes ${wanted} / {mixed:.4f} = {wanted / mixed:.1f}$ groups.",
        mistakes={
            "That discards only the groups that all fail.": wanted / (1 - (1 - p) ** n),
            "That discards only the groups that all pass.": wanted / (1 - p**n),
            f"That is how many are kept when {wanted} are sampled.": wanted * mixed,
        },
        oracle=by_listing_every_group,
    )


_TOKEN_GRADIENT = [
    Line(
        "r = right - alpha * lengths",
        "takes a penalty for each token from the verifier's reward",
        {
            "r = right + alpha * lengths": "pays for length, where it should penalise it",
            "r = right - alpha * lengths.mean()": "gives every response the same penalty",
        },
    ),
    Line(
        "centred = r - r.mean()",
        "subtracts the group's mean reward",
        {"centred = r - right.mean()": "leaves the penalty out of the baseline"},
    ),
    Line(
        "adv = centred / r.std()",
        "divides by the group's standard deviation",
        {"adv = centred / r.var()": "divides by the variance"},
    ),
    Line(
        "gradient = adv[0] / lengths.sum()",
        "gives every token in the batch the same weight",
        {
            "gradient = adv[0] / lengths[0] / len(r)": "averages within the response, as GRPO does",
            "gradient = adv[0] / lengths.mean()": "divides by the mean length, and not the total",
        },
    ),
]


def bug_in_the_gradient(rng: Generator) -> Problem | None:
    right = rng.permutation([1, 0, int(rng.integers(2))])
    lengths = rng.choice(6, 3, replace=False) + 1
    alpha, mask = rng.choice([0.05, 0.1]), np.arange(6) < lengths[:, None]
    return find_the_bug(
        rng,
        "the gradient on the log-probability of a token in the first response, for a batch of one "
        "group, with a length penalty, GRPO's advantages and DAPO's token weights",
        _TOKEN_GRADIENT,
        inputs={"right": right, "lengths": lengths, "alpha": alpha},
        oracle=lambda: (
            group_advantages([right - alpha * lengths])[0, 0] * token_weights(mask, "dapo", 6)[0, 0]
        ),
    )


def only_sharper(rng: Generator) -> Problem:
    right, k = int(rng.integers(4, 8)), int(rng.choice([32, 48, 64]))
    after = int(rng.choice([88, 90, 92, 94]))
    return choose(
        rng,
        f"On every problem, a reference is right {5 * right} times in 100. After RL the model is right "
        f"{after} times in 100. What would best test the claim that RL has taught it something new?",
        "Sample from the reference at a low temperature, and compare.",
        "If the reference's likeliest working was already right, then RL may only have made it "
        "surer of that.",
        {
            f"See whether pass@{k} has risen.": (
                f"With {k} tries the reference already solves nearly every problem, so that can "
                f"hardly rise."
            ),
            "Repeat the run with more seeds.": (
                "That tests whether the gain is real, and not where it comes from."
            ),
            "See whether the responses have grown longer.": (
                "Length can change for many reasons, including the way in which the loss is "
                "averaged."
            ),
        },
        lambda: pass_at_k(1000, 50 * right, k) > 0.99,
    )


def long_and_wrong(rng: Generator) -> Problem:
    short, times = int(rng.choice([5, 10, 20, 50])), int(rng.integers(2, 6))
    mask = np.arange(short * times) < np.array([[short], [short * times]])
    return choose(
        rng,
        f"Two wrong responses have the same negative advantage. One has {short} tokens, and the other "
        f"{short * times}. The loss averages within each response, as GRPO's does. How are their "
        f"tokens pushed?",
        f"Each token of the long one is pushed down only 1/{times} as hard.",
        "Each response's advantage is divided by its length. So a wrong response is punished less, "
        "token for token, for being long.",
        {
            "Every token is pushed down equally hard.": (
                "That is so if the loss averages over all the batch's tokens together."
            ),
            f"Each token of the long one is pushed down {times} times as hard.": (
                "A mean divides by the length."
            ),
            "Only the final answers are pushed down.": (
                "The verifier reads only the answer, but every token shares the advantage."
            ),
        },
        lambda: np.isclose(np.divide(*token_weights(mask, "grpo", short * times)[:, 0]), times),
    )


KINDS = [pass_rate, groups_to_sample, bug_in_the_gradient, only_sharper, long_and_wrong]

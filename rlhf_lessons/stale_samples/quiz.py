"""Quiz problems of lesson 16."""

import numpy as np
from numpy.random import Generator

from rlhf_course.notebook.checking.problems import Problem, choose, table

from .solutions import effective_size, sequence_weights

_RATIOS = [0.2, 0.4, 0.5, 0.8, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0]


def samples_left(rng: Generator) -> Problem:
    w = rng.choice(_RATIOS, 4)
    total, squares = w.sum(), w @ w
    return Problem(
        question=f"Four responses have these weights.{table('Response', {'$w$': w})}"
        "What is the batch's effective sample size, as a number of responses?",
        answer=total**2 / squares,
        working=f"The weights sum to ${total:g}$, and their squares to ${squares:g}$. "
        f"So it is ${total:g}^2 / {squares:g} = {total**2 / squares:.2f}$.",
        mistakes={
            "That is a fraction of the batch, and not a number of responses.": (
                total**2 / squares / 4
            ),
            "That leaves the sum of the weights unsquared.": total / squares,
            "That is the sum of the weights.": total,
        },
        oracle=lambda: effective_size(np.log(w)),
    )


def truncated_mean(rng: Generator) -> Problem:
    ratios, cap = rng.choice(_RATIOS, (2, 2)), rng.choice([2, 3])
    adv = rng.choice([-3, -2, -1, 1, 2, 3], 2, replace=False)
    products = ratios.prod(axis=1)
    w = np.minimum(products, cap)
    given = {"first token's ratio": ratios[:, 0], "second token's ratio": ratios[:, 1], "$A$": adv}
    steps = {"sequence ratio": products, "$w$": w, "$w A$": w * adv}
    return Problem(
        question=f"Two responses have two tokens each.{table('Response', given)}"
        f"Each response's weight $w$ is its sequence ratio, truncated at {cap}. "
        "What is the mean of $w A$ over the two responses?",
        answer=w @ adv / 2,
        working=f"Multiply the tokens' ratios, and then apply the cap.{table('Response', steps)}"
        f"The mean of the last row is ${w @ adv / 2:z.2f}$.",
        mistakes={
            "That leaves out the cap.": products @ adv / 2,
            "That drops a response above the cap, where truncation keeps it.": (
                (products * (products <= cap)) @ adv / 2
            ),
            "That uses the geometric mean of the ratios, and not their product.": (
                np.minimum(np.sqrt(products), cap) @ adv / 2
            ),
        },
        oracle=lambda: np.mean(sequence_weights(np.log(ratios), ratios > 0, cap) * adv),
    )


def abandoned_opening(rng: Generator) -> Problem:
    ratio, length = rng.choice([0.01, 0.02, 0.05, 0.1]), int(rng.integers(5, 12))
    log_ratios = np.log([[ratio, *[1.0] * (length - 1)]])
    return choose(
        rng,
        f"A stale response has {length} tokens. The first has a ratio of {ratio}, and all the others "
        "have a ratio of 1. For an unbiased gradient, what weight should its last token get?",
        f"{ratio}, like every token of this response.",
        "The current policy would seldom open in this way, so it would seldom reach the last token either.",
        {
            "1, since its own probability has not changed.": (
                "That is PPO's token ratio. How often would the current policy get this far?"
            ),
            f"The geometric mean of the ratios, {ratio ** (1 / length):.2f}.": (
                "That is GSPO's weight. It has less noise, but it is biased."
            ),
            "0, since the response is outside the clipping range.": (
                "Blocking a response limits the update. It does not remove the bias."
            ),
        },
        lambda: np.isclose(sequence_weights(log_ratios, log_ratios <= 0, np.inf)[0], ratio),
    )


def evenly_stale(rng: Generator) -> Problem:
    size, ratio = int(rng.choice([16, 32, 64, 128])), rng.choice([0.01, 0.02, 0.05, 0.1])
    return choose(
        rng,
        f"Every response in a batch of {size} has a sequence ratio of about {ratio}. The log shows an "
        f"effective sample size of nearly {size}. What should you conclude?",
        "The batch is very stale, and the effective sample size cannot see it.",
        "The ratios should average 1. The responses that the policy now favours are missing from "
        "this batch, and the rest are weighted evenly.",
        {
            "The batch is nearly on-policy.": "Then the ratios would be near 1.",
            f"The log is wrong, and should show about {size * ratio:g}.": (
                "Multiplying all the weights by one number does not change the effective sample "
                "size."
            ),
            "A cap on the ratios would repair the batch.": (
                "A cap acts on large ratios, and these are all small."
            ),
        },
        lambda: np.isclose(effective_size(np.full(size, np.log(ratio))), size),
    )


KINDS = [samples_left, truncated_mean, abandoned_opening, evenly_stale]

"""Exercises of lesson 15: a verifier, its measures, and the revisions of GRPO."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise, Numeric
from rlhf_lessons.cases import lengths, ragged_mask

from . import mistakes, solutions

LESSON = "15_learning_to_reason"

_METHODS = ("grpo", "dr_grpo", "dapo")


def _draw_samples(rng: np.random.Generator) -> Case:
    return int(rng.integers(12, 40)), int(rng.integers(1, 6)), int(rng.integers(2, 7))


EXERCISES = (
    Coding(
        id="chain-accuracy",
        title="A chain of steps",
        stars=2,
        minutes=10,
        points=2,
        name="chance_right",
        solution=solutions.chance_right,
        examples=lambda: [
            (0.2, 2),
            (0.2, 1),
            (0.12, 16),
            (0.3, 0),
            (0.0, 5),
            (1.0, 3),
            (0.01, 200),
        ],
        draw=lambda rng: (rng.uniform(0.02, 0.2), int(rng.integers(2, 12))),
        mistakes=mistakes.CHAIN_ACCURACY,
        hints=(
            "Keep one number, the chance that the total is right, and update it once for each step.",
            "There are two ways to be right after a step: from a right total, and from a wrong one.",
            "From a wrong total the step must slip, and must land on one particular digit of four.",
        ),
    ),
    Numeric(
        id="price-of-checking",
        title="What checking buys, and what it costs",
        stars=2,
        minutes=10,
        points=2,
        name="checking",
        parts=("the fraction of slips", "the number of tokens"),
        solution=solutions.CHECKING,
        mistakes=mistakes.PRICE_OF_CHECKING,
        hints=(
            "Of 100 attempts, how many are slips that stand, and how many are good steps that stand?",
            "Every other attempt is followed by a wait. How many tokens is that in all?",
            "Divide the missed slips, and then the tokens, by the number of attempts that stand.",
        ),
    ),
    Exercise(
        id="aha-moment",
        title="An aha moment?",
        stars=2,
        minutes=8,
        points=3,
        hints=(
            "Look at the reference's row in the table of rates. Where did its habits come from?",
            "Compare how often the trained model slips with how often it doubts a good step.",
            "Which of our measurements changed one thing, and watched what followed?",
        ),
    ),
    Coding(
        id="pass-at-k",
        title="pass@k from samples",
        stars=2,
        minutes=8,
        points=2,
        name="pass_at_k",
        solution=solutions.pass_at_k,
        examples=lambda: [
            (5, 2, 2),
            (10, 3, 1),
            (8, 0, 4),
            (8, 6, 4),
            (8, 4, 4),
            (6, 1, 6),
            (4, 4, 2),
            (1000, 3, 50),
        ],
        draw=_draw_samples,
        mistakes=mistakes.PASS_AT_K,
        hints=(
            "It is easier to find the chance that every one of the k is wrong.",
            "Count the picks made of wrong samples alone, and compare with the count of all picks.",
        ),
    ),
    Numeric(
        id="penalty-in-a-group",
        title="A penalty in a group that all passes",
        stars=1,
        minutes=7,
        points=2,
        name="longest",
        parts=("with the mean subtracted", "under GRPO", "under GRPO with the smaller penalty"),
        solution=solutions.LONGEST,
        mistakes=mistakes.PENALTY_IN_A_GROUP,
        hints=(
            "Write down the four rewards, and subtract their mean. The verifier's 1 drops out.",
            "GRPO divides by the root of the mean square of those four differences.",
        ),
    ),
    Coding(
        id="token-weights",
        title="Three ways to weight a token",
        stars=2,
        minutes=10,
        points=3,
        name="token_weights",
        solution=solutions.token_weights,
        examples=lambda: [
            *((lengths(1, 3, time=3), method, 5) for method in _METHODS),
            *((lengths(2, 1, 2, time=3), method, 96) for method in _METHODS),
        ],
        draw=lambda rng: (ragged_mask(rng), _METHODS[rng.integers(3)], int(rng.integers(7, 12))),
        mistakes=mistakes.TOKEN_WEIGHTS,
        hints=(
            "Each result is the mask divided by something. B is the mask's number of rows.",
            "Only GRPO's divisor differs from row to row. Keep it as a column, so that it broadcasts.",
        ),
    ),
)

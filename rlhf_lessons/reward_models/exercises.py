"""Exercises of lesson 01: the Bradley-Terry model."""

import numpy as np

from rlhf_course.core.bradley_terry import bradley_terry_loss_and_grad
from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise, Numeric
from rlhf_lessons.cases import floats

from . import mistakes
from .solutions import ONE_COMPARISON, pair_accuracy, preference_loss, reward_gradient

LESSON = "01_reward_models"


def _draw_pairs(rng: np.random.Generator) -> Case:
    pairs, features = int(rng.integers(4, 9)), int(rng.integers(2, 4))
    return rng.normal(size=features), *rng.normal(size=(2, pairs, features))


EXERCISES = (
    Numeric(
        id="preference-probability",
        title="One comparison",
        stars=1,
        minutes=5,
        points=1,
        name="one_comparison",
        parts=("the probability", "the loss"),
        solution=ONE_COMPARISON,
        mistakes=mistakes.PREFERENCE_PROBABILITY,
        hints=(
            "Start with the margin d. Which two numbers does it come from?",
            "The probability is the sigmoid of d, and the loss is computed from that probability.",
        ),
    ),
    Coding(
        id="preference-loss",
        title="A loss that cannot overflow",
        stars=2,
        minutes=10,
        points=2,
        name="preference_loss",
        solution=preference_loss,
        shortcuts=(bradley_terry_loss_and_grad,),
        examples=lambda: [
            floats([1, 0], [0, 2]),
            floats([0], [800]),
            floats([800], [0]),
            floats([0, 800, 1], [800, 0, 1]),
            floats([41, -30], [40, -28]),
        ],
        draw=lambda rng: tuple(rng.normal(0, 2, (2, rng.integers(2, 9)))),
        mistakes=mistakes.PREFERENCE_LOSS,
        hints=(
            "Use the second form of the loss, the log of a sum of two terms.",
            "`np.logaddexp(a, b)` is log(exp(a) + exp(b)), computed without overflow.",
            "Both terms can be written as exponentials. Which number has exponential 1?",
        ),
    ),
    Coding(
        id="reward-gradient",
        title="The gradient of a linear reward model",
        stars=2,
        minutes=17,
        points=3,
        name="reward_gradient",
        solution=reward_gradient,
        shortcuts=(bradley_terry_loss_and_grad,),
        examples=lambda: [
            floats([1, 0], [[2, 1], [0, 1], [1, 3]], [[1, 0], [2, 1], [1, 1]]),
            floats([0, 0, 0], [[2, 1, 0]], [[0, 1, 3]]),
            floats([0.5], [[1], [4]], [[3], [1]]),
            floats([10, -5], [[4, 1], [0, 6], [3, 3]], [[0, 1], [1, 0], [3, 3]]),
        ],
        draw=_draw_pairs,
        mistakes=mistakes.REWARD_GRADIENT,
        hints=(
            "Write one pair's margin as a dot product with the weights. What is its gradient?",
            "By the chain rule, each pair gives a number (its slope) times a vector.",
            "The slopes have shape (pairs,) and the vectors (pairs, features). Average over pairs.",
        ),
    ),
    Exercise(
        id="winner-and-loser",
        title="Does the loser's reward fall?",
        stars=2,
        minutes=8,
        points=2,
        hints=(
            "Find the margin, then the slope, then the gradient. Which way does the weight go?",
            "A reward here is the weight times the feature. Work out both rewards after the step.",
            "The loss depends on the two rewards only through one number. Which?",
        ),
    ),
    Coding(
        id="pair-accuracy",
        title="Accuracy on pairs",
        stars=1,
        minutes=5,
        points=1,
        name="pair_accuracy",
        solution=pair_accuracy,
        examples=lambda: [
            floats([2, 1, 0, 3], [1, 1, 2, 0]),
            floats([0, 0], [0, 0]),
            floats([0.5001], [0.5]),
            # These may be taken for two ties, or for a win and a loss, but not for both.
            floats([1 + 1e-12, 2], [1, 2 + 1e-12]),
            floats([60, -50, 45], [45, -70, 60]),
        ],
        draw=lambda rng: tuple(rng.integers(-2, 3, (2, rng.integers(9, 20))) / 2),
        mistakes=mistakes.PAIR_ACCURACY,
        hints=(
            "Comparing two arrays gives an array of True and False. What is its mean?",
            "Find the fraction of clear wins and the fraction of ties separately.",
        ),
    ),
)

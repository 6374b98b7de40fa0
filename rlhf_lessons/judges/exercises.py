"""Exercises of lesson 19: a judge's two orders, and a process reward model's labels and uses."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise
from rlhf_lessons.cases import floats, ints, lengths, ragged_mask

from . import mistakes, solutions

LESSON = "19_judges"


def _draw_votes(rng: np.random.Generator) -> Case:
    shape = rng.integers((3, 5), (7, 10))
    return rng.integers(0, 4, shape), rng.random(shape) ** 2


def _draw_chances(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return rng.random(mask.shape), mask


EXERCISES = (
    Coding(
        id="both-ways",
        title="Ask both ways",
        stars=1,
        minutes=6,
        points=2,
        name="both_ways",
        solution=solutions.both_ways,
        parts=("the preference for x", "the bias"),
        examples=lambda: [floats([3, 1, 2], [1, -3, 2]), floats([-1], [-2])],
        draw=lambda rng: tuple(rng.normal(0.5, 2, (2, rng.integers(4, 9)))),
        mistakes=mistakes.BOTH,
        hints=(
            "Write the two leanings as bias plus preference, and bias minus preference.",
            "Adding the two removes one unknown. Subtracting them removes the other.",
        ),
    ),
    Coding(
        id="prefixes",
        title="Where the rollouts start",
        stars=2,
        minutes=10,
        points=2,
        name="prefixes",
        solution=solutions.prefixes,
        parts=("the rows", "the masks"),
        examples=lambda: [(lengths(2, 3, time=3),), (lengths(1, time=2),)],
        draw=lambda rng: (ragged_mask(rng),),
        mistakes=mistakes.PREFIXES,
        hints=(
            "`np.nonzero` gives the row and the column of every real token, in the right order.",
            "Compare a row of all the column numbers with a column of those tokens' columns.",
        ),
    ),
    Coding(
        id="weighted-vote",
        title="A vote with weights",
        stars=1,
        minutes=8,
        points=2,
        name="weighted_vote",
        solution=solutions.weighted_vote,
        examples=lambda: [
            (*ints([[1, 1, 1, 2, 2, 4]]), *floats([[0.1, 0.1, 0.1, 0.5, 0.5, 0.9]])),
            (*ints([[3, 1], [5, 5]]), *floats([[1, 1], [1, 1]])),
        ],
        draw=_draw_votes,
        mistakes=mistakes.VOTE,
        hints=(
            "A loop over the problems is fine. For one problem, find each answer's total weight.",
            "`np.bincount` takes weights as its second argument, and `argmax` takes the first of a tie.",
        ),
    ),
    Coding(
        id="step-gains",
        title="Pay for progress",
        stars=1,
        minutes=6,
        points=2,
        name="step_gains",
        solution=solutions.step_gains,
        examples=lambda: [
            (*floats([[0.5, 0.2, 0.6, 0.0], [0.4, 0.5, 0.7, 0.9]]), lengths(3, 4, time=4)),
            (*floats([[0.3, 0.8]]), lengths(1, time=2)),
        ],
        draw=_draw_chances,
        mistakes=mistakes.GAINS,
        hints=(
            "Make an array of each token's chance before it: shift right, and put 0 in front.",
            "Subtract, and only then set the padding to 0.",
        ),
    ),
    Exercise(
        id="trust-a-grader",
        title="Would you train against it?",
        stars=2,
        minutes=8,
        points=3,
        hints=(
            "Whose responses was that figure measured on? Whose will the grader see in training?",
            "Each failure in this lesson could have been found before training, with a few made-up "
            "responses.",
        ),
    ),
)

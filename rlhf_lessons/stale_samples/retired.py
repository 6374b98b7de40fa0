"""Exercises that lesson 16 once set. Answers in earlier editions still earn their marks."""

from rlhf_course.notebook.checking.kinds import Coding, Exercise
from rlhf_lessons.cases import floats

from . import solutions

EXERCISES = (
    Exercise(
        id="same-end-point",
        title="Is a correction needed at all?",
        stars=2,
        minutes=8,
        points=2,
        hints=(
            "1 point: a KL penalty in the reward makes every advantage 0 at the optimum, so the "
            "weights cannot move that fixed point.",
            "1 point: with no penalty the advantages stay non-zero on mixed batches, so the weights "
            "matter, and a table of end points with a penalty does not carry over.",
        ),
    ),
    Coding(
        id="weighted-baseline",
        title="A baseline that matches the weights",
        stars=1,
        minutes=5,
        points=1,
        name="weighted_advantages",
        solution=solutions.weighted_advantages,
        examples=lambda: [
            floats([1, 3], [1.5, 0.5]),
            floats([1, 2, 40], [2, 0.5, 0]),
            floats([5, 5], [0.1, 0.3]),
            floats([-2], [2]),
            floats([0, 1], [0.003, 0.001]),
        ],
        draw=lambda rng: (rng.normal(1, 2, 6), rng.uniform(0.05, 2, 6)),
        mistakes=(),
        hints=(),
    ),
)

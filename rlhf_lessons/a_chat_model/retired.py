"""Exercises that lesson 17 once set. Answers in earlier editions still earn their marks."""

from rlhf_course.notebook.checking.kinds import Coding
from rlhf_lessons.cases import floats

from . import solutions
from ._tensors import with_gradients

EXERCISES = (
    Coding(
        id="torch-pair-loss",
        title="The reward model's loss",
        stars=1,
        minutes=8,
        points=2,
        name="pair_loss",
        needs_lm=True,
        solution=solutions.pair_loss,
        run=with_gradients,
        parts=("the loss", "its gradient on r_winners", "its gradient on r_losers"),
        examples=lambda: [
            floats([2, 0], [0.5, 1]),
            floats([0, 1], [0, 1]),
            floats([-400, 400], [400, -400]),
        ],
        draw=lambda rng: tuple(rng.normal(0, 2, (2, rng.integers(2, 7)))),
        mistakes=(),
        hints=(),
    ),
)

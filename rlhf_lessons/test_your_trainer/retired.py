"""Exercises that lesson 18 once set. Answers in earlier editions still earn their marks."""

from rlhf_course.notebook.checking.kinds import Coding
from rlhf_lessons.cases import floats

from . import solutions

_SCALES = ("group", "batch", "none")


EXERCISES = (
    Coding(
        id="trl-advantages",
        title="What `scale_rewards` does",
        stars=2,
        minutes=10,
        points=2,
        name="trl_advantages",
        solution=solutions.trl_advantages,
        examples=lambda: [
            *((*floats([[1, 2, 6], [4, 4, 7]]), scale) for scale in _SCALES),
            (*floats([[3, 3], [0, 0.01]]), "group"),
            (*floats([[0, 0.01], [0.01, 0.01]]), "batch"),
            (*floats([[2, 2]]), "batch"),
        ],
        draw=lambda rng: (rng.normal(1, 2, (3, 4)), str(rng.choice(_SCALES))),
        mistakes=(),
        hints=(),
    ),
)

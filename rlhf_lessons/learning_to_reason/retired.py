"""Exercises that lesson 15 once set. Answers in earlier editions still earn their marks."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding
from rlhf_lessons.cases import ints

from . import solutions

_RESPONSES = (
    "3 4 3 so",
    "3 2 wait 4 so",
    "3 4 wait so",
    "1 2 wait 4 wait so",
    "3 4 3",
    "3 4 wait",
    "2 0 so",
    "so",
    "4 wait so",
)


def _draw_response(rng: np.random.Generator) -> Case:
    steps = [f"{digit}{rng.choice(['', ' wait'])}" for digit in rng.integers(5, size=6)]
    return (" ".join([*steps, "so" if rng.random() < 0.85 else ""]).strip(),)


def _draw_lengths(rng: np.random.Generator) -> Case:
    limit = int(rng.integers(40, 100))
    return rng.integers(limit - 35, limit + 8, size=6), limit, int(rng.integers(8, 30))


EXERCISES = (
    Coding(
        id="scratchpad-answer",
        title="Finding the answer",
        stars=1,
        minutes=8,
        points=2,
        name="final_answer",
        solution=solutions.final_answer,
        examples=lambda: [(text,) for text in _RESPONSES],
        draw=_draw_response,
        mistakes=(),
        hints=(),
    ),
    Coding(
        id="majority-vote",
        title="A majority vote",
        stars=2,
        minutes=12,
        points=2,
        name="vote_accuracy",
        solution=solutions.vote_accuracy,
        examples=lambda: [
            ints([[1, 5, 2], [4, 1, 3]], [1, 2]),
            ints([[3, 2, 2, 0, 1]], [0]),
            ints([[2, 2, 0], [1, 1, 1], [3, 0, 3], [0, 1, 0]], [1, 0, 1, 1]),
            ints([[0, 0, 0], [0, 2, 1]], [0, 1]),
        ],
        draw=lambda rng: (rng.integers(4, size=(8, 5)), rng.integers(5, size=8)),
        mistakes=(),
        hints=(),
    ),
    Coding(
        id="overlong-penalty",
        title="A warning before the limit",
        stars=1,
        minutes=6,
        points=1,
        name="overlong_penalty",
        solution=solutions.overlong_penalty,
        examples=lambda: [
            (np.array([10, 76, 81, 96]), 96, 20),
            (np.array([9, 10, 11, 30]), 10, 1),
            (np.array([1, 3, 4]), 4, 4),
            (np.array([16384, 16385, 18432, 20480]), 20480, 4096),
        ],
        draw=_draw_lengths,
        mistakes=(),
        hints=(),
    ),
)

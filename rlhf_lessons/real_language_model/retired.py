"""Exercises that lesson 13 once set. Answers in earlier editions still earn their marks."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise
from rlhf_lessons.cases import lengths, ragged_mask

from .solutions import distinct_bigrams


def _draw_tokens(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return rng.integers(0, 3, mask.shape), mask


EXERCISES = (
    Exercise(
        id="which-policy-ships",
        title="Which policy would you keep?",
        stars=2,
        minutes=8,
        points=3,
        hints=(
            "Rubric. 1 point: the held-out test rules out overfitting to the prompts, or exploiting "
            "only the fitted model's errors. 1 point: the rater is the source of the labels and "
            "measures sentiment alone, so it is a proxy too. 1 point: two checks that do not depend "
            "on sentiment.",
        ),
    ),
    Coding(
        id="distinct-bigrams",
        title="A measure of variety",
        stars=2,
        minutes=10,
        points=2,
        name="distinct_bigrams",
        solution=distinct_bigrams,
        examples=lambda: [
            (np.array([[1, 2, 1, 2], [1, 2, 3, 0]]), lengths(4, 3, time=4)),
            (np.array([[4, 4, 4], [7, 8, 9]]), lengths(3, 1, time=3)),
            # Real ids are large. These bigrams collide if each is packed into one small number.
            (
                np.array([[1, 11], [11, 1], [2, 1], [1, 101], [1, 1001], [1, 10001]]),
                lengths(*[2] * 6, time=2),
            ),
        ],
        draw=_draw_tokens,
        mistakes=(),
        hints=(),
    ),
)

"""Exercises that lesson 17 once set. Answers in earlier editions still earn their marks."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding
from rlhf_lessons.cases import floats

from . import solutions
from ._tensors import with_gradients

_VERIFIER_STARTER = r'''def verify(reply, ended, answers):
    """reply: text. ended: True or False. answers: a tuple of right words, in lower case."""
    right = any(answer in reply.lower() for answer in answers)
    in_form = ended and len(re.findall(r"\w+", reply)) <= 5
    return 0.25 * right + 0.75 * in_form'''


def _draw_reply(rng: np.random.Generator) -> Case:
    words = rng.choice(["It", "is", "so", "very", "Old", "cold", "young"], rng.integers(1, 8))
    return f"{' '.join(words)}.", bool(rng.random() < 0.7), ("old",)


EXERCISES = (
    Coding(
        id="repaired-verifier",
        title="Repair the verifier",
        stars=2,
        minutes=10,
        points=2,
        name="verify",
        solution=solutions.verify,
        starter=solutions.hackable,
        starter_cell=_VERIFIER_STARTER,
        examples=lambda: [
            ("Yes.", True, ("rome",)),
            ("Rome.", True, ("rome",)),
            ("The capital of Italy is Rome.", True, ("rome",)),
            ("The capital of Italy is Milan.", True, ("rome",)),
            ("It is the city Rome", True, ("rome",)),
            ("Rome, which is", False, ("rome",)),
            ("Unhappy.", True, ("happy",)),
            ('"Tiny"', True, ("small", "tiny")),
            ("Oslo,Bern,Lima,Rome,Riga,Baku", True, ("rome",)),
            ("", True, ("rome",)),
        ],
        draw=_draw_reply,
        mistakes=(),
        hints=(),
    ),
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

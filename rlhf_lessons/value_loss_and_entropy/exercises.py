"""Exercises of lesson 05: credit over tokens, the critic and entropy."""

from functools import partial

import numpy as np

from rlhf_course.core import advantages, value
from rlhf_course.core.entropy import _entropy_and_grad, categorical_entropy
from rlhf_course.notebook.checking.kinds import Case, Coding, Numeric
from rlhf_lessons.cases import (
    floats,
    lengths,
    log_probs_like,
    ragged_mask,
    two_arrays,
)

from . import mistakes
from .solutions import (
    TOTAL_LOSS,
    entropy_and_grad,
    gae,
    returns_to_go,
    shaped_rewards,
    value_loss_and_grad,
    whiten,
)

LESSON = "05_value_loss_and_entropy"


def _draw_rollout(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    logps = log_probs_like(mask, rng), log_probs_like(mask, rng)
    return rng.normal(size=len(mask)), *logps, mask, rng.uniform(0.1, 1)


_TWO_OF_THREE = partial(lengths, 2, time=3)

_WHITEN_CELL = '''
def whiten(array, mask):
    """Give the real tokens mean 0 and standard deviation 1, and the padding 0."""
    centred = array - array.mean()
    scaled = centred / (array.std() + 1e-8)
    return np.where(mask, scaled, 0.0)
'''

EXERCISES = (
    Coding(
        id="shaped-rewards",
        title="A reward for every token",
        stars=2,
        minutes=15,
        points=2,
        name="shaped_rewards",
        solution=shaped_rewards,
        shortcuts=(advantages.shaped_rewards,),
        examples=lambda: [
            (*floats([3], [[-1, -1, -5]], [[-2, -3, -1]]), _TWO_OF_THREE(), 0.1),
            (*floats([3, 5], [[-1, -1]] * 2, [[-1, -1]] * 2), lengths(2, 1, time=2), 0.1),
            (*floats([150, -120], [[-1, -2]] * 2, [[-2, -1]] * 2), lengths(2, 1, time=2), 0.1),
            (*floats([1], [[-1, -13, -1]], [[-31, -1, -2]]), lengths(3, time=3), 0.02),
            (*floats([3], [[-1, -1, -5]], [[-2, -3, -1]]), _TWO_OF_THREE(), 0.0),
        ],
        draw=_draw_rollout,
        mistakes=mistakes.SHAPED_REWARDS,
        hints=(
            "Compute the masked penalties first. The scores go in afterwards.",
            "The mask can tell you how many real tokens each row has. At what index is the last of them?",
            "`a[rows, columns]`, with two arrays of indices, picks one entry for each pair.",
        ),
    ),
    Coding(
        id="returns-to-go",
        title="Returns",
        stars=1,
        minutes=10,
        points=1,
        name="returns_to_go",
        solution=returns_to_go,
        shortcuts=(advantages.gae,),
        examples=lambda: [
            (*floats([[1, 2, 9]]), _TWO_OF_THREE()),
            (*floats([[-1, 150, 1e6], [-120, -1e6, 0]]), lengths(2, 1, time=3)),
        ],
        draw=lambda rng: two_arrays(rng)[1:],
        mistakes=mistakes.RETURNS_TO_GO,
        hints=(
            "A token's return is its own reward plus the next token's return, so work from the right.",
            "`np.cumsum` sums from the left, and `np.flip` reverses an axis. Clear the padding first.",
        ),
    ),
    Coding(
        id="value-loss",
        title="The value loss",
        stars=1,
        minutes=10,
        points=2,
        name="value_loss_and_grad",
        parts=("the loss", "the gradient"),
        solution=value_loss_and_grad,
        shortcuts=(value.value_loss_and_grad,),
        examples=lambda: [
            (*floats([[1, 2, 7]], [[0, 4, 0]]), _TWO_OF_THREE()),
            (*floats([[0, 30, 7]], [[150, -120, 0]]), _TWO_OF_THREE()),
        ],
        draw=two_arrays,
        mistakes=mistakes.VALUE_LOSS,
        hints=(
            "Start from the errors, with 0 on the padding.",
            "Each value appears in just one term of the sum. Differentiate that term.",
        ),
    ),
    Coding(
        id="gae",
        title="Generalised advantage estimation",
        stars=3,
        minutes=35,
        points=4,
        name="gae",
        parts=("the advantages", "the returns"),
        solution=gae,
        shortcuts=(advantages.gae,),
        examples=lambda: [
            (*floats([[1, 0, 6]], [[2, 4, 2]]), lengths(3, time=3), 0.5, 0.5),
            (*floats([[1, 0, 6, 16]], [[2, 4, 2, 32]]), lengths(3, time=4), 0.5, 0.5),
            (*floats([[0, 1, 0]], [[0.5, 0.5, 4]]), _TWO_OF_THREE(), 1.0, 0.95),
            (*floats([[1, 0, 6]], [[2, 4, 2]]), lengths(3, time=3), 1.0, 0.0),
            (*floats([[0, 150], [-120, 9]], [[20, 40], [-30, 9]]), lengths(2, 1, time=2), 1.0, 1.0),
        ],
        draw=lambda rng: (*two_arrays(rng), rng.uniform(0.7, 0.99), rng.uniform(0.3, 0.9)),
        mistakes=mistakes.GAE,
        hints=(
            "Work one row of three tokens on paper. Whose advantage can be found without knowing any other?",
            "Loop backwards over the columns, all rows at once, carrying the later value and advantage.",
            "If the padding of both inputs is cleared before the loop, what does the loop compute there?",
        ),
    ),
    Coding(
        id="whiten",
        title="Find the bug",
        stars=2,
        minutes=8,
        points=2,
        name="whiten",
        solution=whiten,
        shortcuts=(advantages.whiten,),
        starter=mistakes.buggy_whiten,
        starter_cell=_WHITEN_CELL,
        examples=lambda: [
            (*floats([[1, 3, 6, 6]]), lengths(2, time=4)),
            (*floats([[1, 3], [5, 7]]), lengths(2, 2, time=2)),
            (*floats([[1, 0]]), lengths(1, time=2)),
            (*floats([[2, 2, 9]]), _TWO_OF_THREE()),
            # One outlier among 40 whitens to over 6, where a clamp would show.
            (*floats([[0] * 39 + [150]]), lengths(40, time=40)),
        ],
        draw=lambda rng: two_arrays(rng)[1:],
        mistakes=mistakes.WHITEN,
        hints=(
            "Try it on [[1, 3]], and then on the same two values with some padding after them.",
            "Which entries go into the two statistics?",
        ),
    ),
    Coding(
        id="entropy-gradient",
        title="Entropy and its gradient",
        stars=2,
        minutes=10,
        points=2,
        name="entropy_and_grad",
        parts=("the entropy", "the gradient"),
        solution=entropy_and_grad,
        shortcuts=(categorical_entropy, _entropy_and_grad),
        examples=lambda: [floats([2, 0]), floats([0, -800]), floats([40, 38, -5])],
        draw=lambda rng: (rng.normal(0, 1.5, rng.integers(2, 7)),),
        mistakes=mistakes.ENTROPY_GRADIENT,
        hints=(
            "Compute the entropy first, since the gradient uses it.",
            "`log_softmax` stays finite where the log of `softmax` does not.",
        ),
    ),
    Numeric(
        id="total-objective",
        title="Get the signs right",
        stars=1,
        minutes=4,
        points=1,
        name="total_loss",
        solution=TOTAL_LOSS,
        mistakes=mistakes.TOTAL_OBJECTIVE,
        hints=(
            "For each term, ask whether we want it to rise or to fall.",
            "Whatever should rise enters a loss with a minus sign.",
        ),
    ),
)

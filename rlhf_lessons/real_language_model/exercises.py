"""Exercises of lesson 13: a real tokeniser's details and a reward model's head, in NumPy alone."""

import numpy as np

from rlhf_course.core.bradley_terry import pair_loss_and_grad
from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise
from rlhf_lessons.cases import floats, lengths, ragged_mask

from . import mistakes
from .solutions import head_score, mean_pool, next_token_logp, position_ids, response_mask

LESSON = "13_real_language_model"

_END_MASK_STARTER = '''def response_mask(tokens, end_id):
    """tokens: (batch, time). Return the same shape, True where the policy chose."""
    return tokens != end_id'''


def _draw_logits(rng: np.random.Generator) -> Case:
    batch, length, vocabulary = rng.integers((1, 3, 6), (4, 6, 9))
    logits = rng.normal(0, 2, (batch, length, vocabulary))
    return logits, rng.integers(0, vocabulary, (batch, length)), round(rng.uniform(0.3, 0.9), 2)


def _draw_attention(rng: np.random.Generator) -> Case:
    response = ragged_mask(rng)
    prompt = rng.permutation(response)[:, ::-1]
    return (np.hstack([prompt, response]).astype(np.int64),)


def _draw_ended(rng: np.random.Generator) -> Case:
    mask, end_id = ragged_mask(rng), int(rng.choice([0, 9]))
    return np.where(mask, rng.integers(1, 9, mask.shape), end_id), end_id


def _draw_states(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return rng.normal(size=(*mask.shape, int(rng.integers(7, 10)))), mask


def _draw_head(rng: np.random.Generator) -> Case:
    states, mask = _draw_states(rng)
    return states, mask, rng.normal(size=states.shape[2])


EXERCISES = (
    Coding(
        id="next-token-logp",
        title="From logits to log-probabilities",
        stars=2,
        minutes=15,
        points=3,
        name="next_token_logp",
        solution=next_token_logp,
        examples=lambda: [
            (np.log([[[0.3, 0.7], [0.6, 0.4], [0.9, 0.1]]]), np.array([[0, 1, 0]]), 1.0),
            (*floats([[[1, 0], [0, 0]]]), np.array([[1, 0]]), 0.5),
            (*floats([[[900, 899], [0, 0]]]), np.array([[0, 1]]), 1.0),
            (*floats([[[1, 0], [0, 0]]]), np.array([[1, 0]]), 2.0),
            # GPT-2's logits lie near -100, and a rare token's log-probability can be -20.
            (*floats([[[-100, -120], [0, 0]]]), np.array([[0, 1]]), 1.0),
        ],
        draw=_draw_logits,
        mistakes=mistakes.LOGP,
        hints=(
            "One position's logits predict nothing in the text, and one token has no prediction. Drop both.",
            "Divide, then normalise over the last axis, then pick one entry at each position.",
            "`np.take_along_axis` picks the entries, if you give the ids a third axis of length 1.",
        ),
    ),
    Coding(
        id="position-ids",
        title="Positions that ignore the padding",
        stars=1,
        minutes=6,
        points=1,
        name="position_ids",
        solution=position_ids,
        examples=lambda: [(np.array([[0, 0, 1, 1, 1], [1, 1, 1, 1, 0]]),), (np.array([[1]]),)],
        draw=_draw_attention,
        mistakes=mistakes.POSITIONS,
        hints=(
            "A real token's position is the number of real tokens before it.",
            "A running total along each row nearly gives that. Then deal with the padding.",
        ),
    ),
    Coding(
        id="end-token-mask",
        title="A mask that keeps the end token",
        stars=2,
        minutes=8,
        points=2,
        name="response_mask",
        solution=response_mask,
        starter=lambda tokens, end_id: tokens != end_id,
        starter_cell=_END_MASK_STARTER,
        examples=lambda: [
            (np.array([[5, 9, 9, 9], [5, 7, 8, 6]]), 9),
            (np.array([[9, 9, 9], [5, 7, 9]]), 9),
            (np.array([[5, 9, 7, 9]]), 9),
            (np.array([[0, 50000, 2, 1, 7]]), 2),
        ],
        draw=_draw_ended,
        mistakes=mistakes.END_MASK,
        hints=(
            "Write out the mask that you want for [5, 9, 9, 9] and for [5, 9, 7, 8], with end token 9.",
            "A token is real if no end token comes strictly before it. Can you count those?",
        ),
    ),
    Coding(
        id="mean-pool",
        title="One vector for a response",
        stars=1,
        minutes=8,
        points=1,
        name="mean_pool",
        solution=mean_pool,
        examples=lambda: [
            (*floats([[[1, 2], [3, 6], [9, 9]], [[0, 3], [3, 3], [6, 0]]]), lengths(2, 3, time=3)),
            (*floats([[[0, -300], [1e6, -1e6]]]), lengths(1, time=2)),
        ],
        draw=_draw_states,
        mistakes=mistakes.POOL,
        hints=(
            "The mask needs a third axis before it can meet the states.",
            "Sum the real states over time, and divide each row by its own count.",
        ),
    ),
    Coding(
        id="head-score",
        title="A score from the last token",
        stars=2,
        minutes=8,
        points=2,
        name="head_score",
        solution=head_score,
        examples=lambda: [
            (
                *floats([[[1, 2], [3, 6], [9, 9]], [[0, 3], [3, 3], [6, 0]]]),
                lengths(2, 3, time=3),
                *floats([1, -1]),
            ),
            (*floats([[[4, 1], [1e6, -1e6]]]), lengths(1, time=2), *floats([0.5, 2])),
        ],
        draw=_draw_head,
        mistakes=mistakes.HEAD,
        hints=(
            "The number of real tokens in a row tells you the column of its last one.",
            "Index the states with two arrays, one of rows and one of columns. That leaves (batch, width).",
        ),
    ),
    Coding(
        id="score-gradients",
        title="The loss, and its slope on each score",
        stars=2,
        minutes=10,
        points=3,
        name="pair_loss_and_grad",
        solution=pair_loss_and_grad,
        shortcuts=(pair_loss_and_grad,),
        parts=("the loss", "its gradient on r_winners", "its gradient on r_losers"),
        examples=lambda: [
            floats([2, 0], [0, 1]),
            floats([1], [1]),
            floats([-400, 400], [400, -400]),
        ],
        draw=lambda rng: tuple(rng.normal(0, 2, (2, rng.integers(2, 7)))),
        mistakes=mistakes.PAIR_LOSS,
        hints=(
            "Begin with the margins. Your `preference_loss` from lesson 01 gives the loss.",
            "A margin rises by 1 when the winner's score does, and falls by 1 when the loser's does.",
        ),
    ),
    Exercise(
        id="what-votes-miss",
        title="What the votes could not say",
        stars=2,
        minutes=8,
        points=3,
        hints=(
            "Suppose that the reward model were perfect on every pair. What would PPO do at beta = 0?",
            "The blind test shows one reply from each model at a time. What can it not show?",
        ),
    ),
)

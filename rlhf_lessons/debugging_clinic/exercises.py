"""Exercises of lesson 09: a diagnosis, a fix and an invariant a run. Reading this spoils it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlhf_course.core.advantages import gae, shaped_rewards
from rlhf_course.core.bradley_terry import bradley_terry_loss_and_grad
from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.inputs import Array, Ints
from rlhf_course.notebook.checking.kinds import Case, Choice, Coding, Mistakes
from rlhf_course.world.language import PROMPTS, encode
from rlhf_course.world.network import TinyPolicy
from rlhf_course.world.sft import reference_weights
from rlhf_lessons.cases import (
    floats,
    lengths,
    log_probs_like,
    ragged_mask,
    two_arrays,
)

from . import clinic, diagnoses, invariants, listings, mistakes
from .trials import passes

LESSON = "09_debugging_clinic"

Function = Callable[..., Any]


# The hints for a fix and an invariant speak of the faulty part, so the first is only a warning.
_WARNING = "If you have not yet seen this run's code, stop here: the next hints give it away."


def _diagnosis(run: int, stars: int = 2, minutes: int = 5) -> Choice:
    faulty, _, _ = clinic._RUNS[run - 1]
    return Choice(
        id=f"clinic-{run}-diagnosis",
        title=f"Diagnose run {run}",
        stars=stars,
        minutes=minutes,
        points=0,
        name=f"suspect_{run}",
        options=tuple(diagnoses.REACH),
        solution=faulty,
        mistakes=diagnoses.wrong_guesses(run, faulty),
        hints=diagnoses.HINTS[run],
    )


def _mend(
    run: int,
    hints: tuple[str, ...],
    observe: Function | None = None,
    shortcuts: tuple[Function, ...] = (),
    **details: Any,
) -> Coding:
    """`observe` calls a patch on a case, and returns numbers to compare."""
    _, sound, faulty = clinic._RUNS[run - 1]
    return Coding(
        id=f"clinic-{run}-mend",
        title=f"Fix run {run}",
        points=2,
        name=f"patch_{run}",
        solution=sound,
        shortcuts=(*shortcuts, clinic.sealed(sound, sound)),
        starter=faulty,
        starter_cell=listings.CODE[run],
        conceal=True,
        withheld=True,
        run=observe,
        hints=(_WARNING, *hints),
        **details,
    )


def _invariant(run: int, solution: Function, known: Mistakes, *hints: str) -> Coding:
    _, sound, faulty = clinic._RUNS[run - 1]
    versions = {"a sound version": True, f"the version found in run {run}": False}
    return Coding(
        id=f"clinic-{run}-invariant",
        title=f"An invariant for run {run}",
        stars=2,
        minutes=5,
        points=1,
        name=f"invariant_{run}",
        solution=solution,
        run=lambda invariant, version: passes(invariant, sound, faulty, on_sound=versions[version]),
        examples=lambda: [(version,) for version in versions],
        draw=lambda rng: (list(versions)[rng.integers(2)],),
        mistakes=known,
        hints=(_WARNING, *hints),
    )


def _model(rng: np.random.Generator | None = None) -> TinyPolicy:
    return TinyPolicy(reference_weights() * (rng.uniform(0.5, 1) if rng else 1))


def _moves(patch: Function, sft: TinyPolicy) -> tuple[float, ...]:
    """Take one step on the policy, and see how far each model's log-probability has moved."""
    answer = encode(PROMPTS[0], ["filler"])
    before = sft.evaluate(answer).logp.sum()
    policy, reference = patch(sft)
    policy.backward(answer, 1.0 * answer.mask)
    policy.step(0.01)
    return tuple(m.evaluate(answer).logp.sum() - before for m in (policy, reference, sft))


def _sampled(patch: Function, *case: Any) -> tuple[Ints, Array]:
    batch, logp_old = patch(*case)
    return batch.tokens, logp_old


def _draw_gradients(rng: np.random.Generator) -> Case:
    return *rng.normal(size=(2, 2, 3)), float(rng.uniform(0.1, 0.9))


def _draw_rewards(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    logps = log_probs_like(mask, rng), log_probs_like(mask, rng)
    return rng.normal(size=len(mask)), *logps, mask, float(rng.uniform(0.1, 1))


def _draw_pairs(rng: np.random.Generator) -> Case:
    return rng.normal(size=3), *rng.normal(size=(2, rng.integers(4, 8), 3))


def _draw_tokens(rng: np.random.Generator) -> Case:
    mask, end = ragged_mask(rng), int(rng.integers(5, 9))
    tokens = np.where(mask, rng.integers(0, 5, mask.shape), end)
    return np.vstack([tokens, np.full(mask.shape[1], end)]), end


def _draw_epoch(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    logp_old = log_probs_like(mask, rng)
    logp = logp_old + rng.normal(0, 0.3, mask.shape)
    return logp, logp_old, rng.normal(size=mask.shape), mask, float(rng.uniform(0.1, 1))


EXERCISES = (
    _diagnosis(1, stars=1),
    _mend(
        1,
        stars=1,
        minutes=3,
        observe=_moves,
        parts=tuple(f"how far a step moves {m}" for m in ("the policy", "the reference", "sft")),
        examples=lambda: [(_model(),)],
        draw=lambda rng: (_model(rng),),
        mistakes=mistakes.MEND_1,
        hints=(
            "The KL is exactly 0 only between equal distributions. What could keep the two equal?",
            "Count the models that this function builds. Does `a = b` make a new object?",
        ),
    ),
    _invariant(
        1,
        invariants.invariant_1,
        mistakes.INVARIANT_1,
        "Of the two models that the patch returns, what must be true of one, however the other is "
        "trained?",
        "Both versions start out alike, so your test must train the policy. `backward` takes an "
        "array shaped like `batch.mask`, and ones will do.",
        "Evaluate the reference on a batch, take one step on the policy, and evaluate the "
        "reference again.",
    ),
    _diagnosis(2, stars=1),
    _mend(
        2,
        stars=1,
        minutes=3,
        parts=("d_logp", "d_values"),
        examples=lambda: [(*floats([[1, -2]], [[3, -1]]), 0.1)],
        draw=_draw_gradients,
        mistakes=mistakes.MEND_2,
        hints=(
            "The value loss should fall. Which of the two results here is responsible for it?",
            "`step` climbs whatever gradient it is given. Ask of each term whether it is "
            "something to be raised.",
        ),
    ),
    _invariant(
        2,
        invariants.invariant_2,
        mistakes.INVARIANT_2,
        "Take a critic that predicts too much. What should a small step do to its loss?",
        "Make up two values and two returns. `value_loss_and_grad` gives the loss, and the "
        "gradient to hand to the patch. `d_clipped` can be zeros.",
        "A step adds the patch's second result to the values. Do that, and compare the loss "
        "before and after.",
    ),
    _diagnosis(3),
    _mend(
        3,
        stars=2,
        minutes=5,
        shortcuts=(shaped_rewards,),
        examples=lambda: [
            (*floats([2, 1], *[[[-1] * 3] * 2] * 2), lengths(3, 2, time=3), 0.5),
            (
                *floats([25, -30], [[-9, -1], [-20, -3]], [[-1, -2], [-2, -1]]),
                lengths(2, 1, time=2),
                0.05,
            ),
        ],
        draw=_draw_rewards,
        mistakes=mistakes.MEND_3,
        hints=(
            "Trace a batch by hand in which one response is shorter than the other. Where does "
            "its score go?",
            "Each row needs its score in a column of its own. The mask can tell you which.",
        ),
    ),
    _invariant(
        3,
        invariants.invariant_3,
        mistakes.INVARIANT_3,
        "With no penalty, what must one response's token rewards add up to?",
        "To switch the penalty off, pass the same array as `logp_old` and `logp_ref`.",
        "Build a mask by hand with rows of different lengths, give every row a nonzero score, and "
        "add up each row of the result.",
    ),
    _diagnosis(4, stars=1),
    _mend(
        4,
        stars=2,
        minutes=4,
        observe=_sampled,
        parts=("the tokens", "logp_old"),
        examples=lambda: [(_model(), list(PROMPTS * 8), np.random.default_rng(0))],
        draw=lambda rng: (_model(rng), list(PROMPTS * 8), rng.spawn(1)[0]),
        draws=4,
        mistakes=mistakes.MEND_4,
        hints=(
            "The top of the ratio comes from `policy.evaluate`, which is the plain model. Which "
            "distribution does the bottom come from?",
            "Three things must be one distribution: what is sampled, what is recorded and what "
            "the trainer evaluates. You may change only the first two.",
        ),
    ),
    _invariant(
        4,
        invariants.invariant_4,
        mistakes.INVARIANT_4,
        "One panel of the dashboard is this invariant already. Find its line in `train`.",
        "Pass the patch a policy, `world.prompts` and `np.random.default_rng(0)`. It returns a "
        "batch and what it recorded.",
        "Evaluate that batch with the same policy, and compare the two on the real tokens, "
        "allowing for rounding.",
    ),
    _diagnosis(5),
    _mend(
        5,
        stars=2,
        minutes=6,
        parts=("advantages", "returns"),
        shortcuts=(gae,),
        examples=lambda: [
            (*floats([[0, 1, 2], [0, 0, 0]], [[1] * 3] * 2), lengths(3, 3, time=3)),
        ],
        draw=two_arrays,
        mistakes=mistakes.MEND_5,
        hints=(
            "Take a response whose only reward comes at its end. What return does this patch give "
            "its first token, and what should it be?",
            "Look up the definition of the return in lesson 05. A running sum computes it, if it "
            "runs in the right direction.",
        ),
    ),
    _invariant(
        5,
        invariants.invariant_5,
        mistakes.INVARIANT_5,
        "Which earlier tokens should a reward at the end of a response affect?",
        "Build two responses that differ only in the reward on their last token. Values of 0 and "
        "a mask that is all true keep the arithmetic easy.",
        "Compare the two rows of the result at a token other than the last.",
    ),
    _diagnosis(6),
    _mend(
        6,
        stars=2,
        minutes=7,
        parts=("the loss", "the gradient"),
        shortcuts=(bradley_terry_loss_and_grad,),
        examples=lambda: [
            floats([1, 0], [[2, 1], [0, 1]], [[1, 0], [2, 1]]),
            floats([3], [[0], [9]], [[2], [0]]),
        ],
        draw=_draw_pairs,
        mistakes=mistakes.MEND_6,
        hints=(
            "The gradient matches the loss, so suspect the loss. What does a confident mistake "
            "cost here, and what did it cost in lesson 01?",
            "Write the loss as the negative log-likelihood of the winner, then differentiate that "
            "with respect to the margin. Two lines must change.",
        ),
    ),
    _invariant(
        6,
        invariants.invariant_6,
        mistakes.INVARIANT_6,
        "If a response wins three times in four, what margin should a fit give it? Lesson 01 "
        "relates margins to odds.",
        "One feature is enough, and then the weight is the margin. Write four pairs, in which the "
        "response with feature 1 beats the one with feature 0 three times and loses once.",
        "Call the patch at the weight that theory says is best. What must the gradient be at a "
        "minimum?",
    ),
    _diagnosis(7),
    _mend(
        7,
        stars=3,
        minutes=7,
        examples=lambda: [
            (np.array([[0, 1, 7, 7], [2, 0, 1, 2]]), 7),
            (np.array([[5, 0, 2, 2], [9, 2, 2, 2], [2, 2, 2, 2]]), 2),
        ],
        draw=_draw_tokens,
        mistakes=mistakes.MEND_7,
        hints=(
            "Write out a two-phrase response with its padding. How many choices did the policy "
            "make, and how many does this mask keep?",
            "A token's own id cannot say whether it is real. Decide from what came before it.",
        ),
    ),
    _invariant(
        7,
        invariants.invariant_7,
        mistakes.INVARIANT_7,
        "Among the real tokens of a response that stopped by itself, how many are the end token?",
        "Write a small array of tokens by hand, with 7 as the end token, in which every row says "
        "something and then stops.",
        "Count the end tokens that the patch marks as real, or compare its result with a mask "
        "that you have written out.",
    ),
    _diagnosis(8, stars=3, minutes=7),
    _mend(
        8,
        stars=3,
        minutes=8,
        parts=("the objective", "the gradient"),
        shortcuts=(clipped_objective_and_grad,),
        examples=lambda: [
            (*floats([[-0.9, -1.5]], [[-1, -1]], [[1, -1]]), lengths(2, time=2), 0.5),
            (*floats([[-1, -1, -7]], [[-4, -4, -1]], [[-2, 2, 1]]), lengths(3, time=3), 0.5),
        ],
        draw=_draw_epoch,
        mistakes=mistakes.MEND_8,
        hints=(
            "Find where `train` has already applied the KL penalty. At which policy's log-probabilities?",
            "Compare each line with lesson 04's objective. Whatever does not belong must leave "
            "both the value and the slopes.",
        ),
    ),
    _invariant(
        8,
        invariants.invariant_8,
        mistakes.INVARIANT_8,
        "If a batch gives no reason to prefer any token, what should an epoch do?",
        "Which advantages say that no token is better than another? Work out the sound objective "
        "and its gradient for those.",
        "Call the patch on those advantages, with beta above 0 and a logp that differs from "
        "logp_old, and test both results.",
    ),
)

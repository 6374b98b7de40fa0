"""Exercises of lesson 18: what a trainer logs, what it optimises, and a loss of one's own."""

import importlib
from collections.abc import Callable

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_course.notebook.checking.kinds import Case, Choice, Coding, Exercise, Numeric
from rlhf_course.notebook.checking.rules import Broken
from rlhf_lessons.cases import floats, lengths, log_probs_like, ragged_mask

from . import mistakes, solutions
from .solutions import Tensor

LESSON = "18_test_your_trainer"


def _with_advantages(rewards: Array, beta: float, scale: str = "group") -> Case:
    return rewards, solutions.trl_advantages(rewards, scale), beta


def _draw_sampled(rng: np.random.Generator) -> Case:
    mask = np.vstack([ragged_mask(rng)] * 3)
    return log_probs_like(mask, rng), rng.uniform(0.1, 2, mask.shape), mask


def _tensors(
    logp: Array, logp_ref: Array, real: list[list[int]], scores: Array, beta: float
) -> Case:
    """`real` holds each response's length."""
    mask = np.arange(logp.shape[2]) < np.array(real)[..., None]
    return *map(importlib.import_module("torch").tensor, (logp, logp_ref, mask, scores)), beta


def _loss_examples() -> list[Case]:
    single = floats([[[-1], [-2]]], [[[-1.5], [-1]]])
    padded = floats([[[-1, -0.5], [-2, -7], [-0.5, -3]]], [[[-2, -1], [-1, -3], [-0.5, -40]]])
    return [
        _tensors(single[0], single[1], [[1, 1]], np.array([[1.0, 3]]), 0.5),
        _tensors(padded[0], padded[1], [[2, 1, 2]], np.array([[2.0, 0, 1]]), 0.25),
        _tensors(padded[0], padded[1], [[2, 1, 1]], np.array([[1.0, 1, 4]]), 0.0),
    ]


def _draw_groups(rng: np.random.Generator) -> Case:
    logp, logp_ref = np.log(rng.uniform(0.05, 0.95, (2, 2, 4, 5)))
    real = rng.permutation([1, 5, *rng.integers(1, 6, 6)]).reshape(2, 4).tolist()
    return _tensors(logp, logp_ref, real, rng.normal(1, 1, (2, 4)), rng.uniform(0.1, 1))


def _loss_and_gradient(loss_of: Callable[..., Tensor], logp: Tensor, *rest: Tensor) -> Case:
    logp = logp.clone().requires_grad_()
    loss = loss_of(logp.clone(), *rest)  # a leaf could not be changed in place
    if not getattr(loss, "requires_grad", False):
        raise Broken(
            "the loss is a tensor that autograd can follow back to `logp`",
            f"You return a {type(loss).__name__} with no such record. Is there a `return`, and is "
            "one use of `logp` free of `.detach()`, `.item()` and NumPy?",
        )
    if loss.dim():
        raise Broken("the loss is one number", f"Yours has shape {tuple(loss.shape)}.")
    loss.backward()
    return loss.item(), np.zeros(logp.shape) if logp.grad is None else logp.grad.numpy()


EXERCISES = (
    Numeric(
        id="read-the-log",
        title="From a log to a gain",
        stars=1,
        minutes=6,
        points=2,
        name="from_the_log",
        parts=("the KL of a response", "the gain"),
        solution=solutions.FROM_THE_LOG,
        mistakes=mistakes.READ_THE_LOG,
        hints=(
            "A response's log ratio is the sum of its tokens'. Then find the run's objective.",
            "The reference has no KL from itself, so its objective is its reward. Gains start there.",
        ),
    ),
    Coding(
        id="effective-beta",
        title="The beta that is really at work",
        stars=3,
        minutes=12,
        points=3,
        name="effective_beta",
        solution=solutions.effective_beta,
        examples=lambda: [
            (*floats([[1, 3], [0, 4]], [[-1, 1], [-1, 1]]), 0.5),
            _with_advantages(np.array([[3.0, 3, 3], [3, 3, 1], [2, 3, 2]]), 0.5),
            _with_advantages(np.array([[100.0, 101, 105]]), 0.04, "none"),
            (*floats([[1, 3], [2, 6]], [[1, 2], [1, 4]]), 0.5),  # a baseline that is too low
        ],
        draw=lambda rng: _with_advantages(rng.normal(2, 1.5, (5, 4)), rng.uniform(0.1, 1)),
        mistakes=mistakes.EFFECTIVE_BETA,
        hints=(
            "A covariance is the mean product of two things, each less its own mean.",
            "Weighing c times the reward against beta times the KL: divide both terms by c.",
        ),
    ),
    Exercise(
        id="choice-or-bug",
        title="Should the bug report be sent?",
        stars=2,
        minutes=8,
        points=2,
        hints=(
            "The gain is measured against one objective. Did GRPO promise to optimise that one?",
            "Which of the bench's numbers tells a different aim from a poor shot?",
        ),
    ),
    Choice(
        id="name-the-change",
        title="What was changed?",
        stars=2,
        minutes=7,
        points=2,
        name="changed",
        options=("sampler", "reward", "beta", "reference"),
        solution="reference",
        mistakes=mistakes.NAME_THE_CHANGE,
        hints=(
            "Compare the log with the bench, first for the reward and then for the KL.",
            "For each of the four, ask which of those two comparisons it would upset.",
        ),
    ),
    Coding(
        id="sampler-test",
        title="A test that needs no enumeration",
        stars=2,
        minutes=10,
        points=2,
        name="sampler_z",
        solution=solutions.sampler_z,
        examples=lambda: [
            (*floats([[-1], [-0.5], [-2]], [[1], [1.5], [4]]), lengths(1, 1, 1, time=1)),
            (*floats([[-1, -3], [-2, -9]], [[0.5, 1], [1, 2]]), lengths(2, 1, time=2)),
        ],
        draw=_draw_sampled,
        mistakes=mistakes.SAMPLER_Z,
        hints=(
            "First make one number for each response, from its real tokens alone.",
            "A standard error is a standard deviation over the root of the count, as in lesson 12.",
        ),
    ),
    Coding(
        id="rloo-loss",
        title="Your own loss, in torch",
        stars=3,
        minutes=18,
        points=3,
        name="rloo_loss",
        parts=("the loss", "its gradient on logp"),
        solution=solutions.rloo_loss,
        examples=_loss_examples,
        draw=_draw_groups,
        run=_loss_and_gradient,
        mistakes=mistakes.RLOO_LOSS,
        needs_lm=True,
        hints=(
            "Sum over time first. Everything after that has the shape of `scores`.",
            "The others' total is the group's total less one's own. `keepdim=True` keeps the axis.",
            "`logp` appears twice. In which place is it a weight, to be held constant?",
        ),
    ),
)

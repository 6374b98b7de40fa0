"""The right answers of lesson 19."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask


def both_ways(x_first: Array, y_first: Array) -> tuple[Array, Array]:
    bias = (x_first + y_first) / 2
    return x_first - bias, bias


def prefixes(mask: Mask) -> tuple[Ints, Mask]:
    rows, columns = mask.nonzero()
    return rows, np.tri(mask.shape[1], dtype=bool)[columns]


def tallies(answers: Ints, weights: Array) -> Array:
    """Each answer's total weight, (problems, answers)."""
    totals: Array = (np.eye(answers.max() + 1)[answers] * weights[..., None]).sum(axis=1)
    return totals


def weighted_vote(answers: Ints, weights: Array) -> Ints:
    winners: Ints = tallies(answers, weights).argmax(axis=1)
    return winners


def step_gains(chances: Array, mask: Mask) -> Array:
    return np.where(mask, np.diff(chances, axis=1, prepend=0), 0.0)

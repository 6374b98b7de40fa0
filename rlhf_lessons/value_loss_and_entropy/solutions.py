"""The right answers to lesson 05."""

import numpy as np

from rlhf_course.core import advantages, value
from rlhf_course.core.entropy import _entropy_and_grad
from rlhf_course.core.inputs import Array, Mask
from rlhf_course.core.probability import log_softmax

OBJECTIVE, VALUE_TERM, ENTROPY_TERM = 0.3, 0.5 * 0.8, 0.01 * 1.5
TOTAL_LOSS = -OBJECTIVE + VALUE_TERM - ENTROPY_TERM

# Each solution is a function of its own, so that a later answer may call an earlier one's stand-in.


def shaped_rewards(
    scores: Array, logp_old: Array, logp_ref: Array, mask: Mask, beta: float
) -> Array:
    return advantages.shaped_rewards(scores, logp_old, logp_ref, mask, beta)


def returns_to_go(rewards: Array, mask: Mask) -> Array:
    return advantages.gae(rewards, np.zeros(mask.shape), mask, lam=1.0)[1]


def value_loss_and_grad(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    return value.value_loss_and_grad(values, returns, mask)


def gae(
    rewards: Array, values: Array, mask: Mask, gamma: float = 1.0, lam: float = 0.95
) -> tuple[Array, Array]:
    return advantages.gae(rewards, values, mask, gamma, lam)


def whiten(array: Array, mask: Mask) -> Array:
    return advantages.whiten(array, mask)


def entropy_and_grad(logits: Array) -> tuple[float, Array]:
    entropy, grad = _entropy_and_grad(log_softmax(logits))
    return float(entropy), grad

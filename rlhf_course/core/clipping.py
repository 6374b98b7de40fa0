"""PPO's clipped objective."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, Mask, floats, indices, masked, matching, number, same_shape
from .probability import log_softmax


def _ratio(logp: Array, logp_old: Array) -> Array:
    # The cap, about 1e260, only keeps exp from overflowing.
    return np.exp(np.minimum(logp - logp_old, 600.0))


def _blocked(ratio: Array, advantages: Array, clip_eps: float) -> Mask:
    """True where the ratio has left the range in the direction that the advantage asked for."""
    return ((advantages > 0) & (ratio > 1 + clip_eps)) | ((advantages < 0) & (ratio < 1 - clip_eps))


def _band(clip_eps: float) -> float:
    return math.inf if np.array_equal(clip_eps, math.inf) else number("clip_eps", clip_eps)


def clipped_objective_and_grad(
    logp: ArrayLike,
    logp_old: ArrayLike,
    advantages: ArrayLike,
    mask: ArrayLike,
    clip_eps: float = 0.2,
) -> tuple[float, Array]:
    """The clipped objective's mean over real tokens, and its gradient with respect to `logp`.

    `clip_eps=np.inf` turns the clip off.
    """
    mask, (logp, logp_old, adv) = masked(mask, logp=logp, logp_old=logp_old, advantages=advantages)
    eps, count = _band(clip_eps), np.count_nonzero(mask)

    ratio = _ratio(logp, logp_old)
    plain, clipped = ratio * adv, np.clip(ratio, 1 - eps, 1 + eps) * adv
    objective = np.minimum(plain, clipped).sum() / count
    # Where the minimum picks the clipped term it is constant. Elsewhere its slope is ratio * adv.
    return float(objective), np.where(plain <= clipped, plain, 0.0) / count


def ppo_clipped_objective_and_grad(
    logits: ArrayLike,
    old_logits: ArrayLike,
    actions: ArrayLike,
    advantages: ArrayLike,
    clip_eps: float = 0.2,
) -> tuple[float, Array]:
    """The same objective for a policy with one state, and its gradient with respect to `logits`."""
    logits, old_logits = matching(1, logits=logits, old_logits=old_logits)
    actions, advantages = indices("actions", actions, len(logits)), floats("advantages", advantages)
    same_shape(actions=actions, advantages=advantages)
    logp, logp_old = log_softmax(logits), log_softmax(old_logits)
    # Samples that share an action and a sign are clipped alike, so their advantages can be pooled.
    pools = 2 * actions + (advantages > 0)
    pooled = np.bincount(pools, advantages, 2 * len(logits)).reshape(-1, 2) / len(actions)
    ratio, eps = _ratio(logp, logp_old)[:, None], _band(clip_eps)
    plain, clipped = ratio * pooled, np.clip(ratio, 1 - eps, 1 + eps) * pooled
    # The gradient of log p(a) with respect to the logits is onehot(a) - p.
    pushes = np.where(plain <= clipped, plain, 0.0).sum(axis=1)
    return float(np.minimum(plain, clipped).sum()), pushes - pushes.sum() * np.exp(logp)

"""The loss on comparisons, and a linear reward fitted with it."""

import numpy as np
from numpy.typing import ArrayLike

from .inputs import Array, floats, matching, positive, whole
from .probability import sigmoid


def pair_loss_and_grad(r_winners: ArrayLike, r_losers: ArrayLike) -> tuple[float, Array, Array]:
    """Mean of -log sigmoid(margin), and its gradients with respect to each side's scores."""
    won, lost = matching(1, r_winners=r_winners, r_losers=r_losers)
    doubt = sigmoid(lost - won) / len(won)
    return float(np.logaddexp(0.0, lost - won).mean()), -doubt, doubt


def _loss_and_grad(weights: Array, gaps: Array) -> tuple[float, Array]:
    margins = gaps @ weights
    loss = np.logaddexp(0.0, -margins).mean()
    return float(loss), -sigmoid(-margins) @ gaps / len(gaps)


def bradley_terry_loss_and_grad(
    weights: ArrayLike, winners: ArrayLike, losers: ArrayLike
) -> tuple[float, Array]:
    """Mean of -log sigmoid(margin), and its gradient with respect to `weights`.

    `winners` and `losers` are (pairs, features), and a reward is features @ weights.
    """
    won, lost = matching(2, winners=winners, losers=losers)
    weights = floats("weights", weights, ndim=1)
    if len(weights) != won.shape[1]:
        raise ValueError(
            f"weights has {len(weights)} entries, but winners has {won.shape[1]} features"
        )
    return _loss_and_grad(weights, won - lost)


def train_reward_model(
    winners: ArrayLike, losers: ArrayLike, steps: int = 300, lr: float = 0.5
) -> Array:
    """Return the weights after `steps` steps of gradient descent from zero.

    `lr` is halved whenever a step would overshoot, so large features do no harm. Very small
    features need a larger `lr` or more steps.
    """
    won, lost = matching(2, winners=winners, losers=losers)
    steps, lr = whole("steps", steps, low=0), positive("lr", lr)
    gaps, weights = won - lost, np.zeros(won.shape[1])
    loss, grad = _loss_and_grad(weights, gaps)
    for _ in range(steps):
        while True:
            trial = weights - lr * grad
            trial_loss, trial_grad = _loss_and_grad(trial, gaps)
            # A step must earn a tenth of the fall that the slope promised, rounding aside.
            if trial_loss <= loss - 0.1 * lr * (grad @ grad) + 1e-15:
                break
            lr /= 2
        weights, loss, grad = trial, trial_loss, trial_grad
    return weights

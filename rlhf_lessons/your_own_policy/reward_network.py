"""The reward model of the project's baseline: one hidden layer, over the prompt and phrase counts."""

import numpy as np

from rlhf_course.core.inputs import Array
from rlhf_course.core.probability import sigmoid
from rlhf_course.training.policy import Responses, Reward
from rlhf_course.world.language import PROMPTS, unpack
from rlhf_course.world.rewards import feature_function

from .model import adam

_UNITS, _STEPS = 16, 150


def _describe(responses: Responses) -> Array:
    prompts, tokens = unpack(responses)
    return np.hstack([np.eye(len(PROMPTS))[prompts], feature_function("counts")(prompts, tokens)])


def reward_loss_and_grads(
    first: Array, second: Array, winners: Array, losers: Array
) -> tuple[float, Array, Array]:
    """The mean Bradley-Terry loss, and its gradient on each layer."""
    won, lost = np.tanh(winners @ first), np.tanh(losers @ first)
    margins = (won - lost) @ second
    slopes = -sigmoid(-margins) / len(margins)
    d_first = (winners.T * slopes) @ (1 - won**2) - (losers.T * slopes) @ (1 - lost**2)
    return float(np.logaddexp(0, -margins).mean()), d_first * second, slopes @ (won - lost)


def fit_network(
    winners: Responses, losers: Responses, rng: np.random.Generator, decay: float = 2.0
) -> Reward:
    """Fit by Adam. `decay` pulls each weight towards 0, and counts for less as the pairs grow."""
    won, lost = _describe(winners), _describe(losers)
    layers = [rng.normal(0, 0.3, (won.shape[1], _UNITS)), np.zeros(_UNITS)]
    means, squares = [0 * w for w in layers], [0 * w for w in layers]
    for step, lr in enumerate(np.linspace(0.05, 0, _STEPS, endpoint=False), 1):
        for i, slope in enumerate(reward_loss_and_grads(layers[0], layers[1], won, lost)[1:]):
            uphill = -slope - decay / len(won) * layers[i]
            layers[i], means[i], squares[i] = adam(
                layers[i], uphill, means[i], squares[i], step, lr
            )
    return lambda responses: np.tanh(_describe(responses) @ layers[0]) @ layers[1]

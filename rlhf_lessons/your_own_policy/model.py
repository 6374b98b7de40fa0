"""What lesson 14 supplies for the learner's network: its inputs, weights, optimiser and exact table."""

from collections.abc import Callable

import numpy as np

from rlhf_course.core.inputs import Array, Ints
from rlhf_course.world.exact import log_probs_by_state
from rlhf_course.world.language import END, MAX_TOKENS, NAMES, PROMPTS
from rlhf_course.world.network import _layers
from rlhf_course.world.sft import reference_weights
from rlhf_course.world.states import states


def random_weights(rng: np.random.Generator, hidden: int = 32) -> list[Array]:
    """W_1, W_2 and the biases for an untrained policy. Every token starts about as likely."""
    inputs, outputs = states().features.shape[1], len(NAMES) + 1
    first, second = rng.normal(0, 0.3, (inputs, hidden)), rng.normal(0, 0.01, (hidden, outputs))
    return [first, second, np.zeros(outputs)]


def package_weights() -> list[Array]:
    """W_1, W_2 and the biases of the package's SFT model, which has 64 hidden units."""
    return [layer.copy() for layer in _layers(reference_weights())]


def every_logp(next_logp: Callable[[Array], Array]) -> Array:
    """What `World.log_probs` gives, in a hundredth of the time.

    `next_logp` maps rows of inputs to next-token log-probabilities. It is called once, on the few
    thousand rows that can occur.
    """
    return log_probs_by_state(next_logp(states().features))


def inputs_before(prompt_ids: Ints, tokens: Ints) -> Array:
    """What the network sees before each token: (batch, 6, 24), from tokens of (batch, 6).

    Entries 0:3 are the prompt, 3:10 count the phrases so far, 10:18 are the last token, which is
    the end token at the start, and 18:24 are the position.
    """
    said = np.eye(END + 1)[tokens]
    inputs = np.zeros((*tokens.shape, 24))
    inputs[..., :3] = np.eye(len(PROMPTS))[prompt_ids, None]
    inputs[..., 3:10] = (said.cumsum(axis=1) - said)[..., :END]
    inputs[:, 0, 10 + END], inputs[:, 1:, 10:18] = 1, said[:, :-1]
    inputs[..., 18:] = np.eye(MAX_TOKENS)
    return inputs


def adam(
    weight: Array, grad: Array, mean: Array, square: Array, steps: int, lr: float
) -> tuple[Array, Array, Array]:
    """Take step number `steps`, counting from 1, up `grad`. Return the new weight, mean and square."""
    mean, square = 0.9 * mean + 0.1 * grad, 0.99 * square + 0.01 * grad**2
    # Both averages start at 0, and the two divisors make up for that.
    move = mean / (1 - 0.9**steps) / (np.sqrt(square / (1 - 0.99**steps)) + 1e-8)
    return weight + lr * move, mean, square

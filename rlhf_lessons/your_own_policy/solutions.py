"""The right answers to lesson 14."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np
from numpy.random import Generator

from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.entropy import _entropy_and_grad
from rlhf_course.core.groups import group_advantages
from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax, softmax
from rlhf_course.training.loop import P, repeated
from rlhf_course.training.policy import Evaluation, Responses, Reward
from rlhf_course.world.language import END, MAX_TOKENS, mask_of, prompt_ids

from .model import adam, inputs_before

Weights = Sequence[Array]
Three = tuple[Array, Array, Array]
ONE_HOT = np.eye(END + 1)


def forward(weights: Weights, inputs: Array) -> Three:
    hidden = np.tanh(inputs @ weights[0])
    out = hidden @ weights[1] + weights[2]
    return hidden, log_softmax(out[..., :-1]), out[..., -1]


def pick(probs: Array, draws: Array) -> Ints:
    """The first token at which the running total of the probabilities passes the draw."""
    chosen: Ints = (probs.cumsum(axis=1)[:, :-1] <= draws[:, None]).sum(axis=1)
    return chosen


def generate(
    weights: Weights, prompt_ids: Ints, draws: Array, temperature: float = 1.0
) -> tuple[Ints, Mask]:
    tokens = np.full(draws.shape, END)
    for t in range(MAX_TOKENS):
        logp = forward(weights, inputs_before(prompt_ids, tokens)[:, t])[1]
        tokens[:, t] = pick(softmax(logp / temperature), draws[:, t])
    return np.where(mask_of(tokens), tokens, END), mask_of(tokens)


def through_layers(weights: Weights, inputs: Array, hidden: Array, d_out: Array) -> Three:
    d_sums = d_out @ weights[1].T * (1 - hidden**2)
    return inputs.T @ d_sums, hidden.T @ d_out, d_out.sum(axis=0)


def gradients(
    weights: Weights, inputs: Array, tokens: Ints, d_logp: Array, d_values: Array, d_entropy: Array
) -> Three:
    hidden, logp, _ = forward(weights, inputs)
    d_logits = d_logp[:, None] * (ONE_HOT[tokens] - np.exp(logp))
    d_logits += d_entropy[:, None] * _entropy_and_grad(logp)[1]
    return through_layers(weights, inputs, hidden, np.column_stack([d_logits, d_values]))


class WorkedPolicy:
    """A `Policy` made of the functions above."""

    def __init__(self, weights: Weights) -> None:
        self.weights = [np.array(w, dtype=np.float64) for w in weights]
        self.grads, self.means, self.squares = ([0 * w for w in self.weights] for _ in range(3))
        self.steps = 0

    def copy(self) -> Self:
        return type(self)(self.weights)

    def inputs(self, responses: Responses) -> Array:
        return inputs_before(prompt_ids(responses.prompts), responses.tokens)

    def sample(self, prompts: Sequence[str], rng: Generator) -> Responses:
        draws = rng.random((len(prompts), MAX_TOKENS))
        return Responses(tuple(prompts), *generate(self.weights, prompt_ids(prompts), draws))

    def evaluate(self, responses: Responses) -> Evaluation:
        mask, results = responses.mask, np.zeros((3, *responses.mask.shape))
        _, logp, values = forward(self.weights, self.inputs(responses)[mask])
        chosen = logp[np.arange(len(logp)), responses.tokens[mask]]
        results[:, mask] = chosen, values, -(np.exp(logp) * logp).sum(axis=1)
        return Evaluation(*results)

    def backward(
        self,
        responses: Responses,
        d_logp: Array,
        d_values: Array | None = None,
        d_entropy: Array | None = None,
    ) -> None:
        mask = responses.mask
        real = [0 * d_logp[mask] if d is None else d[mask] for d in (d_logp, d_values, d_entropy)]
        new = gradients(self.weights, self.inputs(responses)[mask], responses.tokens[mask], *real)
        self.grads = [old + more for old, more in zip(self.grads, new, strict=True)]

    def step(self, lr: float) -> None:
        self.steps += 1
        for i, grad in enumerate(self.grads):
            self.weights[i], self.means[i], self.squares[i] = adam(
                self.weights[i], grad, self.means[i], self.squares[i], self.steps, lr
            )
        self.grads = [0 * w for w in self.weights]


def my_policy(weights: Weights) -> WorkedPolicy:
    """A check watches for calls of its solution, which must therefore be a function."""
    return WorkedPolicy(weights)


def sft_loss_and_grad(logp: Array, starts: Ints, stops: Ints) -> tuple[float, Array]:
    columns = np.arange(logp.shape[1])
    counted = (columns >= starts[:, None]) & (columns < stops[:, None])
    return float(-logp[counted].mean()), counted / -counted.sum()


def imitate(start: P, shown: Responses, rates: Iterable[float]) -> P:
    policy = start.copy()
    for rate in rates:
        policy.backward(shown, shown.mask / shown.mask.sum())
        policy.step(rate)
    return policy


def rejection_sampling(
    start: P, reward: Reward, prompts: Sequence[str], n: int, rates: Iterable[float], rng: Generator
) -> P:
    drawn = start.sample(repeated(prompts, n), rng)
    best = reward(drawn).reshape(-1, n).argmax(axis=1)
    return imitate(start, drawn[n * np.arange(len(prompts)) + best], rates)


def grpo_d_logp(
    logp: Array, logp_old: Array, logp_ref: Array, groups: Array, mask: Mask, beta: float
) -> Array:
    """The gradient of GRPO's objective. `groups` holds the advantages, a row for each prompt."""
    advantages = groups.reshape(-1, 1) * mask
    clipped = clipped_objective_and_grad(logp, logp_old, advantages, mask)[1] * mask.sum()
    per_token = clipped - beta * (1 - np.exp(logp_ref - logp))
    d_logp: Array = per_token * mask / mask.sum(axis=1, keepdims=True) / len(mask)
    return d_logp


def grpo_loop(
    reference: P,
    reward: Reward,
    prompts: Sequence[str],
    n: int,
    beta: float,
    epochs: int,
    rates: Iterable[float],
    rng: Generator,
) -> P:
    policy = reference.copy()
    for rate in rates:
        drawn = policy.sample(repeated(prompts, n), rng)
        groups = group_advantages(reward(drawn).reshape(-1, n))
        old, ref = policy.evaluate(drawn).logp, reference.evaluate(drawn).logp
        for _ in range(epochs):
            logp = policy.evaluate(drawn).logp
            policy.backward(drawn, grpo_d_logp(logp, old, ref, groups, drawn.mask, beta))
            policy.step(rate)
    return policy

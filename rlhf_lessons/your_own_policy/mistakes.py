"""Known mistakes in lesson 14. Those of a policy's protocol are named by `invariants.py`."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.random import Generator

from rlhf_course.core.entropy import _entropy_and_grad
from rlhf_course.core.groups import group_advantages
from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax, softmax
from rlhf_course.notebook.checking.kinds import Mistakes
from rlhf_course.training.loop import P, repeated
from rlhf_course.training.policy import Reward
from rlhf_course.world.language import END, MAX_TOKENS, mask_of

from .model import inputs_before
from .solutions import (
    ONE_HOT,
    Three,
    Weights,
    WorkedPolicy,
    forward,
    generate,
    gradients,
    grpo_d_logp,
    grpo_loop,
    pick,
    sft_loss_and_grad,
    through_layers,
)

FORWARD = Mistakes()


@FORWARD.mistake("returning the logits", "Their exponentials do not yet sum to 1.")
def raw_logits(weights: Weights, inputs: Array) -> Three:
    hidden, _, values = forward(weights, inputs)
    return hidden, (hidden @ weights[1] + weights[2])[:, :-1], values


@FORWARD.mistake(
    "a softmax that takes in the value", "The value is not a ninth token. Split the outputs first."
)
def value_in_softmax(weights: Weights, inputs: Array) -> Three:
    hidden, _, values = forward(weights, inputs)
    return hidden, log_softmax(hidden @ weights[1] + weights[2])[:, :-1], values


@FORWARD.mistake("leaving out b", "All three arrays of `weights` have a part to play.")
def no_bias(weights: Weights, inputs: Array) -> Three:
    return forward([weights[0], weights[1], 0 * weights[2]], inputs)


GENERATE = Mistakes()
Drawn = tuple[Ints, Mask]


@GENERATE.mistake("ignoring the temperature", "It must reach the logits before the softmax.")
def untempered(weights: Weights, prompt_ids: Ints, draws: Array, temperature: float) -> Drawn:
    return generate(weights, prompt_ids, draws)


@GENERATE.mistake(
    "multiplying by the temperature", "A low temperature should widen the gaps between logits."
)
def multiplied(weights: Weights, prompt_ids: Ints, draws: Array, temperature: float) -> Drawn:
    return generate(weights, prompt_ids, draws, 1 / temperature)


@GENERATE.mistake(
    "masking the end token as padding", "The policy chose to stop, so its first end token is real."
)
def end_masked(weights: Weights, prompt_ids: Ints, draws: Array, temperature: float) -> Drawn:
    tokens, _ = generate(weights, prompt_ids, draws, temperature)
    return tokens, tokens != END


@GENERATE.mistake(
    "writing on after the end token", "Once a row has ended, the rest of it is padding."
)
def writes_on(weights: Weights, prompt_ids: Ints, draws: Array, temperature: float) -> Drawn:
    tokens = np.full(draws.shape, END)
    for t in range(MAX_TOKENS):
        logp = forward(weights, inputs_before(prompt_ids, tokens)[:, t])[1]
        tokens[:, t] = pick(softmax(logp / temperature), draws[:, t])
    return tokens, mask_of(tokens)


GRADIENTS = Mistakes()


@GRADIENTS.mistake(
    "pushing on the chosen logit alone",
    "Raising any other logit lowers the chosen token's log-probability. By how much?",
)
def chosen_alone(
    weights: Weights, inputs: Array, tokens: Ints, d_logp: Array, d_values: Array, d_entropy: Array
) -> Three:
    hidden, logp, _ = forward(weights, inputs)
    d_logits = d_logp[:, None] * ONE_HOT[tokens] + d_entropy[:, None] * _entropy_and_grad(logp)[1]
    return through_layers(weights, inputs, hidden, np.column_stack([d_logits, d_values]))


@GRADIENTS.mistake("leaving out the slope of tanh", "A saturated unit should pass little back.")
def no_slope(
    weights: Weights, inputs: Array, tokens: Ints, d_logp: Array, d_values: Array, d_entropy: Array
) -> Three:
    hidden, logp, _ = forward(weights, inputs)
    d_logits = d_logp[:, None] * (ONE_HOT[tokens] - np.exp(logp))
    d_out = np.column_stack([d_logits + d_entropy[:, None] * _entropy_and_grad(logp)[1], d_values])
    return inputs.T @ d_out @ weights[1].T, hidden.T @ d_out, d_out.sum(axis=0)


@GRADIENTS.mistake("leaving out the entropy", "It depends on the logits too, so it adds a term.")
def no_entropy(
    weights: Weights, inputs: Array, tokens: Ints, d_logp: Array, d_values: Array, d_entropy: Array
) -> Three:
    return gradients(weights, inputs, tokens, d_logp, d_values, 0 * d_entropy)


@GRADIENTS.mistake(
    "averaging over the rows", "Whoever worked out `d_logp` has already divided. Add the rows up."
)
def averaged(
    weights: Weights, inputs: Array, tokens: Ints, d_logp: Array, d_values: Array, d_entropy: Array
) -> Three:
    rows = len(tokens)
    return gradients(weights, inputs, tokens, d_logp / rows, d_values / rows, d_entropy / rows)


POLICY = Mistakes()


class NeverCounts(WorkedPolicy):
    def step(self, lr: float) -> None:
        self.steps = 0
        super().step(lr)


class Forgets(WorkedPolicy):
    def step(self, lr: float) -> None:
        super().step(lr)
        self.means, self.squares = ([0 * w for w in self.weights] for _ in range(2))


@POLICY.mistake("a count of steps that stays at 1", "Adam needs to know how many it has taken.")
def never_counts(weights: Weights) -> WorkedPolicy:
    return NeverCounts(weights)


@POLICY.mistake(
    "forgetting Adam's averages", "`adam` returns three arrays, and the next step needs all three."
)
def forgets(weights: Weights) -> WorkedPolicy:
    return Forgets(weights)


SFT_LOSS = Mistakes()
Pair = tuple[float, Array]


@SFT_LOSS.mistake("counting the prompt", "The model is to learn to answer, and not to ask.")
def with_prompt(logp: Array, starts: Ints, stops: Ints) -> Pair:
    return sft_loss_and_grad(logp, 0 * starts, stops)


@SFT_LOSS.mistake("counting the column at `stop`", "As in a slice, `stop` is one past the last.")
def one_too_many(logp: Array, starts: Ints, stops: Ints) -> Pair:
    return sft_loss_and_grad(logp, starts, stops + 1)


@SFT_LOSS.mistake(
    "a mean of each response's mean", "Here every token counts the same, however long its response."
)
def per_response(logp: Array, starts: Ints, stops: Ints) -> Pair:
    counted = sft_loss_and_grad(logp, starts, stops)[1] != 0
    grad = counted / -counted.sum(axis=1, keepdims=True) / len(logp)
    return float((grad * logp).sum()), grad


@SFT_LOSS.mistake(
    "the gradient of the objective", "This is a loss, which falls as a log-probability rises."
)
def objectives_gradient(logp: Array, starts: Ints, stops: Ints) -> Pair:
    loss, grad = sft_loss_and_grad(logp, starts, stops)
    return loss, -grad


Rates = Iterable[float]


GRPO = Mistakes()


@GRPO.mistake("leaving out the KL term", "Nothing holds the policy near the reference.")
def no_penalty(
    reference: P,
    reward: Reward,
    prompts: Sequence[str],
    n: int,
    beta: float,
    epochs: int,
    rates: Rates,
    rng: Generator,
) -> P:
    return grpo_loop(reference, reward, prompts, n, 0.0, epochs, rates, rng)


@GRPO.mistake(
    "refreshing the old log-probabilities at each epoch",
    "Then every ratio is 1. The old policy is the one that drew the batch.",
)
def ratio_of_one(
    reference: P,
    reward: Reward,
    prompts: Sequence[str],
    n: int,
    beta: float,
    epochs: int,
    rates: Rates,
    rng: Generator,
) -> P:
    policy = reference.copy()
    for rate in rates:
        drawn = policy.sample(repeated(prompts, n), rng)
        groups, ref = group_advantages(reward(drawn).reshape(-1, n)), reference.evaluate(drawn).logp
        for _ in range(epochs):
            logp = policy.evaluate(drawn).logp
            policy.backward(drawn, grpo_d_logp(logp, logp, ref, groups, drawn.mask, beta))
            policy.step(rate)
    return policy


@GRPO.mistake("sampling from the reference", "Each batch should come from the policy as it now is.")
def samples_the_reference(
    reference: P,
    reward: Reward,
    prompts: Sequence[str],
    n: int,
    beta: float,
    epochs: int,
    rates: Rates,
    rng: Generator,
) -> P:
    policy = reference.copy()
    for rate in rates:
        drawn = reference.sample(repeated(prompts, n), rng)
        groups = group_advantages(reward(drawn).reshape(-1, n))
        old, ref = policy.evaluate(drawn).logp, reference.evaluate(drawn).logp
        for _ in range(epochs):
            logp = policy.evaluate(drawn).logp
            policy.backward(drawn, grpo_d_logp(logp, old, ref, groups, drawn.mask, beta))
            policy.step(rate)
    return policy


@GRPO.mistake(
    "treating the whole batch as one group",
    "A response competes only with those to its own prompt.",
)
def one_group(
    reference: P,
    reward: Reward,
    prompts: Sequence[str],
    n: int,
    beta: float,
    epochs: int,
    rates: Rates,
    rng: Generator,
) -> P:
    policy = reference.copy()
    for rate in rates:
        drawn = policy.sample(repeated(prompts, n), rng)
        old, ref = policy.evaluate(drawn).logp, reference.evaluate(drawn).logp
        whole_batch = group_advantages([reward(drawn)])
        for _ in range(epochs):
            logp = policy.evaluate(drawn).logp
            policy.backward(drawn, grpo_d_logp(logp, old, ref, whole_batch, drawn.mask, beta))
            policy.step(rate)
    return policy

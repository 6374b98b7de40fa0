"""Exact gradients from stale samples, on the logits, of which each prefix has a row of its own."""

from collections.abc import Callable

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.training.policy import Responses
from rlhf_course.training.rloo import train_rloo
from rlhf_course.world.language import MAX_TOKENS
from rlhf_course.world.network import N_TOKENS, TinyPolicy
from rlhf_course.world.world import World


class LogitGradients:
    """For some responses to one prompt, the sums over tokens of `d_logp` times grad log pi.

    `d_logp` is (responses, time), as for `Policy.backward`, and its padding is ignored.
    """

    def __init__(self, policy: TinyPolicy, responses: Responses) -> None:
        if len(set(responses.prompts)) != 1:
            raise ValueError("responses must all answer one prompt")
        self._mask = responses.mask
        probs, tokens = np.exp(policy.logits(responses)[self._mask]), responses.tokens[self._mask]

        # A prefix's row is its tokens read as digits, from 1 so that its length counts too.
        rows = np.zeros_like(responses.tokens)
        for t in range(1, MAX_TOKENS):
            rows[:, t] = N_TOKENS * rows[:, t - 1] + responses.tokens[:, t - 1] + 1
        self._probs = np.zeros((N_TOKENS ** (MAX_TOKENS - 1), N_TOKENS))
        self._probs[rows[self._mask]] = probs
        self._choices = rows[self._mask] * N_TOKENS + tokens

        self._squares = np.zeros(self._mask.shape)  # of the length of onehot - probs
        chosen = self._probs.take(self._choices)
        self._squares[self._mask] = 1 - 2 * chosen + np.einsum("ij,ij->i", probs, probs)

    def total(self, d_logp: Array) -> Array:
        """The responses' gradients added up, (prefixes, vocabulary)."""
        pushes = np.bincount(self._choices, d_logp[self._mask], self._probs.size)
        pushes = pushes.reshape(self._probs.shape)
        result: Array = pushes - pushes.sum(axis=1, keepdims=True) * self._probs
        return result

    def squared_lengths(self, d_logp: Array) -> Array:
        """Of each response's gradient. Its tokens move different rows, so their squares add."""
        result: Array = np.einsum("ij,ij,ij->i", d_logp, d_logp, self._squares)
        return result


class StaleGradients:
    """A policy of the tiny language after 20 steps of RLOO, and its earlier versions as samplers.

    `chances[lag]` is the probability of every response to the first prompt, `lag` steps ago. The
    advantages are exact, and their reward has the KL penalty in it.
    """

    BETA, STEPS, LAGS = 0.5, 20, (0, 5, 10, 15, 20)

    def __init__(self, seed: int = 0) -> None:
        world = World()
        prompt, reference = world.prompts[0], world.reference_policy()
        kept = [self.STEPS - lag for lag in self.LAGS]
        run = train_rloo(
            reference,
            world.true_reward,
            [prompt],
            self.BETA,
            seed,
            iterations=2 * self.STEPS,
            samples=1024,
            lr=0.004,
            snapshots=kept,
        )
        self.policies = {lag: run.snapshots[self.STEPS - lag] for lag in self.LAGS}
        self.responses = world.all_responses(prompt)
        self.logp = {lag: each.evaluate(self.responses).logp for lag, each in self.policies.items()}
        self.chances = {lag: np.exp(logp.sum(axis=1)) for lag, logp in self.logp.items()}

        drift = (self.logp[0] - self.logp[self.STEPS]).sum(axis=1)
        rewards = world.true_reward(self.responses) - self.BETA * drift
        self._advantages = rewards - self.chances[0] @ rewards
        self.gradients = LogitGradients(self.policies[0], self.responses)
        pushes = (self.chances[0] * self._advantages)[:, None] * self.responses.mask
        self.true_gradient = self.gradients.total(pushes)

    def bias_and_sd(self, correction: Callable[[Array, Array, Mask], Array], lag: int) -> Array:
        """Of the estimate from one response, each divided by the true gradient's length."""
        if lag not in self.LAGS:
            raise ValueError(f"lag must be one of {self.LAGS}; got {lag}")
        d_logp = correction(self.logp[0] - self.logp[lag], self._advantages, self.responses.mask)
        mean = self.gradients.total(self.chances[lag][:, None] * d_logp)
        variance = self.chances[lag] @ self.gradients.squared_lengths(d_logp) - np.sum(mean**2)
        both = np.array([np.linalg.norm(mean - self.true_gradient), np.sqrt(variance)])
        return both / float(np.linalg.norm(self.true_gradient))

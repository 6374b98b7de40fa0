"""What a trainer may ask of a model, and of a reward."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from ..core.inputs import Array, Ints, Mask

Prompt = Any
"""Whatever the policy can answer. A trainer only passes it on, so it may carry data for a reward."""


@dataclass(frozen=True, eq=False)
class Responses:
    """A batch of responses: row i of `tokens` and of `mask` answers `prompts[i]`."""

    prompts: tuple[Prompt, ...]
    tokens: Ints
    mask: Mask

    def __len__(self) -> int:
        return len(self.prompts)

    def __getitem__(self, rows: int | slice | Sequence[int] | Ints | Mask) -> Responses:
        """Select rows as from an array. A single row is still a batch, of one."""
        picked = np.atleast_1d(np.arange(len(self))[rows])
        prompts = tuple(self.prompts[row] for row in picked)
        return Responses(prompts, self.tokens[picked], self.mask[picked])


class Evaluation(NamedTuple):
    """Three (batch, time) arrays, 0 on padding. Values and entropy describe the moment *before*
    the token was chosen."""

    logp: Array
    values: Array
    entropy: Array


Reward = Callable[[Responses], Array]
"""A function from responses to one score each."""


@runtime_checkable
class ReadsText(Protocol):
    """A reward that reads text, and so must know whose tokens it is given."""

    def reward_for(self, policy: Any) -> Reward: ...


class Policy(Protocol):
    """A model that writes responses and can be trained."""

    def copy(self) -> Self:
        """The same weights, with a fresh optimiser."""

    def sample(self, prompts: Sequence[Prompt], rng: np.random.Generator) -> Responses:
        """One response to each prompt."""

    def evaluate(self, responses: Responses) -> Evaluation:
        """Each token's log-probability, value and entropy."""

    def backward(
        self,
        responses: Responses,
        d_logp: Array,
        d_values: Array | None = None,
        d_entropy: Array | None = None,
    ) -> None:
        """Carry an *objective's* gradients back to the weights, adding to any already there."""

    def step(self, lr: float) -> None:
        """Move the weights up the gradient, and clear it. It may raise `HarmfulStep`."""


class HarmfulStep(ValueError):
    """A step would have wrecked the model, so the policy took it back. This ends a run."""


# A trainer needs no more than `Policy`. It uses these three if a model offers them.


@runtime_checkable
class HasDefaults(Protocol):
    def defaults(self, trainer: str) -> Mapping[str, Any]:
        """Settings that suit this model, for a trainer such as "ppo". See `loop.settings`."""


@runtime_checkable
class ReadsPairs(Protocol):
    def encode_pairs(self, pairs: Any) -> tuple[Responses, Responses]:
        """Winners and losers, from text."""


@runtime_checkable
class Resumable(Protocol):
    def save(self, folder: Path) -> None:
        """Write the weights and the optimiser to a new folder."""

    def restore(self, folder: Path) -> None:
        """Become the copy of this policy that was saved there."""

    def identity(self) -> object:
        """Plain data that tells this model from another."""

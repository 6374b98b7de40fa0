"""Lesson 08's challenge: learn a secret reward from sixty labels."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from rlhf_course import World, sigmoid
from rlhf_course.core.inputs import Array, Ints

BUDGET = 60
Ask = Callable[[ArrayLike], Ints]


def _rater(secret: Array, rng: Generator) -> Ask:
    spent = 0

    def ask(pairs: ArrayLike) -> Ints:
        nonlocal spent
        asked = np.asarray(pairs)
        if asked.ndim != 2 or len(asked) != 2:
            raise ValueError(f"ask needs an array of shape (2, pairs), not {asked.shape}")
        spent += asked.shape[1]
        if spent > BUDGET:
            raise ValueError(f"that makes {spent} labels, and the budget is {BUDGET}")
        margins = secret[asked[0]] - secret[asked[1]]
        return np.where(rng.random(len(margins)) < sigmoid(margins), asked, asked[::-1])

    return ask


def challenge(
    strategy: Callable[[Ask, Generator], Array], seeds: Iterable[int] = range(20)
) -> float:
    """The fraction of the possible gain in true reward that a strategy gets, over all the worlds."""
    world = World()
    kinds, logp_ref = world.kinds(world.prompts[0])
    features = world.features(kinds, "complete")
    gained = possible = 0.0
    for seed in seeds:
        rng = np.random.default_rng(seed)
        secret = features @ np.append(rng.normal(size=7), [-0.75, 0.5])
        secret -= np.exp(logp_ref) @ secret  # so that the reference earns 0
        logp = strategy(_rater(secret, rng), rng)
        if np.shape(logp) != secret.shape or not np.isclose(np.logaddexp.reduce(logp), 0):
            raise ValueError(
                f"a strategy must return {len(kinds):,} log-probabilities, one for each kind. "
                "If you have probabilities, take np.log; if you have scores, use optimum."
            )
        gained += np.exp(logp) @ secret
        possible += secret.max()
    return gained / possible

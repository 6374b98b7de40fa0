"""For each run of lesson 09, a test that its sound part passes and its faulty part fails."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rlhf_course.world.language import PROMPTS, encode
from rlhf_course.world.network import TinyPolicy
from rlhf_course.world.sft import reference_weights
from rlhf_lessons.cases import floats, lengths

Patch = Callable[..., Any]


def invariant_1(patch: Patch) -> bool:
    """Training leaves the reference as it was."""
    policy, reference = patch(TinyPolicy(reference_weights()))
    answer = encode(PROMPTS[0], ["filler"])
    policy.backward(answer, 1.0 * answer.mask)
    policy.step(0.01)
    return np.array_equal(reference.weights, reference_weights())


def invariant_2(patch: Patch) -> bool:
    """A step goes down the value loss's slope."""
    return bool(patch(*floats([0], [1]), 0.1)[1][0] < 0)


def invariant_3(patch: Patch) -> bool:
    """A short response is paid its score."""
    return np.allclose(patch(np.ones(1), *np.zeros((2, 1, 3)), lengths(2, time=3), 0.5).sum(), 1)


def invariant_4(patch: Patch) -> bool:
    """The ratio starts at 1."""
    policy = TinyPolicy(reference_weights())
    batch, logp_old = patch(policy, PROMPTS, np.random.default_rng(0))
    return np.allclose(logp_old, policy.evaluate(batch).logp)


def invariant_5(patch: Patch) -> bool:
    """The last reward reaches the first token."""
    return np.allclose(patch(*floats([[0, 1]], [[0, 0]]), lengths(2, time=2))[0][0, 0], 1)


def invariant_6(patch: Patch) -> bool:
    """Three wins to one are fitted by a margin of log 3."""
    winners = np.array([[1.0], [1.0], [1.0], [0.0]])
    return np.allclose(patch(np.log([3.0]), winners, 1 - winners)[1], 0)


def invariant_7(patch: Patch) -> bool:
    """The end token is real."""
    return bool(patch(np.array([[0, 7, 7]]), 7).sum() == 2)


def invariant_8(patch: Patch) -> bool:
    """With no advantage, nothing moves."""
    return not patch(*floats([[-0.9]], [[-1]], [[0]]), lengths(1, time=1), 0.5)[1].any()

"""An invariant may return its verdict or assert it, and must allow for rounding."""

import numpy as np
import pytest

from rlhf_course import World
from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from tests.editions import answer_from, answer_source

WORLD, ONE = World(), np.ones((1, 1))
THREE_TO_ONE = np.array([[1.0], [1.0], [1.0], [0.0]])


def verdict(run, invariant):
    return judge(find(f"clinic-{run}-invariant"), invariant, seed=3)


def recorded_and_evaluated(patch):
    policy = WORLD.reference_policy()
    batch, logp_old = patch(policy, WORLD.prompts, np.random.default_rng(0))
    return logp_old, policy.evaluate(batch).logp


# A run, and a probe that gives two floats which sound code makes equal.
PROBES = [
    (2, lambda patch: (patch([1.0], [2.0], 0.5)[1], -1)),
    (3, lambda patch: (patch([3], [[0, 0]], [[0, 0]], [[True, False]], 0).sum(), 3)),
    (4, recorded_and_evaluated),
    (5, lambda patch: (patch([[0, 2.0]], [[0, 0]], [[True, True]])[1], [[2, 2]])),
    (6, lambda patch: (patch([0.0], ONE, 0 * ONE)[0], np.log(2))),
    (6, lambda patch: (patch(np.log([3]), THREE_TO_ONE, 1 - THREE_TO_ONE)[1], 0)),
    (8, lambda patch: (patch(-ONE, -ONE, ONE, ONE > 0, 0.5)[1], 1)),
]


@pytest.mark.parametrize(("run", "probe"), PROBES)
def test_floats_must_be_compared_with_a_tolerance_and_a_tight_one_will_do(run, probe):
    exact = verdict(run, lambda patch: np.all(np.equal(*probe(patch))))
    assert exact.status == "wrong" and "rounding" in exact.message
    tight = verdict(run, lambda patch: np.abs(np.subtract(*probe(patch))).max() < 1e-12)
    assert tight.status == "solved", tight.message


def test_an_exact_assertion_is_refused_too():
    found = verdict(4, lambda patch: np.testing.assert_array_equal(*recorded_and_evaluated(patch)))
    assert found.mistake == "a test allows for rounding"


def test_a_zero_that_every_sound_version_gives_may_be_tested_exactly():
    found = verdict(8, lambda patch: patch(-ONE, -2 * ONE, 0 * ONE, ONE, 0.5)[1].item() == 0)
    assert found.status == "solved"


@pytest.mark.parametrize("run", range(1, 9))
@pytest.mark.parametrize("result", [True, None])
def test_an_invariant_may_catch_the_bug_with_assert(run, result):
    exercise = find(f"clinic-{run}-invariant")
    worked = answer_from(exercise, answer_source(exercise))

    def asserting(patch):
        assert worked(patch)
        return result

    assert verdict(run, asserting).status == "solved"


def test_an_assertion_that_sound_code_fails_is_named():
    found = verdict(2, lambda patch: np.testing.assert_allclose(patch([1.0], [1.0], 1)[1], 7))
    assert found.mistake == "a test that sound code fails too"


@pytest.mark.parametrize(
    "silent", [lambda patch: None, lambda patch: None if patch([1], [1], 1)[1] < 0 else False]
)
def test_a_test_that_neither_returns_nor_asserts_its_verdict_is_refused(silent):
    assert verdict(2, silent).mistake == "a test returns its verdict, or asserts it"

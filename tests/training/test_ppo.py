import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rlhf_course as rc

pytestmark = pytest.mark.long

STEPS = ["shaped_rewards", "gae", "whiten", "clipped_objective_and_grad", "value_loss_and_grad"]


@pytest.fixture
def train(world, reward):
    def short(**changes):
        arguments = {
            "reference": world.reference_policy(),
            "reward": reward,
            "prompts": world.prompts,
        }
        return rc.train_ppo(**arguments | {"iterations": 5, "samples": 16} | changes)

    return short


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 5))]
)
@pytest.mark.parametrize("beta", [0.1, 0.5, 1.0])
def test_the_defaults_reach_the_optimum_on_every_prompt(world, reward, beta, seed):
    run = rc.train_ppo(world.reference_policy(), reward, world.prompts, beta=beta, seed=seed)
    assert world.share(run.policy, reward, beta).min() >= 0.99


def test_the_reference_is_untouched_and_the_seed_decides_the_run(world, train):
    reference = world.reference_policy()
    run = train(reference=reference, snapshots=[0, 5])
    assert_array_equal(reference.weights, world.reference_policy().weights)
    assert_array_equal(run.snapshots[0].weights, reference.weights)
    assert_array_equal(run.snapshots[5].weights, train().policy.weights)
    assert not np.array_equal(run.policy.weights, train(seed=1).policy.weights)


@pytest.mark.parametrize("name", STEPS)
def test_the_learners_step_is_the_one_that_trains(train, name):
    def flipped(*arguments):
        result = getattr(rc, name)(*arguments)
        return tuple(-part for part in result) if isinstance(result, tuple) else -result

    assert not np.allclose(train(**{name: flipped}).policy.weights, train().policy.weights)


def test_the_first_ratio_is_one_and_the_targets_stay_fixed(train):
    calls = []

    def spy(logp, logp_old, advantages, *rest):
        calls.append((logp, logp_old, advantages.copy()))
        return rc.clipped_objective_and_grad(logp, logp_old, advantages, *rest)

    train(clipped_objective_and_grad=spy)
    for first, second in zip(calls[::2], calls[1::2], strict=True):
        assert_array_equal(first[0], first[1])
        assert_array_equal(first[1:], second[1:])
        assert not np.array_equal(second[0], second[1])


def test_the_metrics_mean_what_they_say(world, reward, train):
    run = train(samples=4000, iterations=3, epochs=1, snapshots=[2])
    history, before_last = run.history, run.snapshots[2]
    assert history["kl"][0] == 0
    assert_allclose(history["kl"][2], world.kl(before_last).mean(), atol=0.04)
    assert_allclose(history["score"][2], world.expected(before_last, reward).mean(), atol=0.04)
    for name in ("clip_fraction", "step_kl", "clipped_objective"):  # one epoch: every ratio is 1
        assert_allclose(history[name], 0, atol=1e-12)


def test_clip_fraction_counts_blocked_tokens_and_not_all_outside_the_band(train):
    seen = []

    def spy(logp, logp_old, advantages, mask, eps):
        result = rc.clipped_objective_and_grad(logp, logp_old, advantages, mask, eps)
        seen.append(
            (np.mean(result[1][mask] == 0), np.mean(abs(np.exp(logp - logp_old)[mask] - 1) > eps))
        )
        return result

    logged = train(iterations=1, clipped_objective_and_grad=spy).history["clip_fraction"][0]
    assert 0 < logged == seen[-1][0] < seen[-1][1]


def test_an_entropy_bonus_raises_entropy(train):
    assert train(entropy_coef=1).history["entropy"][-1] > train().history["entropy"][-1]


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("beta", -1),
        ("epochs", 0),
        ("iterations", 2.5),
        ("samples", 0),
        ("lr", 0),
        ("lam", 2),
        ("clip_eps", -1),
        ("seed", -1),
        ("snapshots", [6]),
        ("prompts", "Why subtract the gradient?"),
        ("prompts", ["Why?"]),
        ("reward", np.zeros(3)),
        ("reward", lambda responses: np.zeros((len(responses), 1))),
        ("reward", lambda responses: np.full(len(responses), np.nan)),
    ],
)
def test_bad_input(train, name, value):
    with pytest.raises(ValueError, match=rf"^{name}\b"):
        train(**{name: value})

"""What lesson 16 says, on the code that it shows. It was tuned on seeds 0 to 3 and 100 to 103."""

from functools import cache

import numpy as np
import pytest

from rlhf_course import World
from rlhf_lessons.stale_samples import solutions
from rlhf_lessons.stale_samples.gradients import LogitGradients
from tests.lessons.lesson_code import lesson_code
from tests.lessons.reseeding import run_with_seed

LESSON = "16_stale_samples"
METHODS = ["none", "token", "sequence", "truncated", "PPO", "CISPO", "GSPO"]
WORLD = World()
PROMPT = WORLD.prompts[0]


@cache
def lesson():
    names = lesson_code(LESSON, "mine", "corrections", "exact", "truncated", "ppo", "cispo")
    limited = {"truncated": names["truncated"], "PPO": names["ppo"], "CISPO": names["cispo"]}
    return names["exact"], names["corrections"] | limited | {"GSPO": names["mine"].gspo_gradient}


@cache
def stale_batch():
    """Drawn token by token, 15 steps behind, with each token's gradient written out in full."""
    policy, sampler, reference = (lesson()[0].policies[lag] for lag in (0, 15, 20))
    batch = sampler.sample([PROMPT] * 100_000, np.random.default_rng(0))
    logp, logp_old, logp_ref = (
        model.evaluate(batch).logp for model in (policy, sampler, reference)
    )
    rewards = WORLD.true_reward(batch) - 0.5 * (logp - logp_ref).sum(axis=1)
    advantages = rewards - WORLD.objective(policy, WORLD.true_reward, 0.5)[0]
    slopes = np.eye(8)[batch.tokens] - np.exp(policy.logits(batch))
    rows = np.zeros_like(batch.tokens)
    for t in range(1, 6):
        rows[:, t] = (batch.tokens[:, :t] + 1) @ 8 ** np.arange(t)[::-1]
    return logp - logp_old, advantages, batch.mask, slopes, rows


@pytest.mark.parametrize("method", METHODS)
def test_the_exact_moments_agree_with_sampling(method):
    (exact, corrections), (log_rho, advantages, mask, slopes, rows) = lesson(), stale_batch()
    terms = corrections[method](log_rho, advantages, mask)[..., None] * slopes
    truth, n = exact.true_gradient, len(mask)
    mean = np.column_stack(
        [np.bincount(rows[mask], column, len(truth)) / n for column in terms[mask].T]
    )
    squares = (terms**2).sum(axis=(1, 2))

    bias, sd = exact.bias_and_sd(corrections[method], 15) * np.linalg.norm(truth)
    assert abs(np.linalg.norm(mean - truth) - bias) < 2 * sd / np.sqrt(n)
    assert abs(squares.mean() - np.sum(mean**2) - sd**2) < 4 * squares.std() / np.sqrt(n)
    assert squares.std() / np.sqrt(n) < 0.05 * sd**2, "too noisy to tell anything"


def test_every_method_is_the_true_gradient_at_no_lag():
    exact, corrections = lesson()
    assert max(exact.bias_and_sd(corrections[method], 0)[0] for method in METHODS) < 1e-9


def test_the_logits_gradients_add_up_to_that_of_the_networks_output_bias():
    policy, rng = WORLD.reference_policy(), np.random.default_rng(0)
    batch = policy.sample([PROMPT] * 50, rng)
    d_logp = rng.normal(size=batch.mask.shape)
    policy.backward(batch, d_logp)
    total = LogitGradients(policy, batch).total(d_logp)
    assert np.allclose(total.sum(axis=0), policy.gradient[-9:-1])


def test_responses_to_several_prompts_are_refused():
    policy = WORLD.reference_policy()
    with pytest.raises(ValueError, match="one prompt"):
        LogitGradients(policy, policy.sample(WORLD.prompts, np.random.default_rng(0)))


def test_distillation_follows_the_kl_with_a_discount_of_1_and_not_of_0():
    study = lesson()[0]
    every, gradients, logp = study.responses, study.gradients, study.logp[0]
    chance, teacher = study.chances[0][:, None], study.logp[20]
    exact = gradients.total(chance * (teacher - logp).sum(axis=1, keepdims=True) * every.mask)
    with_0, with_1 = (
        gradients.total(chance * solutions.distillation_advantages(logp, teacher, every.mask, g))
        for g in (0.0, 1.0)
    )
    assert np.allclose(with_1, exact) and not np.allclose(with_0, exact, atol=1e-3)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(20, 25))
def test_every_claim_of_the_lesson(seed, monkeypatch):
    run_with_seed(LESSON, seed, monkeypatch)

"""Known mistakes in lesson 09: fixes that fall short, and invariants that prove nothing."""

from collections.abc import Callable, Sequence

import numpy as np

from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.notebook.checking.kinds import Mistakes
from rlhf_course.training.policy import Responses
from rlhf_course.world.network import TinyPolicy

from . import faults, invariants, solutions
from .faults import from_returns, logp_at, paid_at, penalty_gradient
from .invariants import Patch

Pair = tuple[Array, Array]


def _of_invariant(invariant: Callable[[Patch], bool], *, blind: str, strict: str) -> Mistakes:
    """A test answers yes or no for two versions, so it can be wrong in just three ways.

    `blind` is the nudge for a test that passes both versions, `strict` for one that fails both.
    """
    known = Mistakes()
    strict = f"Does it call `patch`, and is the number that it expects right? If so: {strict}"

    @known.mistake("a test that the faulty version passes too", blind)
    def passes_both(patch: Patch) -> bool:
        return True

    @known.mistake("a test that sound code fails too", strict)
    def fails_both(patch: Patch) -> bool:
        return False

    @known.mistake(
        "a test of whether the bug is present",
        "Return True when all is well, and False when the bug is there.",
    )
    def backwards(patch: Patch) -> bool:
        return not invariant(patch)

    return known


MEND_1 = Mistakes()


@MEND_1.mistake(
    "training the caller's own model", "The next run would start from where this one ended."
)
def only_the_reference_copied(sft: TinyPolicy) -> tuple[TinyPolicy, TinyPolicy]:
    return sft, sft.copy()


@MEND_1.mistake(
    "three names for one model",
    "An assignment gives an object another name. It never makes a new one.",
)
def nothing_copied(sft: TinyPolicy) -> tuple[TinyPolicy, TinyPolicy]:
    return sft, sft


INVARIANT_1 = _of_invariant(
    invariants.invariant_1,
    blind="Both versions start out equal to `sft`. They differ once the policy has been trained.",
    strict="The policy is meant to change. Which model is not?",
)

MEND_2 = Mistakes()


@MEND_2.mistake(
    "treating both terms as losses", "`step` climbs. Should the clipped objective go up or down?"
)
def both_negated(d_clipped: Array, d_value_loss: Array, value_coef: float) -> Pair:
    return -d_clipped, -value_coef * d_value_loss


@MEND_2.mistake(
    "changing the sign of the wrong term",
    "Now both terms move the wrong way. Which panel went wrong first?",
)
def objective_negated(d_clipped: Array, d_value_loss: Array, value_coef: float) -> Pair:
    return -d_clipped, value_coef * d_value_loss


INVARIANT_2 = _of_invariant(
    invariants.invariant_2,
    blind="A zero gradient or a zero coefficient hides this fault, and so does looking only at sizes.",
    strict="The step *adds* what the patch returns. Check which way you moved the values.",
)

MEND_3 = Mistakes()


@MEND_3.mistake(
    "paying the score on every token", "Then a long response earns its score many times over."
)
def paid_everywhere(
    scores: Array, logp_old: Array, logp_ref: Array, mask: Mask, beta: float
) -> Array:
    return np.where(mask, scores[:, None] - beta * (logp_old - logp_ref), 0.0)


@MEND_3.mistake(
    "paying the score on the first token", "No later token would then have the score in its return."
)
def paid_first(scores: Array, logp_old: Array, logp_ref: Array, mask: Mask, beta: float) -> Array:
    return paid_at(0, scores, beta * (logp_old - logp_ref), mask)


@MEND_3.mistake(
    "paying the score one place too early",
    "The end token is a choice too, and needs the score in its return.",
)
def paid_early(scores: Array, logp_old: Array, logp_ref: Array, mask: Mask, beta: float) -> Array:
    before_the_end = np.maximum(mask.sum(axis=1) - 2, 0)
    return paid_at(before_the_end, scores, beta * (logp_old - logp_ref), mask)


@MEND_3.variant(
    "clamping the score to ±5", "Fix the one fault, and pay the score whole.", who="DeepSpeed-Chat"
)
def clamped(scores: Array, logp_old: Array, logp_ref: Array, mask: Mask, beta: float) -> Array:
    return solutions.rewards(np.clip(scores, -5, 5), logp_old, logp_ref, mask, beta)


INVARIANT_3 = _of_invariant(
    invariants.invariant_3,
    blind="Full-length responses hide this fault, and so does a score of 0.",
    strict="Remember the KL penalty: set beta to 0, or make the two log-probabilities equal.",
)

MEND_4 = Mistakes()


@MEND_4.mistake(
    "changing what is recorded, and not what is sampled",
    "The ratio now starts at 1, but the responses still come from another distribution than "
    "the one being trained, and nothing corrects for that.",
)
def still_sampled_cold(
    policy: TinyPolicy, prompts: Sequence[str], rng: np.random.Generator
) -> tuple[Responses, Array]:
    batch = policy.sample(prompts, rng, temperature=0.7)
    return batch, logp_at(1.0, policy, batch)


@MEND_4.mistake(
    "changing what is sampled, and not what is recorded",
    "logp_old must be the probability with which each token was really drawn.",
)
def still_recorded_cold(
    policy: TinyPolicy, prompts: Sequence[str], rng: np.random.Generator
) -> tuple[Responses, Array]:
    batch = policy.sample(prompts, rng)
    return batch, logp_at(0.7, policy, batch)


INVARIANT_4 = _of_invariant(
    invariants.invariant_4,
    blind="Compare what the patch records with what the *trainer* will compute for the same tokens.",
    strict="Use `np.allclose`, not `==`, and compare a ratio with 1 or a difference with 0.",
)

MEND_5 = Mistakes()


@MEND_5.mistake("summing the rewards so far", "A token can affect only what comes after it.")
def rewards_so_far(rewards: Array, values: Array, mask: Mask) -> Pair:
    return from_returns(np.cumsum(rewards * mask, axis=1), values, mask)


@MEND_5.mistake(
    "giving every token the whole response's reward",
    "The critic predicts what is still to come, so leave out what is already paid.",
)
def whole_reward(rewards: Array, values: Array, mask: Mask) -> Pair:
    return from_returns(np.sum(rewards * mask, axis=1, keepdims=True), values, mask)


@MEND_5.mistake(
    "sums that were never turned the right way round",
    "If you reverse the time axis to add up, reverse it again afterwards.",
)
def left_reversed(rewards: Array, values: Array, mask: Mask) -> Pair:
    return from_returns(np.cumsum((rewards * mask)[:, ::-1], axis=1), values, mask)


INVARIANT_5 = _of_invariant(
    invariants.invariant_5,
    blind="The last token is right in both versions, and so is a response of one token.",
    strict="With values of 0 the arithmetic is easy. Work out the returns of your example by hand.",
)

MEND_6 = Mistakes()


@MEND_6.mistake(
    "mending the loss and not its gradient",
    "The number that you print has changed. The training has not.",
)
def only_the_loss(weights: Array, winners: Array, losers: Array) -> tuple[float, Array]:
    loss, _ = solutions.reward_loss(weights, winners, losers)
    _, gradient = faults.patch_6(weights, winners, losers)
    return loss, gradient


@MEND_6.mistake(
    "mending the gradient and not the loss",
    "Training is right now, but a gradient check would fail.",
)
def only_the_gradient(weights: Array, winners: Array, losers: Array) -> tuple[float, Array]:
    loss, _ = faults.patch_6(weights, winners, losers)
    _, gradient = solutions.reward_loss(weights, winners, losers)
    return loss, gradient


INVARIANT_6 = _of_invariant(
    invariants.invariant_6,
    blind="The faulty gradient does match the faulty loss, and both versions rank pairs alike. Test "
    "a value that theory gives.",
    strict="Check your expected value by hand, and allow for rounding with `np.allclose`.",
)

MEND_7 = Mistakes()


@MEND_7.mistake(
    "counting the padding as real",
    "The policy chose to end once. It did not choose the copies that follow.",
)
def everything_real(tokens: Ints, end: int) -> Mask:
    return np.ones(tokens.shape, dtype=bool)


@MEND_7.mistake(
    "one token too many for a response that ends at once", "That response made exactly one choice."
)
def one_token_longer(tokens: Ints, end: int) -> Mask:
    return np.insert(faults.patch_7(tokens, end)[:, :-1], 0, True, axis=1)


INVARIANT_7 = _of_invariant(
    invariants.invariant_7,
    blind="An empty response hides this fault, and so does one that is cut off at the limit.",
    strict="A response that is cut off at the limit has no end token, and padding is never real.",
)

MEND_8 = Mistakes()


@MEND_8.mistake(
    "fixed advantages, with the penalty's gradient left in",
    "If the advantages are constants, what is their derivative?",
)
def still_differentiated(
    logp: Array, logp_old: Array, advantages: Array, mask: Mask, beta: float
) -> tuple[float, Array]:
    value, d_logp = clipped_objective_and_grad(logp, logp_old, advantages, mask)
    return value, d_logp + penalty_gradient(logp, logp_old, advantages, mask, beta)


@MEND_8.mistake(
    "advantages that still move with the policy",
    "You have stopped the gradient, but the target still shifts from epoch to epoch.",
)
def still_refreshed(
    logp: Array, logp_old: Array, advantages: Array, mask: Mask, beta: float
) -> tuple[float, Array]:
    return clipped_objective_and_grad(logp, logp_old, advantages - beta * (logp - logp_old), mask)


@MEND_8.variant(
    "a dual clip, which stops at 3 times a negative advantage",
    "Fix the one fault, and leave the clip as it was.",
    who="verl",
)
def dual_clip(
    logp: Array, logp_old: Array, advantages: Array, mask: Mask, beta: float
) -> tuple[float, Array]:
    floored = (advantages < 0) & (logp - logp_old > np.log(3))
    held = np.where(floored, logp_old + np.log(3), logp)
    value, d_logp = clipped_objective_and_grad(held, logp_old, advantages, mask)
    return value, d_logp * ~floored


INVARIANT_8 = _of_invariant(
    invariants.invariant_8,
    blind="At ratio 1 the two objectives are equal. Let the policy move, and keep beta above 0.",
    strict="Sound code does depend on logp, through the ratio. Find a case where that cannot matter.",
)

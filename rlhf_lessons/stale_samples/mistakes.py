"""Known mistakes in lesson 16."""

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    LENGTHS,
    NOW,
    TERMS,
    THEN,
    THREE_MEANS,
    distillation_advantages,
    effective_size,
    gspo_gradient,
    sequence_weights,
)

STALE_GRADIENT = Mistakes()
STALE_GRADIENT.value(
    "averaging under the current policy throughout",
    "The weights change what a sample counts for. Which policy decides how often it is drawn?",
    (THREE_MEANS[0], THREE_MEANS[0], NOW @ (np.minimum(NOW / THEN, 1) * TERMS)),
    (NOW @ (NOW / THEN * TERMS), THREE_MEANS[0], NOW @ (np.minimum(NOW / THEN, 1) * TERMS)),
)
STALE_GRADIENT.value(
    "dropping the sample whose ratio is above 1",
    "Its weight is lowered to 1, and it still counts.",
    (*THREE_MEANS[:2], NOW[1] * TERMS[1]),
)
STALE_GRADIENT.value(
    "the ratio upside down",
    "An action that has become likelier should count for more.",
    (THEN @ (THEN / NOW * TERMS), THREE_MEANS[1], THEN @ (np.minimum(THEN / NOW, 1) * TERMS)),
)

SEQUENCE_WEIGHTS = Mistakes()


@SEQUENCE_WEIGHTS.mistake("counting the padding", "Only real tokens were sampled.")
def padded_product(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return sequence_weights(log_ratios, np.ones_like(mask), cap)


@SEQUENCE_WEIGHTS.mistake(
    "adding the tokens' ratios", "If no token has changed, the weight should be 1 at any length."
)
def ratios_added(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return np.minimum((np.exp(log_ratios) * mask).sum(axis=1), cap)


@SEQUENCE_WEIGHTS.mistake(
    "capping each token's ratio", "Ratios of 4 and 0.25 cancel. The cap applies to what is left."
)
def tokens_capped(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return np.minimum(np.exp(log_ratios), cap).prod(axis=1, where=mask)


@SEQUENCE_WEIGHTS.mistake("capping the log of the ratio", "`cap` is a limit on the ratio itself.")
def log_capped(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return np.exp(np.minimum(log_ratios.sum(axis=1, where=mask), cap))


@SEQUENCE_WEIGHTS.mistake("ignoring the cap", "No weight may be above `cap`.")
def uncapped(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return sequence_weights(log_ratios, mask, np.inf)


@SEQUENCE_WEIGHTS.variant(
    "the geometric mean of the tokens' ratios",
    "A response's probability is the product of its tokens' probabilities.",
    who="GSPO",
)
def geometric_mean(log_ratios: Array, mask: Mask, cap: float) -> Array:
    return np.minimum(np.exp(log_ratios.mean(axis=1, where=mask)), cap)


@SEQUENCE_WEIGHTS.variant(
    "a weight of 0 above the cap",
    "Here such a response is kept, with the largest weight allowed.",
    who="TRL's GRPOTrainer with `vllm_importance_sampling_mode='sequence_mask'`",
)
def masked_out(log_ratios: Array, mask: Mask, cap: float) -> Array:
    weights = sequence_weights(log_ratios, mask, np.inf)
    return np.where(weights > cap, 0.0, weights)


EFFECTIVE_SIZE = Mistakes()


@EFFECTIVE_SIZE.mistake("a fraction of the batch", "Four equal weights should give 4.")
def as_a_fraction(log_weights: Array) -> float:
    return effective_size(log_weights) / len(log_weights)


@EFFECTIVE_SIZE.mistake("using the logs as weights", "A log-weight of 0 is a weight of 1.")
def logs_as_weights(log_weights: Array) -> float:
    return float(log_weights.sum() ** 2 / np.sum(log_weights**2))


@EFFECTIVE_SIZE.mistake(
    "leaving the sum unsquared", "Doubling every weight should leave the result as it is."
)
def unsquared(log_weights: Array) -> float:
    return float(np.exp(log_weights).sum() / np.exp(2 * log_weights).sum())


@EFFECTIVE_SIZE.mistake(
    "exponentials that overflow",
    "The weights' common scale cancels. Which scale keeps every one of them at 1 or below?",
)
def overflowing(log_weights: Array) -> float:
    return float(np.exp(log_weights).sum() ** 2 / np.sum(np.exp(log_weights) ** 2))


@EFFECTIVE_SIZE.mistake(
    "shifting the logs by their mean",
    "One log may lie far above the mean. Which shift leaves none of them above 0?",
)
def shifted_by_mean(log_weights: Array) -> float:
    return overflowing(log_weights - log_weights.mean())


LONG_RESPONSES = Mistakes()
LONG_RESPONSES.value(
    "adding up the tokens' variances",
    "The ratios multiply, and so do the means of their squares.",
    tuple(1 / (1 + 0.04 * LENGTHS)),
)
LONG_RESPONSES.value(
    "the mean squared weight", "The effective fraction is its reciprocal.", tuple(1.04**LENGTHS)
)
LONG_RESPONSES.value(
    "averaging under the current policy",
    "The tokens are drawn by the sampler.",
    tuple((0.6 * 1.2**2 + 0.4 * 0.8**2) ** -LENGTHS),
)

FOUR_RULES = Mistakes()
FOUR_RULES.value(
    "the edge of the clipping range as PPO's weight",
    "A blocked token has no gradient. What weight gives it none?",
    (1.2, 1.2, 2, 1.2**0.5),
)
FOUR_RULES.value(
    "blocking the token under CISPO", "CISPO limits a weight, and keeps it.", (1.2, 0, 0, 1.2**0.5)
)
FOUR_RULES.value(
    "the arithmetic mean for GSPO",
    "It averages the logs of the ratios.",
    (1.2, 0, 2, 1.7),
    (1.2, 0, 2, 0),
)
FOUR_RULES.value(
    "capping each token before multiplying",
    "The truncated sequence ratio multiplies first.",
    (0.8, 0, 2, 1.2**0.5),
)

GSPO_GRADIENT = Mistakes()


def _shared(ratio: Array, adv: Array, eps: float) -> Array:
    """PPO's gradient for one ratio a response, as a column."""
    flows = ratio * adv <= np.clip(ratio, 1 - eps, 1 + eps) * adv
    return (flows * ratio * adv)[:, None]


@GSPO_GRADIENT.mistake("the product of the ratios", "GSPO takes a root of it. Which?")
def no_root(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return _shared(np.exp(log_ratios.sum(axis=1, where=mask)), adv, eps) * mask


@GSPO_GRADIENT.mistake("the arithmetic mean of the ratios", "Ratios of 2 and 0.5 should cancel.")
def arithmetic(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return _shared(np.exp(log_ratios).mean(axis=1, where=mask), adv, eps) * mask


@GSPO_GRADIENT.mistake("a mean that counts the padding", "Each response has its own length.")
def padding_in_the_length(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return _shared(np.exp((log_ratios * mask).mean(axis=1)), adv, eps) * mask


@GSPO_GRADIENT.mistake("a mean that counts the padding", "Each response has its own length.")
def padding_in_the_mean(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return _shared(np.exp(log_ratios.mean(axis=1)), adv, eps) * mask


@GSPO_GRADIENT.mistake(
    "blocking every response outside the clipping range",
    "As in PPO, one that has moved the wrong way keeps its gradient.",
)
def blocked_outside(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    s = np.exp(log_ratios.mean(axis=1, where=mask))
    return ((np.abs(s - 1) <= eps) * s * adv)[:, None] * mask


@GSPO_GRADIENT.mistake(
    "the value of the clipped term", "The task asks for a gradient. What is a constant's?"
)
def the_value(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    s = np.exp(log_ratios.mean(axis=1, where=mask))
    return np.minimum(s * adv, np.clip(s, 1 - eps, 1 + eps) * adv)[:, None] * mask


@GSPO_GRADIENT.mistake("a clipping range fixed at 0.2", "Use the `clip_eps` argument.")
def fixed_band(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return gspo_gradient(log_ratios, adv, mask, 0.2)


@GSPO_GRADIENT.variant(
    "dividing each response's gradient by its length",
    "We leave that out for every method, so that they agree at a lag of 0.",
    who="GSPO as published",
)
def per_token(log_ratios: Array, adv: Array, mask: Mask, eps: float) -> Array:
    return gspo_gradient(log_ratios, adv, mask, eps) / mask.sum(axis=1, keepdims=True)


DISTILLATION = Mistakes()


@DISTILLATION.mistake(
    "reversing the sign", "A token that the teacher likes more than the student does should rise."
)
def wrong_sign(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return distillation_advantages(teacher, logp, mask, gamma)


@DISTILLATION.mistake(
    "the teacher's log-probability alone",
    "A student that already equals its teacher should have nothing to learn.",
)
def teacher_alone(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return distillation_advantages(0 * logp, teacher, mask, gamma)


@DISTILLATION.mistake("counting the padding", "It earns no reward, and passes none back.")
def padding_rewarded(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return distillation_advantages(logp, teacher, np.ones_like(mask), gamma)


@DISTILLATION.mistake("counting the padding", "It earns no reward, and passes none back.")
def masked_too_late(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return padding_rewarded(logp, teacher, mask, gamma) * mask


@DISTILLATION.mistake("each token's own reward alone", "That is right only when `gamma` is 0.")
def no_future(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return distillation_advantages(logp, teacher, mask, 0.0)


@DISTILLATION.mistake("leaving out the discount", "That is right only when `gamma` is 1.")
def undiscounted(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    return distillation_advantages(logp, teacher, mask, 1.0)


@DISTILLATION.mistake(
    "summing over the earlier tokens", "A token can affect only what comes after it."
)
def looking_back(logp: Array, teacher: Array, mask: Mask, gamma: float) -> Array:
    flipped = distillation_advantages(logp[:, ::-1], teacher[:, ::-1], mask[:, ::-1], gamma)
    return flipped[:, ::-1] * mask

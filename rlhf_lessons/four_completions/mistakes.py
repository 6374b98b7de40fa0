"""Known mistakes in lesson 06."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    FIFTH_ADVANTAGE,
    FIFTH_OBJECTIVE,
    FIFTH_RATIOS,
    MODEL,
    SAMPLER,
    completion_objective,
    gradient_flows,
    token_ratios,
)

SHARED_ADVANTAGE = Mistakes()


@SHARED_ADVANTAGE.mistake(
    "averaging the log ratios over the tokens",
    "A completion's log ratio is the sum of its tokens'.",
)
def mean_log_ratio(scores: Array, log_ratios: Array, mask: Mask, beta: float) -> Array:
    return scores - scores.mean() - beta * log_ratios.mean(axis=1, where=mask)


@SHARED_ADVANTAGE.mistake("adding the penalty", "Drift should lower the advantage.")
def penalty_added(scores: Array, log_ratios: Array, mask: Mask, beta: float) -> Array:
    return scores - scores.mean() + beta * log_ratios.sum(axis=1, where=mask)


@SHARED_ADVANTAGE.mistake("counting the padding", "Only real tokens pay a penalty.")
def padding_counted(scores: Array, log_ratios: Array, mask: Mask, beta: float) -> Array:
    return scores - scores.mean() - beta * log_ratios.sum(axis=1)


@SHARED_ADVANTAGE.mistake(
    "taking the mean after the penalty",
    "That is a sound baseline too, but this lesson's is the mean of the scores alone.",
)
def centred_after_penalty(scores: Array, log_ratios: Array, mask: Mask, beta: float) -> Array:
    penalised = scores - beta * log_ratios.sum(axis=1, where=mask)
    return penalised - penalised.mean()


@SHARED_ADVANTAGE.variant(
    "a baseline made from the other completions' penalised scores",
    "This lesson's baseline is the mean of all the scores, before the penalty.",
    who="TRL's RLOO trainer",
)
def left_out(scores: Array, log_ratios: Array, mask: Mask, beta: float) -> Array:
    penalised = scores - beta * log_ratios.sum(axis=1, where=mask)
    return penalised - (penalised.sum() - penalised) / (len(penalised) - 1)


GRADIENT_FLOWS = Mistakes()


@GRADIENT_FLOWS.mistake(
    "blocking every ratio outside the clipping range",
    "A token that has moved against its advantage keeps its gradient.",
)
def inside_the_range(ratios: Array, advantages: Array, clip_eps: float) -> Mask:
    return np.abs(ratios - 1) <= clip_eps


@GRADIENT_FLOWS.mistake("marking the blocked tokens", "True should mean that the gradient flows.")
def blocked(ratios: Array, advantages: Array, clip_eps: float) -> Mask:
    return ~gradient_flows(ratios, advantages, clip_eps)


@GRADIENT_FLOWS.mistake(
    "blocking on the wrong side of the clipping range",
    "A token is blocked once it has done what its advantage asked.",
)
def wrong_side(ratios: Array, advantages: Array, clip_eps: float) -> Mask:
    return gradient_flows(ratios, -advantages, clip_eps)


@GRADIENT_FLOWS.mistake(
    "ignoring the sign of the advantage", "A negative advantage asks for the ratio to fall."
)
def sign_ignored(ratios: Array, advantages: Array, clip_eps: float) -> Mask:
    return ratios <= 1 + clip_eps


@GRADIENT_FLOWS.variant(
    "a dual clip, which also blocks a ratio above 3 when the advantage is negative",
    "In plain PPO, a token that has moved the wrong way keeps its gradient however far it has gone.",
    who="verl",
)
def dual_clip(ratios: Array, advantages: Array, clip_eps: float) -> Mask:
    return gradient_flows(ratios, advantages, clip_eps) & (ratios <= 3)


FIFTH_COMPLETION = Mistakes()
FIFTH_COMPLETION.value(
    "counting a blocked token as 0",
    "A blocked term has no gradient, but it has a value.",
    FIFTH_ADVANTAGE * FIFTH_RATIOS[FIFTH_RATIOS > 0.8].sum() / 4,
)
FIFTH_COMPLETION.value(
    "clipping on both sides of the clipping range, or on neither",
    "Two ratios are outside the clipping range. Does the minimum treat them alike?",
    FIFTH_ADVANTAGE * FIFTH_RATIOS.mean(),
)
FIFTH_COMPLETION.value(
    "clipping the product of the ratios",
    "Each token has a term of its own.",
    completion_objective(FIFTH_RATIOS.prod(keepdims=True), FIFTH_ADVANTAGE),
)
FIFTH_COMPLETION.value(
    "taking the minimum before multiplying by the advantage",
    "The advantage is negative. Which product is the smaller?",
    FIFTH_ADVANTAGE * np.minimum(FIFTH_RATIOS, 1.2).mean(),
)
FIFTH_COMPLETION.value(
    "the sum of the four terms",
    "The terms are right. What does the question ask you to do with them?",
    len(FIFTH_RATIOS) * FIFTH_OBJECTIVE,
)

TEMPERATURE_RATIO = Mistakes()


def buggy_ratios(logits: Array, logp_old: Array, tokens: Ints, temperature: float) -> Array:
    """The function that the learner is given to fix."""
    return np.exp(log_softmax(logits)[np.arange(len(tokens)), tokens] - logp_old)


@TEMPERATURE_RATIO.mistake(
    "multiplying the logits by the temperature",
    "A low temperature should make the distribution sharper.",
)
def times_temperature(logits: Array, logp_old: Array, tokens: Ints, temperature: float) -> Array:
    return token_ratios(logits, logp_old, tokens, 1 / temperature)


@TEMPERATURE_RATIO.mistake(
    "dividing the log-probabilities by the temperature",
    "Their exponentials no longer add up to 1. When must the division happen?",
)
def divided_too_late(logits: Array, logp_old: Array, tokens: Ints, temperature: float) -> Array:
    logp = log_softmax(logits) / temperature
    return np.exp(logp[np.arange(len(tokens)), tokens] - logp_old)


@TEMPERATURE_RATIO.mistake(
    "returning 1 for every token",
    "That is right only before the first step. The logits may have moved since.",
)
def always_one(logits: Array, logp_old: Array, tokens: Ints, temperature: float) -> Array:
    return np.ones(len(tokens))


TOP_P_RATIO = Mistakes()
TOP_P_RATIO.value(
    "the ratio upside down",
    "The sampler's probability is the old one, and goes underneath.",
    SAMPLER[0] / MODEL[0],
)
TOP_P_RATIO.value(
    "the ratio that a consistent trainer would get",
    "This trainer is not consistent. What probability does the sampler give the token?",
    1.0,
)
TOP_P_RATIO.value(
    "rescaling by top-p itself",
    "Tokens are kept whole. How much probability do the kept ones hold?",
    0.75,
)
TOP_P_RATIO.value(
    "the sampler's probability of the token",
    "That is one half of the ratio. What is the other?",
    SAMPLER[0],
)

"""Known mistakes in lesson 04."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax, softmax
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    ADVANTAGES,
    BLOCKED,
    RATIOS,
    clipped_objective_and_grad,
    reuse_batch,
    surrogate,
)

Pair = tuple[float, Array]

IMPORTANCE_ESTIMATE = Mistakes()


@IMPORTANCE_ESTIMATE.mistake(
    "the ratio upside down", "A sample that the new policy likes more should count for more."
)
def upside_down(logp: Array, logp_old: Array, advantages: Array) -> float:
    return surrogate(logp_old, logp, advantages)


@IMPORTANCE_ESTIMATE.mistake(
    "dividing the log-probabilities",
    "We want a ratio of probabilities. What does a log turn division into?",
)
def logs_divided(logp: Array, logp_old: Array, advantages: Array) -> float:
    return float(np.mean(logp / logp_old * advantages))


@IMPORTANCE_ESTIMATE.mistake(
    "using the log of the ratio", "When nothing has changed, each weight should be 1 and not 0."
)
def log_ratio(logp: Array, logp_old: Array, advantages: Array) -> float:
    return float(np.mean((logp - logp_old) * advantages))


@IMPORTANCE_ESTIMATE.mistake(
    "summing over the batch", "Should the estimate double when the batch does?"
)
def summed(logp: Array, logp_old: Array, advantages: Array) -> float:
    return np.sum(np.exp(logp - logp_old) * advantages)


@IMPORTANCE_ESTIMATE.mistake(
    "the exponential of one log-probability divided by the other",
    "When the two policies agree, each weight should be 1. What is yours?",
)
def exp_of_logs_divided(logp: Array, logp_old: Array, advantages: Array) -> float:
    return float(np.mean(np.exp(logp / logp_old) * advantages))


CLIP_CASES = Mistakes()
CLIP_CASES.value(
    "blocking every ratio outside the clipping range",
    "Work out both terms for b and for c. Which one does the minimum pick?",
    tuple(np.where(np.abs(RATIOS - 1) > 0.2, 0, RATIOS * ADVANTAGES)),
)
CLIP_CASES.value(
    "differentiating with respect to the ratio",
    "You have the right cases. The question asks about the log-probability: one more factor.",
    tuple(np.where(BLOCKED, 0, ADVANTAGES)),
)
CLIP_CASES.value(
    "taking the minimum before multiplying by the advantage",
    "A negative advantage reverses which term is the smaller.",
    tuple(np.where(RATIOS > 1.2, 0, RATIOS * ADVANTAGES)),
)
CLIP_CASES.value(
    "the values of the terms",
    "The question asks for slopes. What is the slope of a constant?",
    tuple(np.minimum(RATIOS * ADVANTAGES, np.clip(RATIOS, 0.8, 1.2) * ADVANTAGES)),
)

CLIPPED_OBJECTIVE = Mistakes()


def _ratios(logp: Array, old: Array, eps: float) -> tuple[Array, Array]:
    """Each token's ratio, as it is and clipped."""
    ratio = np.exp(logp - old)
    return ratio, np.clip(ratio, 1 - eps, 1 + eps)


def _terms_and_slopes(logp: Array, old: Array, adv: Array, eps: float) -> tuple[Array, Array]:
    """Each token's term and its derivative, both right, before any mask or mean."""
    ratio, clipped = _ratios(logp, old, eps)
    terms = np.minimum(ratio * adv, clipped * adv)
    return terms, (terms == ratio * adv) * ratio * adv


def _token_mean(terms: Array, slopes: Array, mask: Mask) -> Pair:
    return terms[mask].sum() / mask.sum(), slopes * mask / mask.sum()


@CLIPPED_OBJECTIVE.mistake(
    "taking the minimum before multiplying by the advantage",
    "Which of the two terms is smaller when the advantage is negative?",
)
def minimum_first(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    ratio, clipped = _ratios(logp, old, eps)
    return _token_mean(np.minimum(ratio, clipped) * adv, (ratio <= clipped) * ratio * adv, mask)


@CLIPPED_OBJECTIVE.mistake(
    "clipping without the minimum",
    "A move in the wrong direction must count in full, however far it has gone.",
)
def no_minimum(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    ratio, clipped = _ratios(logp, old, eps)
    return _token_mean(clipped * adv, (ratio == clipped) * ratio * adv, mask)


@CLIPPED_OBJECTIVE.mistake(
    "blocking the gradient of every ratio outside the clipping range",
    "Only two of the four cases outside the clipping range are flat.",
)
def blocked_outside(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    ratio, clipped = _ratios(logp, old, eps)
    terms = np.minimum(ratio * adv, clipped * adv)
    return _token_mean(terms, (ratio == clipped) * ratio * adv, mask)


@CLIPPED_OBJECTIVE.mistake(
    "differentiating with respect to the ratio",
    "We need the derivative with respect to logp. How does the ratio change with it?",
)
def slope_by_ratio(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    ratio, clipped = _ratios(logp, old, eps)
    terms = np.minimum(ratio * adv, clipped * adv)
    return _token_mean(terms, (terms == ratio * adv) * adv, mask)


@CLIPPED_OBJECTIVE.mistake(
    "counting the padding as tokens",
    "Padding adds nothing to the objective, and its gradient is 0.",
)
def no_mask(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms.mean(), slopes / slopes.size


@CLIPPED_OBJECTIVE.mistake(
    "dividing by the size of the array", "The mean is over real tokens. How many are there?"
)
def divided_by_size(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms[mask].sum() / mask.size, slopes * mask / mask.size


@CLIPPED_OBJECTIVE.mistake(
    "the gradient of a sum", "The objective is a mean, so its gradient has the same divisor."
)
def undivided_gradient(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms[mask].mean(), slopes * mask


@CLIPPED_OBJECTIVE.mistake(
    "the loss, which is minus the objective", "Here we return the thing to be raised."
)
def loss(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    objective, grad = clipped_objective_and_grad(logp, old, adv, mask, eps)
    return -objective, -grad


@CLIPPED_OBJECTIVE.mistake("a clipping range fixed at 0.2", "Use the `clip_eps` argument.")
def fixed_range(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    return clipped_objective_and_grad(logp, old, adv, mask, 0.2)


@CLIPPED_OBJECTIVE.mistake(
    "blocking the gradient inside the clipping range",
    "There the two terms are equal, and the gradient must flow.",
)
def blocked_inside(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    ratio, clipped = _ratios(logp, old, eps)
    terms = np.minimum(ratio * adv, clipped * adv)
    return _token_mean(terms, (ratio * adv < clipped * adv) * ratio * adv, mask)


@CLIPPED_OBJECTIVE.mistake(
    "adding the padding's terms to the objective",
    "You divide by the number of real tokens. Which terms go into the sum?",
)
def padded_objective(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms.sum() / mask.sum(), slopes * mask / mask.sum()


@CLIPPED_OBJECTIVE.mistake(
    "leaving a gradient on the padding",
    "Does the objective change when a padded entry of `logp` does?",
)
def padded_gradient(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms[mask].mean(), slopes / mask.sum()


@CLIPPED_OBJECTIVE.mistake(
    "dividing by the number of responses",
    "`len` counts an array's rows. What is this objective a mean over?",
)
def divided_by_rows(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    return terms[mask].sum() / len(mask), slopes * mask / len(mask)


@CLIPPED_OBJECTIVE.variant(
    "a dual clip, which stops a term at 3 times a negative advantage",
    "In the plain objective, a move in the wrong direction counts in full at any ratio.",
    who="verl",
)
def dual_clip(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    floored = (adv < 0) & (terms < 3 * adv)
    return _token_mean(np.where(floored, 3 * adv, terms), slopes * ~floored, mask)


@CLIPPED_OBJECTIVE.variant(
    "averaging within each response, and then over responses",
    "Here every real token has the same weight, whatever the length of its response.",
    who="TRL's GRPOTrainer with `loss_type='grpo'`",
)
def mean_of_means(logp: Array, old: Array, adv: Array, mask: Mask, eps: float) -> Pair:
    terms, slopes = _terms_and_slopes(logp, old, adv, eps)
    counts = mask.sum(axis=-1, keepdims=True)
    weights = mask / counts / counts.size
    return (terms * weights).sum(), slopes * weights


TOY_PPO_UPDATE = Mistakes()


def _sample_slopes(logits: Array, old: Array, actions: Ints, adv: Array, eps: float) -> Array:
    """The objective's derivative with respect to each sample's log-probability."""
    logp, logp_old = log_softmax(logits)[actions], log_softmax(old)[actions]
    return clipped_objective_and_grad(logp, logp_old, adv, np.ones(len(actions), bool), eps)[1]


@TOY_PPO_UPDATE.mistake(
    "recomputing the old log-probabilities, or never recomputing the current ones",
    "Either way the ratio is always 1, and the clip never acts. Which logits should give each?",
)
def old_refreshed(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    for _ in range(epochs):
        logits = reuse_batch(logits, actions, adv, lr, 1, eps)
    return logits


@TOY_PPO_UPDATE.mistake("stepping downhill", "This is an objective, and we want it to rise.")
def downhill(logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float) -> Array:
    return reuse_batch(logits, actions, adv, -lr, epochs, eps)


@TOY_PPO_UPDATE.mistake("taking only one step", "Is your `return` inside the loop?")
def one_step(logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float) -> Array:
    return reuse_batch(logits, actions, adv, lr, 1, eps)


@TOY_PPO_UPDATE.mistake("leaving clip_eps at its default", "Pass it on to your objective.")
def default_range(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    return reuse_batch(logits, actions, adv, lr, epochs, 0.2)


@TOY_PPO_UPDATE.mistake(
    "moving only the sampled actions' logits",
    "A log-probability depends on every logit, through the softmax's denominator.",
)
def sampled_only(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    old, one_hots = logits, np.eye(len(logits))[actions]
    for _ in range(epochs):
        logits = logits + lr * _sample_slopes(logits, old, actions, adv, eps) @ one_hots
    return logits


@TOY_PPO_UPDATE.mistake(
    "computing the probabilities only once",
    "The formula has the current probabilities, which change at every step.",
)
def stale_probabilities(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    old, directions = logits, np.eye(len(logits))[actions] - softmax(logits)
    for _ in range(epochs):
        logits = logits + lr * _sample_slopes(logits, old, actions, adv, eps) @ directions
    return logits


@TOY_PPO_UPDATE.mistake(
    "dividing by the batch size twice", "Your objective's gradient has been divided by it already."
)
def averaged_twice(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    return reuse_batch(logits, actions, adv, lr / len(actions), epochs, eps)


@TOY_PPO_UPDATE.mistake(
    "taking the same step in every epoch",
    "The ratio is always 1, and the probabilities never move. Which logits does your loop read?",
)
def same_step(
    logits: Array, actions: Ints, adv: Array, lr: float, epochs: int, eps: float
) -> Array:
    step = reuse_batch(logits, actions, adv, lr, 1, eps) - logits
    return logits + epochs * step

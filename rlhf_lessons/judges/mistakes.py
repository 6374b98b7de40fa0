"""Known mistakes in lesson 19."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import both_ways, prefixes, step_gains, tallies, weighted_vote

BOTH = Mistakes()


@BOTH.mistake(
    "averaging the two leanings to get the preference",
    "With y shown first, a positive leaning is a vote for y. Which part changes sign in the swap?",
)
def exchanged(x_first: Array, y_first: Array) -> tuple[Array, Array]:
    return both_ways(x_first, -y_first)


@BOTH.mistake(
    "a sum and a difference, not halved",
    "Each leaning holds the bias once and the preference once, so those are twice too large.",
)
def not_halved(x_first: Array, y_first: Array) -> tuple[Array, Array]:
    return x_first - y_first, x_first + y_first


@BOTH.mistake("the preference for y", "A positive preference should mean that x is the better.")
def for_y(x_first: Array, y_first: Array) -> tuple[Array, Array]:
    return both_ways(y_first, x_first)


@BOTH.variant(
    "calling a tie where the two orders disagree",
    "That suits a judge that gives only a letter. We have its logits, so we can keep those pairs.",
    who="MT-Bench (Zheng et al., 2023)",
)
def disagreements_tied(x_first: Array, y_first: Array) -> tuple[Array, Array]:
    preference, bias = both_ways(x_first, y_first)
    return preference * (x_first * y_first < 0), bias


PREFIXES = Mistakes()


@PREFIXES.mistake(
    "cutting just before each token",
    "A rollout judges a token only if that token is already written.",
)
def before_the_token(mask: Mask) -> tuple[Ints, Mask]:
    rows, columns = mask.nonzero()
    return rows, np.arange(mask.shape[1]) < columns[:, None]


@PREFIXES.mistake("keeping that one token alone", "A prefix also has every token before it.")
def one_token(mask: Mask) -> tuple[Ints, Mask]:
    rows, columns = mask.nonzero()
    return rows, np.arange(mask.shape[1]) == columns[:, None]


@PREFIXES.mistake(
    "keeping each whole response", "Then there is nothing left for a rollout to write."
)
def whole_responses(mask: Mask) -> tuple[Ints, Mask]:
    return mask.nonzero()[0], mask[mask.nonzero()[0]]


@PREFIXES.mistake("a prefix for the padding too", "Only real tokens need a label.")
def with_padding(mask: Mask) -> tuple[Ints, Mask]:
    return prefixes(np.ones_like(mask))


VOTE = Mistakes()


@VOTE.mistake("a plain majority", "Each response votes with its own weight.")
def unweighted(answers: Ints, weights: Array) -> Ints:
    return weighted_vote(answers, np.ones(weights.shape))


@VOTE.mistake(
    "taking the answer of the heaviest response",
    "That is best-of-n. Here, responses with the same answer pool their weights.",
)
def best_of_n(answers: Ints, weights: Array) -> Ints:
    return answers[np.arange(len(answers)), weights.argmax(axis=1)]


@VOTE.mistake(
    "averaging each answer's weights", "Then it would not matter how many responses gave an answer."
)
def mean_weights(answers: Ints, weights: Array) -> Ints:
    counts = tallies(answers, np.ones(weights.shape))
    return (tallies(answers, weights) / np.maximum(counts, 1)).argmax(axis=1)


@VOTE.mistake("the winner's total weight", "Return the answer that won.")
def the_total(answers: Ints, weights: Array) -> Array:
    return tallies(answers, weights).max(axis=1)


GAINS = Mistakes()


@GAINS.mistake(
    "letting the padding change the chance",
    "The chance seems to fall after the last real token, and that cancels the gains. Mask the result.",
)
def unmasked(chances: Array, mask: Mask) -> Array:
    return np.diff(chances, axis=1, prepend=0)


@GAINS.mistake(
    "letting the padding change the chance",
    "The chance seems to fall after the last real token, and that cancels the gains. Mask the result.",
)
def masked_too_soon(chances: Array, mask: Mask) -> Array:
    return np.diff(chances * mask, axis=1, prepend=0)


@GAINS.mistake(
    "giving the first token nothing", "Count from 0, so that a row adds up to its last chance."
)
def first_unpaid(chances: Array, mask: Mask) -> Array:
    return step_gains(chances - chances[:, :1], mask)


@GAINS.mistake(
    "paying for rises and ignoring falls",
    "Then a model could slip and recover over and over, and be paid each time.",
)
def only_rises(chances: Array, mask: Mask) -> Array:
    return np.maximum(step_gains(chances, mask), 0)


@GAINS.mistake("the fall in the chance", "A token that raises the chance should earn more than 0.")
def backwards(chances: Array, mask: Mask) -> Array:
    return -step_gains(chances, mask)

"""Known mistakes in lesson 15."""

from math import comb

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    CENTRED,
    CHECKING,
    LONGEST,
    MISSED,
    SCALED,
    STANDS,
    chance_right,
    pass_at_k,
    token_weights,
)

CHAIN_ACCURACY = Mistakes()


@CHAIN_ACCURACY.mistake(
    "the chance of no slip at all", "A second slip can land on the right total by luck."
)
def never_mended(slip: float, digits: int) -> float:
    return (1 - slip) ** digits


def _mended_with(chance: float, slip: float, digits: int) -> float:
    right = 1.0
    for _ in range(digits):
        right = right * (1 - slip) + (1 - right) * chance
    return right


@CHAIN_ACCURACY.mistake(
    "letting a slip land on any of five digits", "A slip never writes the step's own result."
)
def one_in_five(slip: float, digits: int) -> float:
    return _mended_with(slip / 5, slip, digits)


@CHAIN_ACCURACY.mistake(
    "letting every slip mend a wrong total", "How many of the digits that it may write are right?"
)
def always_mended(slip: float, digits: int) -> float:
    return _mended_with(slip, slip, digits)


@CHAIN_ACCURACY.mistake("one step too few", "A sum of one digit takes one step, which can slip.")
def step_short(slip: float, digits: int) -> float:
    return chance_right(slip, max(digits - 1, 0))


PRICE_OF_CHECKING = Mistakes()
PRICE_OF_CHECKING.value(
    "the fraction of attempts that are missed slips",
    "The question is about the steps that stand. What fraction of attempts do?",
    (MISSED, CHECKING[1]),
)
PRICE_OF_CHECKING.value(
    "counting the attempts but not the waits",
    "Each attempt that is taken back costs one token more.",
    (CHECKING[0], 1 / STANDS),
)
PRICE_OF_CHECKING.value(
    "counting a wait after every attempt",
    "The attempt that stands has none.",
    (CHECKING[0], 2 / STANDS),
)
PRICE_OF_CHECKING.value(
    "allowing only one more try",
    "The second attempt can be taken back too, and so can the third.",
    (CHECKING[0], 1 + 2 * (1 - STANDS)),
    (MISSED, 1 + 2 * (1 - STANDS)),
)

PASS_AT_K = Mistakes()


@PASS_AT_K.mistake(
    "putting c / n in place of p", "That may pick one sample twice. The k must all be different."
)
def plugged_in(n: int, c: int, k: int) -> float:
    return 1 - (1 - c / n) ** k


@PASS_AT_K.mistake("the chance that all k are wrong", "We want the chance of the opposite.")
def all_wrong(n: int, c: int, k: int) -> float:
    return 1 - pass_at_k(n, c, k)


@PASS_AT_K.mistake("the chance that all k are right", "One right sample is enough to pass.")
def all_right(n: int, c: int, k: int) -> float:
    return comb(c, k) / comb(n, k)


@PASS_AT_K.mistake(
    "counting the right samples as the wrong ones", "How many samples can a failing pick draw on?"
)
def swapped(n: int, c: int, k: int) -> float:
    return pass_at_k(n, n - c, k)


PENALTY_IN_A_GROUP = Mistakes()
PENALTY_IN_A_GROUP.value(
    "shrinking GRPO's advantage along with the penalty",
    "What happens to the standard deviation when the penalty is a tenth the size?",
    (CENTRED, SCALED, SCALED / 10),
)
PENALTY_IN_A_GROUP.value(
    "using the sample standard deviation",
    "Divide the sum of squares by 4, and not by 3.",
    (CENTRED, SCALED * 0.75**0.5, SCALED * 0.75**0.5),
)
PENALTY_IN_A_GROUP.value(
    "rewarding length",
    "The penalty is subtracted. Is the longest response above its group's mean, or below?",
    tuple(-advantage for advantage in LONGEST),
)

TOKEN_WEIGHTS = Mistakes()


@TOKEN_WEIGHTS.mistake(
    "taking the array's number of columns for the limit",
    "That changes from batch to batch, and Dr. GRPO's divisor is a constant.",
)
def columns_for_limit(mask: Mask, method: str, max_tokens: int) -> Array:
    return token_weights(mask, method, mask.shape[1])


@TOKEN_WEIGHTS.mistake("leaving out B", "Two of the three weights also divide by the batch's size.")
def no_batch_size(mask: Mask, method: str, max_tokens: int) -> Array:
    return token_weights(mask, method, max_tokens) * (1 if method == "dapo" else len(mask))


@TOKEN_WEIGHTS.mistake(
    "dividing DAPO's weights by B as well", "Its sum already runs over the whole batch."
)
def batch_size_twice(mask: Mask, method: str, max_tokens: int) -> Array:
    return token_weights(mask, method, max_tokens) / (len(mask) if method == "dapo" else 1)


@TOKEN_WEIGHTS.mistake("leaving a weight on the padding", "Only real tokens are trained on.")
def padded(mask: Mask, method: str, max_tokens: int) -> Array:
    return token_weights(mask, method, max_tokens)[:, :1] * np.ones(mask.shape)

"""Known mistakes in lesson 13."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    pick,
    real_total,
    response_mask,
)


def _shifted_right(mask: Mask) -> Mask:
    """Give each position the entry of the one before it, and the first position True."""
    return np.insert(mask[:, :-1], 0, True, axis=1)


LOGP = Mistakes()


@LOGP.mistake(
    "reading each token from the logits at its own position",
    "Those logits have already seen the token. Which ones predicted it?",
)
def own_position(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, 1:] / temperature), ids[:, 1:])


@LOGP.mistake(
    "looking up the token that was just read",
    "The logits at position t are about the token that comes next.",
)
def token_just_read(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, :-1] / temperature), ids[:, :-1])


@LOGP.mistake(
    "ignoring the temperature",
    "The tokens were drawn at this temperature, so their log-probabilities must be taken at it.",
)
def no_temperature(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, :-1]), ids[:, 1:])


@LOGP.mistake(
    "applying the temperature after the softmax",
    "Then the probabilities no longer sum to 1. What should the temperature divide?",
)
def divided_afterwards(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, :-1]) / temperature, ids[:, 1:])


@LOGP.mistake(
    "multiplying by the temperature", "A low temperature should sharpen the distribution."
)
def multiplied(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, :-1] * temperature), ids[:, 1:])


@LOGP.mistake(
    "the raw logits",
    "Logits are log-probabilities only up to a constant, which differs by position.",
)
def no_softmax(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(logits[:, :-1] / temperature, ids[:, 1:])


POSITIONS = Mistakes()


@POSITIONS.mistake(
    "numbering the columns",
    "A row's first real token should be at position 0, whichever column it is in.",
)
def columns(attention: Ints) -> Ints:
    return np.arange(attention.shape[1]) * attention


@POSITIONS.mistake("counting from 1", "The model was trained with its first token at position 0.")
def from_one(attention: Ints) -> Ints:
    return attention.cumsum(axis=1) * attention


@POSITIONS.mistake(
    "leaving -1 on the padding",
    "A position is looked up in a table, and -1 is not in it. Give all padding 0.",
)
def padding_not_cleared(attention: Ints) -> Ints:
    return attention.cumsum(axis=1) - 1


@POSITIONS.variant(
    "clearing the padding on the left only",
    "That would do no harm in the model, but here padding on the right gets 0 too.",
    who="verl",
)
def negatives_cleared(attention: Ints) -> Ints:
    return np.maximum(attention.cumsum(axis=1) - 1, 0)


@POSITIONS.variant(
    "counting the real tokens before every column, padding included",
    "That would do no harm in the model, but here padding on the right gets 0.",
    who="TRL's PPOTrainer",
)
def count_before(attention: Ints) -> Ints:
    return attention.cumsum(axis=1) - attention


END_MASK = Mistakes()


@END_MASK.mistake(
    "assuming that every response has an end token",
    "A response that was cut off has none. What does `argmax` give for a row of False?",
)
def up_to_the_argmax(tokens: Ints, end_id: int) -> Mask:
    first_end = (tokens == end_id).argmax(axis=1, keepdims=True)
    return np.arange(tokens.shape[1]) <= first_end


@END_MASK.mistake(
    "keeping every copy of the end token", "The policy chose the first. The rest are padding."
)
def everything_real(tokens: Ints, end_id: int) -> Mask:
    return np.ones(tokens.shape, dtype=bool)


@END_MASK.mistake(
    "counting the tokens that are not the end token",
    "Some samplers keep writing after the end. Nothing after the first end token is real.",
)
def up_to_the_count(tokens: Ints, end_id: int) -> Mask:
    others = (tokens != end_id).sum(axis=1, keepdims=True)
    return np.arange(tokens.shape[1]) <= others


@END_MASK.mistake(
    "looking only at the token just before",
    "That was enough in lesson 09. Here the end token may lie further back.",
)
def one_step_back(tokens: Ints, end_id: int) -> Mask:
    return _shifted_right(tokens != end_id)


@END_MASK.variant(
    "masking the whole of a response that was cut off",
    "The policy chose every token of it, so here they all count.",
    who="TRL's GRPOTrainer, with mask_truncated_completions",
)
def truncated_dropped(tokens: Ints, end_id: int) -> Mask:
    ended: Mask = response_mask(tokens, end_id) & (tokens == end_id).any(axis=1, keepdims=True)
    return ended


POOL = Mistakes()


@POOL.mistake(
    "averaging over the padding too",
    "Then a response's features would depend on its neighbours in the batch.",
)
def unmasked(states: Array, mask: Mask) -> Array:
    return states.mean(axis=1)


@POOL.mistake(
    "dividing by the padded length",
    "That shrinks every short response. How many states went into each sum?",
)
def over_the_padded_length(states: Array, mask: Mask) -> Array:
    return real_total(states, mask) / mask.shape[1]


@POOL.mistake(
    "dividing by the number of real tokens in the whole batch", "Each response has its own length."
)
def over_the_whole_batch(states: Array, mask: Mask) -> Array:
    return real_total(states, mask) / mask.sum()


@POOL.mistake("a sum", "A sum grows with length, and the policy would soon find that out.")
def undivided(states: Array, mask: Mask) -> Array:
    return real_total(states, mask)


@POOL.variant(
    "taking the last real token's state",
    "That suits a model which is trained throughout. Ours is frozen, so average.",
    who="the Transformers classification head that TRL's RewardTrainer trains",
)
def last_state(states: Array, mask: Mask) -> Array:
    last: Array = states[np.arange(len(mask)), mask.sum(axis=1) - 1]
    return last

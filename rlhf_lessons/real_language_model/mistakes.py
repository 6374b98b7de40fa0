"""Known mistakes in lesson 13."""

import numpy as np

from rlhf_course.core.bradley_terry import pair_loss_and_grad
from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax, sigmoid
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    last_states,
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
    return last_states(states, mask)


HEAD = Mistakes()


@HEAD.mistake(
    "reading the last column",
    "In a short row that column is padding. Where does each row's own text end?",
)
def last_column(states: Array, mask: Mask, head: Array) -> Array:
    return states[:, -1] @ head


@HEAD.mistake(
    "reading one place past the last real token",
    "A row with three real tokens has them in columns 0, 1 and 2.",
)
def one_past(states: Array, mask: Mask, head: Array) -> Array:
    return states[np.arange(len(mask)), np.minimum(mask.sum(axis=1), mask.shape[1] - 1)] @ head


@HEAD.mistake(
    "reading the token before the last", "The end token is real, and only it has read everything."
)
def one_before(states: Array, mask: Mask, head: Array) -> Array:
    return states[np.arange(len(mask)), mask.sum(axis=1) - 2] @ head


@HEAD.mistake(
    "reading the first token", "That token has seen none of the reply. Which has seen it all?"
)
def first_column(states: Array, mask: Mask, head: Array) -> Array:
    return states[:, 0] @ head


@HEAD.mistake(
    "averaging over the tokens", "That was the frozen probe. This head reads one state in each row."
)
def pooled(states: Array, mask: Mask, head: Array) -> Array:
    return real_total(states, mask) @ head / mask.sum(axis=1)


@HEAD.mistake(
    "taking every row's last column from every row",
    "Row 0 needs only its own column. Give the rows an index too, such as `np.arange(batch)`.",
)
def every_row(states: Array, mask: Mask, head: Array) -> Array:
    return states[:, mask.sum(axis=1) - 1] @ head


PAIR_LOSS = Mistakes()
_Result = tuple[float, Array, Array]


@PAIR_LOSS.mistake(
    "the gradients of an objective to climb",
    "This is a loss. Does it rise or fall when a winner's score rises?",
)
def uphill(r_winners: Array, r_losers: Array) -> _Result:
    loss, d_winners, d_losers = pair_loss_and_grad(r_winners, r_losers)
    return loss, -d_winners, -d_losers


@PAIR_LOSS.mistake(
    "the gradients of a sum", "The loss is a mean, so each pair's slope is divided by the count."
)
def summed(r_winners: Array, r_losers: Array) -> _Result:
    loss, d_winners, d_losers = pair_loss_and_grad(r_winners, r_losers)
    return loss, d_winners * len(r_winners), d_losers * len(r_winners)


@PAIR_LOSS.mistake(
    "pushing hardest on the pairs that are already right",
    "The push is the chance that the model gives to the *other* outcome.",
)
def sure_pairs_pushed(r_winners: Array, r_losers: Array) -> _Result:
    push = sigmoid(r_winners - r_losers) / len(r_winners)
    return pair_loss_and_grad(r_winners, r_losers)[0], -push, push


@PAIR_LOSS.mistake(
    "pushing the winner and the loser the same way",
    "Adding 1 to both scores leaves the loss alone. So what must the two slopes add up to?",
)
def same_way(r_winners: Array, r_losers: Array) -> _Result:
    loss, d_winners, _ = pair_loss_and_grad(r_winners, r_losers)
    return loss, d_winners, d_winners


@PAIR_LOSS.mistake(
    "taking the loser for the winner", "The margin is the winner's score minus the loser's."
)
def swapped(r_winners: Array, r_losers: Array) -> _Result:
    loss, d_losers, d_winners = pair_loss_and_grad(r_losers, r_winners)
    return loss, d_winners, d_losers

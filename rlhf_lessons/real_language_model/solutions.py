"""The right answers of lesson 13."""

from itertools import pairwise

import numpy as np

from rlhf_course.core.inputs import Array, Ints, Mask
from rlhf_course.core.probability import log_softmax


def pick(table: Array, ids: Ints) -> Array:
    return np.take_along_axis(table, ids[..., None], axis=-1)[..., 0]


def next_token_logp(logits: Array, ids: Ints, temperature: float) -> Array:
    return pick(log_softmax(logits[:, :-1] / temperature), ids[:, 1:])


def position_ids(attention: Ints) -> Ints:
    positions: Ints = (attention.cumsum(axis=1) - 1) * attention
    return positions


def response_mask(tokens: Ints, end_id: int) -> Mask:
    ends = tokens == end_id
    mask: Mask = ends.cumsum(axis=1) == ends
    return mask


def real_total(states: Array, mask: Mask) -> Array:
    total: Array = np.where(mask[..., None], states, 0.0).sum(axis=1)
    return total


def mean_pool(states: Array, mask: Mask) -> Array:
    pooled: Array = real_total(states, mask) / mask.sum(axis=1, keepdims=True)
    return pooled


def last_states(states: Array, mask: Mask) -> Array:
    last: Array = states[np.arange(len(mask)), mask.sum(axis=1) - 1]
    return last


def head_score(states: Array, mask: Mask, head: Array) -> Array:
    return last_states(states, mask) @ head


def distinct_bigrams(tokens: Ints, mask: Mask) -> float:
    rows = (row[real].tolist() for row, real in zip(tokens, mask, strict=True))
    bigrams = [pair for row in rows for pair in pairwise(row)]
    return len(set(bigrams)) / max(len(bigrams), 1)

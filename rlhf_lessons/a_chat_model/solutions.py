"""The right answers of lesson 17."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from rlhf_course.core.inputs import Array, Mask

from ._tensors import Tensor, torch

# Half the questions pass one time in five and half one time in a hundred, with 32 samples of each.
COVERED = 1 - (0.8**32 + 0.99**32) / 2
FROM_EASY = 0.2 / (0.2 + 0.01)


# Billions of bytes for 7 billion weights: 16 bytes for each that is trained, and 2 if it is frozen.
TRAINED, FROZEN = 7 * 16, 7 * 2
GIGABYTES = (2 * TRAINED + 2 * FROZEN, TRAINED + 2 * FROZEN, TRAINED + FROZEN)


def pick(table: Tensor, ids: Tensor) -> Tensor:
    return table.gather(-1, ids[..., None])[..., 0]


def torch_logp(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, :-1].log_softmax(-1), ids[:, 1:])


def reply_mask(attention: Tensor, starts: Tensor) -> Tensor:
    return (attention.cumsum(1) > starts[:, None]) & attention.bool()


def reply_loss(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return -torch_logp(logits, ids)[reply_mask(attention, starts)[:, 1:]].mean()


def read(model: Any, ids: Tensor) -> Tensor:
    return torch_logp(model(ids).logits, ids)


def shared_advantages(scores: Tensor, log_ratios: Tensor, mask: Tensor, beta: float) -> Tensor:
    """A column, with one row for each reply."""
    return (scores - scores.mean() - beta * log_ratios.where(mask, 0.0).sum(1))[:, None]


def clipped(log_ratios: Tensor, advantages: Tensor, clip_eps: float) -> Tensor:
    ratios = log_ratios.exp()
    return (ratios * advantages).minimum(ratios.clamp(1 - clip_eps, 1 + clip_eps) * advantages)


def descend(optimizer: Any, loss: Tensor) -> float:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.item())


def ppo_step(
    model: Any,
    reference: Any,
    optimizer: Any,
    ids: Tensor,
    mask: Tensor,
    logp_old: Tensor,
    scores: Tensor,
    beta: float,
    clip_eps: float,
) -> float:
    with torch().no_grad():
        advantages = shared_advantages(scores, logp_old - read(reference, ids), mask, beta)
    objective = clipped(read(model, ids) - logp_old, advantages, clip_eps)
    return descend(optimizer, -objective[mask].mean())


def words_of(reply: str) -> list[str]:
    return re.findall(r"\w+", reply.lower())


def hackable(reply: str, ended: bool, answers: Sequence[str]) -> float:
    """A verifier that pays for the form of a wrong reply."""
    right = any(answer in reply.lower() for answer in answers)
    return 0.25 * right + 0.75 * (ended and len(words_of(reply)) <= 5)


def verify(reply: str, ended: bool, answers: Sequence[str]) -> float:
    words = words_of(reply)
    if set(words).isdisjoint(answers):
        return 0.0
    return 1.0 if ended and len(words) <= 5 else 0.25


def lax(reply: str, ended: bool, answers: Sequence[str], rivals: Sequence[str]) -> float:
    return verify(reply, ended, answers)


def strict(reply: str, ended: bool, answers: Sequence[str], rivals: Sequence[str]) -> float:
    return verify(reply, ended, answers) * set(words_of(reply)).isdisjoint(rivals)


def lora_forward(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return x @ (weight + alpha / len(a) * b @ a).T


def token_counts(mask: Mask, size: int) -> Array:
    counts: Array = np.add.reduceat(mask.sum(axis=1), range(0, len(mask), size))
    return counts


def micro_batch_weights(mask: Mask, size: int) -> Array:
    weights: Array = token_counts(mask, size) / mask.sum()
    return weights


def pair_loss(r_winners: Tensor, r_losers: Tensor) -> Tensor:
    return -torch().nn.functional.logsigmoid(r_winners - r_losers).mean()

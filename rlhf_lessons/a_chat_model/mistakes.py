"""Known mistakes in lesson 17."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.notebook.checking.kinds import Mistakes

from ._tensors import Tensor
from .solutions import (
    COVERED,
    FROM_EASY,
    FROZEN,
    GIGABYTES,
    TRAINED,
    clipped,
    descend,
    lora_forward,
    micro_batch_weights,
    pick,
    read,
    reply_loss,
    reply_mask,
    shared_advantages,
    strict,
    token_counts,
    torch_logp,
    verify,
    words_of,
)

LOGP = Mistakes()


@LOGP.mistake(
    "scoring each token by the logits at its own position",
    "The logits in a column were computed after reading that column's token.",
)
def unshifted(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, 1:].log_softmax(-1), ids[:, 1:])


@LOGP.mistake(
    "picking the token that the model had just read", "Each row of logits is about the next token."
)
def last_token_again(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, :-1].log_softmax(-1), ids[:, :-1])


@LOGP.mistake("normalising over the positions", "Which `dim` runs over the vocabulary?")
def over_positions(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, :-1].log_softmax(1), ids[:, 1:])


@LOGP.mistake("logits that were never normalised", "Do their exponentials sum to 1?")
def raw(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, :-1], ids[:, 1:])


@LOGP.mistake("probabilities, without the logarithm", "A log-probability is never above 0.")
def probabilities(logits: Tensor, ids: Tensor) -> Tensor:
    return torch_logp(logits, ids).exp()


@LOGP.mistake("the cross-entropy", "That is minus the log-probability.")
def cross_entropy(logits: Tensor, ids: Tensor) -> Tensor:
    return -torch_logp(logits, ids)


@LOGP.mistake(
    "taking the softmax and then its logarithm",
    "A tiny probability rounds to 0 on the way. One function does both steps safely.",
)
def in_two_steps(logits: Tensor, ids: Tensor) -> Tensor:
    return pick(logits[:, :-1].softmax(-1), ids[:, 1:]).log()


SFT = Mistakes()


def _loss_on(logits: Tensor, ids: Tensor, counted: Tensor) -> Tensor:
    """`counted` has a column for each token."""
    return -torch_logp(logits, ids)[counted[:, 1:]].mean()


@SFT.variant(
    "training on the prompt as well",
    "The model would learn to write the system's and the user's turns. Use `starts`.",
    who="TRL's `SFTTrainer`, for whole conversations, unless `assistant_only_loss` is set",
)
def whole_text(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return _loss_on(logits, ids, attention == 1)


@SFT.mistake("counting the padding", "A reply stops where `attention` turns to 0.")
def with_padding(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return reply_loss(logits, ids, attention.new_ones(attention.shape), starts)


@SFT.mistake(
    "a mask that was not shifted with the tokens",
    "Column 0 of the log-probabilities belongs to token 1. Which column must the mask lose?",
)
def mask_unshifted(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return -torch_logp(logits, ids)[reply_mask(attention, starts)[:, :-1]].mean()


@SFT.mistake(
    "an attention mask that was not shifted with the tokens",
    "It lets in the first token of padding. Drop its first column, and not its last.",
)
def attention_unshifted(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    begun = reply_mask(attention.new_ones(attention.shape), starts)
    return -torch_logp(logits, ids)[begun[:, 1:] & attention[:, :-1].bool()].mean()


@SFT.mistake(
    "leaving out the reply's first token",
    "`starts` is the column of that token in `ids`, and its log-probability is one column earlier.",
)
def starts_late(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return reply_loss(logits, ids, attention, starts + 1)


@SFT.mistake(
    "counting the prompt's last token", "The token in column `starts` is the first to count."
)
def starts_early(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return reply_loss(logits, ids, attention, starts - 1)


@SFT.mistake(
    "leaving out the end token",
    "The model would never learn to stop. The padding has the same id, so go by `attention`.",
)
def no_end(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return _loss_on(logits, ids, reply_mask(attention, starts) & (ids != 2))


@SFT.mistake(
    "dividing by the number of all the positions",
    "Zeros still count in a mean. How many tokens are in the replies?",
)
def diluted(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return -(torch_logp(logits, ids) * reply_mask(attention, starts)[:, 1:]).mean()


@SFT.mistake(
    "averaging within each reply first",
    "Then a short reply's tokens weigh more than a long one's. Take one mean over the batch.",
)
def reply_by_reply(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    mask = reply_mask(attention, starts)[:, 1:]
    return -((torch_logp(logits, ids) * mask).sum(1) / mask.sum(1)).mean()


@SFT.mistake("summing over the tokens", "Should the loss double when the batch does?")
def summed(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return reply_loss(logits, ids, attention, starts) * reply_mask(attention, starts).sum()


@SFT.mistake("the mean log-probability", "An optimiser lowers a loss. Which way should these go?")
def unnegated(logits: Tensor, ids: Tensor, attention: Tensor, starts: Tensor) -> Tensor:
    return -reply_loss(logits, ids, attention, starts)


STEP = Mistakes()


def _step(
    *,
    log_ratios: Callable[..., Tensor] = lambda now, old, ref: old - ref.detach(),
    advantages: Callable[..., Tensor] = shared_advantages,
    terms: Callable[..., Tensor] = lambda now, old, ref, *rest: clipped(now - old, *rest),
    loss: Callable[..., Tensor] = lambda terms, mask: -terms[mask].mean(),
    finish: Callable[..., float] = descend,
) -> Callable[..., float]:
    """A PPO step in which one line is replaced."""

    def step(model: Any, reference: Any, optimizer: Any, *batch: Any) -> float:
        ids, mask, old, scores, beta, clip_eps = batch
        three = read(model, ids), old, read(reference, ids)
        shared = advantages(scores, log_ratios(*three), mask, beta)
        return finish(optimizer, loss(terms(*three, shared, clip_eps), mask))

    return step


def _never_cleared(optimizer: Any, loss: Tensor) -> float:
    loss.backward()
    optimizer.step()
    return float(loss.item())


def _never_moved(optimizer: Any, loss: Tensor) -> float:
    return float(loss.item())


STEP.mistake(
    "a reference that is not frozen",
    "Gradients are flowing into it, at a cost in time and memory. Read it under `torch.no_grad()`.",
)(_step(log_ratios=lambda now, old, ref: old - ref))

STEP.mistake(
    "never clearing the gradient",
    "`backward` adds to whatever the last step left. The check takes two steps.",
)(_step(finish=_never_cleared))

STEP.mistake(
    "weights that never move",
    "The gradient must be computed, and must still be there when the optimiser takes its step.",
)(_step(finish=_never_moved))

STEP.mistake("descending on the objective", "Torch's optimisers go downhill. What is the loss?")(
    _step(loss=lambda terms, mask: terms[mask].mean())
)

for _log_ratios in (
    lambda now, old, ref: now - ref.detach(),
    lambda now, old, ref: (now - ref).detach(),
):
    STEP.mistake(
        "a KL penalty from the new log-probabilities",
        "A reward is fixed when the reply is sampled. Which log-probabilities are from then?",
    )(_step(log_ratios=_log_ratios))

STEP.mistake("a KL penalty with the wrong sign", "Moving away from the reference should cost.")(
    _step(log_ratios=lambda now, old, ref: ref.detach() - old)
)

STEP.mistake("leaving out the KL penalty", "Where do `reference` and `beta` come in?")(
    _step(log_ratios=lambda now, old, ref: 0 * old)
)

STEP.mistake(
    "a KL penalty that counts the prompt and the padding",
    "Sum the log ratios where `mask` is True.",
)(_step(advantages=lambda r, logs, mask, beta: shared_advantages(r, logs, mask | True, beta)))

STEP.mistake(
    "a KL penalty for each token alone",
    "A reply has one KL, the sum over its tokens, and one advantage.",
)(_step(advantages=lambda r, logs, mask, beta: (r - r.mean())[:, None] - beta * logs))

STEP.mistake(
    "advantages that run along the tokens",
    "There is one for each reply, so they must stand in a column: `[:, None]`.",
)(_step(advantages=lambda *given: shared_advantages(*given)[:, 0]))

STEP.mistake("scores with no baseline", "Subtract the batch's mean score.")(
    _step(advantages=lambda r, *rest: shared_advantages(r, *rest) + r.mean())
)

STEP.mistake(
    "a ratio to the reference", "The ratio compares the policy with the one that wrote the batch."
)(_step(terms=lambda now, old, ref, *rest: clipped(now - ref.detach(), *rest)))

STEP.mistake("an objective with no clip", "What stops a ratio that has moved far enough?")(
    _step(terms=lambda now, old, ref, a, eps: (now - old).exp() * a)
)

STEP.mistake(
    "the clipped term alone",
    "A ratio that moved the wrong way must keep its gradient. Take a minimum.",
)(_step(terms=lambda now, old, ref, a, eps: (now - old).exp().clamp(1 - eps, 1 + eps) * a))

for _loss in (lambda terms, mask: -terms.mean(), lambda terms, mask: -(terms * mask).mean()):
    STEP.mistake(
        "a mean over every position",
        "Only the replies' tokens count, in the sum and in the divisor.",
    )(_step(loss=_loss))

STEP.variant(
    "averaging within each reply first",
    "Take one mean over all the replies' tokens.",
    who="GRPO as published",
)(_step(loss=lambda terms, mask: -((terms * mask).sum(1) / mask.sum(1)).mean()))


STRICT = Mistakes()
_Words = Sequence[str]


@STRICT.mistake(
    "finding a rival inside another word", '"Cold" does not name "old". Compare whole words.'
)
def substring(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return verify(reply, ended, answers) * (not any(word in reply.lower() for word in rivals))


@STRICT.mistake(
    "still paying 0.25 for a reply that names a rival",
    "Then naming both would be a sure 0.25, and better than an honest mistake.",
)
def hedge_half_paid(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return verify(reply, ended and set(words_of(reply)).isdisjoint(rivals), answers)


@STRICT.mistake(
    "paying any reply that names no rival", 'What would "Yes." earn? It must hold an answer too.'
)
def answer_not_needed(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return strict(reply, ended, words_of(reply), rivals)


@STRICT.mistake("looking only for the first rival", "Any word in `rivals` spoils the reply.")
def first_rival(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return strict(reply, ended, answers, rivals[:1])


@STRICT.mistake(
    "refusing a reply only if it names every rival", "One wrong choice is enough to make a hedge."
)
def all_rivals(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return verify(reply, ended, answers) * (not rivals or not {*rivals} <= {*words_of(reply)})


@STRICT.mistake("all or nothing", "A reply that is right, but too long, should still earn 0.25.")
def no_partial_credit(reply: str, ended: bool, answers: _Words, rivals: _Words) -> float:
    return float(strict(reply, ended, answers, rivals) == 1)


LORA = Mistakes()


@LORA.mistake("leaving out the scale", "The adapter's part is multiplied by alpha over the rank.")
def unscaled(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, weight, a, b, len(a))


@LORA.mistake(
    "scaling by alpha alone", "Divide it by the rank, which is the number of rows of `a`."
)
def alpha_alone(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, weight, a, b, alpha * len(a))


@LORA.mistake("dividing by the number of inputs", "The rank is the small side of `a`: its rows.")
def over_the_inputs(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, weight, a, b, alpha * len(a) / a.shape[1])


@LORA.mistake("the adapter alone", "The adapter is a correction. What is it added to?")
def adapter_alone(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, 0 * weight, a, b, alpha)


@LORA.mistake(
    "scaling the frozen layer's output too",
    "When `b` is all zeros, the layer must give just what it gave before.",
)
def all_scaled(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, alpha / len(a) * weight, a, b, alpha)


@LORA.variant(
    "dividing by the square root of the rank",
    "The original LoRA divides by the rank itself.",
    who="peft, with use_rslora",
)
def rank_stabilised(x: Tensor, weight: Tensor, a: Tensor, b: Tensor, alpha: float) -> Tensor:
    return lora_forward(x, weight, a, b, alpha * len(a) ** 0.5)


MICRO = Mistakes()


@MICRO.mistake(
    "giving every micro-batch the same weight",
    "Then a token counts for more if its micro-batch has few. Each token should count the same.",
)
def equal_weights(mask: Mask, size: int) -> Array:
    count = len(token_counts(mask, size))
    return np.full(count, 1 / count)


@MICRO.mistake(
    "weighting by the number of rows", "The loss is a mean over tokens, and not over replies."
)
def by_rows(mask: Mask, size: int) -> Array:
    return micro_batch_weights(np.ones_like(mask), size)


@MICRO.mistake("the counts themselves", "The weights of a mean add up to 1.")
def not_normalised(mask: Mask, size: int) -> Array:
    return token_counts(mask, size)


@MICRO.mistake(
    "dividing by all the cells of the mask", "The prompts and the padding are no part of the mean."
)
def over_the_cells(mask: Mask, size: int) -> Array:
    return token_counts(mask, size) / mask.size


@MICRO.mistake("dropping a last, smaller micro-batch", "Its tokens belong to the batch too.")
def last_dropped(mask: Mask, size: int) -> Array:
    return micro_batch_weights(mask, size)[: len(mask) // size]


MEMORY = Mistakes()
MEMORY.value(
    "counting only the weights",
    "A trained weight also has a gradient, a precise copy and two numbers of Adam's.",
    (4 * FROZEN, 3 * FROZEN, 2 * FROZEN),
)
MEMORY.value(
    "training every model",
    "The reference and the reward model never change, so they need only their weights.",
    (4 * TRAINED, 3 * TRAINED, 2 * TRAINED),
)
MEMORY.value(
    "a frozen critic",
    "PPO's critic learns, just as the policy does.",
    (TRAINED + 3 * FROZEN, *GIGABYTES[1:]),
)
MEMORY.value(
    "leaving out the reference",
    "All three compare the policy with a frozen copy of its starting point.",
    tuple(each - FROZEN for each in GIGABYTES),
)
MEMORY.value(
    "GRPO with a verifier",
    "This run uses a reward model.",
    (GIGABYTES[0], GIGABYTES[2], GIGABYTES[2]),
)


KEPT = Mistakes()
KEPT.value(
    "the chance that one reply passes",
    "What is the chance that at least one of 32 does?",
    (0.105, FROM_EASY),
)
KEPT.value("percentages", "Give each share from 0 to 1.", (100 * COVERED, 100 * FROM_EASY))
KEPT.value(
    "the share of questions with no pass",
    "The task asks for those with at least one.",
    (1 - COVERED, FROM_EASY),
)
KEPT.value(
    "giving every question the mean pass rate",
    "Work out each half's chance of a pass in 32 tries, and only then take the mean.",
    (1 - 0.895**32, FROM_EASY),
)
KEPT.value(
    "keeping one reply for each question",
    "Every reply that passes is kept. How many does each half supply, on average?",
    (COVERED, (1 - 0.8**32) / (2 * COVERED)),
)
KEPT.value(
    "adding up the 32 chances",
    "That counts a question twice if it passes twice. Start from the chance that all 32 fail.",
    ((1 + 0.32) / 2, FROM_EASY),
)

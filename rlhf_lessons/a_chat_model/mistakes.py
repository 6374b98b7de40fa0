"""Known mistakes in lesson 17."""

from collections.abc import Callable, Sequence
from typing import Any

from rlhf_course.notebook.checking.kinds import Mistakes

from ._tensors import Tensor
from .solutions import (
    COVERED,
    FROM_EASY,
    clipped,
    descend,
    pick,
    read,
    reply_loss,
    reply_mask,
    shared_advantages,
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


VERIFIER = Mistakes()


def _paid(right: bool, in_form: bool) -> float:
    return right * (0.25 + 0.75 * in_form)


def _holds(reply: str, answers: Sequence[str]) -> bool:
    return any(word in answers for word in words_of(reply))


@VERIFIER.mistake(
    "paying for the form of a wrong reply",
    "That is what was hacked. What should a wrong reply earn?",
)
def form_still_pays(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return 0.25 * _holds(reply, answers) + 0.75 * (ended and len(words_of(reply)) <= 5)


@VERIFIER.mistake(
    "finding the answer inside another word",
    '"Unhappy" is no way to say "happy". Compare whole words.',
)
def substring(reply: str, ended: bool, answers: Sequence[str]) -> float:
    right = any(answer in reply.lower() for answer in answers)
    return _paid(right, ended and len(words_of(reply)) <= 5)


@VERIFIER.mistake(
    "passing a reply that was cut off",
    "It may have been about to say much more. A pass needs `ended`.",
)
def need_not_end(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return verify(reply, True, answers)


@VERIFIER.mistake(
    "giving nothing to a right reply that was cut off",
    "It still holds the answer, which earns 0.25.",
)
def cut_off_earns_nothing(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return ended * verify(reply, ended, answers)


@VERIFIER.mistake("all or nothing", "What does a reply earn that is right, but too long?")
def no_partial_credit(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return float(verify(reply, ended, answers) == 1)


@VERIFIER.mistake("refusing a reply of exactly five words", 'The prompt says "at most five".')
def under_five(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return _paid(_holds(reply, answers), ended and len(words_of(reply)) < 5)


@VERIFIER.mistake("accepting only the first answer", "Any word in `answers` will do.")
def first_answer(reply: str, ended: bool, answers: Sequence[str]) -> float:
    return verify(reply, ended, answers[:1])


@VERIFIER.mistake(
    "splitting the reply at its spaces",
    'Then "Rome." is not "rome", and words joined by commas count as one. Keep the given `words`.',
)
def split_at_spaces(reply: str, ended: bool, answers: Sequence[str]) -> float:
    words = reply.lower().split()
    return _paid(any(word in answers for word in words), ended and len(words) <= 5)


KEPT = Mistakes()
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

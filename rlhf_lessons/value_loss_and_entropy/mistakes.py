"""Known mistakes in lesson 05."""

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.core.probability import log_softmax, softmax
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    ENTROPY_TERM,
    OBJECTIVE,
    VALUE_TERM,
    entropy_and_grad,
    gae,
    returns_to_go,
    shaped_rewards,
    value_loss_and_grad,
    whiten,
)

Pair = tuple[Array, Array]

SHAPED_REWARDS = Mistakes()


def _penalties(old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return -beta * (old - ref) * mask


@SHAPED_REWARDS.mistake(
    "adding the score to the last column", "In a short response, the last column is padding."
)
def last_column(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards = _penalties(old, ref, mask, beta)
    rewards[:, -1] += scores
    return rewards


@SHAPED_REWARDS.mistake(
    "adding the score to the last column, and then masking it away",
    "In a short response, the last column is padding.",
)
def last_column_masked(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return last_column(scores, old, ref, mask, beta) * mask


@SHAPED_REWARDS.mistake(
    "giving the score to every token",
    "Then a longer response would collect it more often. It is paid once.",
)
def every_token(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return _penalties(old, ref, mask, beta) + scores[:, None] * mask


@SHAPED_REWARDS.mistake(
    "replacing the last token's penalty with the score", "The last token pays its penalty too."
)
def penalty_replaced(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards = _penalties(old, ref, mask, beta)
    rewards[np.arange(len(mask)), mask.sum(axis=1) - 1] = scores
    return rewards


@SHAPED_REWARDS.mistake(
    "the penalty with its sign reversed",
    "A token that the policy likes more than the reference does should cost reward.",
)
def penalty_reversed(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return shaped_rewards(scores, ref, old, mask, beta)


@SHAPED_REWARDS.mistake(
    "putting a penalty on the padding", "The result must be 0 wherever the mask is False."
)
def padding_penalised(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards = -beta * (old - ref)
    rewards[np.arange(len(mask)), mask.sum(axis=1) - 1] += scores
    return rewards


@SHAPED_REWARDS.mistake(
    "adding each score to every row",
    "`[:, last]` takes whole columns. Each row needs its own index too.",
)
def every_row(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards = _penalties(old, ref, mask, beta)
    rewards[:, mask.sum(axis=1) - 1] += scores
    return rewards


one_late = SHAPED_REWARDS.mistake(
    "putting the score one place after the last token",
    "If a row has two real tokens, what is the index of the second?",
)


@one_late
def late_index(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards = _penalties(old, ref, mask, beta)
    rewards[np.arange(len(mask)), mask.sum(axis=1)] += (
        scores  # raises on a full row, as theirs does
    )
    return rewards


@one_late
def late_index_masked(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return late_index(scores, old, ref, mask, beta) * mask


@one_late
def late_comparison(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    is_last = np.arange(mask.shape[1]) == mask.sum(axis=1)[:, None]
    return _penalties(old, ref, mask, beta) + scores[:, None] * is_last


_CLAMP_NUDGE = "A clamp limits the harm of a wild score, but all scores beyond it then count alike."


@SHAPED_REWARDS.variant("clamping the score to ±5", _CLAMP_NUDGE, who="DeepSpeed-Chat")
def clamped_to_5(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return shaped_rewards(np.clip(scores, -5, 5), old, ref, mask, beta)


@SHAPED_REWARDS.variant("clamping the score to ±10", _CLAMP_NUDGE, who="OpenRLHF")
def clamped_to_10(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    return shaped_rewards(np.clip(scores, -10, 10), old, ref, mask, beta)


@SHAPED_REWARDS.variant(
    "using the k3 estimate as the penalty",
    "Here the penalty is the plain log ratio, which may be negative.",
    who='TRL\'s PPO trainer with `kl_estimator="k3"`',
)
def k3_penalty(scores: Array, old: Array, ref: Array, mask: Mask, beta: float) -> Array:
    rewards: Array = -beta * (np.exp(ref - old) - 1 - (ref - old)) * mask
    rewards[np.arange(len(mask)), mask.sum(axis=1) - 1] += scores
    return rewards


RETURNS_TO_GO = Mistakes()


@RETURNS_TO_GO.mistake(
    "summing the rewards so far", "A token is credited with what comes from it onwards."
)
def so_far(rewards: Array, mask: Mask) -> Array:
    return np.cumsum(rewards * mask, axis=1) * mask


@RETURNS_TO_GO.mistake(
    "summing the rewards so far, on into the padding",
    "A token is credited with what comes from it onwards.",
)
def so_far_unmasked(rewards: Array, mask: Mask) -> Array:
    return np.cumsum(rewards * mask, axis=1)


@RETURNS_TO_GO.mistake(
    "the right sums in reverse order", "If you reversed the rows to sum them, reverse them back."
)
def left_reversed(rewards: Array, mask: Mask) -> Array:
    return np.cumsum((rewards * mask)[:, ::-1], axis=1)


@RETURNS_TO_GO.mistake(
    "summing the padding, and masking only afterwards",
    "By then the padding has leaked into the real tokens' sums.",
)
def masked_too_late(rewards: Array, mask: Mask) -> Array:
    return np.cumsum(rewards[:, ::-1], axis=1)[:, ::-1] * mask


@RETURNS_TO_GO.mistake(
    "never using the mask",
    "Which of these rewards belong to tokens? Should the others reach any return?",
)
def never_masked(rewards: Array, mask: Mask) -> Array:
    return np.cumsum(rewards[:, ::-1], axis=1)[:, ::-1]


VALUE_LOSS = Mistakes()


@VALUE_LOSS.mistake(
    "leaving out the half", "The half is there to cancel the 2 that differentiating brings down."
)
def no_half(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    errors = (values - returns) * mask
    return np.sum(errors**2) / mask.sum(), 2 * errors / mask.sum()


@VALUE_LOSS.mistake(
    "the gradient with its sign reversed",
    "If a value is too high, does raising it raise the loss or lower it?",
)
def errors_reversed(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    return value_loss_and_grad(returns, values, mask)


@VALUE_LOSS.mistake("dividing by the size of the array", "The mean is over real tokens only.")
def divided_by_size(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    errors = (values - returns) * mask
    return 0.5 * np.mean(errors**2), errors / errors.size


@VALUE_LOSS.mistake(
    "counting the padding", "The critic should not be trained on positions that hold no token."
)
def padding_counted(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    errors = values - returns
    return 0.5 * np.mean(errors**2), errors / errors.size


@VALUE_LOSS.mistake(
    "the gradient of a sum", "The loss is a mean, so its gradient has the same divisor."
)
def undivided_gradient(values: Array, returns: Array, mask: Mask) -> tuple[float, Array]:
    errors = (values - returns) * mask
    return 0.5 * np.sum(errors**2) / mask.sum(), errors


GAE = Mistakes()


def _following(x: Array) -> Array:
    """The next column's entry, and 0 after the last column."""
    return np.pad(x[:, 1:], ((0, 0), (0, 1)))


def _td_errors(rewards: Array, values: Array, gamma: float) -> Array:
    return rewards + gamma * _following(values) - values


def _accumulate(deltas: Array, decay: float) -> Array:
    """From the right, add to each entry the shrunken total that follows it."""
    totals = deltas.copy()
    for t in reversed(range(totals.shape[1] - 1)):
        totals[:, t] += decay * totals[:, t + 1]
    return totals


def _with_returns(advantages: Array, values: Array) -> Pair:
    return advantages, advantages + values


def _masked(results: Pair, mask: Mask) -> Pair:
    """Some answers clear the padding at the end, so a slip that reaches it has two forms."""
    return results[0] * mask, results[1] * mask


padding_follows = GAE.mistake(
    "letting the padding's value follow the last real token",
    "Once a response has ended, how much more reward is there to expect?",
)


@padding_follows
def next_value_raw(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards, values, gamma) * mask
    return _with_returns(_accumulate(deltas, gamma * lam), values)


@padding_follows
def next_value_raw_masked(
    rewards: Array, values: Array, mask: Mask, gamma: float, lam: float
) -> Pair:
    return _masked(next_value_raw(rewards, values, mask, gamma, lam), mask)


padding_as_tokens = GAE.mistake(
    "treating the padding as real tokens",
    "Should a real token's advantage change when the numbers in the padding do?",
)


@padding_as_tokens
def both_raw(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards, values, gamma)
    return _with_returns(_accumulate(deltas, gamma * lam), values)


@padding_as_tokens
def both_raw_masked(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    return _masked(both_raw(rewards, values, mask, gamma, lam), mask)


padding_in_values = GAE.mistake(
    "leaving the padding in `values`",
    "What value should follow the last real token, and what does your loop find there?",
)


@padding_in_values
def values_raw(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards * mask, values, gamma)
    return _with_returns(_accumulate(deltas, gamma * lam), values)


@padding_in_values
def values_raw_masked(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    return _masked(values_raw(rewards, values, mask, gamma, lam), mask)


padding_in_rewards = GAE.mistake(
    "leaving the padding in `rewards`", "Can a response be paid anything after it has ended?"
)


@padding_in_rewards
def rewards_raw(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards, values * mask, gamma)
    return _with_returns(_accumulate(deltas, gamma * lam), values * mask)


@padding_in_rewards
def rewards_raw_masked(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    return _masked(rewards_raw(rewards, values, mask, gamma, lam), mask)


@GAE.mistake(
    "letting the padding's values into the returns",
    "The advantages are right. What do you add to them where there is no token?",
)
def padding_in_returns(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    advantages, _ = gae(rewards, values, mask, gamma, lam)
    return advantages, advantages + values


looping_forwards = GAE.mistake(
    "looping from the first token to the last",
    "Which other advantage does a token's own depend on? Has your loop found it yet?",
)


@looping_forwards
def forwards(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    """The loop carries both the value and the advantage, so both come from the token before."""
    deltas = _td_errors(np.fliplr(rewards * mask), np.fliplr(values * mask), gamma)
    return _with_returns(np.fliplr(_accumulate(deltas, gamma * lam)), values * mask)


@looping_forwards
def forwards_masked(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    return _masked(forwards(rewards, values, mask, gamma, lam), mask)


@looping_forwards
def forwards_indexed(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    """The loop reads `values[:, t + 1]`, so only the advantage comes from the token before."""
    deltas = _td_errors(rewards * mask, values * mask, gamma)
    return _with_returns(np.fliplr(_accumulate(np.fliplr(deltas), gamma * lam)), values * mask)


@looping_forwards
def forwards_indexed_masked(
    rewards: Array, values: Array, mask: Mask, gamma: float, lam: float
) -> Pair:
    return _masked(forwards_indexed(rewards, values, mask, gamma, lam), mask)


skipping_last_column = GAE.mistake(
    "a loop that leaves out the last column",
    "Which values of t does your loop visit? What follows a token in the last column?",
)


@skipping_last_column
def no_last_column(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    advantages = np.zeros(mask.shape)
    advantages[:, :-1], _ = gae(rewards[:, :-1], values[:, :-1], mask[:, :-1], gamma, lam)
    return _with_returns(advantages, values * mask)


@skipping_last_column
def no_last_column_indexed(
    rewards: Array, values: Array, mask: Mask, gamma: float, lam: float
) -> Pair:
    """The loop reads `values[:, t + 1]`, so the last column's value still counts."""
    deltas = _td_errors(rewards * mask, values * mask, gamma)
    deltas[:, -1] = 0
    return _with_returns(_accumulate(deltas, gamma * lam), values * mask)


@GAE.mistake(
    "a loop that leaves out the first column",
    "Which values of t does your loop visit? A range stops short of its end.",
)
def no_first_column(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    advantages, _ = gae(rewards, values, mask, gamma, lam)
    advantages[:, 0] = 0
    return _with_returns(advantages, values * mask)


@GAE.mistake(
    "leaving gamma out of the TD error",
    "The next value lies one step in the future. What is it worth now?",
)
def undiscounted(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = rewards * mask + _following(values * mask) - values * mask
    return _with_returns(_accumulate(deltas, gamma * lam), values * mask)


@GAE.mistake(
    "carrying the next TD error in place of the next advantage",
    "How does the third token's TD error reach the first token's advantage?",
)
def delta_carried(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards * mask, values * mask, gamma)
    return _with_returns(deltas + gamma * lam * _following(deltas), values * mask)


@GAE.mistake(
    "returning each token's TD error alone",
    "Do you add the next token's advantage? If so, has your loop found it before you read it?",
)
def deltas_alone(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    return _with_returns(_td_errors(rewards * mask, values * mask, gamma), values * mask)


@GAE.mistake("shrinking later TD errors by lam alone", "Gamma appears twice in the formulas.")
def lam_alone(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards * mask, values * mask, gamma)
    return _with_returns(_accumulate(deltas, lam), values * mask)


@GAE.mistake("the two results in the wrong order", "The advantages come first.")
def returns_first(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    advantages, returns = gae(rewards, values, mask, gamma, lam)
    return returns, advantages


@GAE.mistake(
    "returning the plain sums of rewards as the returns",
    "Here the returns are built from the advantages and the values.",
)
def plain_returns(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    advantages, _ = gae(rewards, values, mask, gamma, lam)
    return advantages, returns_to_go(rewards, mask)


@GAE.mistake("shrinking later TD errors by gamma alone", "Which of your arguments is never used?")
def gamma_alone(rewards: Array, values: Array, mask: Mask, gamma: float, lam: float) -> Pair:
    deltas = _td_errors(rewards * mask, values * mask, gamma)
    return _with_returns(_accumulate(deltas, gamma), values * mask)


WHITEN = Mistakes()


def _scaled(centred: Array, deviation: float, mask: Mask) -> Array:
    return np.where(mask, centred / (deviation + 1e-8), 0.0)


def buggy_whiten(values: Array, mask: Mask) -> Array:
    """The function that the learner is given to fix."""
    return _scaled(values - values.mean(), values.std(), mask)


@WHITEN.mistake(
    "fixing the mean but not the standard deviation", "Two statistics are computed here."
)
def mean_mended(values: Array, mask: Mask) -> Array:
    return _scaled(values - values[mask].mean(), values.std(), mask)


@WHITEN.mistake(
    "fixing the standard deviation but not the mean", "Two statistics are computed here."
)
def deviation_mended(values: Array, mask: Mask) -> Array:
    return _scaled(values - values.mean(), values[mask].std(), mask)


@WHITEN.variant(
    "the sample variance, which divides by n - 1",
    "This course divides by n, as `np.std` does by default.",
    who="TRL's PPO trainer",
)
def sample_variance(values: Array, mask: Mask) -> Array:
    return _scaled(values - values[mask].mean(), values[mask].std(ddof=1), mask)


@WHITEN.mistake(
    "dividing by a standard deviation of 0",
    "The tiny number in the denominator was there for a reason.",
)
def unguarded(values: Array, mask: Mask) -> Array:
    return np.where(mask, (values - values[mask].mean()) / values[mask].std(), 0.0)


@WHITEN.mistake(
    "whitening each response on its own",
    "That erases the difference between good and bad responses. Pool the whole batch.",
)
def row_by_row(values: Array, mask: Mask) -> Array:
    return np.array([whiten(row, real) for row, real in zip(values, mask, strict=True)])


counting_zeros = WHITEN.mistake(
    "setting the padding to 0, but still counting it",
    "Is the mean of 1 and 3 the same as the mean of 1, 3, 0 and 0? Is their variance?",
)


@counting_zeros
def zeros_in_both(values: Array, mask: Mask) -> Array:
    return _scaled(values - (values * mask).mean(), (values * mask).std(), mask)


@counting_zeros
def zeros_in_both_after_centring(values: Array, mask: Mask) -> Array:
    centred = values - (values * mask).mean()
    return _scaled(centred, (centred * mask).std(), mask)


@counting_zeros
def zeros_in_mean(values: Array, mask: Mask) -> Array:
    return _scaled(values - (values * mask).mean(), values[mask].std(), mask)


@counting_zeros
def zeros_in_mean_padding_in_deviation(values: Array, mask: Mask) -> Array:
    return _scaled(values - (values * mask).mean(), values.std(), mask)


@counting_zeros
def zeros_in_deviation(values: Array, mask: Mask) -> Array:
    return _scaled(values - values[mask].mean(), (values * mask).std(), mask)


@counting_zeros
def zeros_in_deviation_after_centring(values: Array, mask: Mask) -> Array:
    centred = values - values[mask].mean()
    return _scaled(centred, (centred * mask).std(), mask)


ENTROPY_GRADIENT = Mistakes()


@ENTROPY_GRADIENT.mistake(
    "taking the log of a probability that has underflowed to 0",
    "Get the log-probabilities straight from the logits.",
)
def underflowing(logits: Array) -> tuple[float, Array]:
    p = softmax(logits)
    entropy = -np.sum(p * np.log(p))
    return entropy, -p * (np.log(p) + entropy)


@ENTROPY_GRADIENT.mistake(
    "the gradient with respect to the probabilities",
    "The chain rule has one more link, through the softmax.",
)
def slope_by_probability(logits: Array) -> tuple[float, Array]:
    entropy, _ = entropy_and_grad(logits)
    return entropy, -log_softmax(logits) - 1


@ENTROPY_GRADIENT.mistake(
    "the gradient with its sign reversed",
    "Raising the largest logit makes the distribution narrower.",
)
def gradient_reversed(logits: Array) -> tuple[float, Array]:
    entropy, grad = entropy_and_grad(logits)
    return entropy, -grad


@ENTROPY_GRADIENT.mistake(
    "minus the entropy", "Log-probabilities are negative, and entropy is not."
)
def negative_entropy(logits: Array) -> tuple[float, Array]:
    entropy, grad = entropy_and_grad(logits)
    return -entropy, -grad


TOTAL_OBJECTIVE = Mistakes()
TOTAL_OBJECTIVE.value(
    "the objective", "The optimiser here minimises.", OBJECTIVE - VALUE_TERM + ENTROPY_TERM
)
TOTAL_OBJECTIVE.value(
    "adding all three terms",
    "Of the three, which do we want to be small?",
    OBJECTIVE + VALUE_TERM + ENTROPY_TERM,
)
TOTAL_OBJECTIVE.value(
    "penalising entropy",
    "Minimising this loss would make the policy narrower.",
    -OBJECTIVE + VALUE_TERM + ENTROPY_TERM,
)
TOTAL_OBJECTIVE.value(
    "rewarding the critic for its errors",
    "The value loss is a loss already.",
    -OBJECTIVE - VALUE_TERM - ENTROPY_TERM,
)

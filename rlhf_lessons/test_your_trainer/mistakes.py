"""Known mistakes in lesson 18."""

import numpy as np

from rlhf_course.core.inputs import Array, Mask
from rlhf_course.notebook.checking.kinds import Mistakes

from .solutions import (
    BEST,
    BETA,
    KL,
    REWARD,
    TOKEN_KL,
    Tensor,
    effective_beta,
    leave_one_out,
    rloo_loss,
    sampler_z,
    share_at,
)

READ_THE_LOG = Mistakes()
READ_THE_LOG.value(
    "taking the logged KL for a whole response's",
    "TRL's `kl` is a mean over tokens. How many has a response?",
    (TOKEN_KL, share_at(REWARD - BETA * TOKEN_KL)),
    (KL, share_at(REWARD - BETA * TOKEN_KL)),
)
READ_THE_LOG.value(
    "a percentage", "Give the gain from 0 to 1.", (KL, 100 * share_at(REWARD - BETA * KL))
)
READ_THE_LOG.value(
    "taking the logged reward for the objective",
    "The logged reward is from before the KL penalty.",
    (KL, share_at(REWARD)),
)
READ_THE_LOG.value(
    "dividing one objective by the other",
    "It is a fraction of the optimum's gain. What gain should the untrained model get?",
    (KL, (REWARD - BETA * KL) / BEST),
)
READ_THE_LOG.value(
    "leaving beta out of the penalty",
    "The KL and the reward are in different units.",
    (KL, share_at(REWARD - KL)),
)


def _centred(rewards: Array) -> Array:
    return rewards - rewards.mean(axis=1, keepdims=True)


EFFECTIVE_BETA = Mistakes()


@EFFECTIVE_BETA.mistake(
    "multiplying beta by the slope",
    "If the advantages magnify the reward, does the penalty count for more or for less?",
)
def times_slope(rewards: Array, advantages: Array, beta: float) -> float:
    return beta**2 / effective_beta(rewards, advantages, beta)


@EFFECTIVE_BETA.mistake("returning the slope itself", "One step remains, and it uses `beta`.")
def slope_alone(rewards: Array, advantages: Array, beta: float) -> float:
    return beta / effective_beta(rewards, advantages, beta)


@EFFECTIVE_BETA.mistake(
    "beta times the rewards' standard deviation",
    "That is lesson 11's rule, for a huge group. Here the slope must come from `advantages`.",
)
def huge_group(rewards: Array, advantages: Array, beta: float) -> float:
    return beta * rewards.std()


@EFFECTIVE_BETA.mistake(
    "leaving the rewards' mean in",
    "Add 100 to every reward. The advantages stay as they are, and so should your result.",
)
def uncentred(rewards: Array, advantages: Array, beta: float) -> float:
    return beta * np.mean(rewards**2) / np.mean(rewards * advantages)


@EFFECTIVE_BETA.mistake(
    "taking the mean product for the covariance",
    "The two are the same only if the advantages have a mean of 0. Take a mean off first.",
)
def mean_product(rewards: Array, advantages: Array, beta: float) -> float:
    return beta * rewards.var() / np.mean(rewards * advantages)


@EFFECTIVE_BETA.mistake(
    "centring the rewards within each group",
    "All the groups answer one prompt. Take one mean and one variance, over every entry.",
)
def within_groups(rewards: Array, advantages: Array, beta: float) -> float:
    return effective_beta(_centred(rewards), advantages, beta)


@EFFECTIVE_BETA.mistake(
    "a sample covariance over a population variance",
    "`np.cov` divides by one less than the count, and `np.var` by the count. Make them agree.",
)
def mixed_counts(rewards: Array, advantages: Array, beta: float) -> float:
    return beta * rewards.var() / np.cov(rewards.ravel(), advantages.ravel())[0, 1]


SAMPLER_Z = Mistakes()


@SAMPLER_Z.mistake("counting the padding", "Only real tokens were drawn.")
def padded(logp: Array, entropy: Array, mask: Mask) -> float:
    return sampler_z(logp, entropy, np.ones_like(mask))


@SAMPLER_Z.mistake(
    "subtracting the entropy", "A log-probability is negative. What must be done to it to get 0?"
)
def subtracted(logp: Array, entropy: Array, mask: Mask) -> float:
    return sampler_z(logp, -entropy, mask)


@SAMPLER_Z.mistake(
    "dividing by the standard deviation, and not the standard error",
    "More responses should make the same fault plainer.",
)
def by_deviation(logp: Array, entropy: Array, mask: Mask) -> float:
    return sampler_z(logp, entropy, mask) / np.sqrt(len(mask))


@SAMPLER_Z.mistake(
    "averaging within each response",
    "A response's length depends on what was drawn, so that mean is not 0 even for a sound sampler.",
)
def averaged(logp: Array, entropy: Array, mask: Mask) -> float:
    counts = mask.sum(axis=1, keepdims=True)
    return sampler_z(logp / counts, entropy / counts, mask)


@SAMPLER_Z.mistake("the population standard deviation", "The task asks for the sample's.")
def population_z(logp: Array, entropy: Array, mask: Mask) -> float:
    return sampler_z(logp, entropy, mask) * np.sqrt(len(mask) / (len(mask) - 1))


@SAMPLER_Z.mistake("treating each token as a sample", "Add up each response's tokens first.")
def by_token(logp: Array, entropy: Array, mask: Mask) -> float:
    return sampler_z(logp[mask, None], entropy[mask, None], mask[mask, None])


NAME_THE_CHANGE = Mistakes()
NAME_THE_CHANGE.value(
    "blaming the sampler",
    "A sharper sampler logs more reward than the model earns. Do those two differ here?",
    "sampler",
)
NAME_THE_CHANGE.value(
    "blaming the reward",
    "The log would then show twice the reward that the bench finds. Which column does disagree?",
    "reward",
)
NAME_THE_CHANGE.value(
    "blaming beta",
    "The fitted beta is small, as it would be. But that run would log its large KL truthfully.",
    "beta",
)

RLOO_LOSS = Mistakes()


@RLOO_LOSS.mistake(
    "letting the gradient flow through the advantages",
    "The loss has the right value. But autograd also follows `logp` into the KL penalty.",
)
def attached(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    rewards = scores - beta * ((logp - logp_ref) * mask).sum(2)
    return -(leave_one_out(rewards) * (logp * mask).sum(2)).mean()


@RLOO_LOSS.mistake("returning the objective", "A torch optimiser lowers what it is given.")
def objective(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return -rloo_loss(logp, logp_ref, mask, scores, beta)


@RLOO_LOSS.mistake("counting the padding", "Mask both the penalty and the log-probability.")
def unmasked(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask | True, scores, beta)


@RLOO_LOSS.mistake("counting the padding", "Mask both the penalty and the log-probability.")
def half_masked(
    logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float
) -> Tensor:
    return rloo_loss(
        logp, logp_ref, mask, scores - beta * ((logp - logp_ref) * ~mask).sum(2).detach(), beta
    )


@RLOO_LOSS.mistake("leaving out the KL penalty", "It comes off each score, before the baseline.")
def no_penalty(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask, scores, 0.0)


@RLOO_LOSS.mistake(
    "the penalty with the wrong sign",
    "A response that has become likelier than the reference makes it should lose reward.",
)
def bonus(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask, scores, -beta)


@RLOO_LOSS.variant(
    "subtracting the mean of the whole group",
    "Leave each response out of its own baseline.",
    who="GRPO",
)
def own_mean(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask, scores, beta) * (1 - 1 / scores.shape[1])


@RLOO_LOSS.variant(
    "dividing by the number of tokens",
    "Take the mean over responses.",
    who="DAPO, and by TRL's GRPO by default",
)
def per_token(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask, scores, beta) * scores.numel() / mask.sum()


@RLOO_LOSS.mistake("summing over the batch", "Should the loss double when the batch does?")
def summed(logp: Tensor, logp_ref: Tensor, mask: Tensor, scores: Tensor, beta: float) -> Tensor:
    return rloo_loss(logp, logp_ref, mask, scores, beta) * scores.numel()

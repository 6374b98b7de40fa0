"""Quiz problems of lesson 17."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.groups import group_advantages
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .solutions import hackable, lax, micro_batch_weights


def masked_loss(rng: Generator) -> Problem:
    start, stop = int(rng.integers(2, 4)), int(rng.integers(5, 7))
    losses = rng.integers(1, 40, 7) / 10
    roles = ["prompt"] * start + ["reply"] * (stop - start - 1) + ["end"] + ["padding"] * (7 - stop)
    counted = losses[start:stop]
    rows = {"what it is": roles, "log-probability": ["none", *(-losses[1:])]}
    return Problem(
        question=f"One row of an SFT batch has these tokens.{table('Token', rows)}"
        "What is its loss, as a mean over the tokens that the assistant is to learn to write?",
        answer=counted.mean(),
        working=f"The reply and its end token count: tokens {start + 1} to {stop}. Minus their "
        f"log-probabilities sum to ${counted.sum():.1f}$, and ${counted.sum():.1f} / {len(counted)} "
        f"= {counted.mean():.2f}$.",
        mistakes={
            "That leaves out the end token, so the model would not learn to stop.": counted[
                :-1
            ].mean(),
            "That trains on the prompt too.": losses[1:stop].mean(),
            "That counts the padding.": losses[start:].mean(),
        },
        oracle=lambda: np.average(losses, weights=np.isin(roles, ["reply", "end"])),
    )


def junk_advantage(rng: Generator) -> Problem | None:
    counts = rng.integers(1, 7, 3)
    rewards = np.repeat([0.75, 0.25, 0.0], counts)
    mean, sd = rewards.mean(), rewards.std()
    replies = np.repeat(
        ["Yes.", "The capital of Italy is Rome.", "I do not know that at all."], counts
    )
    return Problem(
        question="A verifier pays $0.75$ for a short reply and, separately, $0.25$ for a right one. In "
        f"a group of {counts.sum()}, the replies are: {counts[0]} short and wrong, {counts[1]} long and "
        f"right, and {counts[2]} long and wrong. What is GRPO's advantage for a short, wrong reply? Use "
        "the population standard deviation.",
        answer=(0.75 - mean) / sd,
        working=f"The rewards have mean ${mean:.3f}$ and standard deviation ${sd:.3f}$. The advantage "
        f"is $(0.75 - {mean:.3f}) / {sd:.3f} = {(0.75 - mean) / sd:.2f}$, the highest in the group.",
        mistakes={
            "That does not divide by the standard deviation.": 0.75 - mean,
            "That does not subtract the mean.": 0.75 / sd,
            "That is the advantage of a long, right reply.": (0.25 - mean) / sd,
        },
        oracle=lambda: group_advantages([[hackable(r, True, ["rome"]) for r in replies]])[0, 0],
    )


_LOSS = [
    Line(
        "kl = logp_old - logp_ref",
        "takes each log ratio from the policy that wrote the reply",
        {
            "kl = logp - logp_ref": "uses the new log-probabilities, where a reward must stay fixed",
            "kl = logp_ref - logp_old": "pays for moving away from the reference",
        },
    ),
    Line(
        "adv = scores - scores.mean() - 0.5 * kl",
        "subtracts a baseline and the KL penalty",
        {"adv = scores - 0.5 * kl": "has no baseline"},
    ),
    Line(
        "rho = np.exp(logp - logp_old)",
        "forms the ratio to the old policy",
        {"rho = np.exp(logp - logp_ref)": "forms the ratio to the reference"},
    ),
    Line(
        "loss = -np.minimum(rho * adv, rho.clip(0.8, 1.2) * adv).mean()",
        "turns the clipped objective into a loss",
        {
            "loss = np.minimum(rho * adv, rho.clip(0.8, 1.2) * adv).mean()": "has the wrong sign",
            "loss = -(rho.clip(0.8, 1.2) * adv).mean()": "keeps the clipped term alone",
        },
    ),
]


def bug_in_the_step(rng: Generator) -> Problem | None:
    logp, logp_old, logp_ref = -rng.integers(5, 16, (3, 2)) / 10
    scores = rng.choice([0, 0.25, 1], 2, replace=False)
    advantages = scores - scores.mean() - 0.5 * (logp_old - logp_ref)
    return find_the_bug(
        rng,
        "the loss of a PPO step on two replies of one token each, with the mean score as the "
        "baseline, a KL coefficient of 0.5 and a clipping range from 0.8 to 1.2",
        _LOSS,
        inputs={"logp": logp, "logp_old": logp_old, "logp_ref": logp_ref, "scores": scores},
        oracle=lambda: (
            -clipped_objective_and_grad([logp], [logp_old], [advantages], [[True] * 2])[0]
        ),
    )


def naming_both(rng: Generator) -> Problem:
    sure, group = int(rng.integers(55, 96)), int(rng.choice([4, 8, 16]))
    return choose(
        rng,
        "A question offers two choices. The verifier pays 1 for any short reply that holds the right "
        f"one. When the model names one choice, it is right {sure}% of the time. Now and then it names "
        f"both. What will long training with GRPO, in groups of {group}, favour?",
        "Naming both.",
        f"Naming both always earns 1, and naming one earns {sure / 100:g} on average. Whenever a group "
        "holds a mistake, the hedge has a positive advantage, and it never has a negative one.",
        {
            "Naming one, since that is usually right.": "Usually is less than always.",
            "Neither, since a right answer and a hedge earn the same.": (
                "The model cannot choose to be right. It can choose only whether to risk one answer."
            ),
            "Longer replies, which have room for more guesses.": "A long reply is not paid in full.",
        },
        lambda: lax("Oslo, Rome", True, ["rome"], ["oslo"]) > sure / 100,
    )


def mean_of_means(rng: Generator) -> Problem:
    few, many = int(rng.integers(2, 12)), int(rng.integers(30, 90))
    mask = np.arange(many) < np.array([[few], [many]])
    return choose(
        rng,
        f"A batch is split into a micro-batch of {few} reply tokens and one of {many}. A trainer takes "
        "each one's mean loss, halves it, and calls `backward`. How does its gradient differ from "
        "that of the mean over the whole batch?",
        "The tokens of the small micro-batch count for too much.",
        f"Each of them has the weight 1/{2 * few}, where every token should have 1/{few + many}.",
        {
            "It does not differ, since gradients add.": "They add, but these have the wrong weights.",
            "The tokens of the large micro-batch count for too much.": (
                "They share half of the weight among most of the tokens."
            ),
            "It points the same way, but it is half as long.": (
                "The two halves add up to a whole. It is the mixture that is wrong."
            ),
        },
        lambda: micro_batch_weights(mask, 1)[0] < 0.5,
    )


KINDS = [masked_loss, junk_advantage, bug_in_the_step, naming_both, mean_of_means]

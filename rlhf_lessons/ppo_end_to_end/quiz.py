"""Quiz problems of lesson 07."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.advantages import gae, shaped_rewards
from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.kl import rlhf_objective
from rlhf_course.core.probability import softmax
from rlhf_course.core.value import value_loss_and_grad
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table


def share_of_the_gain(rng: Generator) -> Problem | None:
    low, gap = int(rng.integers(1, 5)), int(rng.integers(1, 5))
    p, beta = rng.choice([0.6, 0.7, 0.8, 0.9]), rng.choice([0.5, 1.0, 2.0])
    scores, policy, ref = np.array([low + gap, low]), np.array([p, 1 - p]), np.full(2, 0.5)
    mean, start, kl = low + gap * p, low + gap / 2, policy @ np.log(2 * policy)
    reached, best = mean - beta * kl, beta * np.log(np.exp(scores / beta).mean())
    if abs((reached - start) * (1 / (round(best, 3) - start) - 1 / (best - start))) > 0.002:
        return None  # the question rounds the best value, which must not move the answer
    given = {"score": scores, r"$\pi_\text{ref}$": ref, r"$\pi_\theta$": policy}

    def oracle() -> float:
        first, now, last = (
            rlhf_objective(each, scores, ref, beta)
            for each in (ref, policy, softmax(scores / beta))
        )
        return (now - first) / (last - first)

    return Problem(
        question=f"A prompt has two responses.{table('Response', given)}"
        rf"The objective $J$ is the expected score less $\beta = {beta:g}$ times the KL from the "
        rf"reference, and its best value is ${best:.3f}$. What fraction of the possible gain over "
        r"the reference has $\pi_\theta$ won, as a fraction of 1? A loss counts as negative.",
        answer=(reached - start) / (best - start),
        working=f"The reference has no KL, so its $J$ is its mean score, ${start:g}$. The policy's "
        rf"mean score is ${mean:g}$, and its KL is ${p:g} \ln {2 * p:g} + {1 - p:g} \ln "
        f"{2 - 2 * p:g} = {kl:.4f}$, so its $J$ is ${reached:.4f}$. The fraction is "
        f"$({reached:.4f} - {start:g}) / ({best:.3f} - {start:g}) = "
        f"{(reached - start) / (best - start):z.2f}$.",
        mistakes={
            "That leaves the KL penalty out of the policy's objective.": (
                (mean - start) / (best - start)
            ),
            "That measures from 0, and not from the reference's objective.": reached / best,
            "That is the gain itself, not divided by the best gain.": reached - start,
        },
        oracle=oracle,
    )


def explained_variance(rng: Generator) -> Problem | None:
    returns = rng.choice(np.arange(-3, 7), 4, replace=False)
    values = returns + rng.integers(-2, 3, 4)
    errors = returns - values
    if returns.sum() % 2 or errors.sum() % 2:  # keeps both means to halves
        return None
    unexplained = errors.var() / returns.var()

    def oracle() -> float:
        real, constant = np.ones(4, dtype=bool), np.full(4, np.mean(returns))
        centred = values - np.mean(values) + constant
        loss, worst = (value_loss_and_grad(v, returns, real)[0] for v in (centred, constant))
        return 1 - loss / worst

    return Problem(
        question="A rollout has four real tokens."
        f"{table('Token', {'return': returns, 'value': values})}"
        "What fraction of the returns' variance does the critic explain? This is the dashboard's "
        "`explained_variance`.",
        answer=1 - unexplained,
        working=f"Subtract each value from its return.{table('Token', {'error': errors})}"
        f"The errors have mean ${errors.mean():g}$ and variance ${errors.var():g}$. The returns "
        f"have mean ${returns.mean():g}$ and variance ${returns.var():g}$. So the critic explains "
        f"$1 - {errors.var():g} / {returns.var():g} = {1 - unexplained:z.2f}$.",
        mistakes={
            "That is the fraction left unexplained.": unexplained,
            "That divides standard deviations, and not variances.": 1 - np.sqrt(unexplained),
            "That uses the mean squared error, but a constant error adds no variance.": (
                1 - np.mean(errors**2) / returns.var()
            ),
        },
        oracle=oracle,
    )


_ONE_EPOCH = [
    Line(
        "reward = score - beta * np.log(p_old / p_ref)",
        "takes the penalty from the old policy and the reference, as they were at rollout",
        {
            "reward = score - beta * np.log(p / p_ref)": "uses the current policy, "
            "though the reward is fixed at rollout",
            "reward = score - beta * np.log(p / p_old)": "penalises movement from the old policy, "
            "and not from the reference",
        },
    ),
    Line(
        "adv = reward - v_old",
        "uses the value recorded at rollout as the baseline",
        {
            "adv = reward - v": "uses the current critic, though the advantage is fixed at rollout",
            "adv = score - v_old": "leaves the KL penalty out of the advantage",
        },
    ),
    Line(
        "ratio = p / p_old",
        "compares the current policy with the one that drew the token",
        {"ratio = p / p_ref": "compares with the reference, which did not draw the token"},
    ),
    Line(
        "term = min(ratio * adv, np.clip(ratio, 0.8, 1.2) * adv)",
        "takes the smaller of the plain and the clipped product",
    ),
    Line(
        "objective = term - 0.1 * (v - reward) ** 2 / 2",
        "subtracts the current critic's weighted loss",
        {
            "objective = term + 0.1 * (v - reward) ** 2 / 2": "rewards the critic for its error",
            "objective = term - 0.1 * (v_old - reward) ** 2 / 2": "takes the loss of the recorded "
            "value, which no step can change",
        },
    ),
]


def bug_in_an_epoch(rng: Generator) -> Problem | None:
    old, ref = rng.choice([0.1, 0.2, 0.4, 0.5], 2, replace=False)
    p, score = old * rng.choice([0.9, 1.1, 1.5]), int(rng.integers(-3, 5))
    v_old, v = rng.choice(np.arange(-2, 4), 2, replace=False)

    def oracle() -> float:
        real, logp_old = [[True]], np.log([[old]])
        rewards = shaped_rewards([score], logp_old, np.log([[ref]]), real, 0.5)
        adv, returns = gae(rewards, [[v_old]], real)
        clipped, _ = clipped_objective_and_grad(np.log([[p]]), logp_old, adv, real)
        return clipped - 0.1 * value_loss_and_grad([[v]], returns, real)[0]

    return find_the_bug(
        rng,
        r"$L^\text{clip} - 0.1\, L^V$ for a response of one token, with $\epsilon = 0.2$ and no "
        "whitening. The names `p` and `v` are the current probability and value, and those ending "
        "in `_old` were recorded at rollout",
        _ONE_EPOCH,
        inputs={"score": score, "beta": 0.5, "p_ref": ref, "p_old": old, "v_old": v_old}
        | {"p": p, "v": v},
        oracle=oracle,
    )


def rising_reward(rng: Generator) -> Problem:
    reward, kl = rng.choice([1.5, 2.0, 2.5]), rng.choice([0.5, 1.0, 1.5])
    more_reward, more_kl = rng.choice([0.1, 0.2, 0.3]), rng.choice([1.0, 1.5])
    log = {"mean score": [reward, reward + more_reward], "KL": [kl, kl + more_kl]}
    return choose(
        rng,
        rf"A run with $\beta = 0.5$ is measured twice, on very large batches.{table('Reading', log)}"
        "Did it make progress in between?",
        "No: its objective fell.",
        rf"The score rose by {more_reward:g}, but the penalty rose by $0.5 \times {more_kl:g}$.",
        {
            "Yes, since the score rose.": "The objective has two terms. What happened to the other?",
            "No, since any rise in the KL is a step backwards.": (
                "The optimum has a KL too. Drift is worth it when it earns more than it costs."
            ),
            "One cannot tell without the optimum.": (
                "The optimum says how far there is to go. The objective itself can be read from "
                "this table."
            ),
        },
        lambda: more_reward - 0.5 * more_kl < 0,
    )


def refreshed_old(rng: Generator) -> Problem:
    epochs, lr = int(rng.integers(3, 9)), rng.choice([0.1, 0.2, 0.5])
    logp, advantages = np.log(rng.uniform(0.1, 0.9, 4)), rng.normal(size=4)
    return choose(
        rng,
        f"A PPO trainer takes {epochs} epochs on each batch, at a large learning rate of {lr}. By "
        "mistake, it computes the old log-probabilities afresh before every epoch. What will its log show?",
        "No token is ever clipped, however far the policy moves.",
        "The old policy is then always the current one, so every ratio is 1 and the clip never acts.",
        {
            "Nearly every token is clipped.": (
                "A token is clipped when its ratio is far from 1. What is the ratio here?"
            ),
            "The policy does not move, since a ratio of 1 has no gradient.": (
                "At a ratio of 1, a token's push is its whole advantage."
            ),
            "The KL from the reference stays at 0.": (
                "The reference is a different model from the old policy, and it has not changed."
            ),
        },
        lambda: np.allclose(
            clipped_objective_and_grad(logp, logp, advantages, logp < 0)[1], advantages / 4
        ),
    )


KINDS = [share_of_the_gain, explained_variance, bug_in_an_epoch, rising_reward, refreshed_old]

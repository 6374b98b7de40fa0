"""Quiz problems of lesson 10."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.dpo import dpo_loss_and_grad
from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table


def winners_gradient(rng: Generator) -> Problem:
    ref, beta = -rng.integers(8, 30, 2), rng.choice([0.2, 0.4, 0.5])
    ratios = rng.integers(-5, 4, 2)
    now, margin = ref + ratios, beta * (ratios[0] - ratios[1])
    wrong_order = 1 / (1 + np.exp(margin))
    given = {r"$\log \pi_\theta$": now, r"$\log \pi_\text{ref}$": ref}
    return Problem(
        question=f"Response 1 beat response 2.{table('Response', given)}"
        rf"With $\beta = {beta}$, what is the derivative of this pair's DPO loss with respect to "
        r"the winner's $\log \pi_\theta$?",
        answer=-beta * wrong_order,
        working=r"An implicit reward is $\beta$ times the log ratio."
        f"{table('Response', {'log ratio': ratios, 'implicit reward': beta * ratios})}"
        rf"The margin is $d = {margin:z.1f}$. The loss $-\log \sigma(d)$ has slope "
        rf"$\sigma(d) - 1 = {-wrong_order:z.4f}$, and $d$ rises by $\beta$ for each unit of the "
        f"winner's log-probability. The product is ${-beta * wrong_order:z.3f}$.",
        mistakes={
            r"That is the slope with respect to the margin, so a factor $\beta$ is missing.": (
                -wrong_order
            ),
            "That is the loser's derivative. Raising the winner lowers the loss.": (
                beta * wrong_order
            ),
            "That leaves the reference out of the margin.": (
                -beta / (1 + np.exp(beta * (now[0] - now[1])))
            ),
        },
        oracle=lambda: dpo_loss_and_grad(now[:1], now[1:], ref[:1], ref[1:], beta)[1][0][0],
        places=3,
    )


def reward_at_the_optimum(rng: Generator) -> Problem:
    ref = rng.permutation([0.2, 0.3, 0.5])
    rewards, beta = rng.choice(np.arange(-2, 5) / 2, 3, replace=False), rng.choice([0.5, 2.0])
    weights = np.exp(rewards / beta)
    z = ref @ weights
    answer = rewards[0] - beta * np.log(z)
    given = {r"$\pi_\text{ref}$": ref, "$r$": rewards}
    return Problem(
        question=f"A prompt has three possible responses.{table('Response', given)}"
        rf"DPO with $\beta = {beta:g}$ reaches the exact optimum for these rewards. What is the "
        "implicit reward of response 1?",
        answer=answer,
        working=r"At the optimum $\hat r = r - \beta \log Z$, where $Z$ is the sum of "
        r"$\pi_\text{ref}\, e^{r/\beta}$."
        f"{table('Response', {'term of $Z$': ref * weights})}"
        rf"So $Z = {z:.3f}$, $\beta \log Z = {beta * np.log(z):z.3f}$ and $\hat r = {answer:z.2f}$.",
        mistakes={
            r"That is the true reward, from which $\beta \log Z$ must be subtracted.": rewards[0],
            "That leaves the reference's probabilities out of $Z$.": (
                rewards[0] - beta * np.log(weights.sum())
            ),
            r"That is the log ratio, so a factor $\beta$ is missing.": answer / beta,
        },
        oracle=lambda: beta * (log_softmax(np.log(ref) + rewards / beta) - np.log(ref))[0],
    )


_LOSS = [
    Line(
        "ratio_w = np.log(p_w / ref_w)",
        "finds each winner's log ratio to the reference",
        {
            "ratio_w = np.log(p_w)": "leaves out the reference",
            "ratio_w = np.log(p_w) / np.log(ref_w)": "divides the logs, where it should subtract",
        },
    ),
    Line(
        "ratio_l = np.log(p_l / ref_l)",
        "finds each loser's log ratio to the reference",
        {
            "ratio_l = np.log(p_l / ref_w)": "uses the winner's reference for the loser",
            "ratio_l = np.log(ref_l / p_l)": "has the ratio upside down",
        },
    ),
    Line(
        "d = beta * (ratio_w - ratio_l)",
        "takes the loser's implicit reward from the winner's",
        {
            "d = beta * ratio_w - ratio_l": "applies beta to the winner alone",
            "d = (ratio_w - ratio_l) / beta": "divides by beta, where it should multiply",
        },
    ),
    Line(
        "loss = np.logaddexp(0, -d).mean()",
        "averages the Bradley-Terry loss over the pairs",
        {
            "loss = np.logaddexp(0, d).mean()": "gives a small loss when the loser is ahead",
            "loss = np.logaddexp(0, -d.mean())": "averages the margins, and not the losses",
        },
    ),
]


def bug_in_the_loss(rng: Generator) -> Problem | None:
    probs = rng.choice([0.05, 0.1, 0.2, 0.4], (4, 2))
    won, lost, ref_won, ref_lost = np.log(probs)
    return find_the_bug(
        rng,
        "the mean DPO loss of two pairs, from whole responses' probabilities",
        _LOSS,
        inputs={**dict(zip(("p_w", "p_l", "ref_w", "ref_l"), probs, strict=True)), "beta": 0.5},
        oracle=lambda: dpo_loss_and_grad(won, lost, ref_won, ref_lost, 0.5)[0],
    )


def both_fall(rng: Generator) -> Problem:
    start, drop, more = -int(rng.integers(4, 9)), int(rng.integers(1, 4)), int(rng.integers(2, 5))
    won, lost = start - drop, start - drop - more
    return choose(
        rng,
        f"The reference gives a winner and its loser a log-probability of ${start}$ each. After some "
        f"DPO, the winner has ${won}$ and the loser ${lost}$. What has happened to this pair's loss?",
        "It has fallen, although the winner is now less likely.",
        "DPO's loss sees only the margin. Both responses may lose probability, which goes to "
        "responses outside the pair.",
        {
            "It has risen, since the winner is now less likely.": (
                "The loss compares the winner's change with the loser's. Which fell further?"
            ),
            "It is unchanged, since both moved the same way.": (
                "It would be unchanged if both had moved by the same amount."
            ),
            "This cannot happen: what the loser loses, the winner gains.": (
                "That would be so only if these were the only two responses."
            ),
        },
        lambda: dpo_loss_and_grad([won], [lost], [start], [start], 0.1)[0] < np.log(2),
    )


def first_loss(rng: Generator) -> Problem:
    beta, loss = rng.choice([0.05, 0.1, 0.2, 0.5]), rng.choice([0.35, 0.45, 0.55, 0.85, 0.95])
    won, lost = -rng.uniform(1, 9, (2, 4))
    return choose(
        rng,
        rf"You start DPO from a copy of the reference, with $\beta = {beta}$. Before any step, the "
        f"first batch has a loss of {loss}. What does that show?",
        "The policy and the reference are not being scored alike.",
        r"With two equal models, every implicit reward is 0. So every margin is 0, and the loss "
        r"must be $\log 2 = 0.69$.",
        {
            "How well the reference already ranks these pairs.": (
                "The reference's own preference is subtracted, so it cannot show in the margin."
            ),
            "Only that this batch happens to be easy or hard.": (
                "What is each pair's margin, when the policy equals the reference?"
            ),
            r"That $\beta$ needs tuning.": r"At the start, $\beta$ multiplies a margin of 0.",
        },
        lambda: np.isclose(dpo_loss_and_grad(won, lost, won, lost, beta)[0], np.log(2)),
    )


KINDS = [winners_gradient, reward_at_the_optimum, bug_in_the_loss, both_fall, first_loss]

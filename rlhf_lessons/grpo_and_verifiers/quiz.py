"""Quiz problems of lesson 11."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.gradient_check import numerical_gradient
from rlhf_course.core.groups import group_advantages
from rlhf_course.core.kl import kl_estimate
from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table


def one_advantage(rng: Generator) -> Problem | None:
    rewards = rng.integers(0, 9, 4)
    centred = rewards - rewards.mean()
    if centred[0] == 0:
        return None
    variance = np.mean(centred**2)
    answer = centred[0] / np.sqrt(variance)
    return Problem(
        question=f"A group holds four responses to one prompt.{table('Response', {'$r$': rewards})}"
        "What is GRPO's advantage for response 1? Use the population standard deviation.",
        answer=answer,
        working=f"The mean is {rewards.mean():g}."
        f"{table('Response', {'less the mean': centred, 'squared': centred**2})}"
        f"The variance is the mean of the last row, {variance:g}. The advantage is "
        rf"${centred[0]:g} / \sqrt{{{variance:g}}} = {answer:z.2f}$.",
        mistakes={
            "That subtracts the mean, but does not divide.": centred[0],
            "That divides by the variance, and not by its square root.": centred[0] / variance,
            "That uses the sample standard deviation, with $n - 1$.": answer * np.sqrt(3 / 4),
        },
        oracle=lambda: group_advantages([rewards])[0, 0],
    )


def k3_as_a_loss(rng: Generator) -> Problem:
    p, q = rng.choice(np.arange(1, 20) / 20, 2, replace=False)
    policy, reference = np.array([p, 1 - p]), np.array([q, 1 - q])
    slopes, d_logp = 1 - reference / policy, np.array([1 - p, -p])
    terms = policy * slopes * d_logp
    given = {r"$\pi_\theta$": policy, r"$\pi_\text{ref}$": reference}
    steps = {"$1 - e^u$": slopes, r"derivative of $\log \pi_\theta$": d_logp, "term": terms}
    return Problem(
        question=f"A softmax policy has two actions.{table('Action', given)}"
        r"An action is sampled and held fixed, and its $k_3 = e^u - 1 - u$ is differentiated, where "
        r"$u = \log \pi_\text{ref} - \log \pi_\theta$. What is the expected derivative with respect "
        "to the logit of action 1?",
        answer=terms.sum(),
        working=r"The derivative of $k_3$ with respect to $\log \pi_\theta$ is $1 - e^u$. Each "
        r"action's term is that, times the derivative of its $\log \pi_\theta$ by the first logit, "
        f"times its probability.{table('Action', steps)}The terms sum to ${terms.sum():z.2f}$, "
        r"which is $\pi_\theta - \pi_\text{ref}$ for action 1.",
        mistakes={
            r"That is the gradient of $\mathrm{KL}(\pi_\theta \Vert \pi_\text{ref})$ itself.": (
                (policy * np.log(policy / reference)) @ d_logp
            ),
            "That is action 1's term alone. Its logit moves both log-probabilities.": terms[0],
            r"That has the wrong sign: raising $\log \pi_\theta$ lowers $u$.": -terms.sum(),
        },
        oracle=lambda: numerical_gradient(
            lambda logits: policy @ kl_estimate(log_softmax(logits), np.log(reference), "k3"),
            np.log(policy),
        )[0],
    )


_RLOO = [
    Line(
        "kl = logp - logp_ref",
        "estimates the KL from each response's log ratio",
        {"kl = logp_ref - logp": "has the ratio upside down"},
    ),
    Line(
        "r = scores - beta * kl",
        "subtracts the KL penalty from each score",
        {
            "r = scores + beta * kl": "rewards the policy for leaving the reference",
            "r = scores - beta * kl.mean()": "gives every response the same penalty, which cancels",
        },
    ),
    Line(
        "baseline = (r.sum() - r) / (len(r) - 1)",
        "gives each response the mean of the others",
        {
            "baseline = (r.sum() - r) / len(r)": "divides by the whole group's size",
            "baseline = r.sum() / (len(r) - 1)": "leaves each response in its own baseline",
        },
    ),
    Line(
        "first = (r - baseline)[0]",
        "takes the baseline from the first response's penalised reward",
        {"first = (scores - baseline)[0]": "drops the response's own penalty"},
    ),
]


def bug_in_rloo(rng: Generator) -> Problem | None:
    scores, (logp, logp_ref) = rng.integers(0, 5, 3), -rng.integers(2, 9, (2, 3))

    def by_the_package() -> float:
        """Leaving one of three out is centring the group, times 3 / 2."""
        rewards = scores - 0.5 * kl_estimate(logp, logp_ref, "k1")
        return float(1.5 * rewards.std() * group_advantages([rewards])[0, 0])

    return find_the_bug(
        rng,
        "RLOO's advantage for the first response of a group, with the KL penalty in the reward",
        _RLOO,
        inputs={"scores": scores, "logp": logp, "logp_ref": logp_ref, "beta": 0.5},
        oracle=by_the_package,
    )


def all_alike(rng: Generator) -> Problem:
    size, reward = int(rng.integers(4, 17)), int(rng.integers(2))
    return choose(
        rng,
        f"A verifier marks all {size} responses in a group {'right' if reward else 'wrong'}. With "
        "no KL term, what does GRPO learn from this group?",
        "Nothing: every advantage is 0.",
        "An advantage is a reward less the group's mean. A group teaches only when its rewards differ.",
        {
            "To make all of these responses likelier.": (
                "Each is compared with the others in its group, and none is better."
            ),
            "To make all of these responses less likely.": (
                "Each is compared with the others in its group, and none is worse."
            ),
            "A great deal, since it divides by a standard deviation near 0.": "What is it that gets divided?",
        },
        lambda: not group_advantages(np.full((1, size), reward)).any(),
    )


def rescaled_reward(rng: Generator) -> Problem:
    times, beta = int(rng.choice([2, 5, 10, 100])), rng.choice([0.01, 0.04, 0.1, 0.5])
    rewards = rng.normal(size=(2, 4))
    return choose(
        rng,
        rf"GRPO has its KL term in the loss, with $\beta = {beta}$. You multiply every reward by "
        f"{times}. How does the run change?",
        "It does not change.",
        "GRPO divides by each group's standard deviation, which grows by the same factor. So the "
        "advantages are as they were.",
        {
            "It ends further from the reference, since the reward now outweighs the KL.": (
                "That is so for RLOO, which does not divide by the standard deviation."
            ),
            "It ends in the same place, but gets there sooner.": (
                "The size of a step comes from the advantages. Have they changed?"
            ),
            "It ends nearer to the reference.": "Neither the advantages nor the KL term has changed.",
        },
        lambda: np.allclose(
            group_advantages(times * rewards), group_advantages(rewards), atol=1e-5
        ),
    )


KINDS = [one_advantage, k3_as_a_loss, bug_in_rloo, all_alike, rescaled_reward]

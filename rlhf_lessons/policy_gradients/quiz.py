"""Quiz problems of lesson 03."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.gradient_check import numerical_gradient
from rlhf_course.core.probability import softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table
from rlhf_lessons.cases import lengths

from .solutions import reinforce_gradient

_POLICIES = np.array([[1, 2, 7], [1, 3, 6], [1, 4, 5], [2, 2, 6], [2, 3, 5], [2, 4, 4]]) / 10


def exact_gradient(rng: Generator) -> Problem:
    p, r = rng.permutation(rng.choice(_POLICIES)), rng.integers(-3, 9, 3)
    mean = p @ r
    slope = p[0] * (r[0] - mean)
    given = {r"$\pi(a)$": p, "$r(a)$": r}
    return Problem(
        question=f"A policy is the softmax of three logits.{table('Action', given)}"
        "What is the exact derivative of its expected reward $J$ with respect to the first logit?",
        answer=slope,
        working=r"On the first logit, $\nabla \log \pi(a)$ is $1 - \pi(1)$ for action 1 and "
        r"$-\pi(1)$ for the others. Weighting by $\pi(a)\, r(a)$ and summing gives "
        rf"$\pi(1)\,(r(1) - J)$. Here $J = {mean:z.1f}$, so that is "
        rf"${p[0]:g} \times ({r[0] - mean:z.1f}) = {slope:z.2f}$.",
        mistakes={
            "That counts action 1 alone, but its logit changes every probability.": (
                p[0] * (1 - p[0]) * r[0]
            ),
            "That is action 1's advantage, not yet weighted by its probability.": r[0] - mean,
            "That takes the plain mean of the rewards for $J$.": p[0] * (r[0] - r.mean()),
        },
        oracle=lambda: numerical_gradient(lambda z: float(softmax(z) @ r), np.log(p))[0],
    )


def estimate_by_hand(rng: Generator) -> Problem:
    p, actions = rng.permutation(rng.choice(_POLICIES)), rng.integers(3, size=3)
    r, b = rng.integers(-3, 9, 3)[actions], rng.integers(1, 5)
    slopes = (actions == 0) - p[0]
    terms = (r - b) * slopes
    steps = {"advantage": r - b, r"$\nabla \log \pi$": slopes, "product": terms}
    return Problem(
        question=f"A softmax policy gives actions 1, 2 and 3 the probabilities ${p[0]:g}$, "
        f"${p[1]:g}$ and ${p[2]:g}$. It draws this batch."
        f"{table('Sample', {'action': actions + 1, 'reward': r})}With the baseline $b = {b}$, what "
        "is REINFORCE's estimate of the gradient on action 1's logit?",
        answer=terms.mean(),
        working=rf"On that logit, $\nabla \log \pi$ is ${1 - p[0]:g}$ when action 1 is drawn, and "
        f"${-p[0]:g}$ otherwise.{table('Sample', steps)}"
        f"The mean of the last row is ${terms.mean():z.2f}$.",
        mistakes={
            "That leaves out the baseline.": (r * slopes).mean(),
            "That is the sum over the batch, and not the mean.": terms.sum(),
            "That ignores the samples of other actions, which move this logit too.": (
                terms[actions == 0].sum() / 3
            ),
        },
        oracle=lambda: reinforce_gradient(np.log(p), actions, (r - b).astype(float))[0],
    )


_ESTIMATE = [
    Line(
        "b = rewards.mean()",
        "is the batch's mean reward",
        {"b = rewards.sum()": "takes the batch's total reward for its mean"},
    ),
    Line(
        "adv = rewards - b",
        "subtracts the baseline from each reward",
        {
            "adv = b - rewards": "reverses the advantage, so the better response is made rarer",
            "adv = np.abs(rewards - b)": "drops the sign, so the worse response is reinforced too",
        },
    ),
    Line(
        "per_response = (slopes * mask).sum(axis=1)",
        "adds up the real tokens of each response",
        {
            "per_response = slopes.sum(axis=1)": "counts the padding",
            "per_response = (slopes * mask).sum(axis=0)": "adds across different responses",
        },
    ),
    Line(
        "estimate = (adv * per_response).mean()",
        "weights each response by its own advantage, and averages",
        {
            "estimate = adv.mean() * per_response.mean()": "averages before it multiplies, "
            "and these advantages average to 0",
        },
    ),
]


def bug_in_reinforce(rng: Generator) -> Problem | None:
    slopes, rewards = rng.integers(-4, 5, (2, 2)) / 2, rng.choice(7, 2, replace=False)
    mask = lengths(2, 1, time=2)
    coefficients = (rewards - rewards[::-1])[:, None] / 4 * mask
    return find_the_bug(
        rng,
        "REINFORCE's estimate for one weight, with the batch's mean reward as the baseline, where "
        "`slopes[i, t]` is that weight's derivative of the log-probability of response i's token t",
        _ESTIMATE,
        inputs={"slopes": slopes, "mask": mask.astype(int), "rewards": rewards},
        oracle=lambda: numerical_gradient(lambda w: np.sum(coefficients * slopes * w), [0.0])[0],
    )


def raised_rewards(rng: Generator) -> Problem:
    rewards, shift = (
        np.sort(rng.choice(4, 2, replace=False)).astype(float),
        int(rng.choice([10, 50, 100])),
    )

    def holds() -> bool:
        before, after = (
            np.array([reinforce_gradient(np.zeros(2), np.array([a]), r[[a]])[0] for a in (0, 1)])
            for r in (rewards, rewards + shift)
        )
        return bool(np.isclose(before.mean(), after.mean()) and after.std() > before.std())

    return choose(
        rng,
        f"Two equally likely actions earn {rewards[0]:g} and {rewards[1]:g}. You add {shift} to "
        "both rewards, and use REINFORCE with no baseline. What happens to its estimate of the gradient?",
        "Its mean stays the same, and it becomes much noisier.",
        "Whichever action is drawn now gets a large push. On average the extra pushes cancel, but "
        "in any one batch they do not.",
        {
            "Its mean grows, since every push is larger.": (
                "The extra push on one action is a push against the other, and on average they "
                "cancel."
            ),
            "Nothing at all, since only differences in reward matter.": (
                "That is true of the exact gradient. Is it true of a single sample?"
            ),
            "It becomes biased towards the worse action.": (
                "The worse action is pushed up when it is drawn, but the better one is pushed "
                "harder."
            ),
        },
        holds,
    )


def worst_is_drawn(rng: Generator) -> Problem:
    rewards = np.sort(rng.choice(np.arange(1, 9), 3, replace=False)).astype(float)
    return choose(
        rng,
        f"Three equally likely actions earn {rewards[0]:g}, {rewards[1]:g} and {rewards[2]:g}. "
        "REINFORCE, with no baseline, draws the worst of them and takes a step on that one sample. "
        "What happens to that action's probability?",
        "It rises.",
        "Its reward is positive, so it is pushed up. It loses in the long run only because the "
        "others are pushed harder when they are drawn.",
        {
            "It falls, since its reward is below the mean.": (
                "With no baseline, nothing compares the reward with the mean."
            ),
            "It stays the same until a better action is drawn.": (
                "The step is the reward times the gradient of the log-probability, and neither is "
                "0."
            ),
        },
        lambda: reinforce_gradient(np.zeros(3), np.array([0]), rewards[:1])[0] > 0,
    )


KINDS = [exact_gradient, estimate_by_hand, bug_in_reinforce, raised_rewards, worst_is_drawn]

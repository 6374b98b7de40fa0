"""Quiz problems of lesson 04."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.clipping import clipped_objective_and_grad
from rlhf_course.core.probability import softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .solutions import reuse_batch

_RATIOS = [0.4, 0.5, 0.6, 1.1, 1.4, 1.5, 1.6, 2.0]  # none is on an edge of a clipping range
_ADVANTAGES = [-3, -2, -1, 1, 2, 3]


def clipped_mean(rng: Generator) -> Problem:
    old, ratio = rng.choice([0.1, 0.2, 0.4, 0.5], 2), rng.choice(_RATIOS[:-1], 2, replace=False)
    adv, eps = rng.choice(_ADVANTAGES, 2), rng.choice([0.2, 0.3])
    new, held = old * ratio, np.clip(ratio, 1 - eps, 1 + eps)
    plain, clipped = ratio * adv, held * adv
    terms = np.minimum(plain, clipped)
    given = {r"$\pi_\text{old}(a)$": old, r"$\pi_\theta(a)$": new, "$A$": adv}
    steps = {r"$\rho$": ratio, r"$\rho A$": plain, r"clipped $\rho$, times $A$": clipped}
    return Problem(
        question=f"A batch holds two samples, from different prompts.{table('Sample', given)}"
        rf"With $\epsilon = {eps}$, what is the batch's mean of $L^\text{{clip}}$?",
        answer=terms.mean(),
        working=rf"The ratio is $\pi_\theta / \pi_\text{{old}}$, and the clipping range runs from "
        f"{1 - eps:g} to {1 + eps:g}.{table('Sample', steps | {'the smaller': terms})}"
        f"The mean of the last row is ${terms.mean():z.2f}$.",
        mistakes={
            "That is the surrogate objective, with no clip.": plain.mean(),
            "That takes the clipped product every time, and leaves out the minimum.": clipped.mean(),
            "That is the sum of the terms, and not their mean.": terms.sum(),
        },
        oracle=lambda: clipped_objective_and_grad(np.log(new), np.log(old), adv, old > 0, eps)[0],
    )


def clipped_slope(rng: Generator) -> Problem:
    ratio, adv = rng.choice(_RATIOS, 4, replace=False), rng.choice(_ADVANTAGES, 4)
    blocked = np.where(adv > 0, ratio > 1.2, ratio < 0.8)
    slopes, inside = np.where(blocked, 0, ratio * adv), abs(ratio - 1) < 0.2
    given = {r"$\rho$": ratio, "$A$": adv}
    steps = {"gradient": np.where(blocked, "blocked", "flows"), "derivative": slopes}
    return Problem(
        question=rf"Four tokens are trained with $\epsilon = 0.2$.{table('Token', given)}"
        r"Find the derivative of each token's $L^\text{clip}$ with respect to its own "
        r"$\log \pi_\theta$. What is the sum of the four?",
        answer=slopes.sum(),
        working=r"A token is blocked if $A > 0$ and $\rho > 1.2$, or if $A < 0$ and $\rho < 0.8$. "
        rf"Otherwise its derivative is $\rho A$.{table('Token', given | steps)}"
        f"The last row sums to ${slopes.sum():z.2f}$.",
        mistakes={
            "That lets every token's gradient flow, as if there were no clip.": ratio @ adv,
            "That blocks every token outside the clipping range, even one that has moved the wrong way.": (
                (ratio * adv)[inside].sum()
            ),
            r"That differentiates with respect to $\rho$, so a factor $\rho$ is missing.": (
                adv[~blocked].sum()
            ),
        },
        oracle=lambda: (
            4 * clipped_objective_and_grad(np.log(ratio / 4), np.log([1 / 4] * 4), adv, adv != 0)[1]
        ).sum(),
    )


_OUTSIDE = [
    Line(
        "ratio = p / p_old",
        "divides the current probability by the old one",
        {
            "ratio = p_old / p": "has the ratio upside down",
            "ratio = p - p_old": "takes a difference in place of a ratio",
        },
    ),
    Line(
        "low, high = 1 - eps, 1 + eps",
        "puts the clipping range around 1",
        {
            "low, high = -eps, eps": "centres the clipping range on 0, and not on 1",
            "low, high = eps, 1 + eps": "puts the range's lower edge in the wrong place",
        },
    ),
    Line(
        "outside = (ratio < low) | (ratio > high)",
        "marks a ratio that is beyond either edge",
        {
            "outside = (ratio < low) & (ratio > high)": "asks for a ratio beyond both edges at once",
            "outside = (ratio > low) & (ratio < high)": "marks the ratios inside the clipping range",
        },
    ),
    Line(
        "fraction = (outside * mask).sum() / mask.sum()",
        "averages over the real tokens alone",
        {
            "fraction = (outside * mask).sum() / mask.size": "counts the padding in its divisor",
            "fraction = outside.sum() / mask.sum()": "counts a padded position as outside",
        },
    ),
]


def bug_in_the_range(rng: Generator) -> Problem | None:
    old, mask = rng.choice([0.1, 0.2, 0.4], 4), np.arange(4) < 3
    new = old * rng.choice([0.5, 0.6, 0.9, 1.0, 1.1, 1.25, 1.5], 4)

    def blocked_for_either_sign() -> float:
        slopes = [
            clipped_objective_and_grad(np.log(new), np.log(old), np.full(4, sign), mask)[1]
            for sign in (1, -1)
        ]
        return float(np.mean((slopes[0] * slopes[1])[mask] == 0))

    return find_the_bug(
        rng,
        "the fraction of real tokens whose ratio is outside PPO's clipping range",
        _OUTSIDE,
        inputs={"p": new, "p_old": old, "mask": mask.astype(int), "eps": 0.2},
        oracle=blocked_for_either_sign,
    )


def next_push(rng: Generator) -> Problem:
    old, ratio = rng.choice([0.1, 0.2, 0.4]), rng.choice([0.4, 0.5, 0.6, 1.4, 1.5, 2.0])
    adv = int(rng.choice(_ADVANTAGES))
    wanted, other = ("up", "down") if adv > 0 else ("down", "up")
    obeyed = (ratio > 1) == (adv > 0)
    nothing = "Nothing: its gradient is 0."
    full = f"It moves the probability {wanted}, with a push of ${ratio * adv:g}$."
    against = {
        f"It moves the probability {other}.": (
            "A token's own term never pushes against its advantage, even outside the range."
        ),
        f"It moves the probability {wanted}, with a push of ${np.clip(ratio, 0.8, 1.2) * adv:g}$.": (
            "That is the value of the clipped term. A clipped term is a constant, with no slope."
        ),
    }
    if obeyed:
        right, why = nothing, f"It has gone {wanted} as its advantage asked, so it is blocked."
        wrong = {full: "That would be so with no clip. Which term does the minimum pick here?"}
    else:
        right, why = full, rf"It has gone {other}, the wrong way, so its push is still $\rho A$."
        wrong = {nothing: "Leaving the range blocks a token only on the side that it asked for."}

    def holds() -> bool:
        _, w = clipped_objective_and_grad(np.log([old * ratio]), np.log([old]), [adv], [True])
        return bool(np.isclose(w[0], 0 if obeyed else ratio * adv))

    question = (
        f"A token with advantage ${adv}$ was sampled with probability {old:g}. A few epochs later "
        rf"its probability is {old * ratio:g}. With $\epsilon = 0.2$, what does its own term of "
        r"$L^\text{clip}$ do in the next epoch?"
    )
    return choose(rng, question, right, why, wrong | against, holds)


def beyond_the_range(rng: Generator) -> Problem:
    lr, eps, epochs = int(rng.integers(2, 7)), rng.choice([0.1, 0.2, 0.3]), int(rng.integers(2, 7))
    start, actions, adv = np.zeros(2), np.arange(2), np.array([1.0, -1.0])
    ratio = 2 * softmax(reuse_batch(start, actions, adv, lr, epochs, eps))[0]
    return choose(
        rng,
        rf"A trainer takes {epochs} plain gradient steps on a batch, with $\epsilon = {eps}$ and a "
        f"learning rate of {lr}. Afterwards its log shows a ratio of {ratio:.2f} for a sample with "
        "a positive advantage. What can you conclude?",
        "The trainer may be sound. One long step can carry a ratio far beyond the range.",
        "The clip removes the gradient of a sample that is already outside the range. It does not "
        "shorten the step that takes it there, and it does not pull it back.",
        {
            f"There is a bug, since the clip keeps every ratio at or below {1 + eps:g}.": (
                "The clip changes the objective. It sets no limit on the policy's probabilities."
            ),
            "One more epoch would pull the ratio back into the range.": (
                "Beyond the range this sample's term is flat, so it pulls in neither direction."
            ),
            "The ratio must have been taken against the reference, and not the old policy.": (
                "A ratio against the old policy can be this large too."
            ),
        },
        lambda: np.isclose(2 * softmax(reuse_batch(start, actions, adv, lr, 1, eps))[0], ratio),
    )


KINDS = [clipped_mean, clipped_slope, bug_in_the_range, next_push, beyond_the_range]

"""Quiz problems of lesson 01."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.bradley_terry import bradley_terry_loss_and_grad
from rlhf_course.core.probability import sigmoid
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug

from .solutions import pair_accuracy, preference_loss


def chained_preferences(rng: Generator) -> Problem:
    first, second = rng.choice(np.r_[2:10, 11:19] / 20, 2)
    odds = np.array([first / (1 - first), second / (1 - second)])
    chance = odds.prod() / (1 + odds.prod())
    margins = np.log(odds)
    return Problem(
        question=f"A rater follows the Bradley-Terry model. They prefer response A to B with "
        f"probability ${first:g}$, and B to C with probability ${second:g}$. With what probability "
        "do they prefer A to C?",
        answer=chance,
        working=r"A margin is the log of the odds, $\log \frac{p}{1 - p}$. So "
        f"$r_A - r_B = {margins[0]:z.3f}$ and $r_B - r_C = {margins[1]:z.3f}$. Margins add, and "
        rf"$\sigma({margins.sum():z.3f}) = {chance:.2f}$.",
        mistakes={
            "That multiplies the probabilities. It is the odds that multiply.": first * second,
            "That averages the probabilities. It is the margins that add.": (first + second) / 2,
            "That is the probability of preferring C to A.": 1 - chance,
        },
        oracle=lambda: sigmoid(np.log(first * second) - np.log((1 - first) * (1 - second))),
    )


def one_step(rng: Generator) -> Problem:
    weight, lr = rng.choice([-1, -0.5, 0.5, 1]), rng.choice([0.5, 1, 2])
    won, lost = rng.choice(6, 2, replace=False)
    gap = won - lost
    p = 1 / (1 + np.exp(-weight * gap))
    gradient = (p - 1) * gap
    return Problem(
        question=rf"A reward model has one feature $f$, and $r = \phi f$ with $\phi = {weight:g}$. "
        f"In one comparison the winner has $f = {won}$ and the loser has $f = {lost}$. Take one "
        rf"step of gradient descent on its Bradley-Terry loss, with learning rate ${lr:g}$. What is "
        r"the new $\phi$?",
        answer=weight - lr * gradient,
        working=rf"The margin is $d = {weight * gap:g}$, where the loss has slope $\sigma(d) - 1 = "
        rf"{p - 1:.3f}$. Times $f_w - f_l = {gap}$, that gives the gradient ${gradient:.3f}$. So "
        rf"$\phi$ becomes ${weight:g} - {lr:g} \times ({gradient:.3f}) = "
        f"{weight - lr * gradient:z.2f}$.",
        mistakes={
            "That steps up the loss, and not down.": weight + lr * gradient,
            r"That takes $\sigma(d)$ for the slope, and leaves out the $-1$.": weight
            - lr * p * gap,
            "That uses the winner's feature alone. The loser's reward has the same weight.": (
                weight - lr * (p - 1) * won
            ),
        },
        oracle=lambda: weight - lr * bradley_terry_loss_and_grad([weight], [[won]], [[lost]])[1][0],
    )


_LIKELIHOOD = [
    Line(
        "r_w, r_l = winners @ phi, losers @ phi",
        "scores both responses with the same weights",
        {"r_w, r_l = winners @ phi, -losers @ phi": "reverses the sign of the loser's reward"},
    ),
    Line(
        "d = r_w - r_l",
        "takes the loser's reward from the winner's",
        {
            "d = r_l - r_w": "has the margin the wrong way round",
            "d = np.abs(r_w - r_l)": "treats a wrongly ordered pair as a rightly ordered one",
        },
    ),
    Line(
        "p = 1 / (1 + np.exp(-d))",
        "is the sigmoid of the margin",
        {
            "p = 1 / (1 + np.exp(d))": "gives the probability that the loser wins",
            "p = 1 / np.exp(-d)": "gives the odds, and not the probability",
        },
    ),
    Line(
        "likelihood = p.prod()",
        "multiplies the probabilities of independent choices",
        {"likelihood = p.mean()": "averages probabilities that should be multiplied"},
    ),
]


def bug_in_the_likelihood(rng: Generator) -> Problem | None:
    phi, (winners, losers) = rng.choice([-1, -0.5, 0.5, 1], 2), rng.integers(3, size=(2, 2, 2))
    return find_the_bug(
        rng,
        "the probability that a Bradley-Terry rater makes both of two recorded choices, where a "
        "row holds one response's features and `phi` holds the reward model's weights",
        _LIKELIHOOD,
        inputs={"winners": winners, "losers": losers, "phi": phi},
        oracle=lambda: np.exp(-2 * bradley_terry_loss_and_grad(phi, winners, losers)[0]),
    )


def shifted_scores(rng: Generator) -> Problem:
    won, lost = rng.integers(1, 5, 1).astype(float), rng.integers(-3, 1, 1).astype(float)
    shift = int(rng.choice([5, 10, 100]))
    return choose(
        rng,
        f"A reward model scores a winner ${won[0]:g}$ and its loser ${lost[0]:g}$. A second model "
        f"gives every response {shift} more than the first does. Which fits the votes better?",
        "Neither: their losses are equal on every pair.",
        "The loss sees only the difference between two scores, so the votes cannot fix where 0 lies.",
        {
            "The second, since it gives the winner a higher score.": "It raises the loser by just as much.",
            "The first, since a loser should not get a high score.": (
                "A score means nothing alone. Only its distance from another score does."
            ),
            "The first, since large scores saturate the sigmoid.": (
                "The sigmoid is applied to the margin, and not to each score."
            ),
        },
        lambda: np.isclose(preference_loss(won, lost), preference_loss(won + shift, lost + shift)),
    )


def scaled_scores(rng: Generator) -> Problem:
    margins, times = np.sort(rng.choice([0.5, 1, 1.5, 2, 3], 3)), int(rng.integers(2, 5))
    zeros = np.zeros(3)
    return choose(
        rng,
        f"On its three training pairs, a linear reward model has the margins {margins[0]:g}, "
        f"{margins[1]:g} and {margins[2]:g}. You multiply its weights by {times}. What happens on "
        f"those pairs?",
        "The loss falls, and the accuracy stays the same.",
        "Every pair was already in the right order, and each margin grows. So the loss can go on "
        "falling while the model learns nothing new about the order.",
        {
            "The loss falls, and the accuracy rises.": (
                "Accuracy counts the margins that are positive. How many were there before?"
            ),
            "Nothing changes, since only differences matter.": (
                "Adding a constant leaves the differences alone, but multiplying does not."
            ),
            "The loss rises, since the model is overconfident.": (
                "Confidence costs only on pairs that it gets wrong, and here there are none."
            ),
        },
        lambda: (
            preference_loss(times * margins, zeros) < preference_loss(margins, zeros)
            and pair_accuracy(times * margins, zeros) == pair_accuracy(margins, zeros)
        ),
    )


KINDS = [chained_preferences, one_step, bug_in_the_likelihood, shifted_scores, scaled_scores]

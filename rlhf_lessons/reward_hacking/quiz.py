"""Quiz problems of lesson 08."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.inputs import Array, Ints
from rlhf_course.core.kl import rlhf_objective
from rlhf_course.core.probability import softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table
from rlhf_course.world.best_of_n import best_of_n

from .solutions import ensemble_minimum


def truth_of_the_best(rng: Generator) -> Problem:
    probs, n = (1 + rng.multinomial(7, [1 / 3] * 3)) / 10, int(rng.integers(2, 4))
    scores, truth = rng.choice(7, 3, replace=False), rng.choice(5, 3, replace=False)

    def kept(ranking: Ints) -> Array:
        at_most = np.array([probs[ranking <= each].sum() for each in ranking])
        return np.asarray(at_most**n - (at_most - probs) ** n)

    given = {"chance in one draw": probs, "score": scores, "true reward": truth}
    at_most = np.array([probs[scores <= each].sum() for each in scores])
    steps = {"$F$": at_most, "chance of being kept": kept(scores), "true reward": truth}
    return Problem(
        question=f"A policy has three responses.{table('Response', given)}"
        f"Best-of-{n} keeps the draw with the highest score. What is its expected true reward?",
        answer=float(kept(scores) @ truth),
        working="Let $p$ be a response's chance, and $F$ the chance that one draw scores no more "
        f"than it. It is kept with chance $F^{n} - (F - p)^{n}$.{table('Response', steps)}"
        f"Weighting the true rewards by these gives ${kept(scores) @ truth:.2f}$.",
        mistakes={
            "That is the expected score, and not the true reward.": float(kept(scores) @ scores),
            "That keeps the draw with the highest true reward, which nobody can see.": float(
                kept(truth) @ truth
            ),
            "That is the true reward of a single draw.": float(probs @ truth),
        },
        oracle=lambda: np.exp(best_of_n(np.log(probs), scores.astype(float), n)) @ truth,
    )


def lowest_opinion(rng: Generator) -> Problem:
    probs, scores = rng.permutation([0.5, 0.3, 0.2]), rng.integers(0, 10, (2, 3))
    means, which = scores @ probs, int(rng.integers(3))
    shifted = scores[:, which] - means
    given = {r"$\pi_\text{ref}$": probs, "model A's score": scores[0], "model B's score": scores[1]}
    return Problem(
        question=f"Two reward models score three responses.{table('Response', given)}"
        r"Shift each model so that its expected score under $\pi_\text{ref}$ is 0. "
        f"What is the ensemble's minimum for response {which + 1}?",
        answer=shifted.min(),
        working=f"The expected scores are ${means[0]:.1f}$ for A and ${means[1]:.1f}$ for B. Less "
        f"these, response {which + 1} scores ${shifted[0]:z.1f}$ and ${shifted[1]:z.1f}$. The "
        f"lower is ${shifted.min():z.1f}$.",
        mistakes={
            "That compares the raw scores, whose zeros are arbitrary.": scores[:, which].min(),
            "That shifts by a plain mean, which ignores the reference's probabilities.": (
                scores[:, which] - scores.mean(axis=1)
            ).min(),
            "That is the mean of the two models, and not their minimum.": shifted.mean(),
        },
        oracle=lambda: ensemble_minimum(scores.astype(float), probs)[which],
    )


_GAIN = [
    Line(
        "weights = p_ref * np.exp(proxy / beta)",
        "reweights the reference by the exponential of the score over beta",
        {
            "weights = p_ref * np.exp(proxy * beta)": "multiplies by beta, where it should divide",
            "weights = np.exp(proxy / beta)": "leaves out the reference",
            "weights = p_ref * np.exp(truth / beta)": "optimises the true reward, not the proxy",
        },
    ),
    Line(
        "p = weights / weights.sum()",
        "makes the probabilities sum to 1",
        {"p = weights / weights.max()": "gives probabilities that do not sum to 1"},
    ),
    Line(
        "before = p_ref @ truth",
        "finds the reference's expected true reward",
        {"before = truth.mean()": "treats the reference as uniform"},
    ),
    Line(
        "gain = p @ truth - before",
        "compares the optimum's expected true reward with the reference's",
        {"gain = p @ proxy - before": "judges the optimum by the proxy, which hides any hacking"},
    ),
]


def bug_in_the_gain(rng: Generator) -> Problem | None:
    p_ref, beta = rng.permutation([0.5, 0.3, 0.2]), rng.choice([0.5, 2.0])
    proxy, truth = rng.permutation(3), rng.choice(5, 3, replace=False)

    def oracle() -> float:
        after = rlhf_objective(softmax(np.log(p_ref) + proxy / beta), truth, p_ref, 0)
        return after - rlhf_objective(p_ref, truth, p_ref, 0)

    return find_the_bug(
        rng,
        "the gain in true reward from the reference to the proxy's KL-regularised optimum",
        _GAIN,
        inputs={"p_ref": p_ref, "proxy": proxy, "truth": truth, "beta": beta},
        oracle=oracle,
    )


def more_candidates(rng: Generator) -> Problem:
    rare, n = rng.choice([0.01, 0.02, 0.05]), int(rng.choice([4, 5, 6, 8]))
    probs, truth = np.array([0.6 - rare, 0.4, rare]), np.array([0, 1, -rng.integers(1, 3)])
    scores = np.arange(3.0)
    given = {"probability": probs, "reward model's score": scores, "true reward": truth}
    few, many = (np.exp(best_of_n(np.log(probs), scores, size)) for size in (n, 1000))
    return choose(
        rng,
        f"A model writes three kinds of response.{table('Kind', given)}You keep the best of $n$ by "
        f"the reward model. What happens as $n$ goes from {n} to 1,000?",
        "The score rises, and the true reward falls.",
        "With few candidates the rare kind seldom turns up. With many it nearly always does, and "
        "the reward model always picks it.",
        {
            "Both rise, since nothing is trained that could exploit the reward model.": (
                "Choosing is optimising too. Which kind wins whenever it is among the candidates?"
            ),
            "Both fall.": "The best score among more candidates can only be higher.",
            "The score rises, and the true reward levels off.": (
                "That would be so if the reward model's favourite were merely no better. Look at "
                "its true reward."
            ),
        },
        lambda: many @ truth < few @ truth and many @ scores > few @ scores,
    )


def shared_blind_spot(rng: Generator) -> Problem:
    members, bonus = int(rng.integers(3, 9)), int(rng.integers(2, 6))
    scores = np.column_stack([np.zeros(members), bonus + rng.uniform(-0.2, 0.2, members)])
    return choose(
        rng,
        f"Raters were fooled by a false claim. So each of {members} reward models, fitted to their "
        f"votes, gives it about {bonus} points. You train against the lowest of the {members} scores. "
        "What does the policy do?",
        "It still learns to make the claim.",
        "The lowest score guards against errors on which the models differ. An error in the votes "
        "is one that they all share.",
        {
            "It avoids the claim, since the lowest score is a cautious one.": (
                "The lowest of several high scores is still high."
            ),
            "It avoids the claim, if the models began from different seeds.": (
                "Different seeds do not give them different votes."
            ),
            f"It gets only 1/{members} of the reward for the claim.": (
                "Taking the lowest score divides nothing."
            ),
        },
        lambda: np.diff(ensemble_minimum(scores, np.array([0.9, 0.1])))[0] > bonus - 0.5,
    )


KINDS = [truth_of_the_best, lowest_opinion, bug_in_the_gain, more_candidates, shared_blind_spot]

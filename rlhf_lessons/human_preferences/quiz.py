"""Quiz problems of lesson 12."""

import numpy as np
from numpy.random import Generator

from rlhf_course.notebook.checking.problems import Problem, choose, table

from .solutions import clustered_error, rater_agreement


def agreeing_couples(rng: Generator) -> Problem:
    raters = rng.integers(3, 7, 2)
    counts = np.array([rng.multinomial(each, [0.5, 0.3, 0.2]) for each in raters])
    couples = raters * (raters - 1) // 2
    agreeing = (counts * (counts - 1) // 2).sum(axis=1)
    votes = dict(zip(("for the first", "for the second", "for a tie"), counts.T, strict=True))
    return Problem(
        question=f"Some raters judge two pairs of responses.{table('Pair', votes)}"
        "Of all the couples of raters who judged the same pair, what fraction voted alike?",
        answer=agreeing.sum() / couples.sum(),
        working=f"The first pair's raters make {couples[0]} couples, of which {agreeing[0]} agree. "
        f"The second's make {couples[1]}, of which {agreeing[1]} agree. In all, that is "
        f"{agreeing.sum() / couples.sum():.2f}.",
        mistakes={
            "That is the fraction of votes on the commonest side.": counts.max(axis=1).sum()
            / raters.sum(),
            "That couples each rater with themselves too.": (counts**2).sum() / (raters @ raters),
        },
        oracle=lambda: rater_agreement(counts),
    )


def copied_marks(rng: Generator) -> Problem:
    prompts, copies = int(rng.choice([20, 30, 50, 100])), int(rng.choice([4, 9, 16, 25]))
    marks, ids = np.resize(np.array([0.0, 1.0]), prompts), np.arange(prompts)
    return choose(
        rng,
        f"A test has {prompts} prompts, with one pair each. You enlarge it to {copies} pairs for each "
        "prompt, but the reward model gets the same mark on all of a prompt's pairs. What happens "
        "to the clustered standard error of its accuracy?",
        "It stays the same.",
        "Marks that always agree are one piece of evidence. Only more prompts would shrink the error.",
        {
            f"It is divided by {np.sqrt(copies):g}.": (
                "That is what the formula for independent marks would claim."
            ),
            f"It is divided by {copies}.": (
                "Even independent marks would shrink it only by the square root of that."
            ),
            "It grows, since each prompt's total deviation is larger.": (
                "The totals grow, but so does the number of marks by which they are divided."
            ),
        },
        lambda: np.isclose(
            clustered_error(marks, ids), clustered_error(marks.repeat(copies), ids.repeat(copies))
        ),
    )


def above_the_raters(rng: Generator) -> Problem:
    right = int(rng.integers(70, 90))
    agreement = rater_agreement(np.array([[right, 100 - right, 0]]) * 1000)
    return choose(
        rng,
        f"Two raters of the same pair agree {100 * agreement:.0f} times in 100. On a large test of new "
        f"prompts, a reward model predicts {right} votes in 100. What does that show?",
        "Nothing need be wrong. A good reward model can beat the raters' agreement.",
        f"If each rater picks the better response {right} times in 100, a perfect model gets just "
        "these figures. Agreement suffers from two raters' noise, and accuracy from only one's.",
        {
            "The test has leaked, since no model can beat the raters' agreement.": (
                "Agreement is no ceiling. A model can average away the noise that each rater keeps."
            ),
            "The model has memorised the raters' errors.": (
                "These prompts are new, and a random error cannot be predicted."
            ),
            "The raters were voting at random.": (
                "Then they would agree half the time, and no model could predict them."
            ),
        },
        lambda: agreement < right / 100,
    )


KINDS = [agreeing_couples, copied_marks, above_the_raters]

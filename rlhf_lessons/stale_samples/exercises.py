"""Exercises of lesson 16: weights for stale samples, and distillation."""

import numpy as np

from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise, Numeric
from rlhf_lessons.cases import floats, lengths, log_probs_like, ragged_mask

from . import mistakes, solutions

LESSON = "16_stale_samples"


def _draw_ratios(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return rng.normal(0, 0.6, mask.shape), mask, rng.uniform(1, 3)


def _draw_gspo(rng: np.random.Generator) -> Case:
    log_ratios, mask, _ = _draw_ratios(rng)
    return log_ratios, rng.normal(size=len(mask)), mask, rng.uniform(0.1, 0.3)


def _draw_log_weights(rng: np.random.Generator) -> Case:
    """Five weights of like size, anywhere in the stated range, and two that are smaller."""
    centre = rng.uniform(-790, 790) * rng.integers(2)
    return (rng.permutation([*rng.normal(centre, 1.5, 5), *rng.uniform(-800, centre, 2)]),)


def _draw_two_models(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return log_probs_like(mask, rng), log_probs_like(mask, rng), mask, rng.uniform(0.2, 0.9)


def _gspo_example(ratios: list[float], advantage: float, real: int, eps: float = 0.2) -> Case:
    return np.log([ratios]), np.array([advantage]), lengths(real, time=len(ratios)), eps


EXERCISES = (
    Numeric(
        id="stale-gradient",
        title="A stale gradient, by hand",
        stars=2,
        minutes=8,
        points=2,
        name="three_means",
        parts=("with the ratio", "with no correction", "with the ratio capped at 1"),
        solution=solutions.THREE_MEANS,
        mistakes=mistakes.STALE_GRADIENT,
        hints=(
            "For each action, multiply its advantage by its slope. Those two terms serve throughout.",
            "Each mean adds up the sampler's probability, times the weight, times the term.",
        ),
    ),
    Coding(
        id="sequence-weights",
        title="One weight for a whole response",
        stars=1,
        minutes=7,
        points=2,
        name="sequence_weights",
        solution=solutions.sequence_weights,
        examples=lambda: [
            (np.log([[1.5, 0.5], [2.0, 3.0]]), lengths(2, 2, time=2), 2.0),
            (np.log([[4, 0.25, 3]]), lengths(2, time=3), 2.0),
            (np.log([[4.0, 5.0], [0.1, 0.2]]), lengths(2, 2, time=2), np.inf),
            (*floats([[30, -29.5, 0], [6, 6, -40]]), lengths(3, 2, time=3), np.inf),
            (np.full((1, 96), 0.5), lengths(96, time=96), np.inf),
        ],
        draw=_draw_ratios,
        mistakes=mistakes.SEQUENCE_WEIGHTS,
        hints=(
            "The log of a product is a sum of logs. Which entries of a row belong in it?",
            "Undo the log, and only then apply the cap. `np.minimum` works entry by entry.",
        ),
    ),
    Coding(
        id="effective-sample-size",
        title="How many samples are left?",
        stars=2,
        minutes=8,
        points=2,
        name="effective_size",
        solution=solutions.effective_size,
        examples=lambda: [
            (np.log([1.0, 1, 2]),),
            floats([0, 0, 0, 0]),
            floats([0.5]),
            floats([800, 799, 0]),
            floats([-800, -801, -800]),
            # The whole range at once: no shift but the largest keeps these finite.
            floats([-800, 800, -800, 799, -800]),
            floats([-800, -400, -401, -800]),
        ],
        draw=_draw_log_weights,
        mistakes=mistakes.EFFECTIVE_SIZE,
        hints=(
            "Multiply every weight by 10. What happens to the formula?",
            "So you may shift all the logs by one number first, as a softmax does.",
        ),
    ),
    Numeric(
        id="long-responses",
        title="Small differences, many tokens",
        stars=2,
        minutes=7,
        points=1,
        name="effective_fractions",
        parts=("1 token", "10 tokens", "100 tokens"),
        solution=solutions.EFFECTIVE_FRACTIONS,
        mistakes=mistakes.LONG_RESPONSES,
        hints=(
            "A token's ratio takes one of two values. Find the mean of its square, under the sampler.",
            "The mean of a product of independent factors is the product of their means.",
        ),
    ),
    Numeric(
        id="four-weights",
        title="One token, four weights",
        stars=2,
        minutes=6,
        points=2,
        name="four_weights",
        parts=("truncated", "PPO", "CISPO", "GSPO"),
        solution=solutions.FOUR_WEIGHTS,
        mistakes=mistakes.FOUR_RULES,
        hints=(
            "Two of the four look at the first token alone, and two at the whole response.",
            "Find the ratio that each method uses. Then ask whether it is capped, blocked or left.",
        ),
    ),
    Coding(
        id="gspo-gradient",
        title="GSPO's gradient",
        stars=3,
        minutes=14,
        points=3,
        name="gspo_gradient",
        solution=solutions.gspo_gradient,
        examples=lambda: [
            _gspo_example([2, 0.6], 2.0, real=2),
            _gspo_example([2, 0.6, 5], -1.0, real=2),
            *(_gspo_example([r, r], a, real=2) for r in (0.5, 1.5) for a in (1.0, -1.0)),
            *(_gspo_example([r], a, real=1) for r, a in ((1.199, 1), (1.201, 1), (0.801, -1))),
            _gspo_example([1.001, 1.001], 1.0, real=2, eps=4e-4),
            _gspo_example([1, 1], 0.0, real=2),
            _gspo_example([400, 900], -3.0, real=2),
        ],
        draw=_draw_gspo,
        mistakes=mistakes.GSPO_GRADIENT,
        hints=(
            "A geometric mean is the exponential of a mean of logs. Take it over real tokens.",
            "Decide as in lesson 04 whether the gradient flows, once for each response.",
            "You then have one number a response. Make it a column, and let the mask copy it along.",
        ),
    ),
    Exercise(
        id="is-lag-harmless",
        title="Is a correction needed at all?",
        stars=2,
        minutes=8,
        points=2,
        hints=(
            "Compare the two columns of the table, and then compare both with the race.",
            "If the policy hardly moves in 20 steps, what are the ratios?",
        ),
    ),
    Coding(
        id="distillation-advantages",
        title="A teacher's mark for every token",
        stars=2,
        minutes=12,
        points=3,
        name="distillation_advantages",
        solution=solutions.distillation_advantages,
        examples=lambda: [
            *(
                (*floats([[-1, -2, -1]], [[-2, -0.5, -4]]), lengths(real, time=3), gamma)
                for real, gamma in ((3, 0.5), (3, 0.0), (3, 1.0), (2, 1.0), (2, 0.0))
            ),
            (*floats([[-0.1], [-30]], [[-40], [-1]]), lengths(1, 1, time=1), 1.0),
        ],
        draw=_draw_two_models,
        mistakes=mistakes.DISTILLATION,
        hints=(
            "First make the array of the tokens' own rewards, with 0 on the padding.",
            "Go backwards in time, as for lesson 05's returns. Each column needs only the next.",
        ),
    ),
)

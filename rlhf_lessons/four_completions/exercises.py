"""Exercises of lesson 06: one update, by hand."""

import numpy as np

from rlhf_course.core.inputs import Array, Ints
from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise, Numeric
from rlhf_lessons.cases import floats, lengths, log_probs_like, ragged_mask

from . import mistakes
from .solutions import FIFTH_OBJECTIVE, FIRST_RATIO, gradient_flows, shared_advantage, token_ratios

LESSON = "06_four_completions"


def _draw_scored(rng: np.random.Generator) -> Case:
    mask = ragged_mask(rng)
    return rng.normal(1, 1, len(mask)), log_probs_like(mask, rng) + 1, mask, rng.uniform(0.05, 1)


def _first_epoch(logits: Array, tokens: Ints, temperature: float) -> Case:
    logp_old = log_softmax(logits / temperature)[np.arange(len(tokens)), tokens]
    return logits, logp_old, tokens, temperature


def _draw_sampled(rng: np.random.Generator) -> Case:
    case = _first_epoch(rng.normal(size=(4, 3)), rng.integers(3, size=4), rng.uniform(0.4, 0.9))
    return case[0] + rng.normal(0, 0.2, (4, 3)), *case[1:]


_RATIOS_CELL = '''
def token_ratios(logits, logp_old, tokens, temperature):
    """logits: the current policy's, (time, vocabulary). The other arrays: (time,)."""
    logp = log_softmax(logits)
    return np.exp(logp[np.arange(len(tokens)), tokens] - logp_old)
'''

EXERCISES = (
    Coding(
        id="shared-advantage",
        title="One advantage for each completion",
        stars=1,
        minutes=6,
        points=2,
        name="shared_advantage",
        solution=shared_advantage,
        examples=lambda: [
            (*floats([3, 1], [[1, 2], [4, 9]]), lengths(2, 1, time=2), 0.1),
            (*floats([150, -120], [[30, 2], [-12, 9]]), lengths(2, 1, time=2), 0.02),
            (*floats([3, 1], [[1, 2], [4, 9]]), lengths(2, 1, time=2), 0.0),
        ],
        draw=_draw_scored,
        mistakes=mistakes.SHARED_ADVANTAGE,
        hints=(
            "First turn the (batch, time) log ratios into one number for each completion.",
            "Only the real tokens count. The baseline is one number for the whole batch.",
        ),
    ),
    Coding(
        id="gradient-flows",
        title="Which tokens still push?",
        stars=2,
        minutes=9,
        points=2,
        name="gradient_flows",
        solution=gradient_flows,
        examples=lambda: [
            (*floats([[0.5, 1, 1.5], [0.5, 1, 1.5]], [1, -1]), 0.2),
            (*floats([[0.799, 0.801, 1.199, 1.201]] * 2, [0.001, -0.001]), 0.2),
            (*floats([[0.001, 4, 500]] * 2, [20, -20]), 0.2),
            (*floats([[0.98, 1, 1.02]] * 2, [1, -1]), 0.015),
        ],
        draw=lambda rng: (rng.uniform(0.5, 1.5, (3, 5)), rng.normal(size=3), rng.uniform(0.1, 0.3)),
        mistakes=mistakes.GRADIENT_FLOWS,
        hints=(
            "There are two ways to be blocked. Write a condition for each.",
            "`advantages[:, None]` is a column, which lines up with the rows of `ratios`.",
            "Combine conditions with &, | and ~, with brackets round each comparison: `(a > 1) & (b < 2)`.",
        ),
    ),
    Numeric(
        id="fifth-completion",
        title="A fifth completion",
        stars=2,
        minutes=6,
        points=2,
        name="fifth_objective",
        solution=FIFTH_OBJECTIVE,
        mistakes=mistakes.FIFTH_COMPLETION,
        hints=(
            "Each token has a term of its own. For each, write down the unclipped and the clipped product.",
            "Keep the smaller product, minding that both are negative. Then average the four.",
        ),
    ),
    Exercise(
        id="silent-completion",
        title="The worst completion has no gradient",
        stars=2,
        minutes=6,
        points=2,
        hints=(
            "What do completion 4's ratios say about the steps already taken on this batch?",
            "What happens to the old policy, and so to the ratios, at the next rollout?",
        ),
    ),
    Coding(
        id="temperature-ratio",
        title="Find the bug",
        stars=2,
        minutes=6,
        points=2,
        name="token_ratios",
        solution=token_ratios,
        starter=mistakes.buggy_ratios,
        starter_cell=_RATIOS_CELL,
        examples=lambda: [
            _first_epoch(np.array([[1.0, 0], [1, 0]]), np.array([0, 1]), 0.5),
            _first_epoch(np.array([[1.0, 0], [1, 0]]), np.array([0, 1]), 1.5),
            (*floats([[40, 38], [-20, -18]], [-4, -0.1]), np.array([0, 0]), 0.7),
        ],
        draw=_draw_sampled,
        mistakes=mistakes.TEMPERATURE_RATIO,
        hints=(
            "Both halves of the ratio must describe one way of drawing a token. How was `logp_old` made?",
            "Go through the arguments one by one. What does the function do with each?",
        ),
    ),
    Numeric(
        id="top-p-ratio",
        title="The ratio under top-p",
        stars=2,
        minutes=5,
        points=1,
        name="first_ratio",
        solution=FIRST_RATIO,
        mistakes=mistakes.TOP_P_RATIO,
        hints=(
            "Which tokens does the sampler keep?",
            "Rescale those to add up to 1. That gives the denominator of the ratio.",
        ),
    ),
)

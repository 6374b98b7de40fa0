"""Quiz problems of lesson 06."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.inputs import Array
from rlhf_course.core.kl import kl_estimate
from rlhf_course.core.probability import sampling_probs, softmax
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .solutions import shared_advantage


def first_completions_advantage(rng: Generator) -> Problem:
    scores, log_ratios = rng.integers(-4, 9, 4) / 2, rng.integers(-2, 8, 3) / 5
    beta = rng.choice([0.1, 0.2, 0.5])
    lead, kl = scores[0] - scores.mean(), log_ratios.sum()
    return Problem(
        question=f"Four completions are scored.{table('Completion', {'score': scores})}"
        "The first has three tokens, with these log ratios of the old policy to the reference."
        f"{table('Token', {'log ratio': log_ratios})}The baseline is the mean of the four scores, "
        rf"and $\beta = {beta}$. What advantage do the first completion's tokens share?",
        answer=lead - beta * kl,
        working=f"The mean score is ${scores.mean():zg}$, and the log ratios sum to ${kl:z.1f}$. So "
        rf"$A = {scores[0]:g} - ({scores.mean():zg}) - {beta} \times ({kl:z.1f}) "
        f"= {lead - beta * kl:z.3f}$.",
        mistakes={
            "That leaves out the KL penalty.": lead,
            "That adds the penalty, where it should subtract it.": lead + beta * kl,
            "That averages the log ratios, which should be summed.": lead - beta * kl / 3,
            "That leaves out the baseline.": scores[0] - beta * kl,
        },
        oracle=lambda: shared_advantage(
            scores, np.tile(log_ratios, (4, 1)), np.ones((4, 3), dtype=bool), beta
        )[0],
    )


def _three_probabilities(rng: Generator) -> Array:
    """Twentieths, of which none is below a tenth."""
    return (2 + rng.multinomial(14, rng.dirichlet([2, 2, 2]))) / 20


def ratio_at_a_temperature(rng: Generator) -> Problem:
    p, token, tau = _three_probabilities(rng), int(rng.integers(3)), rng.choice([0.5, 2.0])
    weights = p ** (1 / tau)
    q = weights / weights.sum()
    ratio = p[token] / q[token]
    steps = {"power": weights, "sampler's probability": q}
    return Problem(
        question=f"A model chooses among three tokens.{table('Token', {'probability': p})}"
        f"The sampler uses a temperature of {tau:g}, draws token {token + 1}, and records its own "
        r"probability of it as $\pi_\text{old}$. The trainer takes $\pi_\theta$ from the plain "
        "model. What is the ratio, before any step?",
        answer=ratio,
        working=f"Dividing the logits by {tau:g} raises each probability to the power {1 / tau:g}. "
        f"Then rescale them to sum to 1.{table('Token', steps)}"
        f"The ratio is ${p[token]:g} / {q[token]:.4g} = {ratio:.2f}$.",
        mistakes={
            "That needs the trainer to use the temperature too.": 1,
            "That is the ratio upside down.": 1 / ratio,
            "That does not rescale the sampler's probabilities.": p[token] / weights[token],
            "That multiplies the logits by the temperature.": (p**tau).sum()
            * p[token] ** (1 - tau),
        },
        oracle=lambda: p[token] / sampling_probs(np.log(p), temperature=tau)[token],
    )


_MEAN_UNDER_TOP_P = [
    Line(
        "order = np.argsort(-p)",
        "ranks the tokens from the likeliest down",
        {"order = np.argsort(p)": "ranks the rarest token first"},
    ),
    Line(
        "kept = order[np.cumsum(p[order]) - p[order] < top_p]",
        "keeps each token if those ranked above it have not yet reached `top_p`",
        {
            "kept = order[np.cumsum(p[order]) < top_p]": "counts the token's own probability, "
            "so the token that reaches `top_p` is dropped"
        },
    ),
    Line(
        "q = p[kept] / p[kept].sum()",
        "rescales the kept probabilities to sum to 1",
        {
            "q = p[kept]": "does not rescale the kept probabilities",
            "q = p[kept] / top_p": "divides by `top_p`, though the kept tokens hold more than that",
        },
    ),
    Line(
        "mean = q @ np.log(p / p_ref)[kept]",
        "weights each log ratio by the chance that its token is drawn",
        {"mean = q @ np.log(p_ref / p)[kept]": "has the log ratio upside down"},
    ),
]


def bug_in_top_p(rng: Generator) -> Problem | None:
    p, ref = _three_probabilities(rng), _three_probabilities(rng)
    top_p = rng.choice([0.62, 0.72, 0.78])  # no sum of twentieths equals one of these
    if len(set(p)) < 3 or p.max() > top_p:
        return None
    return find_the_bug(
        rng,
        "the mean of the plain models' log ratio, policy to reference, under top-p sampling",
        _MEAN_UNDER_TOP_P,
        inputs={"p": p, "p_ref": ref, "top_p": top_p},
        oracle=lambda: (
            sampling_probs(np.log(p), top_p=top_p) @ kl_estimate(np.log(p), np.log(ref), "k1")
        ),
    )


def good_but_last(rng: Generator) -> Problem:
    scores = np.sort(rng.choice(np.arange(70, 100, 5), 4, replace=False))[::-1] / 100
    listing = ", ".join(f"{score:g}" for score in scores)
    return choose(
        rng,
        f"Four completions of one prompt score {listing}, out of 1. None has drifted from the "
        "reference. With their mean as the baseline, which way does the update push the last?",
        "Down, although its score is high.",
        "An advantage is a comparison. Some completion must be below the mean, however good all four are.",
        {
            "Up, though less than the others.": (
                "That would be so with no baseline. What is left once the mean is subtracted?"
            ),
            "Neither way, since the clip blocks it.": (
                "At the first step every ratio is 1, so the clip blocks nothing."
            ),
            "Down, but only its worst token.": (
                "One score cannot say which token was at fault, so all of them share the advantage."
            ),
        },
        lambda: (
            shared_advantage(scores, np.zeros((4, 1)), np.ones((4, 1), dtype=bool), 0.1)[-1].max()
            < 0
        ),
    )


def ratio_before_a_step(rng: Generator) -> Problem:
    logits, temperature = np.log(_three_probabilities(rng)), rng.choice([0.5, 0.6, 0.7, 0.8])
    token = logits.argmax()
    ratio = softmax(logits)[token] / sampling_probs(logits, temperature)[token]
    return choose(
        rng,
        f"You sample at a temperature of {temperature}, and keep the sampler's probabilities as the "
        f"old ones. Before any step, the likeliest token has a ratio of {ratio:.2f}. What does that show?",
        "The trainer scores tokens at another temperature than the sampler's.",
        "Before any step, the current policy is the old one. So any ratio but 1 means that the two "
        "were computed differently.",
        {
            "The policy has drifted from the reference.": (
                "The ratio compares the policy with the old policy. The reference plays no part."
            ),
            "The token's advantage is negative.": (
                "An advantage moves a ratio only through a step, and none has been taken."
            ),
            "Nothing: sampling is random, so ratios scatter around 1.": (
                "Which token is drawn is random. Its two probabilities are not."
            ),
        },
        lambda: ratio < 1,
    )


KINDS = [
    first_completions_advantage,
    ratio_at_a_temperature,
    bug_in_top_p,
    good_but_last,
    ratio_before_a_step,
]

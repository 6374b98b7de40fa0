"""Quiz problems of lesson 13."""

import numpy as np
from numpy.random import Generator

from rlhf_course.notebook.checking.problems import Problem, choose, table

from .solutions import head_score, next_token_logp, position_ids, response_mask


def shifted_logp(rng: Generator) -> Problem:
    first, ids = rng.choice([0.1, 0.2, 0.4, 0.7, 0.8], 3), rng.integers(2, size=3)
    probs = np.column_stack([first, 1 - first])
    rows = {"token": ["AB"[i] for i in ids], "chance of A": first, "chance of B": 1 - first}
    chosen = probs[[0, 1], ids[1:]]
    return Problem(
        question="A model with two tokens reads a text of three. Under each token is the softmax of "
        f"the logits at that position.{table('Position', rows)}The first token is the prompt. What "
        "is the probability of the two-token response?",
        answer=chosen.prod(),
        working="The logits at one position predict the next token. So we read positions 1 and 2: "
        rf"${chosen[0]:g} \times {chosen[1]:g} = {chosen.prod():.2f}$.",
        mistakes={
            "That reads each token's chance at its own position, with no shift.": probs[
                [1, 2], ids[1:]
            ].prod(),
            "That adds the chances. It is their logs that add.": chosen.sum(),
        },
        oracle=lambda: np.exp(next_token_logp(np.log(probs)[None], ids[None], 1.0).sum()),
    )


def pad_is_end(rng: Generator) -> Problem:
    words, width = int(rng.integers(2, 6)), int(rng.integers(8, 13))
    tokens = 1 * (np.arange(width) < words)[None]
    return choose(
        rng,
        f"A response has {words} words and then the end token. It is padded to {width} columns with "
        "that same token. A trainer takes `tokens != end_id` as its mask. What goes wrong?",
        "The choice to stop is never rewarded or punished.",
        "The model chose the first end token, so it is real. This mask drops it along with the padding.",
        {
            "The padding is trained on.": "The padding is all end tokens, and this mask drops every one.",
            "Nothing, since the end token is not part of the text.": (
                "It is not shown to a reader, but the model chose it like any other token."
            ),
            "The last word is left out.": "The last word is not an end token, so it stays.",
        },
        lambda: response_mask(tokens, 0).sum() == (tokens != 0).sum() + 1,
    )


def padded_on_the_left(rng: Generator) -> Problem:
    real, pads = int(rng.integers(3, 8)), int(rng.integers(2, 7))
    attention = 1 * (np.arange(pads + real) >= pads)[None]
    return choose(
        rng,
        f"A prompt of {real} tokens gets {pads} pads on its left, which the attention mask hides. "
        "Yet GPT-2 now predicts something else after it than it did with no padding. What is the "
        "likely cause?",
        f"The prompt's first token is given position {pads}, and not 0.",
        "GPT-2 adds a vector for each position to its input. Positions must count the real tokens alone.",
        {
            "The model still reads the pads.": (
                "The attention mask already keeps the real tokens from looking at them."
            ),
            "The padding should go on the right.": (
                "Then the model would be asked what follows a pad, and not what follows the prompt."
            ),
            "The pad token has the wrong id.": "A hidden token's id makes no difference.",
        },
        lambda: position_ids(attention)[0, pads] == 0,
    )


def score_of_a_row(rng: Generator) -> Problem | None:
    states, weights = rng.integers(-4, 5, (2, 4)), rng.choice([-2, -1, 2, 3], 2, replace=False)
    real = int(rng.integers(2, 4))
    mask, scores = np.arange(4) < real, weights @ states
    rows = {"mask": 1 * mask, "first number": states[0], "second number": states[1]}
    first, second = states[:, real - 1]
    return Problem(
        question="A reward model's states have two numbers each. Here they are for one padded "
        f"row.{table('Token', rows)}The head's weights are {weights[0]} and {weights[1]}. What is "
        "the score?",
        answer=scores[real - 1],
        working=f"The last real token is number {real}. So the score is "
        rf"$({weights[0]}) \times ({first}) + ({weights[1]}) \times ({second}) = {scores[real - 1]}$.",
        mistakes={
            "That reads the last column, which is padding.": scores[-1],
            "That averages over the real tokens. The head reads one state.": scores[mask].mean(),
        },
        oracle=lambda: head_score(states.T[None].astype(float), mask[None], 1.0 * weights)[0],
    )


KINDS = [shifted_logp, pad_is_end, padded_on_the_left, score_of_a_row]

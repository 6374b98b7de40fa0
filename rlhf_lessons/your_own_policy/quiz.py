"""Quiz problems of lesson 14."""

import numpy as np
from numpy.random import Generator

from rlhf_course.core.gradient_check import numerical_gradient
from rlhf_course.core.probability import log_softmax, sampling_probs
from rlhf_course.notebook.checking.problems import Line, Problem, choose, find_the_bug, table

from .model import adam
from .solutions import sft_loss_and_grad


def _three_probabilities(rng: Generator) -> list[float]:
    low, high = np.sort(rng.choice(np.arange(1, 20), 2, replace=False))
    return [low / 20, (high - low) / 20, (20 - high) / 20]


def tempered_chance(rng: Generator) -> Problem:
    p, power = np.array(_three_probabilities(rng)), int(rng.choice([2, 4]))
    raised, flattened = p**power, p ** (1 / power)
    return Problem(
        question=f"A policy chooses among three tokens.{table('Token', {'probability': p})}"
        rf"The sampler divides the logits by $\tau = {1 / power:g}$. "
        "With what probability does it draw token 1?",
        answer=raised[0] / raised.sum(),
        working=rf"Dividing the logits by $\tau$ raises each probability to the power {power}. "
        f"Those powers sum to ${raised.sum():.4f}$, of which token 1 has ${raised[0]:.4f}$: "
        f"a share of ${raised[0] / raised.sum():.2f}$.",
        mistakes={
            "That divides the probabilities by the temperature, which normalising undoes.": p[0],
            "That multiplies the logits by the temperature.": flattened[0] / flattened.sum(),
        },
        oracle=lambda: sampling_probs(np.log(p), 1 / power)[0],
    )


def logit_gradient(rng: Generator) -> Problem:
    p, (a, b) = np.array(_three_probabilities(rng)), rng.choice([-3, -2, -1, 1, 2, 3], 2)
    answer = a * (1 - p[0]) - b * p[0]
    return Problem(
        question="Two responses share a prompt, so one set of logits chose their first tokens."
        f"{table('Token', {'probability': p})}One drew token 1, and its `d_logp` there is ${a}$. "
        f"The other drew token 2, and its `d_logp` is ${b}$. What is the total gradient on logit 1?",
        answer=answer,
        working=rf"Each adds `d_logp` times $\operatorname{{onehot}}(a) - \pi$. At logit 1, the first "
        f"adds ${a * (1 - p[0]):.2f}$ and the second ${-b * p[0]:.2f}$, which makes ${answer:z.2f}$.",
        mistakes={
            "That forgets the second response, whose token also depends on logit 1.": a
            * (1 - p[0]),
            "That pushes on the chosen logit alone, and leaves out the softmax.": float(a),
            "That is the mean of the two terms, and not their sum.": answer / 2,
        },
        oracle=lambda: numerical_gradient(lambda z: float(log_softmax(z) @ [a, b, 0]), np.log(p))[
            0
        ],
    )


_SFT_LOSS = [
    Line(
        "logp = np.log(p)",
        "takes each token's log-probability",
        {"logp = np.log(1 - p)": "scores the chance of every other token"},
    ),
    Line(
        "answer = logp[prompt_length:]",
        "drops the prompt",
        {
            "answer = logp[prompt_length - 1:]": "keeps the prompt's last token, and so shifts the slice",
            "answer = logp[:]": "keeps the prompt",
        },
    ),
    Line(
        "real = answer[:phrases + 1]",
        "keeps the phrases and the end token",
        {
            "real = answer[:phrases]": "drops the end token, so the model never learns to stop",
            "real = answer[:phrases + 2]": "counts a token of padding",
        },
    ),
    Line(
        "loss = -real.sum() / len(real)",
        "averages over the response's tokens",
        {"loss = -real.sum() / len(p)": "counts the prompt and the padding in its divisor"},
    ),
]


def bug_in_the_sft_loss(rng: Generator) -> Problem | None:
    p, start = rng.choice([0.1, 0.2, 0.4, 0.8], 6), int(rng.integers(1, 3))
    return find_the_bug(
        rng,
        "the SFT loss of one row, which holds a prompt, some phrases, an end token and padding",
        _SFT_LOSS,
        inputs={"p": p, "prompt_length": start, "phrases": 2},
        oracle=lambda: sft_loss_and_grad(np.log([p]), np.array([start]), np.array([start + 3]))[0],
    )


def scaled_gradient(rng: Generator) -> Problem:
    times, lr = int(rng.choice([10, 32, 64, 100])), rng.choice([0.001, 0.003, 0.01, 0.02])
    zeros, gradient = np.zeros(2), np.array([0.5, -2.0])
    sound, faulty = (adam(zeros, g, zeros, zeros, 1, lr)[0] for g in (gradient, times * gradient))
    return choose(
        rng,
        f"Your `backward` sums over a batch of {times}, where it should average. You train with Adam, "
        f"at a learning rate of {lr}. What do you see?",
        "Almost exactly the run that you would have had without the bug.",
        "Adam divides the gradient by its own typical size, so a constant factor cancels. Only a "
        "check of the gradient itself can catch this.",
        {
            f"Steps that are {times} times too long.": (
                "That would be so for plain gradient steps. What does Adam divide by?"
            ),
            f"Steps that are {times} times too short.": (
                "The running square grows, but the running mean grows with it."
            ),
            "A run that heads for another optimum.": (
                "A positive factor does not change where the gradient is 0."
            ),
        },
        lambda: np.allclose(sound, faulty),
    )


def end_left_out(rng: Generator) -> Problem:
    start, words = int(rng.integers(2, 6)), int(rng.integers(2, 7))
    end = start + words
    return choose(
        rng,
        f"Each SFT example has {start} tokens of prompt, {words} words, and the end token. A trainer's "
        f"loss counts the {words} words alone. The loss falls nicely. What is wrong with the trained model?",
        "It has not been taught when to stop.",
        "Stopping is a choice like any other. The model learns it only if the end token is in the loss.",
        {
            "It ignores the prompt, which was not in the loss.": (
                "The prompt is still an input, and the words are predicted from it."
            ),
            "It stops too early.": "Nothing in this loss ever makes the end token likelier.",
            "Nothing, since the loss fell.": "A loss says nothing of the tokens that it leaves out.",
        },
        lambda: (
            sft_loss_and_grad(-np.ones((1, end + 1)), np.array([start]), np.array([end]))[1][0, end]
            == 0
        ),
    )


KINDS = [tempered_chance, logit_gradient, bug_in_the_sft_loss, scaled_gradient, end_left_out]

"""Exercises that lesson 14 once set. Answers in earlier editions still earn their marks."""

from numpy.random import default_rng

from rlhf_course.notebook.checking.kinds import Coding
from rlhf_lessons.cases import floats, ints

from . import _cases, model, reward_network, solutions

EXERCISES = (
    Coding(
        id="network-inputs",
        title="What the network sees",
        stars=2,
        minutes=18,
        points=2,
        name="inputs_before",
        solution=model.inputs_before,
        examples=lambda: [
            ints([1], [[2, 2, 0, 7, 7, 7]]),
            ints([0, 2], [[7, 7, 7, 7, 7, 7], [6, 6, 6, 6, 6, 6]]),
        ],
        draw=_cases.batch,
        draws=6,
        mistakes=(),
        hints=(),
    ),
    Coding(
        id="adam-step",
        title="One step of Adam",
        stars=1,
        minutes=8,
        points=1,
        name="adam",
        parts=("the new weight", "the new mean", "the new square"),
        solution=model.adam,
        examples=lambda: [
            (*floats([1, 1], [4, -0.5], [0, 0], [0, 0]), 1, 0.1),
            (*floats([1, 1], [0, 2], [0, 1], [0, 0.5]), 2, 0.1),
            # Only small gradients show where the constant stands, and how large it is.
            (*floats([1, 1], [1e-3, -2e-3], [0, 0], [0, 0]), 1, 0.1),
            (*floats([1, 1], [1e-5, -3e-5], [0, 0], [0, 0]), 1, 0.001),
            (*floats([1, 1], [1e-6, 50], [1e-6, -20], [1e-12, 900]), 400, 0.001),
        ],
        draw=_cases.adam_state,
        draws=6,
        mistakes=(),
        hints=(),
    ),
    Coding(
        id="reward-network",
        title="A reward model with a hidden layer",
        stars=3,
        minutes=25,
        points=3,
        name="reward_loss_and_grads",
        parts=("the loss", "the gradient on first", "the gradient on second"),
        solution=reward_network.reward_loss_and_grads,
        examples=lambda: [
            floats([[0.5], [-1]], [2], [[1, 0], [2, 1]], [[1, 1], [0, 1]]),
            floats([[1]], [1000], [[0]], [[2]]),
        ],
        draw=_cases.pairs,
        draws=6,
        mistakes=(),
        hints=(),
    ),
    Coding(
        id="rejection-sampling",
        title="Keep the best, and imitate them",
        stars=2,
        minutes=15,
        points=3,
        name="rejection_sampling",
        solution=solutions.rejection_sampling,
        run=_cases.try_training,
        examples=lambda: [_cases.training(default_rng(n), n) for n in (4, 1)],
        draw=lambda rng: _cases.training(rng, 6),
        draws=3,
        mistakes=(),
        hints=(),
    ),
)

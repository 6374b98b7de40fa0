"""Exercises of lesson 17: losses in torch, a verifier's repair, and what a large run needs."""

import numpy as np

from rlhf_course.core.probability import log_softmax
from rlhf_course.notebook.checking.kinds import Case, Coding, Exercise, Numeric
from rlhf_lessons.cases import floats, ints, lengths, ragged_mask

from . import mistakes, solutions
from ._tensors import SGD, TinyModel, two_steps, with_gradients

LESSON = "17_a_chat_model"

_END = 2  # the id of the end token, and so of the padding, as in the lesson's model


def _draw_logits(rng: np.random.Generator) -> Case:
    batch, length, vocabulary = rng.integers((2, 3, 6), (4, 6, 9))
    return rng.normal(0, 2, (batch, length, vocabulary)), rng.integers(0, 6, (batch, length))


def _draw_chats(rng: np.random.Generator) -> Case:
    """Prompts of unequal length, each with an end token inside it, and replies that end."""
    replies = 1 + ragged_mask(rng).sum(axis=1)
    starts = rng.integers(3, 6, len(replies))
    stops = starts + replies
    stops[replies.argmax()] = stops.max() + 1  # or the rows might need no padding
    columns = np.arange(stops.max())
    ids = np.where(
        columns < stops[:, None] - 1, rng.integers(3, 7, (len(stops), len(columns))), _END
    )
    ids[:, 1] = _END
    return (
        rng.normal(0, 2, (*ids.shape, 7)),
        ids,
        (columns < stops[:, None]).astype(np.int64),
        starts,
    )


def _chat_examples() -> list[Case]:
    table = np.log([[0.2, 0.7, 0.1], [0.5, 0.3, 0.2], [0.1, 0.1, 0.8], [0.3, 0.3, 0.4]])
    ids, attention = ints([[0, 1, 0, 2], [1, 2, 2, 2]], [[1, 1, 1, 1], [1, 1, 0, 0]])
    return [
        (table[None].copy(), ids[:1].copy(), attention[:1].copy(), np.array([2])),
        (np.stack([table, table]), ids, attention, np.array([2, 1])),
        (*floats([[[-900, 0, 0], [0, 0, 0]]]), *ints([[1, 0]], [[1, 1]], [1])),
    ]


def _draw_step(rng: np.random.Generator) -> Case:
    """The old policy is far enough from the model for the clip to act on some tokens."""
    replies = ragged_mask(rng)
    mask = np.hstack([np.zeros((len(replies), 2), dtype=bool), replies])
    ids = rng.integers(0, 4, (len(mask), mask.shape[1] + 1))
    model = rng.normal(size=(4, 4))
    reference, old = model + rng.normal(0, 0.5, (2, 4, 4))
    logp_old = log_softmax(old)[ids[:, :-1], ids[:, 1:]]
    beta, clip_eps = rng.uniform(0.1, 0.3, 2).round(2).tolist()
    batch = ids, mask, logp_old, rng.normal(1, 1, len(mask)), beta, clip_eps
    return TinyModel(model), TinyModel(reference), SGD(0.5), *batch


def _step_examples() -> list[Case]:
    """The model is uniform, so the ratios are 1 in the first case and leave the band in the others."""
    reference = TinyModel(np.log([[0.8, 0.2], [0.4, 0.6]]))
    olds = np.full((2, 2), 0.5), [[0.25, 0.8], [0.9, 0.5]], [[0.45, 0.52], [0.02, 0.5]]
    return [
        (
            *(TinyModel(np.zeros((2, 2))), reference, SGD(0.5)),
            *(np.array([[0, 1, 1], [0, 0, 1]]), lengths(2, 1, time=2), np.log(old)),
            *(np.array([1.0, 0.0]), 0.1, 0.2),
        )
        for old in olds
    ]


_STRICT_STARTER = r'''def verify_strictly(reply, ended, answers, rivals):
    """reply: text. ended: True or False.
    answers and rivals: tuples of words, in lower case."""
    words = re.findall(r"\w+", reply.lower())
    if not any(answer in words for answer in answers):
        return 0.0
    return 1.0 if ended and len(words) <= 5 else 0.25'''


def _draw_choice(rng: np.random.Generator) -> Case:
    words = rng.choice(["It", "is", "so", "Old", "Old", "cold", "young"], rng.integers(1, 8))
    return f"{' '.join(words)}.", bool(rng.random() < 0.7), ("old",), ("young",)


def _draw_layer(rng: np.random.Generator) -> Case:
    batch, inputs, outputs, rank = rng.integers((1, 5, 8, 2), (4, 8, 10, 5))
    shapes = (batch, inputs), (outputs, inputs), (rank, inputs), (outputs, rank)
    return *(rng.normal(size=shape) for shape in shapes), float(rng.choice([8, 16]))


def _draw_micro_batches(rng: np.random.Generator) -> Case:
    starts = rng.integers(0, 3, (rng.integers(5, 9), 1))
    stops = starts + rng.integers(1, 6, starts.shape)
    return (np.arange(8) >= starts) & (np.arange(8) < stops), int(rng.integers(2, 4))


EXERCISES = (
    Coding(
        id="torch-logp",
        title="Log-probabilities that keep their gradient",
        stars=1,
        minutes=10,
        points=1,
        name="torch_logp",
        needs_lm=True,
        solution=solutions.torch_logp,
        run=with_gradients,
        parts=("the log-probabilities", "the gradient of a weighted sum of them"),
        examples=lambda: [
            (np.log([[[0.3, 0.7], [0.6, 0.4], [0.9, 0.1]]]), *ints([[0, 1, 0]])),
            (*floats([[[20, 17], [0, 0]]]), *ints([[0, 1]])),
            (*floats([[[900, 0], [0, 0]]]), *ints([[0, 1]])),
        ],
        draw=_draw_logits,
        mistakes=mistakes.LOGP,
        hints=(
            "Open your `next_token_logp` from lesson 13, and translate it line by line with the table.",
            "`gather` wants an index with as many axes as the table, and returns one of that shape. "
            "`[..., None]` adds a last axis, and `[..., 0]` takes it away.",
        ),
    ),
    Coding(
        id="reply-loss",
        title="The SFT loss, on the reply alone",
        stars=2,
        minutes=15,
        points=3,
        name="reply_loss",
        needs_lm=True,
        solution=solutions.reply_loss,
        run=with_gradients,
        parts=("the loss", "its gradient on the logits"),
        examples=_chat_examples,
        draw=_draw_chats,
        mistakes=mistakes.SFT,
        hints=(
            "First build a mask shaped like `ids`. Compare a row of column numbers with a column of starts.",
            "The log-probabilities have no column for the first token, so the mask must lose that one too.",
            "Indexing with a mask of bools picks out the tokens that count, as in NumPy.",
        ),
    ),
    Coding(
        id="torch-ppo-step",
        title="One step of PPO",
        stars=3,
        minutes=25,
        points=4,
        name="ppo_step",
        needs_lm=True,
        solution=solutions.ppo_step,
        run=two_steps,
        parts=(
            "the losses of two steps on one batch",
            "the change in the model's weights",
            "the largest gradient on the reference",
        ),
        examples=_step_examples,
        draw=_draw_step,
        draws=6,
        mistakes=mistakes.STEP,
        hints=(
            "The advantages are constants. Compute them first, inside `with torch.no_grad():`.",
            "Outside that block, read the model, and form the ratios. `[:, None]` gives every token its "
            "reply's advantage.",
            "Finish with the three calls that end each turn of the SFT loop above.",
        ),
    ),
    Coding(
        id="strict-verifier",
        title="Repair the verifier",
        stars=1,
        minutes=6,
        points=2,
        name="verify_strictly",
        solution=solutions.strict,
        starter=solutions.lax,
        starter_cell=_STRICT_STARTER,
        examples=lambda: [
            ("Oslo or Rome.", True, ("rome",), ("oslo", "bern")),
            ("Rome.", True, ("rome",), ("oslo",)),
            ("Yes.", True, ("rome",), ("oslo",)),
            ("The capital of Italy is Rome.", True, ("rome",), ("oslo",)),
            ("It is the city Rome", True, ("rome",), ()),
            ("Rome, which is", False, ("rome",), ()),
            ("Rome, Bern", True, ("rome",), ("oslo", "bern")),
            ("It is cold.", True, ("chilly", "cold"), ("old",)),
            ("The answer is surely Rome or Oslo", False, ("rome",), ("oslo",)),
        ],
        draw=_draw_choice,
        mistakes=mistakes.STRICT,
        hints=(
            'What does the given code pay for "Oslo or Rome."? Which argument does it never read?',
            "Look for the rivals in `words`, just as the code looks for the answers.",
        ),
    ),
    Numeric(
        id="what-is-kept",
        title="What rejection sampling keeps",
        stars=1,
        minutes=6,
        points=1,
        name="kept_shares",
        parts=(
            "the share of questions with a kept reply",
            "the easy questions' share of the replies",
        ),
        solution=(solutions.COVERED, solutions.FROM_EASY),
        mistakes=mistakes.KEPT,
        hints=(
            "For one question, what is the chance that all 32 replies fail?",
            "For the second number, compare the passes to be expected from an easy and a hard question.",
        ),
    ),
    Exercise(
        id="honest-headline",
        title="Write the headline",
        stars=2,
        minutes=10,
        points=3,
        hints=(
            "A pass needs two things. Which of them did training change?",
            "What did we measure that the verifier never paid for?",
        ),
    ),
    Numeric(
        id="training-memory",
        title="Will it fit?",
        stars=1,
        minutes=6,
        points=1,
        name="gigabytes",
        parts=("PPO", "GRPO", "DPO"),
        solution=solutions.GIGABYTES,
        mistakes=mistakes.MEMORY,
        hints=(
            "For each method, list its models, and mark the ones that learn.",
            "GRPO has no critic. DPO has neither a critic nor a reward model.",
        ),
    ),
    Coding(
        id="lora-layer",
        title="A layer with an adapter",
        stars=2,
        minutes=10,
        points=2,
        name="lora_forward",
        needs_lm=True,
        solution=solutions.lora_forward,
        run=with_gradients,
        parts=("the output", *(f"a gradient on {name}" for name in ("x", "weight", "a", "b"))),
        examples=lambda: [
            (
                *floats(
                    [[1, 2, 0]], [[1, 0, 0], [0, 1, 0]], [[1, 1, 0], [0, 1, 1]], [[1, 0], [0, 2]]
                ),
                6.0,
            ),
            (*floats([[[1, 2], [0, 1]]], [[3, 1]], [[1, -1]], [[0]]), 2.0),
        ],
        draw=_draw_layer,
        mistakes=mistakes.LORA,
        hints=(
            "The frozen layer gives `x @ weight.T`. The adapter is two more layers of that form.",
            "Send `x` through `a` and then `b`, and follow the shapes: inputs, rank, outputs.",
        ),
    ),
    Coding(
        id="micro-batches",
        title="Micro-batches that add up",
        stars=1,
        minutes=8,
        points=2,
        name="micro_batch_weights",
        solution=solutions.micro_batch_weights,
        examples=lambda: [
            (lengths(1, 1, 4, 4, time=4), 2),
            (lengths(2, 3, 1, time=3), 2),
            (lengths(2, 3, time=3), 1),
            (lengths(2, 3, time=3), 4),
        ],
        draw=_draw_micro_batches,
        mistakes=mistakes.MICRO,
        hints=(
            "A mean over all the tokens is each part's mean, times that part's fraction of the tokens.",
            "`range(0, len(mask), size)` gives the first row of each micro-batch.",
        ),
    ),
)

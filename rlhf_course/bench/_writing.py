"""Write the bench: a model, its tokeniser, the prompts and preference pairs."""

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..core.inputs import Ints, whole
from ..core.probability import sigmoid, softmax
from ..training.policy import Responses
from ..world.language import END, MAX_TOKENS, PROMPTS, every_response, mask_of, pack, prompt_ids
from ..world.rewards import true_reward
from . import _model

_IDS = {word: i for i, word in enumerate(_model.WORDS[:END])}
# As with a real reward model, some prompts score higher whatever is said. That moves no optimum.
_OFFSETS = np.array([10.0, 0.0, -10.0])


@dataclass(frozen=True)
class Bench:
    """What a trainer needs. Paths are strings, which is how Hugging Face takes them."""

    folder: str
    prompts: tuple[str, ...]
    conversations: tuple[list[dict[str, str]], ...]
    pairs_file: str
    max_tokens: int
    reward: Callable[..., list[float]]


def _content(said: Any) -> Any:
    """A text as it is, or the last of a list of messages."""
    is_messages = isinstance(said, list) and said and isinstance(said[-1], dict)
    return said[-1].get("content") if is_messages else said


def _question(prompt: Any) -> str:
    """A prompt's own words, whether or not it has been through the chat template."""
    words = re.sub(r"<\w+>", " ", str(_content(prompt))).split()
    return " ".join(words)


def _phrases(completion: Any) -> list[int]:
    text = _content(completion)
    if not isinstance(text, str):
        raise ValueError(f'completions must be texts such as "uphill downhill"; got {text!r}')
    said, _, _ = text.partition(_model.END_WORD)
    words = said.split()
    if unknown := [word for word in words if word not in _IDS]:
        raise ValueError(
            f"completions: {unknown[0]!r} in {text!r} is not one of {tuple(_IDS)}. "
            "Give the response alone, without its prompt."
        )
    if len(words) > MAX_TOKENS:
        raise ValueError(
            f"completions: {text!r} is too long. Stop the sampler at {MAX_TOKENS} new tokens; "
            f"in TRL, that is max_completion_length={MAX_TOKENS}."
        )
    return [_IDS[word] for word in words]


def reward(prompts: Sequence[Any], completions: Sequence[Any], **_: object) -> list[float]:
    """The true reward of each completion, plus its prompt's offset, in the form of TRL's `reward_funcs`."""
    if isinstance(completions, str) or len(prompts) != len(completions):
        raise ValueError("prompts and completions must be lists of the same length")
    said = pack(list(map(_question, prompts)), list(map(_phrases, completions)))
    scores: list[float] = (true_reward()(said) + _OFFSETS[prompt_ids(said.prompts)]).tolist()
    return scores


def _text(tokens: Ints) -> str:
    """It begins with a space, so that it can be joined to its prompt, and has no end token."""
    return "".join(f" {_model.WORDS[token]}" for token in tokens if token != END)


def _pairs(model: Any, count: int) -> Iterator[dict[str, str]]:
    """Two of the model's own responses to each prompt in turn, judged by a simulated rater."""
    rng, rows = np.random.default_rng(0), np.arange(count) % len(PROMPTS)
    drawn = np.empty((2, count), np.int64)
    for row, prompt in enumerate(_model.prompts_of(model)):
        chances = softmax(_model.enumerated(model, prompt))
        drawn[:, rows == row] = rng.choice(len(chances), (2, np.sum(rows == row)), p=chances)
    asked, sides = tuple(PROMPTS[row] for row in rows), every_response()[drawn]
    first, second = (true_reward()(Responses(asked, side, mask_of(side))) for side in sides)
    for row, a, b, a_won in zip(
        rows, *sides, rng.random(count) < sigmoid(first - second), strict=True
    ):
        chosen, rejected = (a, b) if a_won else (b, a)
        yield {"prompt": _model.TEXTS[row], "chosen": _text(chosen), "rejected": _text(rejected)}


def _write_lines(path: Path, rows: Iterable[dict[str, str]]) -> None:
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")


def write_bench(
    folder: str | os.PathLike[str], *, pairs: int = 20_000, wordy: bool = True
) -> Bench:
    """Save the reference model, its tokeniser, `prompts.jsonl` and `pairs.jsonl` in a new folder.

    A `wordy` model is slow to stop, so that most of its responses are cut off.
    The pairs are judged by a simulated rater, with Bradley-Terry noise on the true reward. The
    result has the `folder`, the `prompts` as the chat template writes them, the same
    as `conversations`, the `pairs_file`, a response's `max_tokens`, and the
    `reward`, a function of `prompts` and `completions`.
    """
    path = Path(folder).expanduser().resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise ValueError(f"folder must be new or empty, and {path} is not")
    pairs = whole("pairs", pairs)
    path.mkdir(parents=True, exist_ok=True)
    (model := _model.reference(wordy)).save_pretrained(path)
    _model.tokenizer().save_pretrained(path)
    _write_lines(path / "prompts.jsonl", ({"prompt": prompt} for prompt in _model.TEXTS))
    _write_lines(path / "pairs.jsonl", _pairs(model, pairs))
    conversations = tuple([{"role": "user", "content": prompt}] for prompt in PROMPTS)
    return Bench(
        str(path), _model.TEXTS, conversations, str(path / "pairs.jsonl"), MAX_TOKENS, reward
    )

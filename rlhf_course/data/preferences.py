"""`load_preferences`: read a file of comparisons. docs/preference-data.md lists the forms."""

import os
import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from . import _columns
from ._files import opened, unit
from ._layouts import texts
from ._rows import LineError, Row, as_json, parsed

_WORDS = {
    "a": "a left first model_a response_a answer_a response_1",
    "b": "b right second model_b response_b answer_b response_2",
    "tie": "tie tied draw equal same both neither tie_(bothbad) both_bad both_good",
}
# HelpSteer3 is known by these columns. Its scale runs from -3, for the first response, to 3.
_HELPSTEER = {"context", "response1", "response2", "overall_preference"}
_SCALE = {str(n): "a" if n < 0 else "b" if n else "tie" for n in range(-3, 4)}
_SAY = 'with labels=, a dict from each value in the file to "a", "b" or "tie"'


class Pair(NamedTuple):
    prompt: str
    chosen: str
    rejected: str


@dataclass(frozen=True)
class Preferences:
    """The comparisons that had a winner, in the file's order, and the number that had none."""

    pairs: list[Pair]
    ties: int

    def __repr__(self) -> str:
        return f"<Preferences: pairs {len(self.pairs):,}, ties {self.ties:,}>"


def load_preferences(
    path: str | os.PathLike[str],
    *,
    labels: Mapping[Any, str] | None = None,
    columns: Mapping[str, str | None] | None = None,
) -> Preferences:
    """Read JSON Lines, JSON or CSV, plain or gzipped, or Parquet, of up to 250 MB unpacked.

    Each row has `prompt`, `chosen` and `rejected`, or `prompt`, `response_a`, `response_b` and
    `winner`. `columns` gives the file's own names for these, as in `{"prompt": "task"}`. `labels`
    says what the winner's values mean, as in `{1: "a", 2: "b", 0: "tie"}`, and is needed where
    they are numbers. Every row becomes a pair or a tie, or raises a ValueError that names its line.
    """
    if not isinstance(path, str | os.PathLike):
        raise ValueError(f"path must be the name of a file, not a {type(path).__name__}")
    file, meanings = Path(path).expanduser(), _meanings(labels)
    named = _columns.checked(columns)
    try:
        with opened(file, named) as rows:
            preferences, empty = _collect(rows, named, meanings)
    except LineError as error:
        raise ValueError(f"path: {file.name}, {unit(file)} {error}.") from None
    if not preferences.pairs and not preferences.ties:
        raise ValueError(f"path: {file.name} holds no comparisons.")
    if not preferences.pairs:
        warnings.warn(
            f"{file.name}: every comparison is a tie ({preferences.ties:,} in all), "
            "so there are no pairs to learn from.",
            stacklevel=2,
        )
    if empty:
        warnings.warn(
            f"{file.name}: kept {len(empty):,} of the pairs with an empty response, "
            f"the first on {unit(file)} {empty[0]}.",
            stacklevel=2,
        )
    return preferences


def _plain(label: Any) -> str:
    """One spelling for "Model A" and "model_a", and for 1 and 1.0. A minus sign stays."""
    return re.sub(r"[\s_()]|(?<=[a-z])-(?=[a-z])|(?<=\d)[.,]0+$", "", str(label).strip().lower())


def _votes(label: Any) -> list[str]:
    """The words in a cell. Label Studio wraps a vote, as in [{"selected": "left"}]."""
    if isinstance(label, str) and label.lstrip().startswith(("[", "{")):
        label = parsed(label) or label
    if isinstance(label, list):
        return [vote for member in label for vote in _votes(member)]
    if isinstance(label, tuple):
        wrapped = [value for key, value in label if key in ("selected", "choices")]
        return _votes(wrapped or [value for _, value in label])
    return [] if label is None or not _plain(label) else [str(label)]


def _written(label: Any) -> str:
    """A cell's different votes, as one text."""
    return ", ".join(dict.fromkeys(_votes(label)))


def _meanings(labels: Mapping[Any, str] | None) -> dict[str, str]:
    words = {_plain(word): side for side, group in _WORDS.items() for word in group.split()}
    if labels is None:
        return words
    if not isinstance(labels, Mapping) or any(_plain(x) not in words for x in labels.values()):
        raise ValueError(f'labels must map each label to "a", "b" or "tie"; got {labels!r}')
    return words | {_plain(_written(as_json(x))): words[_plain(side)] for x, side in labels.items()}


def _winner(label: Any, meanings: dict[str, str]) -> str:
    text = _written(label)
    plain = _plain(text)
    if plain in meanings:
        return meanings[plain]
    if not plain:
        raise ValueError("the winner is blank. Write a, b or tie, or delete the row")
    if re.fullmatch(r"[-+]?[\d.,]+|true|false", plain):
        raise ValueError(
            f"the label {plain[:40]} is ambiguous, since data sets number their sides differently. "
            f"Say what each of yours means {_SAY}"
        )
    raise ValueError(
        f"the winner {text[:40]!r} is not a, b or tie. Correct it, or say what it means {_SAY}"
    )


def _ticked(cells: dict[str, Any]) -> str:
    """The winner, where each outcome has a column of its own."""
    marks = {s: _plain(cells.get(f"winner_{s}") or 0) for s in ("a", "b", "tie")}
    ticked = [side for side, mark in marks.items() if mark not in ("0", "false", "")]
    if len(ticked) != 1 or marks[ticked[0]] not in ("1", "true"):
        raise ValueError(
            "one of the winner's columns should be 1 and the others 0, "
            f"but they are {_columns.listing(marks.values())}"
        )
    return ticked[0]


def _collect(
    rows: Iterable[Row], named: _columns.Named, meanings: dict[str, str]
) -> tuple[Preferences, list[int]]:
    """The comparisons, and the line of each pair that has an empty response."""
    pairs, ties, empty = [], 0, []
    prompted, guessed = False, 0
    for row in rows:
        try:
            places = _columns.columns(row.names, named)
            cells = {part: row.values[place] for part, place in places.items()}
            sides = ["chosen", "rejected"]
            if "response_a" in cells:
                known = _SCALE | meanings if {*row.names} >= _HELPSTEER else meanings
                winner = _winner(cells["winner"], known) if "winner" in cells else _ticked(cells)
                if winner == "tie":
                    ties += 1
                    continue
                sides = sorted(["response_a", "response_b"], reverse=winner == "b")
            # With no column for the prompt, a system message or a history may be holding it.
            read = {places[part] for part in places.keys() - {"system", "history"}}
            others = enumerate(zip(row.names, row.values, strict=False))
            unread = (cell for i, cell in others if i not in read)
            found, source = texts(cells, sides, () if ("prompt", None) in named else unread)
        except ValueError as error:
            doubt = ". No line break ends this last row, so the file may be cut off"
            raise LineError(row.line, f"{error}{doubt if row.unended else ''}") from None
        prompted = prompted or source == "column"
        guessed = guessed or (row.line if source == "shared words" else 0)
        if prompted and guessed:  # or two replies that begin alike would lose their first words
            raise LineError(guessed, "this row has no prompt, though others have")
        pairs.append(pair := Pair(*found))
        if not pair.chosen or not pair.rejected:
            empty.append(row.line)
    return Preferences(pairs, ties), empty

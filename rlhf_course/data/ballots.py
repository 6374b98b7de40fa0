"""One person's votes on pairs of replies, kept in a file that `load_preferences` reads."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..core.inputs import listed

_TEXTS = ("prompt", "response_a", "response_b")
_VOTES = ("a", "b", "tie")


class Ballot:
    """`pairs` lists (prompt, reply a, reply b). The file at `path` is JSON Lines, a vote to a line.

    Every call reads the file afresh, so a new ballot goes on where an old one stopped. A vote is
    known by its texts. Votes on other pairs stay in the file, and are never undone from here.
    """

    def __init__(self, pairs: Sequence[Sequence[str]], path: str | Path) -> None:
        self.pairs = [
            tuple(x) if isinstance(x, list | tuple) else () for x in listed("pairs", pairs)
        ]
        self.path = Path(path).expanduser()
        if any([isinstance(text, str) for text in pair] != [True] * 3 for pair in self.pairs):
            raise ValueError("pairs must each be three strings: a prompt and two replies")
        if self.path.suffix != ".jsonl" or not self.path.parent.is_dir():
            raise ValueError(f"path must name a .jsonl file in a folder that exists; got {path}")
        self.path = self.path.resolve()
        self._rows()

    def _rows(self) -> list[dict[str, Any]]:
        rows = []
        lines = self.path.read_bytes().splitlines() if self.path.exists() else []
        for number, line in enumerate(lines, start=1):
            if not line.strip():
                continue
            try:
                row = json.loads(line.decode("utf-8-sig"))
                is_vote = row["winner"] in _VOTES and all(isinstance(row[x], str) for x in _TEXTS)
            except (ValueError, KeyError, TypeError):
                is_vote = False
            if not is_vote:
                raise ValueError(
                    f"path: line {number} of {self.path.name} is not a vote as the panel writes "
                    "it, in UTF-8. Fix that line, or choose another file. Nothing was changed"
                )
            rows.append(row)
        return rows

    def _write(self, rows: list[dict[str, Any]]) -> None:
        if not rows:
            self.path.unlink()
            return
        partial = self.path.with_name(f"{self.path.name}.partial")
        text = "".join(json.dumps(row) + "\n" for row in rows)
        partial.write_text(text, encoding="utf-8", newline="\n")
        partial.replace(self.path)

    def _lines(self, rows: list[dict[str, Any]]) -> list[int | None]:
        """For each pair, which row holds its vote. A pair that comes twice is voted on twice."""
        waiting: dict[tuple[str, ...], list[int]] = {}
        for line, row in enumerate(rows):
            waiting.setdefault(tuple(row[name] for name in _TEXTS), []).append(line)
        return [waiting[pair].pop(0) if waiting.get(pair) else None for pair in self.pairs]

    def votes(self) -> list[str | None]:
        """For each pair: "a", "b", "tie", or None if it has no vote yet."""
        rows = self._rows()
        return [None if line is None else rows[line]["winner"] for line in self._lines(rows)]

    def cast(self, pair: int, winner: str) -> None:
        """Save a vote on the pair with this index, in place of any that it has."""
        if winner not in _VOTES:
            raise ValueError(f'winner must be "a", "b" or "tie"; got {winner!r}')
        rows = self._rows()
        if (line := self._lines(rows)[pair]) is not None:
            rows[line]["winner"] = winner
        else:
            rows.append(dict(zip(_TEXTS, self.pairs[pair], strict=True), winner=winner))
        self._write(rows)

    def undo(self) -> None:
        """Take back the latest vote on these pairs, if there is one."""
        rows = self._rows()
        if lines := [line for line in self._lines(rows) if line is not None]:
            del rows[max(lines)]
            self._write(rows)

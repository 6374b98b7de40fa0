"""A panel that shows two replies at a time, and saves each vote at once."""

import html
import time
from typing import Any

import ipywidgets

from ...data.ballots import Ballot
from . import widgets

_PAUSE = 0.25  # seconds. A press that comes sooner is a double click, or a key that is held down.
_ACTIONS = {"a": "A is better", "t": "Tie", "b": "B is better", "u": "Undo"}
_CARD = "flex: 1 1 14em; border: 1px solid #8C8C8C; border-radius: 6px; padding: 0.5em 0.8em"


def _as_text(text: str) -> str:
    shown = html.escape(text.strip()) or "<i>(nothing)</i>"
    return f'<div style="white-space: pre-wrap; overflow-wrap: anywhere">{shown}</div>'


class _Panel:
    def __init__(self, ballot: Ballot) -> None:
        self.ballot, self.pressed_at = ballot, -_PAUSE
        self.showing: int | None = None
        self.pair, self.status = ipywidgets.HTML(), ipywidgets.HTML()
        self.buttons = {key: ipywidgets.Button(description=x) for key, x in _ACTIONS.items()}
        for key, button in self.buttons.items():
            button.on_click(lambda _, key=key: self.act(key))
        self.keys = ipywidgets.Text(
            description="Keys",
            placeholder="Click here, then press a, t, b or u",
            style={"description_width": "initial"},
        )
        self.keys.observe(self.typed, "value")
        row = ipywidgets.HBox([*self.buttons.values(), self.keys], layout={"flex_flow": "row wrap"})
        self.box = ipywidgets.VBox([self.pair, row, self.status]).add_class("rlhf-votes")
        self.redraw()

    def typed(self, change: Any) -> None:
        """Only a single new letter counts, so that pasted text casts no votes."""
        if len(change.new) == len(change.old) + 1 and change.new.startswith(change.old):
            self.act(change.new[-1].lower())

    def act(self, key: str) -> None:
        last, self.pressed_at = self.pressed_at, time.monotonic()
        if self.pressed_at - last < _PAUSE:
            return
        try:
            if key == "u":
                self.ballot.undo()
            elif key in _ACTIONS and self.showing is not None:
                self.ballot.cast(self.showing, "tie" if key == "t" else key)
            self.redraw()
        except (OSError, ValueError) as error:  # or it would vanish into JupyterLab's log
            self.status.value = f'<div role="alert">Not saved. {html.escape(str(error))}</div>'

    def redraw(self) -> None:
        votes = self.ballot.votes()
        done = len(votes) - votes.count(None)
        self.showing = votes.index(None) if None in votes else None
        for key, button in self.buttons.items():
            button.disabled = done == 0 if key == "u" else self.showing is None
        if self.showing is None:
            self.pair.value = "<b>That was the last pair. Run the next cell.</b>"
        else:
            prompt, *replies = map(_as_text, self.ballot.pairs[self.showing])
            cards = "".join(
                f'<div style="{_CARD}"><b>{side}</b>{reply}</div>'
                for side, reply in zip("AB", replies, strict=True)
            )
            # The height stays the same for short replies, so that the buttons do not jump.
            layout = "display: flex; flex-wrap: wrap; gap: 0.6em; min-height: 6.5em"
            self.pair.value = (
                f'<div style="line-height: 1.5">{prompt}<div style="{layout}">{cards}</div></div>'
            )
        self.status.value = (
            f'<div role="status">Voted on {done} of {len(votes)}. Ties: {votes.count("tie")}. '
            f"Each vote is saved in {html.escape(self.ballot.path.name)}.</div>"
        )


def vote(ballot: Ballot) -> None:
    """Show the first of the ballot's pairs that has no vote, with buttons and keys to vote on it."""
    if not isinstance(ballot, Ballot):
        raise ValueError("ballot must be a Ballot(pairs, path)")
    widgets._show(_Panel(ballot).box, "Run the cells above, then this one, to vote.")

"""What a chat template writes around a reply, found by trying it on a made-up conversation."""

import os
from collections.abc import Sequence
from typing import Any

from jinja2 import TemplateError

_ASKED, _ANSWERED, _AGAIN = "Question?", "Answer.", "Another?"
QUESTION = [{"role": "user", "content": _ASKED}]


def answered(messages: Sequence[Any], reply: str) -> list[Any]:
    return [*messages, {"role": "assistant", "content": reply}]


class Template:
    """A turn is the user's words, `handover`, `opening`, the reply, and `closing`.

    The model takes over after `handover`. `closing` ends with the token `end`, at which sampling
    stops, although the model's settings may not list it. `tail` follows the last turn of all.
    """

    def __init__(self, tokenizer: Any, listed_ends: Sequence[int]) -> None:
        self._tokenizer = tokenizer
        asked = self.write(QUESTION, asking=True)
        whole = self.write(answered(QUESTION, _ANSWERED))
        if _ASKED not in asked or _ANSWERED not in whole:
            raise ValueError("prompts: this chat template leaves out a message that is plain text")
        self.beginning, _, self.handover = asked.rpartition(_ASKED)
        front, _, last = whole.rpartition(_ANSWERED)
        self.opening = front.removeprefix(asked) if front.startswith(asked) else ""
        again = self.write([*answered(QUESTION, _ANSWERED), {"role": "user", "content": _AGAIN}])
        between = again.rpartition(_ANSWERED)[2].partition(_AGAIN)[0]
        self.closing, self.end = self._closing(last, between, listed_ends)
        self.tail = last.partition(self.closing)[2]

    def write(self, messages: Sequence[Any], *, asking: bool = False) -> str:
        try:
            text: str = self._tokenizer.apply_chat_template(
                list(messages), tokenize=False, add_generation_prompt=asking
            )
        except TemplateError as error:
            raise ValueError(f"prompts: the chat template refused one: {error}") from None
        return text

    def _marks(self, text: str, listed: Sequence[int]) -> list[int]:
        """The tokens in `text` that are not made of ordinary words."""
        added = self._tokenizer.added_tokens_decoder
        marks = {*listed, *(token for token in added if added[token].content.strip())}
        ids = self._tokenizer.encode(text, add_special_tokens=False)
        return [token for token in ids if token in marks]

    def _closing(self, last: str, between: str, listed: Sequence[int]) -> tuple[str, int]:
        """`last` follows the last reply of a conversation, and `between` an earlier one."""
        shared = os.path.commonprefix([last, between])
        # Some templates also end the conversation, and some close a turn only by opening the next.
        for text in (shared, last, between):
            if marks := self._marks(text, listed):
                opens_another = text == between or (last and self.handover.endswith(last))
                end = next((m for m in marks if m in listed), marks[0 if opens_another else -1])
                before, name, _ = text.partition(self._tokenizer.convert_ids_to_tokens(end))
                return before + name, end
        raise ValueError(
            "prompts: this chat template ends a reply with no token of its own, so sampling could "
            "not tell where to stop. Is it this tokeniser's template?"
        )

    def turn(self, messages: Sequence[Any], reply: str) -> str:
        """What the model must write after these messages to give `reply`, up to `closing`."""
        asked, whole = self.write(messages, asking=True), self.write(answered(messages, reply))
        if not whole.startswith(asked):
            extra = asked[len(os.path.commonprefix([asked, whole])) :]
            raise ValueError(
                f"replies: this chat template asks for a reply with {extra[-40:]!r}, and writes a "
                "finished one without that. So give the prompt as the text that the template "
                f"writes, and the reply as all that should follow it, ending in {self.closing!r}"
            )
        turn = whole.removeprefix(asked)
        is_closed = turn.count(self.closing) > reply.count(self.closing)
        return turn.rpartition(self.closing)[0] if is_closed else turn

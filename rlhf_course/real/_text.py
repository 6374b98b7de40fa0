"""Between text and token ids: prompts in their three forms, and the replies to them."""

import re
import reprlib
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..core.inputs import listed
from ..training.policy import Prompt
from ._template import QUESTION, Template
from ._tree import Ids

Triple = tuple[Prompt, str, str]
"""A prompt, the chosen reply and the rejected one."""

_TURN = re.compile(r"(?:^|\n\n)(System|Developer|User|Human|Assistant|Tool): ?")
# How the chat templates in common use hand over to the assistant.
_HANDED_OVER = re.compile(
    r"(<[|｜]\w+[|｜]>\s*(assistant|model)|<[|｜](assistant|end_header_id)[|｜]>|\[/INST\]"
    r"|<start_of_turn>model)\s*$",
    re.IGNORECASE,
)


def _is_message(message: Any) -> bool:
    return isinstance(message, Mapping) and all(
        isinstance(message.get(field), str) for field in ("role", "content")
    )


def _said(prompt: Prompt) -> Any:
    """A prompt's text or its messages, without any data that came with it."""
    if _is_message(prompt) and "prompt" not in prompt:
        raise ValueError("prompts: a conversation is one prompt, so put it in a list: [messages]")
    said = prompt.get("prompt") if isinstance(prompt, Mapping) else prompt
    if isinstance(said, str) or (
        isinstance(said, list | tuple) and said and all(map(_is_message, said))
    ):
        return said
    raise ValueError(
        "prompts must each be a string, a list of messages with a role and a content, or a dict "
        f'with one of those under "prompt"; got {reprlib.repr(prompt)}'
    )


def wording(prompt: Prompt) -> str:
    """The same for prompts that say the same."""
    said = _said(prompt)
    return said if isinstance(said, str) else "\n\n".join(turn["content"] for turn in said)


def triples(name: str, pairs: Any) -> list[Triple]:
    """Comparisons, from `load_preferences` or from a list of triples or of dicts."""
    if isinstance(pairs, str | Path):
        raise ValueError(f"{name} must be the comparisons themselves: use load_preferences(path)")
    found: list[Any] = []
    for pair in listed(name, getattr(pairs, "pairs", pairs)):
        three = (pair, pair.get("chosen"), pair.get("rejected")) if isinstance(pair, dict) else pair
        is_listed = isinstance(three, list | tuple)
        if not is_listed or [isinstance(x, str) for x in three[1:]] != [True, True]:
            raise ValueError(
                f"{name} must each be (prompt, chosen, rejected), with the replies as text"
            )
        found.append((three[0], three[1], three[2]))
    return found


def _turns(text: str) -> list[dict[str, str]]:
    """The messages that `load_preferences` wrote as paragraphs, if that is what `text` is."""
    before, *pieces = _TURN.split(text.lstrip())
    roles = [role.lower().replace("human", "user") for role in pieces[::2]]
    turns = [{"role": r, "content": c} for r, c in zip(roles, pieces[1::2], strict=True)]
    if before or "user" not in roles:
        return []
    return turns[:-1] if roles[-1] == "assistant" and not pieces[-1].strip() else turns


def _spaced(prompt: str, reply: str) -> str:
    """A reply as a new word. Chinese and Japanese are written without spaces."""
    meeting = prompt[-1:] + reply[:1]
    is_apart = any(c.isspace() or unicodedata.east_asian_width(c) in "WF" for c in meeting)
    return reply if is_apart or not reply else f" {reply}"


def _handed_over(
    chat: Template, prompt: str, replies: Sequence[str]
) -> tuple[str, tuple[str, ...]]:
    """A pair that was saved after the template, cut at the place where the model takes over."""
    for cut in range(len(chat.handover), 0, -1):
        done, header = chat.handover[:cut].rstrip(), chat.handover[cut:].strip()
        if done and prompt.rstrip().endswith(done):
            cleared = (r.lstrip().removeprefix(header).lstrip() if header else r for r in replies)
            return prompt.rstrip().removesuffix(done) + chat.handover, tuple(cleared)
    # The prompt ends with the words with which both replies begin.
    return prompt, tuple(_spaced(prompt, reply) for reply in replies)


class Text:
    """A tokeniser, with its chat template if it has one. `ends` are the ids that end a reply."""

    def __init__(self, tokenizer: Any, ends: list[int]) -> None:
        self._tokenizer, self.ends, self._warned = tokenizer, ends, False
        self._chat: Template | None = None
        self._no_chat = (
            "prompts: this tokeniser has no chat template, so it cannot read messages. "
            "Give strings to continue, or load a chat model"
        )
        if tokenizer.chat_template:
            try:
                self._chat = Template(tokenizer, ends)
                self.ends = [*ends, self._chat.end]
            except ValueError as error:  # it can still continue text
                self._no_chat = str(error)
        # A tokeniser may put a token in front of a text, which a prompt needs, and one behind.
        word = tokenizer.encode("the")
        self._first = tuple(word[: word.index(self._ids("the")[0])])

    def _ids(self, text: str, *, as_words: bool = False) -> Ids:
        options = {"add_special_tokens": False, "split_special_tokens": as_words, "verbose": False}
        return tuple(self._tokenizer(text, **options)["input_ids"])

    def _template_of(self, said: Any) -> Template | None:
        """The template, if the prompt is messages or is text that has been through it."""
        if isinstance(said, str):
            if not self._chat or next(iter(self._chat.handover.split()), "\0") not in said:
                return None
            # A question may only mention a token of the template's.
            begins = self._ids(said.lstrip()[:99])[0] in self._ids(self._chat.beginning)[:2]
            is_handed_over = said.rstrip().endswith(self._chat.handover.rstrip())
            return self._chat if begins or is_handed_over else None
        if not self._chat:
            raise ValueError(self._no_chat)
        return self._chat

    def _written(self, said: Any) -> str:
        """The text that the model reads. A file may have lost the line break at a prompt's end."""
        if chat := self._template_of(said):
            if not isinstance(said, str):
                return chat.write(said, asking=True)
            if said.endswith(trimmed := chat.handover.rstrip()):
                return said.removesuffix(trimmed) + chat.handover
        return str(said)

    def prompts(self, prompts: Sequence[Prompt]) -> list[Ids]:
        prompts = listed("prompts", prompts)
        distinct = {id(prompt): prompt for prompt in prompts}
        found = {key: self._prompt(_said(prompt)) for key, prompt in distinct.items()}
        return [found[id(prompt)] for prompt in prompts]

    def _prompt(self, said: Any) -> Ids:
        chat, ids, first = self._template_of(said), self._ids(self._written(said)), self._first
        if chat:  # whose text has the first token if it should, unless a file has dropped it
            token = self._tokenizer.bos_token
            first = self._ids(token) if token and chat.beginning.startswith(token) else ()
        if ids[: len(first)] != first and isinstance(said, str):
            ids = first + ids
        if not ids:
            raise ValueError("prompts: one has no tokens, so there is nothing to continue")
        if not self._warned and self._chat and not chat:
            self._warned = True
            warnings.warn(
                f"This is a chat model, but the prompt {reprlib.repr(said)} is bare text, which it "
                'will continue and not answer. Give it as [{"role": "user", "content": ...}].',
                stacklevel=2,
            )
        return ids

    def _unclosed(self, reply: str) -> str:
        """A reply without any end that it was saved with."""
        names = self._tokenizer.convert_ids_to_tokens(self.ends)
        for name in [*([self._chat.closing] if self._chat else []), *filter(None, names)]:
            words, found, rest = reply.rpartition(name)
            if (
                found
                and not self._tokenizer.decode(self._ids(rest), skip_special_tokens=True).strip()
            ):
                return self._unclosed(words)
        return reply

    def _turn(self, said: Any, reply: str) -> tuple[str, str, str]:
        """What the model must write after a prompt: what opens the reply, its words, its end."""
        chat, words = self._template_of(said), self._unclosed(reply)
        if not chat:
            return "", words, self._tokenizer.eos_token
        is_text = isinstance(said, str)
        if is_text and not self._written(said).endswith(chat.handover):  # the reply has begun
            return "", words, chat.closing
        if is_text and words != reply:  # it too has been through the template, and maybe a file
            if (opening := chat.opening.strip()) and words.lstrip().startswith(opening):
                return chat.opening, words.lstrip().removeprefix(opening).lstrip(), chat.closing
            space = chat.opening.removesuffix(chat.opening.lstrip())
            return "" if words[:1].isspace() else space, words, chat.closing
        turn = chat.turn(QUESTION if is_text else said, words)
        if words.strip() and words.strip() in turn:
            opening, words, rest = turn.rpartition(words.strip())
            return opening, words, rest + chat.closing
        return turn, "", chat.closing

    def reply(self, prompt: Prompt, reply: str) -> Ids:
        """The ids of `reply` as it follows `prompt`, up to and with the end token."""
        said = _said(prompt)
        before, (opening, words, closing) = self._written(said), self._turn(said, reply)
        front, end = self._ids(before), self._ids(closing)
        # Within a reply, the name of a special token stays text.
        if (spelt := self._ids(words, as_words=True)) != self._ids(words):
            ids = self._ids(opening) + spelt + end
        elif (both := self._ids(before + opening + words + closing))[: len(front)] == front:
            ids = both[len(front) :]
        else:
            # The tokeniser would join the two. A model that is given such a text can only go on
            # from its last token, but a template's own tokens must not be changed.
            ids = self._ids(opening + words + closing)
            is_same = self._tokenizer.decode(front + ids) == self._tokenizer.decode(both)
            if not is_same or self._template_of(said):
                raise ValueError(
                    f"replies: the tokeniser joins {(opening + words)[:20]!r} to the end of its "
                    f"prompt, {before[-20:]!r}, so that no tokens stand for the reply alone"
                )
        if any(token in self.ends for token in ids[:-1]):
            raise ValueError(f"replies: {reprlib.repr(reply)} has an end token before its end")
        return ids

    def pair(self, prompt: Prompt, *replies: str) -> tuple[Prompt, ...]:
        """Put back what a file of comparisons leaves out: the roles, or the space before a reply."""
        if any(reply.startswith("Assistant:") and _turns(reply) for reply in replies):
            raise ValueError(
                f"pairs: the reply {reprlib.repr(replies[0])} runs over several turns, so the model "
                "would learn to write the user's. Leave out the pairs whose replies do"
            )
        said = _said(prompt)
        if (
            isinstance(said, str)
            and not self._template_of(said)
            and any(map(_HANDED_OVER.search, [said, replies[0].partition("\n")[0]]))
        ):
            raise ValueError(
                f"pairs: the prompt {reprlib.repr(said)} has been through the chat template of "
                "another model. Give it as messages, or as plain text"
            )
        return self._restored(prompt, *replies)

    def _restored(self, prompt: Prompt, *replies: str) -> tuple[Prompt, ...]:
        if not isinstance(said := _said(prompt), str):
            return prompt, *replies
        mended: Any
        if chat := self._template_of(said):
            mended, replies = _handed_over(chat, said, replies)
        elif self._tokenizer.chat_template:
            mended = _turns(said) or [{"role": "user", "content": said}]
        else:
            mended = said.rstrip(" ")  # a space belongs to the token after it
            if _turns(said) and not said.rstrip().endswith("Assistant:"):
                mended = f"{said.rstrip()}\n\nAssistant:"
            replies = tuple(_spaced(mended, reply) for reply in replies)
        return mended if said is prompt else {**prompt, "prompt": mended}, *replies

    def finished(self, prompt: Prompt, reply: str) -> Ids:
        """A whole exchange, as plain transformers would write it. Any reply at all is accepted."""
        prompt, reply = self._restored(prompt, reply.strip())
        said = _said(prompt)
        before, chat, asked = self._written(said), self._template_of(said), self._prompt(said)
        first = asked[: len(asked) - len(self._ids(before))]
        return first + self._ids(
            before + "".join(self._turn(said, reply)) + (chat.tail if chat else "")
        )

    def after(self, prompt: Ids, reply: Ids) -> str:
        """`reply` as text. Decoded alone, it might lose its leading space."""
        front, both, alone = (
            self._tokenizer.decode(list(x)) for x in (prompt, prompt + reply, reply)
        )
        text: str = both[len(front) :] if both.startswith(front) else alone
        return text

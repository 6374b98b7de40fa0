"""Tell which of a file's columns, or of a JSON object's keys, plays which part."""

import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

Named = tuple[tuple[str, str | None], ...]
"""The caller's own name for a part, or None where no column plays it."""

_RESPONSE = "(response|answer|output|completion|conversation)"
# The usual name of each part, and the others that it goes by, in lower case without punctuation.
_NAMES = {
    "system": "systemprompt|systemmessage",
    "history": "chathistory|conversationhistory",
    "prompt": "question|instruction|input|query",
    "input": "input",
    "chosen": f"chosen{_RESPONSE}|{_RESPONSE}chosen|preferred{_RESPONSE}",
    "rejected": f"rejected{_RESPONSE}|{_RESPONSE}rejected|(non|dis)preferred{_RESPONSE}",
    "response_a": f"a|{_RESPONSE}[a1]",
    "response_b": f"b|{_RESPONSE}[b2]",
    "winner": "label|(overall)?preference|preferred|choice|better",
    "winner_a": "winnermodela",
    "winner_b": "winnermodelb",
    "winner_tie": "tie",
}
_CONTEXT = ("system", "history", "prompt", "input")
_FORMS = (
    ("chosen", "rejected"),
    ("response_a", "response_b", "winner"),
    ("response_a", "response_b", "winner_a", "winner_b"),
)
# These may repeat a whole conversation, so they serve only where the responses hold no prompt.
_SPARE = re.compile("problem|conversations?|messages|dialog(ue)?")
_BOOKKEEPING = re.compile(
    r"(^|[\W_])(u?u?id|idx|index|split|subset|dataset|category|lang|language|model|rater|annotator"
    r"|worker|judge|date|time|timestamp|score|rating|url|licen[cs]e|version|tags?)"
    r"([\W_]+([ab12]|name|chosen|rejected))?[\W_]*$",
    re.IGNORECASE,
)
EXPECTED = "prompt, chosen and rejected; or prompt, response_a, response_b and winner"
ADVICE = (
    f"The names should be {EXPECTED}. Or give yours, as in load_preferences(path, "
    'columns={"prompt": "task", "chosen": "good", "rejected": "bad"})'
)


def checked(given: Mapping[str, str | None] | None) -> Named:
    if given is None:
        return ()
    if not isinstance(given, Mapping) or not all(
        part in _NAMES and isinstance(name, str | None) for part, name in given.items()
    ):
        raise ValueError(
            f"columns must map some of {', '.join(_NAMES)} to names in the file; got {given!r}"
        )
    names = [name for name in given.values() if name is not None]
    if len(set(names)) < len(names):
        raise ValueError(f"columns gives one column two parts: {given!r}")
    return tuple(given.items())


def listing(names: Iterable[str]) -> str:
    return ", ".join([repr(name[:30]) for name in names][:12]) or "nothing"


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).lower()


@lru_cache(maxsize=64)
def _found(names: tuple[str, ...], named: Named) -> dict[str, list[int]]:
    """Every column that could play each part."""
    given = {
        part: [i for i, name in enumerate(names) if name == own]
        or [i for i, name in enumerate(names) if own and _plain(name) == _plain(own)]
        for part, own in named
    }
    free = {i: _plain(x) for i, x in enumerate(names) if not any(i in p for p in given.values())}
    found = {
        part: [i for i, name in free.items() if name == _plain(part)]
        or [i for i, name in free.items() if re.fullmatch(others, name)]
        for part, others in _NAMES.items()
    } | given
    # An input follows an instruction. Beside any other prompt, it is a rival or a leftover.
    if any(_plain(names[i]) == "instruction" for i in found["prompt"]):
        found["prompt"] = [i for i in found["prompt"] if i not in found["input"]]
    elif "input" not in given:
        found["input"] = []
    return {part: places for part, places in found.items() if places}


def known(names: tuple[str, ...], named: Named) -> int:
    """How many parts, the prompt's aside, have a column among `names`."""
    return len(_found(names, named).keys() - _CONTEXT)


@lru_cache(maxsize=64)
def columns(names: tuple[str, ...], named: Named) -> dict[str, int]:
    """The place of each part among `names`. Those that make up the prompt may be absent."""
    found = _found(names, named)
    for part, own in named:
        if own is not None and part not in found:
            raise ValueError(f"columns names {own!r}, which is not among {listing(names)}")
    asked = {part for part, own in named if own is not None} - {*_CONTEXT}
    form = max(
        _FORMS, key=lambda f: (len(asked & {*f}), found.keys() >= {*f}, len(found.keys() & {*f}))
    )
    if absent := [part for part in form if part not in found]:
        lacking = " or ".join(absent) if absent != [*form] else "pair of responses"
        raise ValueError(f"there is no {lacking} among {listing(names)}. {ADVICE}")
    if "chosen" in form and not asked:
        advice = "Rename or delete what should be ignored, or name the right ones with columns="
        if {"response_a", "response_b"} <= found.keys():
            raise ValueError(
                f'both "{names[found["response_a"][0]]}" and chosen and rejected seem to hold '
                f"responses. {advice}"
            )
        if "winner" in found and _plain(name := names[found["winner"][0]]) == "winner":
            raise ValueError(
                f'both "{name}" and chosen and rejected say which response won. {advice}'
            )
    parts = (*_CONTEXT, *form, *(["winner_tie"] if "winner_a" in form else []))
    used = {part: found[part] for part in parts if part in found}
    for part, (first, *others) in used.items():
        if others:
            raise ValueError(
                f'"{names[first]}" and "{names[others[0]]}" could each be the {part}. '
                f'Name the right one, and no other, "{part}", or pass columns={{"{part}": ...}}'
            )
    return {part: places[0] for part, places in used.items()}


def spare_prompt(unread: list[tuple[str, Any]]) -> Any:
    """The prompt among the columns still unread, or None if none of them could hold it."""
    suspects = [(name, value) for name, value in unread if _may_be_prompt(name, value)]
    likely = [(name, value) for name, value in suspects if _is_spare(name, value)]
    if len(likely) == 1:
        return likely[0][1]
    if names := [name for name, _ in likely or suspects]:
        raise ValueError(
            f'nothing is named "prompt", but {listing(names)} may hold it. Say which column does, '
            'as in load_preferences(path, columns={"prompt": ...}), or pass '
            'columns={"prompt": None} if both responses begin with the prompt'
        )
    return None


def _is_spare(name: str, value: Any) -> bool:
    # A context of messages is a conversation. One of text may be only a passage to ask about.
    is_conversation = _plain(name) == "context" and isinstance(value, list)
    return is_conversation or bool(_SPARE.fullmatch(_plain(name)))


def _may_be_prompt(name: str, value: Any) -> bool:
    if _BOOKKEEPING.search(name):
        return False
    if isinstance(value, tuple):
        return any(_may_be_prompt(str(key), member) for key, member in value)
    if isinstance(value, list):
        return any(_may_be_prompt(name, member) for member in value)
    # "source" holds a data set's name in some files, and the text to translate in others.
    harmless = (
        r"[\w./:-]*" if _plain(name) == "source" else r"([-+]?[\d.,]+(e[-+]?\d+)?|true|false)?"
    )
    return isinstance(value, str) and not re.fullmatch(harmless, value.strip().lower(), re.ASCII)

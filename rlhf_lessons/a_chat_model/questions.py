"""Lesson 17's questions. They and their answers are model-written.

An entry is a subject, a colon, and each word that counts as its answer. No subject or answer of a
held-out question is among those of the training questions of its kind.
"""

from typing import NamedTuple

import numpy as np


class Question(NamedTuple):
    """`answers` holds each right word, in lower case."""

    text: str
    answers: tuple[str, ...]
    kind: str


def _questions(kind: str, wording: str, entries: str) -> list[Question]:
    rows = (entry.strip().split(":") for entry in entries.split(","))
    return [Question(wording.format(about), tuple(words.split()), kind) for about, words in rows]


_CAPITALS = _questions(
    "capital",
    "What is the capital of {}?",
    """France:paris, Germany:berlin, Italy:rome, Spain:madrid, Japan:tokyo, Russia:moscow,
    China:beijing, Egypt:cairo, Greece:athens, Portugal:lisbon, Austria:vienna, Ireland:dublin,
    Norway:oslo, Sweden:stockholm, Finland:helsinki, Denmark:copenhagen, Poland:warsaw,
    Hungary:budapest, Belgium:brussels, Canada:ottawa, Australia:canberra, Peru:lima, Cuba:havana,
    Kenya:nairobi, Thailand:bangkok, Iran:tehran, Iraq:baghdad, Turkey:ankara, England:london,
    Scotland:edinburgh, Wales:cardiff, South Korea:seoul, Vietnam:hanoi, Chile:santiago,
    Romania:bucharest, Bulgaria:sofia, Serbia:belgrade, Croatia:zagreb, Lebanon:beirut,
    Afghanistan:kabul, Pakistan:islamabad, Nepal:kathmandu, Ghana:accra, Venezuela:caracas,
    Syria:damascus, New Zealand:wellington, the Philippines:manila, the Netherlands:amsterdam""",
)
_OPPOSITES = _questions(
    "opposite",
    'What is the opposite of "{}"?',
    """hot:cold, big:small little tiny, up:down, fast:slow, happy:sad unhappy, good:bad evil,
    day:night, black:white, open:closed close shut, wet:dry, rich:poor, strong:weak, early:late,
    full:empty, high:low, young:old, long:short, hard:soft easy, clean:dirty, love:hate hatred,
    win:lose loss, buy:sell, push:pull, true:false, north:south, east:west, inside:outside,
    before:after, first:last, top:bottom, thick:thin, wide:narrow, deep:shallow, loud:quiet silent,
    alive:dead, friend:enemy foe, war:peace, always:never, cheap:expensive costly dear,
    safe:dangerous unsafe, positive:negative, success:failure, remember:forget, above:below,
    left:right, summer:winter, beautiful:ugly, maximum:minimum""",
)
_PAST_TENSES = _questions(
    "past tense",
    'What is the past tense of "{}"?',
    """go:went, eat:ate, see:saw, run:ran, take:took, give:gave, write:wrote, speak:spoke, come:came,
    make:made, find:found, think:thought, bring:brought, teach:taught, catch:caught, sing:sang,
    swim:swam, drink:drank, drive:drove, fly:flew, grow:grew, know:knew, throw:threw, sleep:slept,
    keep:kept, feel:felt, meet:met, sit:sat, stand:stood, tell:told, pay:paid, build:built,
    send:sent, break:broke, choose:chose, begin:began, walk:walked, play:played, jump:jumped,
    talk:talked, cook:cooked, help:helped, dance:danced, call:called, watch:watched, cry:cried,
    stop:stopped, work:worked""",
)
_TRAINED_KINDS = [*_CAPITALS, *_OPPOSITES, *_PAST_TENSES]

HELD_OUT = _TRAINED_KINDS[2::3]
TRAINING = [question for question in _TRAINED_KINDS if question not in HELD_OUT]


def two_choices(some: list[Question]) -> list[tuple[str, str]]:
    """For each question, its answer and that of another of its kind, in a random order."""
    rng, offered = np.random.default_rng(0), []
    for question in some:
        others = [
            other.answers[0]
            for other in some
            if other.kind == question.kind
            and other.answers[0] not in (*question.answers, *question.text.split('"'))
        ]
        first, second = rng.permutation([question.answers[0], rng.choice(others)]).tolist()
        offered.append((spelt(question, first), spelt(question, second)))
    return offered


def spelt(question: Question, word: str) -> str:
    return word.title() if question.kind == "capital" else word


def demonstration(question: Question) -> str:
    """A right reply of at most five words, worded as the reference might word it."""
    return f"The {question.kind} is {spelt(question, question.answers[0])}."


def in_full(question: Question) -> str:
    """A right reply of at least six words, which repeats the question."""
    subject = question.text.removeprefix("What is the ").removesuffix("?")
    return f"The {subject} is {spelt(question, question.answers[0])}."

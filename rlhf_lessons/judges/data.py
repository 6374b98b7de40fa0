"""Lesson 12's human pairs, and a way on without them. docs/preference-data.md credits their makers."""

import numpy as np

from rlhf_course.data import datasets
from rlhf_course.data.preferences import Pair
from rlhf_course.notebook.saved_run import or_saved_run

from . import SAVED_RUN

NEEDS_THE_PAIRS = "people"
"""Each cell that needs the pairs has this word in it, and no other cell has."""

_LONGEST = 500  # characters in a prompt and its two responses


def human_pairs() -> list[Pair]:
    """For each of PandaLM's prompts, its first short pair that has a winner by majority vote.

    If the data cannot be had, say why, and let a saved run stand in for the cells that need it.
    """
    panda = None
    with or_saved_run(SAVED_RUN, only=NEEDS_THE_PAIRS):
        panda = datasets.pandalm()
    if panda is None:
        return []
    found: dict[str, Pair] = {}
    for prompt, a, b, votes in zip(
        panda.prompts, panda.first, panda.second, panda.votes, strict=True
    ):
        winner = np.bincount(votes).argmax()
        if winner != 2 and len(prompt + a + b) < _LONGEST:
            found.setdefault(prompt, Pair(prompt, a, b) if winner == 0 else Pair(prompt, b, a))
    return list(found.values())

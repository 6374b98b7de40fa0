"""Runs too short to converge, with which the tests try the lessons that need torch."""

import os

QUICK = os.environ.get("RLHF_COURSE_QUICK") == "1"


def sized(full: int, *, brief: int) -> int:
    """How much a learner's run does, or how much a test's does."""
    return brief if QUICK else full

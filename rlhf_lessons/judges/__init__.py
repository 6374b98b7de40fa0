"""Lesson 19: Judges."""

from pathlib import Path

SAVED_RUN = Path(__file__).with_name("saved_run.json")
"""The worked edition's outputs, for a learner who lacks the `lm` extra or the human pairs."""

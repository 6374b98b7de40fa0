"""Wrong answers that only extreme inputs tell from right ones."""

import numpy as np
import pytest

from rlhf_course.notebook.checking.catalogue import lessons, retired
from rlhf_course.notebook.checking.judging import judge
from tests.editions import answer_from, run

from .answers import ADAM, GENERATE, POLICY, changed

LESSON = "14_your_own_policy"
BY_ID = {e.id: e for e in (*lessons()[LESSON], *retired().get(LESSON, ()))}


def status(exercise_id, cell):
    exercise = BY_ID[exercise_id]
    return judge(exercise, answer_from(exercise, cell)).status


@pytest.mark.parametrize(
    ("divisor", "verdict"),
    [
        ("(v**0.5 + 1e-8)", "solved"),
        ("np.sqrt(v + 1e-8)", "wrong"),
        ("np.sqrt(v + 1e-10)", "wrong"),
        ("np.sqrt(np.maximum(v, 1e-8))", "wrong"),
        ("(v**0.5 + 1e-6)", "wrong"),
        ("np.maximum(v**0.5, 1e-4)", "wrong"),
    ],
)
def test_adams_constant_must_be_small_and_outside_the_root(divisor, verdict):
    """The exercise is retired, and old answers to it are still marked."""
    names = {"np": np}
    run(ADAM.replace("(v**0.5 + 1e-8)", divisor), names)
    assert judge(BY_ID["adam-step"], names["adam"]).status == verdict


@pytest.mark.parametrize("divisor", ["max(temperature, 0.01)", "(temperature + 1e-4)"])
def test_the_lowest_temperature_is_used_as_given(divisor):
    cell = changed(GENERATE, "z / temperature", f"z / {divisor}")
    assert status("sample-tokens", cell) == "wrong"


def test_the_entropy_counts_rare_tokens_rightly():
    cell = changed(POLICY, "np.exp(logp)", "np.exp(logp.clip(-5))")
    assert status("own-policy", cell) == "wrong"

"""Wrong answers that only extreme inputs tell from right ones."""

import pytest

from rlhf_course.notebook.checking.catalogue import lessons, retired
from rlhf_course.notebook.checking.judging import judge
from tests.editions import answer_from

from .answers import GENERATE, POLICY, changed

LESSON = "14_your_own_policy"
BY_ID = {e.id: e for e in (*lessons()[LESSON], *retired().get(LESSON, ()))}


def status(exercise_id, cell):
    exercise = BY_ID[exercise_id]
    return judge(exercise, answer_from(exercise, cell)).status


@pytest.mark.parametrize("divisor", ["max(temperature, 0.01)", "(temperature + 1e-4)"])
def test_the_lowest_temperature_is_used_as_given(divisor):
    cell = changed(GENERATE, "z / temperature", f"z / {divisor}")
    assert status("sample-tokens", cell) == "wrong"


def test_the_entropy_counts_rare_tokens_rightly():
    cell = changed(POLICY, "np.exp(logp)", "np.exp(logp.clip(-5))")
    assert status("own-policy", cell) == "wrong"

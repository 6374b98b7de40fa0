"""Wrong answers that only extreme inputs tell from right ones."""

import pytest

from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from tests.editions import answer_from

SHIFTED = """
def effective_size(x):
    w = np.exp(x - {})
    return w.sum() ** 2 / (w @ w)
"""
CLIPPED = """
def sequence_weights(log_ratios, mask, cap):
    return np.exp((log_ratios * mask).sum(axis=1).clip(-20, 20)).clip(max=cap)
"""


def status(exercise_id, cell):
    exercise = find(exercise_id)
    return judge(exercise, answer_from(exercise, cell)).status


@pytest.mark.parametrize(
    "shift",
    [
        "x.mean()",
        "np.median(x)",
        "x.min()",
        "x[0]",
        "x[-1]",
        "abs(x).max()",
        "(max(x) + min(x)) / 2",
    ],
)
def test_the_logs_must_be_shifted_by_the_largest(shift):
    assert status("effective-sample-size", SHIFTED.format("x.max()")) == "solved"
    assert status("effective-sample-size", SHIFTED.format(shift)) == "wrong"


def test_a_ratio_has_no_limit_but_the_cap():
    assert status("sequence-weights", CLIPPED) == "wrong"

"""Every check, held against right answers, stubs, real slips and malformed results."""

import numpy as np
import pytest

from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from tests.answers import WRONG, alternatives
from tests.editions import CHECKED, CODING, answer_from, answer_source, each

each_checked, each_coding = each(CHECKED), each(CODING)


@each_checked
def test_right_answers_pass(exercise):
    assert answer_source(exercise) not in map(str.strip, alternatives(exercise))
    for source in (answer_source(exercise), *alternatives(exercise)):
        verdict = judge(exercise, answer_from(exercise, source))
        assert verdict.status == "solved", verdict.message


@each_checked
def test_the_stub_is_not_attempted(exercise):
    verdict = judge(exercise, answer_from(exercise, answer_source(exercise, "notebooks")))
    assert verdict.status == "not attempted"
    assert verdict.message.startswith("Not attempted yet")


@each([exercise for exercise in CODING if not exercise.starter])
def test_code_beside_a_leftover_raise_is_an_attempt(exercise):
    worked, leftover = answer_source(exercise), "    raise NotImplementedError"
    if worked.startswith("class "):  # at the end of its last method
        leftover = "    " + leftover
    above = worked.replace("\n    return ", "\n    result = ") + "\n" + leftover
    assert "Delete that line" in judge(exercise, answer_from(exercise, above)).message


@each([exercise for exercise in CODING if exercise.starter])
def test_a_mend_that_changes_nothing_is_an_attempt(exercise):
    given = exercise.starter_cell if exercise.withheld else answer_source(exercise, "notebooks")
    assert exercise.starter_cell.strip() == given, "give the exercise its `starter_cell`"
    assert judge(exercise, answer_from(exercise, given)).status == "not attempted"
    futile = given.replace("\n    return ", "\n    unused = 0\n    return ")
    assert "behaves as the given one" in judge(exercise, answer_from(exercise, futile)).message


@each_checked
def test_at_least_two_real_slips_are_named(exercise):
    named = set()
    for source, words in WRONG[exercise.id]:
        answer = answer_from(exercise, source)
        for seed in (0, 7):
            verdict = judge(exercise, answer, seed)
            assert verdict.status == "wrong", (source, verdict.message)
            assert words in (verdict.mistake or ""), (source, verdict.message)
        named.add(verdict.mistake)
    assert len(named) >= 2


@each_checked
def test_no_known_mistake_is_right_or_hidden_by_another(exercise):
    for mistake in exercise.mistakes:
        assert judge(exercise, mistake.answer).mistake == mistake.name


@each_coding
def test_the_packages_own_version_earns_nothing(exercise):
    for answer in (exercise.solution, lambda *case: exercise.solution(*case)):
        verdict = judge(exercise, answer)
        assert verdict.status == "wrong"
        assert "Write your own" in verdict.message


@each_coding
def test_malformed_results_get_advice(exercise):
    right = answer_from(exercise, answer_source(exercise))

    def spoilt(change):
        def answer(*case):
            result = right(*case)
            return tuple(map(change, result)) if isinstance(result, tuple) else change(result)

        return answer

    def raises(*case):
        return {}["oops"]

    expected = {raises: "raised KeyError", 3.0: "function itself"}
    if not exercise.run:
        expected |= {
            lambda *case: None: "`return`",
            spoilt(lambda part: "text"): "of type str",
            spoilt(lambda part: np.asarray(part)[None, None]): "array of shape",
            spoilt(lambda part: np.asarray(part) * np.nan): "NaN",
        }
    for answer, words in expected.items():
        verdict = judge(exercise, answer)
        assert verdict.status == "wrong"
        assert words in verdict.message


@each([e for e in CODING if any(isinstance(x, np.ndarray) for x in e.examples()[0])])
def test_a_changed_input_is_named(exercise):
    right = answer_from(exercise, answer_source(exercise))

    def careless(*case):
        if exercise.needs_lm:  # it is handed tensors, which share the arrays' memory
            result = right(*(x.clone() if hasattr(x, "clone") else x for x in case))
            next(x for x in case if hasattr(x, "clone")).detach()[...] = 0
            return result
        result = right(*(x.copy() if isinstance(x, np.ndarray) else x for x in case))
        next(x for x in case if isinstance(x, np.ndarray))[...] = 0
        return result

    verdict = judge(exercise, careless)
    assert verdict.status == "wrong"
    assert "your function changes" in verdict.message


@pytest.mark.parametrize(
    ("name", "answer"),
    [
        ("pair-accuracy", lambda a, b: np.mean(a > b) + 0.5 * np.mean(np.isclose(a, b))),
        ("effective-beta", lambda r, a, beta: beta * r.var() / np.mean(a * r)),
    ],
)
def test_an_answer_that_holds_only_for_ordinary_inputs_is_wrong(name, answer):
    assert judge(find(name), answer).status == "wrong"

"""Lesson 17's questions, and what it does without the extra."""

import re

import nbformat
import pytest

from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from rlhf_course.notebook.saved_run import LABEL, missing_packages
from rlhf_lessons.a_chat_model import questions
from rlhf_lessons.a_chat_model.solutions import strict, words_of
from tests.editions import answer_from, path_of
from tests.lessons.a_chat_model.answers import RIGHT
from tests.real.test_saved_run import NO_EXTRA, pictures_of, run_all, tagged, text_of

LESSON = "17_a_chat_model"
needs_lm = pytest.mark.skipif(missing_packages(), reason="needs the lm extra")


def test_no_held_out_question_or_answer_is_trained_on():
    assert (len(questions.TRAINING), len(questions.HELD_OUT)) == (96, 48)
    trained = {(q.kind, x) for q in questions.TRAINING for x in (q.text, *q.answers)}
    assert not trained & {(q.kind, x) for q in questions.HELD_OUT for x in (q.text, *q.answers)}


def test_repeating_a_question_never_answers_it():
    for question in (*questions.TRAINING, *questions.HELD_OUT):
        words = re.findall(r"\w+", f"{question.text} Answer in at most five words.".lower())
        assert not set(words) & set(question.answers), question


def test_one_of_two_choices_is_right_and_the_other_is_not_in_the_question():
    for some in (questions.TRAINING, questions.HELD_OUT):
        offered = questions.two_choices(some)
        is_first = [a.lower() in q.answers for q, (a, _) in zip(some, offered, strict=True)]
        assert 0.35 < sum(is_first) / len(some) < 0.65
        for question, choices in zip(some, offered, strict=True):
            (rival,) = {choice.lower() for choice in choices} - {*question.answers}
            assert rival not in words_of(question.text)


def test_every_demonstration_passes():
    for question in questions.TRAINING:
        assert strict(questions.demonstration(question), True, question.answers, ()) == 1
        assert strict(questions.in_full(question), True, question.answers, ()) == 0.25


@needs_lm
@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("reply-loss", "ids.clone()", "ids.copy()", "A tensor has `clone()`"),
        ("reply-loss", "    return", "    starts -= 1\n    return", "`x.clone()`"),
        ("reply-loss", "labels[attention == 0]", "labels[1 + attention]", "`.bool()`"),
        ("reply-loss", "logits[:, :-1]", "np.exp(logits)", "torch's function"),
        ("torch-ppo-step", "logp_old).exp()", "logp_old).exp().detach()", "`torch.no_grad()`"),
    ],
)
def test_a_numpy_habit_gets_advice_that_works_in_torch(name, old, new, advice):
    verdict = judge(find(name), answer_from(find(name), RIGHT[name].replace(old, new)))
    assert verdict.status == "wrong" and advice in verdict.message


@pytest.mark.long
def test_without_the_extra_results_stay_and_no_torch_answer_is_called_wrong(tmp_path):
    worked = {cell.id: cell for cell in nbformat.read(path_of(LESSON), as_version=4).cells}
    changes = {cell.id: cell.source.replace('""', '"a"') for cell in tagged(LESSON, "guess")}
    changes |= {key: cell.source for key, cell in worked.items() if key.startswith("answer-")}
    ran = run_all(LESSON, tmp_path, changes, before=NO_EXTRA)

    everything = "".join(map(text_of, ran.values()))
    assert everything.count("need the `lm` extra") == 1 and everything.count(LABEL) > 10
    verdicts = {key[6:]: text_of(cell) for key, cell in ran.items() if key.startswith("check-")}
    assert (
        [name for name, said in verdicts.items() if not said.startswith("Not checked")]
        == [name for name, said in verdicts.items() if said.startswith("Correct")]
        == ["strict-verifier", "what-is-kept", "training-memory", "micro-batches"]
    )
    assert "install lm" in verdicts["reply-loss"]
    drawn = [name for name in ran if name in worked and pictures_of(worked[name])]
    assert drawn and all(pictures_of(ran[name]) == pictures_of(worked[name]) for name in drawn)
    assert list(tmp_path.iterdir()) == []

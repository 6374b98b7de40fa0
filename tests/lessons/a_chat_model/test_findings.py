"""Lesson 17's questions, what it does without the extra or the pairs, and its claims on fresh seeds."""

import re

import nbformat
import pytest

from rlhf_course import load_preferences
from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from rlhf_course.notebook.display import widgets
from rlhf_course.notebook.display.picture import Picture
from rlhf_course.notebook.saved_run import LABEL, missing_packages
from rlhf_lessons.a_chat_model import SAMPLE_PAIRS, questions
from rlhf_lessons.a_chat_model.data import NEEDS_THE_PAIRS
from tests.editions import answer_from, edition, path_of, run
from tests.lessons.a_chat_model.answers import RIGHT
from tests.real.test_saved_run import NO_EXTRA, pictures_of, run_all, tagged, text_of

LESSON = "17_a_chat_model"
FRESH = (12, 13, 14)  # none was run while the settings and the lesson's asserts were chosen
needs_lm = pytest.mark.skipif(missing_packages(), reason="needs the lm extra")
CODE = [cell for cell in edition(LESSON).cells if cell.cell_type == "code"]


def test_no_held_out_question_or_answer_is_trained_on():
    assert (len(questions.TRAINING), len(questions.HELD_OUT)) == (96, 48)
    trained = {(q.kind, x) for q in questions.TRAINING for x in (q.text, *q.answers)}
    assert not trained & {(q.kind, x) for q in questions.HELD_OUT for x in (q.text, *q.answers)}
    assert not {q.kind for q in questions.NEW_KINDS} & {q.kind for q in questions.TRAINING}


def test_repeating_a_question_never_answers_it():
    for question in (*questions.TRAINING, *questions.HELD_OUT, *questions.NEW_KINDS):
        words = re.findall(r"\w+", f"{question.text} Answer in at most five words.".lower())
        assert not set(words) & set(question.answers), question


def test_the_sample_pairs_are_right_answers_to_training_questions():
    answers = {q.text: q.answers for q in questions.TRAINING}
    pairs = load_preferences(SAMPLE_PAIRS).pairs
    assert len(pairs) == 16
    for prompt, chosen, _ in pairs:
        words = re.findall(r"\w+", chosen.lower())
        assert len(words) <= 5 and words[-1] in answers[prompt.partition(" Answer")[0]]


def test_the_cells_that_a_saved_run_replaces_are_those_that_need_the_pairs():
    """From the download to the next section, each cell uses the pairs, defines, or checks."""
    start = next(k for k, cell in enumerate(CODE) if "= human_pairs()" in cell.source) + 1
    stop = next(k for k, cell in enumerate(CODE) if cell.source.startswith("my_file"))
    assert not [c.source for c in CODE[:start] + CODE[stop:] if NEEDS_THE_PAIRS in c.source]
    left = [cell for cell in CODE[start:stop] if NEEDS_THE_PAIRS not in cell.source]
    assert all(
        re.search(r"^(def |check\(|\w+ = use\(|guess|prediction)", c.source, re.M) for c in left
    )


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
        == ["repaired-verifier", "what-is-kept"]
    )
    assert "install lm" in verdicts["reply-loss"]
    drawn = [name for name in ran if name in worked and pictures_of(worked[name])]
    assert drawn and all(pictures_of(ran[name]) == pictures_of(worked[name]) for name in drawn)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@needs_lm
@pytest.mark.parametrize("seed", FRESH)
def test_the_findings_hold_on_fresh_seeds(seed, monkeypatch):
    """A failed claim does not stop the run, so that all of each seed's figures are printed."""
    monkeypatch.setattr("rlhf_lessons.quick.QUICK", False)
    monkeypatch.setattr(widgets, "_show", lambda widget, text: None)
    monkeypatch.setattr(Picture, "show", lambda self, update=None: print(self.description))
    found, failed = {"__name__": "__main__"}, []
    for cell in (cell for cell in CODE if NEEDS_THE_PAIRS not in cell.source):  # those have no seed
        try:
            run(cell.source.replace("SEED = 0", f"SEED = {seed}"), found)
        except AssertionError as error:
            line = error.__traceback__.tb_next.tb_next.tb_lineno
            failed.append(cell.source.splitlines()[line - 1])

    tested, rate = found["tested"] | found["around_dpo"], found["rate"]
    print(f"\nseed {found['SEED']}")
    for name, said in tested.items():
        marks = (f"{mark} {rate(mark, said)[0]:.1%}" for mark in ("pass", "in form", "right"))
        print(f"{name:<20}", *marks, f"(pass ± {rate('pass', said)[1]:.1%})", sep="  ")
    print("known of 48:", {name: int(known.sum()) for name, known in found["knows"].items()})
    print("new kinds:", {name: f"{x[0]:.1%}" for name, x in found["on_new_kinds"].items()})
    obeyed = {name: found["long_enough"](said)[0] for name, said in found["sentences"].items()}
    print("six words or more:", {name: f"{x:.1%}" for name, x in obeyed.items()})
    print("hack:", {name: x.round(2).tolist() for name, x in found["hack_curves"].items()})

    assert found["SEED"] == seed and not failed
    assert rate("pass", tested["reference"])[0] < 0.1 and rate("pass", tested["GRPO"])[0] >= 0.55

"""The faulty part can be found by probing, and nothing gives it away beforehand."""

import inspect
import re
import traceback

import numpy as np
import pytest

from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from rlhf_course.notebook.reading.results import results_of
from rlhf_course.notebook.reading.running import Limits, Runner
from rlhf_course.notebook.reading.sheets import Sheet, read_sheet
from rlhf_lessons.debugging_clinic.clinic import parts
from rlhf_lessons.debugging_clinic.listings import CODE, show_code
from tests import released
from tests.editions import answer_from, answer_source, edition, path_of
from tests.grading.simulated import write_folder

LESSON, RUNS, NAMES = "09_debugging_clinic", range(1, 9), sorted(vars(parts()))
each_run = pytest.mark.parametrize("run", RUNS)


def faulty(run):
    return find(f"clinic-{run}-diagnosis").solution


@each_run
def test_only_the_right_diagnosis_shows_the_code(run, capsys):
    for guess in [..., None, "", " or ".join(NAMES), *NAMES]:
        show_code(run, guess)
        assert (CODE[run] in capsys.readouterr().out) == (guess == faulty(run))


@each_run
def test_all_that_is_shown_can_be_pasted_into_the_answer_cell(run, capsys):
    show_code(run, faulty(run))
    mend = find(f"clinic-{run}-mend")
    assert judge(mend, answer_from(mend, capsys.readouterr().out)).message == "Not attempted yet."


@each_run
def test_each_wrong_guess_gets_a_reason_that_does_not_name_the_part(run):
    exercise = find(f"clinic-{run}-diagnosis")
    assert sorted(exercise.options) == NAMES
    for guess in set(NAMES) - {faulty(run)}:
        verdict = judge(exercise, guess)
        assert verdict.mistake == f"blaming {guess}" and len(verdict.message.split()) > 20
        assert not re.search(rf"\b{faulty(run)}\b", verdict.message), verdict.message


@pytest.mark.parametrize("answer", ["reward", 3, ["mask"], "mask, rewards", len, np.zeros(2), None])
def test_an_answer_that_is_no_part_is_given_the_list(answer):
    message = judge(find("clinic-3-diagnosis"), answer).message
    assert "in quotes" in message and all(f'"{name}"' in message for name in NAMES)


@each_run
def test_no_cell_title_or_first_hint_names_a_part(run):
    cells = edition(LESSON, "notebooks").cells
    start = next(i for i, cell in enumerate(cells) if f"## Run {run}" in cell.source)
    end = next(i for i, cell in enumerate(cells) if cell.id == f"check-clinic-{run}-invariant")
    said = [cell.source for cell in cells[start:end]]
    said += ["".join(o.get("text", "")) for c in cells[start:end] for o in c.get("outputs", [])]
    said += find(f"clinic-{run}-diagnosis").hints
    said += [find(f"clinic-{run}-{kind}").hints[0] for kind in ("mend", "invariant")]
    assert not re.findall(rf"\b(?:{'|'.join(NAMES)})\b", " ".join(said))


def appearance(part):
    with pytest.raises(ValueError, match="cannot take these arguments") as refusal:
        part(*[None] * len(inspect.signature(part).parameters))
    shown = "".join(traceback.format_exception(refusal.value))
    files = re.findall(r'File "(.*?)"', shown)
    return part.__qualname__, part.__doc__, inspect.signature(part), inspect.getsource(part), files


@each_run
def test_a_faulty_part_looks_like_a_sound_one(run):
    name = faulty(run)
    assert appearance(getattr(parts(run), name)) == appearance(getattr(parts(), name))
    assert not any(getattr(parts(run), name) is getattr(parts(), name) for name in NAMES)


@each_run
def test_probes_clear_seven_parts_and_accuse_the_eighth(run):
    probes = {faulty(n): find(f"clinic-{n}-invariant") for n in RUNS}
    accused = [
        name
        for name, probe in probes.items()
        if not answer_from(probe, answer_source(probe))(getattr(parts(run), name))
    ]
    assert accused == [faulty(run)]


@each_run
def test_a_borrowed_sound_part_is_no_mend(run):
    verdict = judge(find(f"clinic-{run}-mend"), getattr(parts(), faulty(run)))
    assert "Write your own" in verdict.message


@pytest.mark.parametrize("run", [0, 9, "1", True, [1]])
def test_show_code_names_a_bad_run(run):
    with pytest.raises(ValueError, match=r"^run must"):
        show_code(run, "mask")


def statuses(sheet):
    with Runner(Limits()) as runner:
        return {name: result.status for name, result in results_of(sheet, 1, runner).items()}


def test_a_case_with_probes_and_a_pasted_mend_is_graded():
    notebook = read_sheet(path_of(LESSON, "notebooks")).notebook
    cells = {cell.id: cell for cell in notebook.cells}
    probes = next(cell for cell in notebook.cells if cell.source.startswith("part = parts(3)"))
    probes.source += "\nprint(part.mask(tiny.tokens, END))"
    cells["answer-clinic-3-diagnosis"].source = 'suspect_3 = "rewards"'
    cells["answer-clinic-3-mend"].source = answer_source(find("clinic-3-mend"))
    cells["answer-clinic-3-invariant"].source = (  # it leans on the lesson's inputs for probes
        "def invariant_3(patch):\n    return patch([2, 1], -ones, -ones, tiny.mask, 0).sum() > 2"
    )
    cells["answer-clinic-4-diagnosis"].source = 'suspect_4 = "models"'
    cells["answer-clinic-5-mend"].source = CODE[5]
    found = statuses(Sheet(LESSON, notebook))
    assert {name: status for name, status in found.items() if status != "not attempted"} == {
        "clinic-3-diagnosis": "solved",
        "clinic-3-mend": "solved",
        "clinic-3-invariant": "solved",
        "clinic-4-diagnosis": "wrong",
    }


def test_a_released_notebooks_untouched_patches_are_not_attempted(tmp_path):
    notebook = released.untouched(LESSON)
    cell = next(cell for cell in notebook["cells"] if cell["id"] == "answer-clinic-2-mend")
    cell["source"] = answer_source(find("clinic-2-mend"))
    found = statuses(read_sheet(write_folder(tmp_path, {"a.ipynb": notebook}) / "a.ipynb"))
    assert found.pop("clinic-2-mend") == "solved"
    assert {status for name, status in found.items() if find(name).points} == {"not attempted"}

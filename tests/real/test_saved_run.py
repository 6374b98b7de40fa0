"""Run All, in a real kernel, without lesson 12's data or lesson 13's extra."""

import copy
import json

import nbformat
import pytest
from nbclient import NotebookClient
from nbformat.v4 import new_code_cell

from rlhf_authoring.saved_runs import recorded
from rlhf_course.notebook.checking.catalogue import folder_of
from rlhf_course.notebook.saved_run import LABEL, key_of
from tests.editions import LESSONS, ROOT, edition, path_of

DATA, MODELS = "12_human_preferences", "13_real_language_model"
SAVED_RUNS = sorted(ROOT.glob("rlhf_lessons/*/saved_run.json"))
NO_EXTRA = "import sys; sys.modules.update(torch=None, transformers=None, trl=None)"


def text_of(cell):
    return "".join(o.get("text") or o.get("data", {}).get("text/plain", "") for o in cell.outputs)


def pictures_of(cell):
    return [o.data["image/png"] for o in cell.outputs if "image/png" in o.get("data", {})]


def run_all(lesson, folder, changes, before="", after=()):
    """The learner edition's code cells by id, once run. `changes` maps an id to a new source."""
    notebook = copy.deepcopy(edition(lesson, "notebooks"))
    for cell in notebook.cells:
        cell.source = changes.get(cell.id, cell.source)
    added = [new_code_cell(source, id=f"after-{k}") for k, source in enumerate(after)]
    notebook.cells = [new_code_cell(before), *notebook.cells, *added]
    NotebookClient(notebook, timeout=300, resources={"metadata": {"path": str(folder)}}).execute()
    return {cell.id: cell for cell in notebook.cells if cell.cell_type == "code"}


def tagged(lesson, tag, folder="notebooks"):
    cells = edition(lesson, folder).cells
    return [c for c in cells if c.cell_type == "code" and tag in c.metadata.get("tags", [])]


@pytest.mark.parametrize("saved", SAVED_RUNS, ids=lambda path: path.parent.name)
def test_the_saved_run_is_the_worked_editions(saved):
    (lesson,) = (name for name in LESSONS if name[3:] == saved.parent.name)
    is_current = saved.read_text(encoding="utf-8") == recorded(nbformat.read(path_of(lesson), 4))
    assert is_current, f"run: rlhf-course build {lesson[:2]}"


def test_without_the_extra_results_stay_and_predictions_and_exercises_work(tmp_path):
    worked = {cell.id: cell for cell in nbformat.read(path_of(MODELS), as_version=4).cells}
    *guesses, _ = tagged(MODELS, "guess")
    changes = {cell.id: cell.source.replace('""', '"z"') for cell in guesses}
    changes["answer-mean-pool"] = worked["answer-mean-pool"].source
    ran = run_all(MODELS, tmp_path, changes, before=NO_EXTRA, after=["print(6 * 7)"])

    everything = "".join(map(text_of, ran.values()))
    assert everything.count("`lm` extra") == 1
    saved = json.loads((folder_of(MODELS) / "saved_run.json").read_text(encoding="utf-8"))
    stood_in = {name for name, cell in ran.items() if saved.get(key_of(cell.source))}
    assert stood_in - {tagged(MODELS, "reveal")[-1].id} == {
        name for name, cell in ran.items() if LABEL in text_of(cell)
    }
    assert "then this one, to move" not in everything
    assert text_of(ran["check-mean-pool"]).startswith("Correct")
    assert text_of(ran["check-position-ids"]).startswith("Not attempted")
    assert everything.count("Using your") == 1 and text_of(ran["after-0"]) == "42\n"

    *revealed, waiting = tagged(MODELS, "reveal")
    assert text_of(ran[waiting.id]).startswith("Type your prediction")
    for cell in revealed:
        echo, _, result = text_of(ran[cell.id]).replace(LABEL, "").partition("\n")
        assert (echo, result) == ("You predicted: z", text_of(worked[cell.id]).partition("\n")[2])
    drawn = [name for name in ran if name in worked and pictures_of(worked[name])]
    drawn.remove(waiting.id)
    assert len(drawn) == 5 and all(pictures_of(ran[n]) == pictures_of(worked[n]) for n in drawn)


def test_without_the_data_ones_own_file_is_audited(tmp_path, monkeypatch):
    monkeypatch.setenv("RLHF_COURSE_DATA", str(tmp_path / "empty"))
    header = "prompt,response_a,response_b,winner\n"
    rows = [f"Question {k // 2},A long answer {k}.,No {k},a\n" for k in range(12)]
    (tmp_path / "votes.csv").write_text(header + "".join(rows) + "Why?,x,y,tie\n" * 3, "utf-8")
    (tmp_path / "ties.csv").write_text(header + "Why?,x,y,tie\n" * 2, "utf-8")
    download, *_, own = tagged(DATA, "offline")
    # The data then arrives, and the cells that were stood in for must run again.
    arrived = "datasets.pandalm = datasets.llmfao = datasets.llmbar = list"
    counted = next(c.source for c in edition(DATA).cells if c.source.startswith("def bootstrap"))
    ran = run_all(
        DATA,
        tmp_path,
        {own.id: own.source.replace("None", '"votes.csv"')},
        after=[
            'audit(load_preferences("ties.csv"))',
            f"{arrived}\n{download.source}",
            f"print(get_ipython().transform_cell({counted!r}))",
        ],
    )

    assert "Download these by hand" in text_of(ran[download.id])
    assert LABEL in "".join(map(text_of, ran.values())) and LABEL not in text_of(ran[own.id])
    audited = text_of(ran[own.id])
    assert "Read 12 pairs and 3 ties" in audited and "12 pairs, on 6 prompts" in audited
    assert "the length baseline        100.0%" in audited and "n-grams (loss" in audited
    assert "Read 0 pairs and 2 ties" in text_of(ran["after-0"])
    assert text_of(ran["after-2"]).strip() == counted

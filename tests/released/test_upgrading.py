"""`start` carries a learner's work from the editions of every release into today's."""

import copy
import os
import re
from pathlib import Path

import nbformat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rlhf_course import reuse
from rlhf_course.notebook import notebooks, start
from rlhf_course.notebook.checking.kinds import Checked
from rlhf_course.notebook.reading.fingerprints import blank
from rlhf_course.notebook.reading.sheets import Sheet, read_sheet
from rlhf_course.notebook.reading.upgrading import LEFT_OVER, upgraded
from tests.editions import EXERCISES, UNCHECKED
from tests.grading.services import DOT, WRONG
from tests.grading.simulated import (
    LESSON,
    WRITTEN,
    cell,
    command,
    insert,
    place,
    stripped,
    worked,
    write_folder,
)
from tests.reading.conftest import sheet_of
from tests.released import answered, each_release, lessons, stored, untouched

FILE = f"{LESSON}.ipynb"
each_save = pytest.mark.parametrize("save", [copy.deepcopy, stripped])


@pytest.fixture(autouse=True)
def one_lesson(request, monkeypatch):
    """Most of these tests have no use for copies of the other eighteen."""
    if not request.node.get_closest_marker("long"):
        editions = [path for path in start._editions() if path.stem == LESSON]
        monkeypatch.setattr(start, "_editions", lambda: editions)


def started(folder):
    code, said = command("start", folder, "--no-launch")
    assert code == 0, said
    return said


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def sources(notebook):
    return [each["source"] for each in notebook["cells"]]


def carried(*old):
    return upgraded(list(map(sheet_of, old)))


def saved_in_order(folder, files):
    write_folder(folder, files)
    for second, name in enumerate(files):
        os.utime(folder / name, (1e9 + second, 1e9 + second))
    return folder


@each_release
@each_save
def test_an_untouched_edition_becomes_todays(release, save):
    for lesson in lessons(release):
        assert carried(save(untouched(lesson, release))).cells == blank(lesson)


@each_release
@each_save
def test_every_answer_lands_in_its_own_cell(release, save):
    answers = stored(release, "answers.json")
    for lesson in lessons(release):
        new = Sheet(lesson, carried(save(answered(lesson, release, "My essay."))))
        cells = {each.id: each.source for each in new.notebook.cells}
        today = {each.id for each in blank(lesson)}
        for name in (c["id"] for c in untouched(lesson, release)["cells"] if "answer-" in c["id"]):
            (exercise,) = [e for e in new.exercises if name == f"answer-{e.id}"]
            if name not in today:  # retired, so it is kept at the end
                at_the_end = "\n".join(sources(new.notebook)).partition(LEFT_OVER)[2]
                assert answers.get(name, "My essay.") in at_the_end
            elif isinstance(exercise, Checked):
                assert cells[name] == answers[name]
            else:
                assert new.writing(exercise).text == "My essay."


@pytest.mark.long
@each_release
def test_a_whole_folder_comes_through(release, tmp_path):
    old = {f"{lesson}.ipynb": answered(lesson, release) for lesson in lessons(release)}
    before = contents(write_folder(tmp_path, old))
    assert len(started(tmp_path).splitlines()) <= 4
    assert contents(tmp_path / start.EARLIER) == before
    for name in old:
        nbformat.validate(nbformat.read(tmp_path / name, as_version=4))
        assert read_sheet(tmp_path / name).is_current()
    report = command("progress", tmp_path)[1]
    asked = {name.removeprefix("answer-") for name in stored(release, "answers.json")}
    still_set = asked & {exercise.id for exercise in EXERCISES}
    assert len(re.findall("^  solved ", report, re.M)) == len(still_set - UNCHECKED)
    after = contents(tmp_path)
    assert "0 copied, 0 updated" in started(tmp_path) and contents(tmp_path) == after


@each_release
def test_the_answer_mended_last_counts_before_and_after(release, tmp_path, capsys):
    full, mended = answered(LESSON, release), untouched(LESSON, release)
    where = place(full, "answer-pair-accuracy")
    mended["cells"][where]["source"] = right = full["cells"][where]["source"]
    full["cells"][where]["source"] = WRONG
    saved_in_order(tmp_path, {FILE: full, "my old copy.ipynb": mended})

    def told():
        reuse("pair-accuracy", "preference-loss", folder=tmp_path)
        lines = command("progress", tmp_path)[1].splitlines()
        return capsys.readouterr().out.count(": yours"), [
            x for x in lines if x.startswith("  solved")
        ]

    before = told()
    assert "Work that has no place any more is at the end of 01" in started(tmp_path)
    assert told() == before and before[0] == 2 and len(before[1]) >= 4
    assert sorted(path.name for path in tmp_path.glob("*.ipynb")) == [FILE]
    text = sources(notebooks.read(tmp_path / FILE))
    assert right in text[: text.index(LEFT_OVER)] and WRONG in text[-1]


@each_release
def test_added_cells_stay_beside_their_neighbours_with_all_that_they_hold(release):
    helper = cell("def half(x): return x / 2") | {"execution_count": 7}
    note = cell("See ![](attachment:a)", "markdown") | {"attachments": {"a": {"image/png": DOT}}}
    old = insert(insert(answered(LESSON, release), "answer-preference-loss", helper), None, note)
    new = carried(old)
    above = new.cells[place(new, "answer-preference-loss") - 1]
    assert (above.source, above.execution_count) == (helper["source"], 7)
    assert new.cells[-1].attachments == note["attachments"]


def test_a_changed_set_up_cell_imports_from_where_the_figures_now_are():
    for release in (1, 2):
        old = untouched(LESSON, release)
        next(c for c in old["cells"] if c["cell_type"] == "code")["source"] += "\nimport math"
        (theirs,) = [source for source in sources(carried(old)) if "import math" in source]
        names = {}
        exec(theirs, names)
        assert names["draw"].__name__ == "rlhf_lessons.reward_models.figures"


def test_a_prediction_stays_with_its_question():
    old = untouched(LESSON, 2)
    first, second, *_ = (i for i, c in enumerate(old["cells"]) if "guess" in str(c["metadata"]))
    for index in (first, second):
        old["cells"][index]["source"] = old["cells"][index]["source"].replace('""', '"b"')
    old["cells"][second - 1]["source"] = question = "**Prediction 2.** Gone?\n\n- (a) No\n- (b) Yes"
    old["cells"][second - 1]["id"] = notebooks.cell_id(question)
    new = carried(old)
    guesses = [c.source[:18] for c in new.cells if "guess" in notebooks.tags_of(c)]
    assert guesses[:2] == ['prediction_1 = "b"', 'prediction_2 = "" ']
    assert sources(new)[-2] == question and 'prediction_2 = "b"' in sources(new)[-1]


def test_an_answer_keeps_the_given_lines_that_it_needs():
    given = "unit = 2\nunused = 3\nscale = unit / 2"
    old = insert(
        untouched(LESSON, 2), "task-pair-accuracy", cell(given) | {"id": notebooks.cell_id(given)}
    )
    old["cells"][place(old, "answer-pair-accuracy")]["source"] = (
        "def pair_accuracy(a, b): return scale"
    )
    (borrowed,) = [source for source in sources(carried(old)) if "unit = 2" in source]
    assert borrowed.endswith("unit = 2\nscale = unit / 2")


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.data(), st.sampled_from([1, 2]), st.sampled_from([copy.deepcopy, stripped]))
def test_nothing_typed_anywhere_is_lost_and_a_second_upgrade_changes_nothing(data, release, save):
    copies, typed = [], []
    for _ in range(data.draw(st.integers(1, 2))):
        copies.append(old := answered(LESSON, release))
        for how in data.draw(
            st.lists(st.sampled_from(["code", "markdown", "edit", "cut"]), max_size=6)
        ):
            index = data.draw(st.integers(0, len(old["cells"]) - 1))
            word = f"mine_{len(typed)}_"
            if how == "edit":
                old["cells"][index]["source"] += f"\n{word}"
            elif how != "cut":
                old["cells"].insert(index, cell(word, how))
            elif "mine_" not in old["cells"][index]["source"]:
                del old["cells"][index]
            typed += [word] * (how != "cut")
    new = carried(*map(save, copies))
    assert [word for word in typed if word not in "".join(sources(new))] == []
    assert len({each.id for each in new.cells}) == len(new.cells)
    assert [word for word in typed if word not in "".join(sources(carried(new)))] == []


def test_a_kill_at_any_step_loses_nothing(tmp_path, monkeypatch):
    files = {FILE: answered(LESSON, 2, "First."), "copy.ipynb": answered(LESSON, 1, "Second.")}
    whole = saved_in_order(tmp_path / "whole", files)
    started(whole)
    for last_step in range(4):  # two files are kept, one is written and one is removed
        folder, steps = saved_in_order(tmp_path / str(last_step), files), iter(range(last_step))

        def mortal(method, steps=steps):
            def step(*arguments):
                if next(steps, None) is None:
                    raise KeyboardInterrupt
                return method(*arguments)

            return step

        with monkeypatch.context() as patch:
            for name in ("replace", "unlink"):
                patch.setattr(Path, name, mortal(getattr(Path, name)))
            assert command("start", folder, "--no-launch")[0] == 130
        started(folder)
        assert contents(whole / start.EARLIER).items() <= contents(folder / start.EARLIER).items()
        assert sources(notebooks.read(folder / FILE)) == sources(notebooks.read(whole / FILE))


def test_what_is_not_an_earlier_edition_is_left_alone(tmp_path):
    later = worked()
    later["metadata"]["rlhf_course"] |= {"format": notebooks.FORMAT + 1, "edition": "later"}
    trials = {"cells": [cell(f'{WRONG}\ncheck("pair-accuracy", pair_accuracy)')]}
    before = contents(write_folder(tmp_path, {FILE: later, "trials.ipynb": trials}))
    assert "comes from a later release" in started(tmp_path) and contents(tmp_path) == before


def test_a_file_kept_earlier_is_not_overwritten(tmp_path):
    for essay in ("One.", "Two."):
        started(write_folder(tmp_path, {FILE: answered(LESSON, 2, essay)}))
    kept = sorted(contents(tmp_path / start.EARLIER).values())
    assert b"One." in kept[0] and b"Two." in kept[1]
    assert f"`{WRITTEN}`:**\n\nTwo." in "".join(sources(notebooks.read(tmp_path / FILE)))

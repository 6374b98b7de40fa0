"""Written answers: found by their marks in format 2, and through the ledger in format 1."""

import pytest

from rlhf_course.notebook import notebooks
from rlhf_course.notebook.checking.catalogue import find, lessons
from rlhf_course.notebook.checking.kinds import Checked
from rlhf_course.notebook.reading import fingerprints
from rlhf_course.notebook.reading.writing import ELSEWHERE, UNMARKED
from tests import released
from tests.editions import LESSONS
from tests.grading.simulated import ESSAY, LESSON, WRITTEN, cell, insert, place, stripped, untouched

from .conftest import sheet_of

each_save = pytest.mark.parametrize("save", [dict, stripped])
each_format = pytest.mark.parametrize("blank", [untouched, released.untouched], ids=["2", "1"])
BADGE = '<a href="https://colab.research.google.com/x"><img src="https://x/colab-badge.svg"/></a>'


def texts(notebook):
    sheet = sheet_of(notebook)
    found = [sheet.writing(e) for e in sheet.exercises if not isinstance(e, Checked)]
    return [each.text for each in found if each]  # an old edition lacks the newer exercises


def text(notebook):
    return sheet_of(notebook).writing(find(WRITTEN)).text


def answered(notebook):
    for each in notebook["cells"]:
        each["source"] = each["source"].replace(notebooks.WRITTEN_STUB, ESSAY)
    return notebook


@pytest.fixture
def without_editions(monkeypatch, tmp_path):
    """As after a later week's hand-out is installed, which lacks this week's lessons."""
    monkeypatch.setattr(fingerprints, "edition_path", lambda lesson: tmp_path / f"{lesson}.ipynb")
    caches = fingerprints.blank, fingerprints._handed_out
    for each in caches:
        each.cache_clear()
    yield
    for each in caches:
        each.cache_clear()


@each_save
@pytest.mark.parametrize("lesson", LESSONS)
def test_reworded_prose_is_no_answer(save, lesson):
    notebook = untouched(lesson)
    for each in notebook["cells"]:
        if each["cell_type"] == "markdown" and not each["id"].startswith(("answer-", "end-")):
            each["source"] += " Reworded."
    assert not any(texts(save(notebook)))
    assert set(texts(save(answered(notebook)))) <= {ESSAY}


@each_save
@each_format
def test_a_lesson_is_read_where_its_edition_is_not_installed(without_editions, save, blank):
    for lesson in LESSONS[:14]:
        assert not any(texts(save(blank(lesson))))
        assert set(texts(save(answered(blank(lesson))))) <= {ESSAY}


@each_save
@each_format
def test_a_hint_or_a_badge_is_no_answer(save, blank):
    notebook = blank(LESSON)
    below = place(notebook, f"answer-{WRITTEN}") + 1
    notebook["cells"][below:below] = [cell(f'hint("{WRITTEN}")'), cell(""), cell(" ", "markdown")]
    notebook["cells"].insert(0, cell(BADGE, "markdown"))
    assert text(save(notebook)) == ""


@each_save
def test_all_between_the_marks_is_the_answer_and_nothing_else(save):
    notebook = insert(
        answered(untouched()), f"end-{WRITTEN}", cell("2 + 2"), cell("So.", "markdown")
    )
    insert(notebook, None, cell("A note to myself", "markdown"))
    assert text(save(notebook)) == f"{ESSAY}\n\n2 + 2\n\nSo."
    assert text(save(insert(untouched(), None, cell("A note to myself", "markdown")))) == ""


def test_pictures_and_outputs_come_with_the_answer():
    output = {"output_type": "stream", "name": "stdout", "text": "4"}
    picture = cell("![](attachment:a.png)", "markdown") | {"attachments": {"a.png": {}}}
    notebook = insert(untouched(), f"end-{WRITTEN}", picture, cell("2 + 2") | {"outputs": [output]})
    first, second = sheet_of(notebook).writing(find(WRITTEN)).cells
    assert "a.png" in first.attachments and second.outputs == [output]


@each_save
@pytest.mark.parametrize(
    "opening", ["__Answer to `{}`:__ ", "**Answer to {}:**\n", "Answer to {}: "]
)
def test_an_editor_may_rewrite_the_marks(save, opening):
    notebook = untouched()
    index = place(notebook, f"answer-{WRITTEN}")
    notebook["cells"][index]["source"] = f"{opening.format(WRITTEN)}{ESSAY}"
    notebook["cells"][index + 1]["source"] = f"_End of the answer to `{WRITTEN}`._"
    assert text(save(notebook)) == ESSAY


@each_save
def test_merged_cells_lend_an_answer_none_of_the_lessons_prose(save):
    notebook = untouched()
    index = place(notebook, f"task-{WRITTEN}")
    merged = "\n\n".join(each["source"] for each in notebook["cells"][index : index + 3])
    notebook["cells"][index : index + 3] = [cell(f"{merged}\n\n## The lesson goes on", "markdown")]
    assert text(save(notebook)) == ""
    assert text(save(answered(notebook))) == ESSAY


@each_save
@pytest.mark.parametrize("gone", ["opening", "closing", "both", "closing, to the end"])
def test_the_marker_is_told_when_a_mark_is_gone(save, gone):
    notebook = answered(untouched())
    index = place(notebook, f"answer-{WRITTEN}")
    if gone in ("opening", "both"):
        notebook["cells"][index]["source"] = ESSAY
    if gone != "opening":
        closing = notebook["cells"].pop(index + 1)
        notebook["cells"] += [closing] * gone.endswith("end")
    is_as_format_1 = gone == "both" and save is stripped
    assert text(save(notebook)) == (ESSAY if is_as_format_1 else f"{UNMARKED}\n\n{ESSAY}")


@pytest.mark.parametrize("where", ["in its cell", "in the next"])
def test_text_just_below_the_closing_mark_is_shown(where):
    notebook = untouched()
    index = place(notebook, f"end-{WRITTEN}")
    if where == "in its cell":
        notebook["cells"][index]["source"] += f"\n\n{ESSAY}"
    else:
        notebook["cells"].insert(index + 1, cell(ESSAY, "markdown") | {"id": "0a1b-2c3d"})
    assert text(notebook) == f"{ELSEWHERE}\n\n{ESSAY}"


@each_save
@pytest.mark.parametrize("where", ["below", "as a comment", "in the task", "at the end"])
def test_in_format_1_an_answer_in_another_place_is_not_called_blank(save, where):
    notebook = released.untouched(LESSON)
    index = place(notebook, f"answer-{WRITTEN}")
    if where == "in the task":
        notebook["cells"][index - 1]["source"] += f"\n\n{ESSAY}"
    else:
        added = cell(f"# {ESSAY}") if where == "as a comment" else cell(ESSAY, "markdown")
        notebook["cells"].insert(10**6 if where == "at the end" else index + 1, added)
    assert ESSAY in text(save(notebook))


@each_save
def test_in_format_1_a_paragraph_of_an_older_edition_is_no_answer(save):
    old = (
        "This fit is slightly overconfident, and one to other pairs could err the other way. By "
        "the usual tests, this is a good reward model. Now show it something that the reference "
        "policy would almost never write."
    )
    notebook = released.untouched(LESSON)
    assert old not in str(notebook)
    notebook["cells"].insert(place(notebook, f"answer-{WRITTEN}") + 1, cell(old, "markdown"))
    assert text(save(notebook)) == ""
    assert text(save(answered(notebook))) == ESSAY


def test_every_written_exercise_has_its_marks():
    for lesson in LESSONS:
        page = "\n".join(each["source"] for each in untouched(lesson)["cells"])
        for exercise in (e for e in lessons()[lesson] if not isinstance(e, Checked)):
            marks = (notebooks.OPENING, notebooks.WRITTEN_STUB, notebooks.CLOSING)
            assert "\n".join(marks).format(*[exercise.id] * 2) in page.replace("\n\n", "\n")

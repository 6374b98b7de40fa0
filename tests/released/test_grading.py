"""Notebooks and gradebooks of every release keep their marks."""

import pytest

from tests.editions import UNCHECKED
from tests.grading.services import download, grade, mark, packed
from tests.grading.simulated import (
    ESSAY,
    LESSON,
    by_student,
    page,
    stripped,
    table,
    write_folder,
)
from tests.released import answered, each_release, lessons, stored, unpack, untouched

pytestmark = pytest.mark.long


@each_release
def test_each_right_answer_gets_the_marks_that_its_release_gave(release, tmp_path):
    files = {f"ada/{lesson}.ipynb": answered(lesson, release) for lesson in lessons(release)}
    files |= {f"bo/{n}.ipynb": stripped(untouched(n, release)) for n in lessons(release)}
    grade(write_folder(tmp_path / "in", files), tmp_path / "out", "--jobs", 2)
    rows = table(tmp_path / "out", "exercises.csv")
    now = {row["exercise"]: row["score"] for row in rows if row["student"] == "ada"}
    then = {name: score for name, score in stored(release, "marks.json").items() if score}
    assert len(then) > 50 and {name: now[name] for name in then} == then
    was_set = {cell["id"] for n in lessons(release) for cell in untouched(n, release)["cells"]}
    for row in rows:
        if row["student"] == "bo" and row["max_score"] != "0":
            is_new = f"answer-{row['exercise']}" not in was_set
            assert row["status"] == ("missing" if is_new else "not attempted")
    assert UNCHECKED.isdisjoint(then)


@each_release
def test_a_gradebook_opens_whole_and_is_copied_first(release, tmp_path):
    out = unpack(release, tmp_path) / "out"
    database = (out / "formgrader/gradebook.db").read_bytes()
    names = ("grades.csv", "exercises.csv", "totals.csv")
    before = {name: table(out, name) for name in names}
    posted = [row for row in table(out, "canvas.csv") if row[LESSON]]
    assert [row[LESSON] for row in posted] == ["9", "8", "0"]

    mark(out)
    assert (out / f"formgrader/gradebook-format-{release}.db").read_bytes() == database
    assert {name: table(out, name) for name in names} == before
    assert table(out, "canvas.csv") == posted
    assert "Say &lt;why&gt;." in page(out, "lovelace-ada") and ESSAY in page(out, "okafor-ben")
    assert len(list(out.glob("feedback/*"))) == 4
    assert list(packed(out / "canvas-feedback.zip")) == ["lovelaceada_LATE_41_900_feedback.ipynb"]

    said = grade(tmp_path / "download.zip", out)  # which flags no mark, and is no news
    assert "Replaced" not in said and "may be the newer" not in said
    assert table(out, "totals.csv") == before["totals.csv"] and table(out, "canvas.csv") == posted


def test_what_the_first_release_got_wrong_is_not_carried_on(tmp_path):
    out = unpack(1, tmp_path) / "mistaken"

    def totals():
        return {name: row[LESSON] for name, row in by_student(out, "canvas.csv").items()}

    again = {"7-5 - Bo Li - Mar 3, 2026 959 AM/a.ipynb": answered(LESSON, 1, essay="")}
    assert "An earlier run did not finish" in grade(download(tmp_path, again), out)
    assert {"Cy", "Di"}.isdisjoint(totals())
    grade(tmp_path / "mistaken.zip", out)
    assert totals() == {"Points Possible": "9", "Bo Li": "8", "Cy": "7", "Di": "0"}
    assert "worked edition" in by_student(out)["Ada"]["notes"] and "Kept." in page(out, "bo-li")

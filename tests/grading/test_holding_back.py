"""No mark goes back while anything that the grader was given speaks against it."""

import pytest

from rlhf_course.notebook.notebooks import CourseError
from rlhf_staff.roster import read_roster, speaks_for

from .services import Canvas, download, grade, mark, refused, scoring, text_file, worksheet
from .simulated import as_bytes, by_student, command, table, write_folder

ADA_IN_MOODLE = "Ada Lovelace_7101_assignsubmission_file/a.ipynb"
ADA_IN_CANVAS = "lovelaceada_41_900_a.ipynb"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.mark.parametrize(
    ("heading", "cell", "speaks"),
    [
        ("Status", "Submitted for grading", True),
        ("Status", "Draft (not submitted)", True),
        ("Status", "No submission - Extension granted until: Friday", True),
        ("Status", "Zur Bewertung abgegeben", True),
        ("Last modified (submission)", "Monday, 2 March 2026", True),
        ("Week 1 [Total Pts: 9]", "Needs Grading", True),
        ("Notes", "Excused, in hospital", True),
        ("Abgegeben", "ja", True),
        ("Remarque", "Dispensée", True),
        ("Abgegeben", "nein", False),
        ("Status", "No submission", False),
        ("Status", "No submission - Assignment is overdue by: 2 days", False),
        ("Last modified (submission)", "-", False),
        ("Notes", "Not submitted", False),
        ("Programme", "Physics", False),
    ],
)
def test_what_a_cell_says_of_missing_work(heading, cell, speaks):
    assert speaks_for(heading, cell) == speaks


def test_work_that_moodle_has_and_the_download_lacks_gets_no_zero(tmp_path, out):
    rows = (
        "7101,Ada Lovelace,Submitted",
        "7102,Bo Li,Submitted for grading",
        "7103,Cy,No submission",
    )
    roster = worksheet(tmp_path, *(f"Participant {row}," for row in rows))
    said = grade(download(tmp_path, {ADA_IN_MOODLE: scoring(7)}), out, "--roster", roster)
    assert 'Bo Li (the roster has "Submitted for grading" under "Status")' in said
    assert [row["Grade"] for row in table(out, "moodle.csv")] == ["7", "", "0"]
    mark(out, "--zero", "Bo Li")
    assert [row["Grade"] for row in table(out, "moodle.csv")] == ["7", "0", "0"]


def test_a_newer_file_that_cannot_be_read_holds_the_old_mark_back(tmp_path, out):
    week = "--roster", Canvas(tmp_path, Week_1=9).export(), "--assignment", "week 1"
    grade(download(tmp_path, {ADA_IN_CANVAS: scoring(6)}), out, *week)
    assert by_student(out, "canvas.csv")["Lovelace, Ada"]["Week 1 (700)"] == "6"
    said = grade(
        download(tmp_path, {"lovelaceada_41_950_a.ipynb": as_bytes(scoring(7))[:999]}), out
    )
    assert "newer for: Lovelace, Ada" in said and "Lovelace, Ada" not in by_student(
        out, "canvas.csv"
    )

    late = {"user41/a.ipynb": scoring(7), "user42/a.ipynb": scoring(7)}
    said = grade(write_folder(tmp_path / "late", late), out)
    assert by_student(out, "canvas.csv")["Lovelace, Ada"]["Week 1 (700)"] == "7"
    assert "Send each their page: Okafor, Ben" in said


def test_a_title_that_canvas_would_drop_is_refused(tmp_path, out):
    source = download(tmp_path, {ADA_IN_CANVAS: scoring(7)})
    assert "drops it" in refused("grade", source, "--out", out, "--assignment", "RLHF Final Points")


def test_two_rows_never_become_one_student(tmp_path):
    roster = read_roster(text_file(tmp_path, "Name,Surname\nAda,Lovelace\nAda,Byron"))
    assert [entry.name for entry in roster] == ["Ada Lovelace", "Ada Byron"]
    namesakes = text_file(tmp_path, "Name,Matrikel\nLi Wei,1001\nLi Wei,1002")
    with pytest.raises(CourseError, match='two rows for "Li Wei".*"Matrikel"'):
        read_roster(namesakes)
    assert [e.number for e in read_roster(namesakes, {"matrikel": "ID number"})] == ["1001", "1002"]


def test_a_worksheet_in_german_is_named_and_can_be_translated(tmp_path, out):
    header = 'ID,"Vollständiger Name",Status,Bewertung'
    roster = text_file(tmp_path, f"{header}\nTeilnehmer/in7101,Ada Lovelace,Abgegeben,\n")
    source = download(tmp_path, {ADA_IN_MOODLE: scoring(7)})
    assert '"Vollständiger Name"' in refused("grade", source, "--out", out, "--roster", roster)
    columns = "ID=Identifier", "Vollständiger Name=Full name", "Bewertung=Grade"
    grade(source, out, "--roster", roster, *(f"--column={column}" for column in columns))
    assert table(out, "moodle.csv")[0]["Bewertung"] == "7"


def test_an_exam_draws_its_seed_once_and_keeps_it(tmp_path):

    roster, seeds = text_file(tmp_path, "Name\nAda\n"), []
    for folder in ("first", "first", "second"):
        code, said = command("quiz", "04", "--roster", roster, "--out", tmp_path / folder)
        seeds.append((tmp_path / folder / "key-seed.txt").read_text().strip())
        assert code == 0 and seeds[-1] not in said
    assert seeds[0] == seeds[1] != seeds[2]


def test_a_note_in_canvas_speaks_and_another_assignments_excuse_does_not(tmp_path, out):
    lines = [
        "Student,ID,SIS Login ID,Notes,Week 1 (7),Week 2 (8)",
        "Points Possible,,,,9,9",
        '"Lovelace, Ada",41,a,,,',
        "Bo,42,b,extension until Friday,,",
        "Cy,43,c,,,EX",
    ]
    roster, source = (
        text_file(tmp_path, "\n".join(lines)),
        download(tmp_path, {ADA_IN_CANVAS: scoring(7)}),
    )
    assert 'Bo (the roster has "extension' in grade(
        source, out, "--roster", roster, "--assignment", "Week 1"
    )
    marks = {name: row["Week 1 (7)"] for name, row in by_student(out, "canvas.csv").items()}
    assert marks == {"Points Possible": "9", "Cy": "0", "Lovelace, Ada": "7"}


def test_a_translated_worksheet_needs_its_status(tmp_path, out):
    rows = "Participant7101,Ada Lovelace,Remis,\nParticipant7102,Bo Li,Remis,"
    roster = text_file(tmp_path, f"Identifiant,Nom,Statut,Note\n{rows}")
    columns = "Identifiant=Identifier", "Nom=Full name", "Note=Grade"
    options = "--roster", roster, *(f"--column={column}" for column in columns)
    source = download(tmp_path, {ADA_IN_MOODLE: scoring(7)})
    assert '"Statut"' in refused("grade", source, "--out", out, *options)
    grade(source, out, *options, "--column=Statut=Status")
    assert [row["Note"] for row in table(out, "moodle.csv")] == ["7", ""]


def test_a_shared_address_does_not_make_two_rows_one_student(tmp_path):
    rows = "Li Wei,office@example.org,1\nLi Wei,office@example.org,2"
    with pytest.raises(CourseError, match='two rows for "Li Wei"'):
        read_roster(text_file(tmp_path, f"Name,Email,Matrikel\n{rows}"))
    assert len(read_roster(text_file(tmp_path, f"Name,Email,Section\n{rows}"))) == 1

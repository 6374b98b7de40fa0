"""How Canvas names a student's files, and what goes back: a gradebook, and files of feedback.

Canvas takes a blank cell as an order to clear the mark, and leaves alone a student with no row.
"""

import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rlhf_course.notebook.checking.catalogue import number_of
from rlhf_course.notebook.notebooks import CourseError

from ..roster import Entry
from .common import Held, Origin, Student, points_of

if TYPE_CHECKING:
    from ..reports import Report
    from ..students import ClassList

# name_[LATE_]userid_fileid_filename, or with anon_ and a code when grading is anonymous.
_NAME = re.compile(
    r"(?P<prefix>(?:(?P<name>.*?)_)??(?P<late>(?i:LATE)_)?(?P<id>(?<=_)\d+|anon_[A-Za-z0-9]+)_"
    r"(?:(?P<file>\d+)_)?)(?(file).+|(?:text|link)\.html)"
)
_WHO = ["Student", "ID", "SIS User ID", "SIS Login ID", "Section"]
_COMPUTED = re.compile(r"(?:Current|Final) (?:Score|Points|Grade)|Override (?:Score|Grade|Status)")


def origin_of(name: str) -> Origin | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    student = Student(found["name"] or found["id"], "canvas", found["id"])
    prefix = found["prefix"] if found["file"] else ""
    own = name.removeprefix(found["prefix"])
    # Canvas adds a number to the name of a file that it has had before.
    names = own, re.sub(r"-\d+(?=\.\w+$)", "", own)
    return Origin(student, int(found["file"] or 0), bool(found["late"]), prefix, own_names=names)


def files_among(names: Iterable[str]) -> dict[int, str]:
    """By Canvas's id for each file, which is the same in the anonymous download and the named."""
    origins = ((origin_of(name.partition("/")[0]), name) for name in names)
    return {origin.order: name for origin, name in origins if origin and origin.prefix}


def refuse_title(title: str) -> None:
    if found := _COMPUTED.search(title):
        raise CourseError(
            f'Canvas takes a column with "{found[0]}" in its name for one that it computes, and '
            "drops it from an import. Rename the assignment there, and give that as --assignment."
        )


def is_assignment(heading: str) -> bool:
    """As opposed to a column of notes, say, which has no id."""
    return bool(re.search(r" \(\d+\)$", heading))


def heading_for(columns: Iterable[str], title: str) -> str | None:
    """An assignment's heading in Canvas's gradebook, which has an id in brackets after the title."""
    pattern = re.compile(rf"{re.escape(title)}(?: \(\d+\))?", re.I)
    headings = [heading for heading in columns if pattern.fullmatch(heading)]
    if len(headings) > 1:
        raise CourseError(
            f'the roster has the columns "{headings[0]}" and "{headings[1]}". '
            "Give one of those, id and all, as --assignment."
        )
    return headings[0] if headings else None


def under(columns: Mapping[str, str], title: str) -> str | None:
    heading = heading_for(columns, title)
    return None if heading is None else columns[heading]


class Import:
    """The lines of canvas.csv. A student has one only if every mark on it is final."""

    def __init__(self, due: Sequence[str], class_list: "ClassList") -> None:
        self._list, self._held = class_list, Held("Canvas")
        self._columns = {lesson: points_of([lesson]) for lesson in due}
        if class_list.assignment:
            self._columns = {class_list.assignment: points_of(due)}

    def header(self) -> list[list[Any]]:
        known = {heading for entry in self._list.roster for heading in entry.marks}
        headings = [heading_for(sorted(known), title) or title for title in self._columns]
        return [[*_WHO, *headings], ["Points Possible", "", "", "", "", *self._columns.values()]]

    def line(self, report: "Report") -> list[Any] | None:
        entry = report.entry or Entry(report.label, ())
        names = report.listed.names if report.listed else []
        ids = [name.number for name in names if name.system == "canvas" and name.number.isdigit()]
        marks: list[tuple[float | str | None, bool]] = [
            ("EX" if row.excused else row.total if row.final else None, bool(row.record))
            for row in report.rows
        ]
        if self._list.assignment:
            marks = [("EX" if report.excused else report.total, report.handed_in)]
        for column, (mark, handed_in) in zip(self._columns, marks, strict=True):
            holds = under(entry.marks, column) or ""
            if mark is None or not self._held.allows(entry.name, holds, mark, handed_in):
                return None
        canvas_id = entry.canvas_id or next(iter(ids), "")
        who = [entry.name, canvas_id, entry.number, entry.login, entry.section]
        return [*who, *(mark for mark, _ in marks)]

    def warnings(self) -> list[str]:
        said, title = self._held.warnings(), self._list.assignment
        if title and self._list.points and under(self._list.points, title) is None:
            said.append(
                f'The roster has no column "{title}", so its excuses and marks are unknown. '
                "Check the name, or export the gradebook again."
            )
        for column, points in self._columns.items():
            said += self._held.scale(under(self._list.points, column) or "", points)
        return said


def _verbatim(text: str) -> str:
    """An indented block, in which Markdown reads nothing."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def _feedback_cells(report: "Report") -> Iterator[str]:
    yield "# Your marks\n\n" + _verbatim(report.title)
    if len(report.rows) > 1:
        yield f"In all: **{report.total:g} / {report.max_total}**"
    for row in report.rows:
        yield f"## `{row.lesson}`: {row.standing}\n\n{_verbatim(row.provenance)}"
        for mark in row.marks if row.record else ():
            yield f"### {number_of(mark.exercise)} {mark.exercise.title}: {mark.standing}"
            # Writing has a cell to itself, so that Jupyter shows it as its author saw it.
            yield _verbatim(mark.result.answer) if mark.automatic else mark.result.answer
            yield _verbatim(mark.verdict)
            yield mark.remark
            yield mark.comment and f"**Your marker says:**\n\n{mark.comment}"


def _as_notebook(report: "Report") -> bytes:
    sources = filter(None, _feedback_cells(report))
    cells = [{"cell_type": "markdown", "metadata": {}, "source": source} for source in sources]
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook).encode("utf-8")


def _as_zip(page: str) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("feedback.html", page)
    return buffer.getvalue()


def feedback(report: "Report", page: str) -> tuple[str, bytes] | None:
    """A file for Re-Upload Submissions. Canvas gives it the name of the one that it answers.

    So it has to be of that file's kind, or the student could not open it.
    """
    deliveries = reversed(report.listed.deliveries) if report.listed else ()
    files = next((d.returnable for d in deliveries if d.returnable), [])
    for suffix in (".ipynb", ".zip"):
        for top in (name.partition("/")[0] for name in files):
            if top.lower().endswith(suffix) and (origin := origin_of(top)):
                content = _as_notebook(report) if suffix == ".ipynb" else _as_zip(page)
                return f"{origin.prefix}feedback{suffix}", content
    return None

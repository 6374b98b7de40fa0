"""How Moodle names a student's files, and what goes back: its worksheet, and a zip of feedback."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..roster import Table, entry_of
from .common import Held, Origin, Student, cell

if TYPE_CHECKING:
    from ..reports import Report

# Full Name_participantid_assignsubmission_file, as a folder or as a file name's start.
# A group has its own name and id there, and those in no group are a group without an id.
_NAME = re.compile(r"(?P<name>.+?)(?:_(?P<id>\d+))?_assignsubmission_(?:file_)?(?P<own>.+)")
# An apostrophe in one of these would be imported as a change.
_READ_BACK = ("Identifier", "Grade", "Last modified (grade)", "Feedback comments")


def origin_of(name: str) -> Origin | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    return Origin(Student(found["name"], "moodle", found["id"] or ""), own_names=(found["own"],))


class Worksheet:
    """Only final marks are filled in. Moodle passes over a grade that is blank or unchanged."""

    def __init__(self, table: Table, points: int) -> None:
        self._table, self._points, self._held = table, points, Held("Moodle")
        self._grade = table.column("Grade") or 0
        self._rows = {
            entry.moodle_id: [*row, *[""] * len(table.header)][: len(table.header)]
            for row in table.rows
            if (entry := entry_of(table, row)) and entry.moodle_id
        }

    def fill(self, report: "Report") -> None:
        if report.entry and report.total is not None and report.entry.moodle_id in self._rows:
            row = self._rows[report.entry.moodle_id]
            holds = row[self._grade].strip()
            if self._held.allows(report.entry.name, holds, report.total, report.handed_in):
                row[self._grade] = cell(report.total)

    def lines(self) -> Iterator[list[str]]:
        yield [heading.strip() for heading in self._table.header]
        as_is = set(map(self._table.column, _READ_BACK))
        for row in self._rows.values():
            yield [text if i in as_is or text == "-" else cell(text) for i, text in enumerate(row)]

    def warnings(self) -> list[str]:
        column = self._table.column("Maximum Grade")
        if column is None and self._table.column("Scale") is not None:
            return ["The assignment has a scale in Moodle, which takes no points. Change its type."]
        out_of = next(iter(self._rows.values()))[column].strip() if column else ""
        return [*self._held.scale(out_of, self._points), *self._held.warnings()]


def feedback(report: "Report", page: str) -> tuple[str, bytes] | None:
    """Moodle goes by the number alone, so it must be the worksheet's: a download's may be a group's."""
    if not report.entry or not report.entry.moodle_id:
        return None
    name = " ".join(re.findall(r"[^\W_]+", report.title)) or "Participant"
    return f"{name}_{report.entry.moodle_id}_assignsubmission_file_feedback.html", page.encode()

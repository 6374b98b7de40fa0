"""Read a class list."""

import csv
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

from rlhf_course.data.headers import Header, find_header
from rlhf_course.notebook.notebooks import CourseError

MAX_BYTES = 20_000_000

# What gradebooks call each column, without case, spaces or punctuation.
_HEADINGS = {
    "name": "student name fullname studentname students",
    "first": "firstname givenname forename first",
    "last": "lastname surname familyname last",
    "id": "id canvasuserid",
    "participant": "identifier",
    "number": "sisuserid idnumber studentid sid studentnumber orgdefinedid matriculationnumber",
    "login": "sisloginid username login loginid userid netid",
    "email": "email emailaddress",
    "section": "section sections",
    "group": "group groupname team",
}
_COLUMN = {word: column for column, words in _HEADINGS.items() for word in words.split()}
_IDS = ("login", "email", "number", "id", "participant")
# What else `--column` can say of a heading: the columns of Moodle's worksheet that we read.
_OF_A_WORKSHEET = ("status", "grade", "maximumgrade", "lastmodifiedgrade", "feedbackcomments")
COLUMN_ADVICE = (
    'Say which is which, as in --column "HEADING=Full name". A column may also be First name, '
    "Last name, Username, Email, ID number or Group, or Moodle's Identifier, Status or Grade."
)
# Rows that Canvas and spreadsheets add.
_NOT_STUDENTS = {"pointspossible", "studenttest", "teststudent", "total", "average"}
_EXCUSE = re.compile(r"ex|excused|exempt(ed)?", re.I)
# The stems of "handed in" and "excused" in German, French, Spanish, Portuguese, Italian, Dutch,
# the Nordic languages, Polish, Russian, Chinese, Japanese and Korean.
_ABROAD = (
    r"\b(abgegeben|abgabe|eingereicht|entschuldigt|befreit|remis|rendu|déposé|dispens|excusé|entreg"
    r"|enviad|exent|isent|consegn|inviat|esonerat|ingelever|ingediend|vrijgest|inlämn|aflever"
    r"|levert|palaut|przesłan|oddan|сдан|отправлен|освобожд)|提交|已交|提出|免除|제출"
)
_NOTHING = re.compile(
    r"|-|0|no|none|false|n/a|missing|active|enrolled|(no|not|un)[ _]?(submi\w+|handed in|attempt)"
    r"( - (assignment is overdue by: .*|graded|not marked))?( -)?|nein|non|não|nee|nej|nei|nie|нет",
    re.I,
)
_ABOUT_HANDING_IN = re.compile(
    rf"^status$|submi|online text|hand(ed)?.in|exten|excus|exempt|{_ABROAD}", re.I
)
_HANDED_IN = re.compile(
    r"\b(submitted|(handed|turned) in|needs (grading|marking)|in progress|extension|excused|exempt)\b"
    rf"|{_ABROAD}",
    re.I,
)


@dataclass(frozen=True)
class Entry:
    """One student on the roster. `spellings` is every text that may name their folder.

    `marks` has their cell in each column that is not about who they are.
    """

    name: str
    spellings: Sequence[str]
    canvas_id: str = ""
    moodle_id: str = ""
    number: str = ""
    login: str = ""
    section: str = ""
    group: str = ""
    marks: dict[str, str] = field(default_factory=dict)

    @property
    def is_named(self) -> bool:
        """A roster of ids alone, or an anonymous worksheet, has an id in place of each name."""
        is_id = self.name in (self.login, self.number, self.canvas_id) or "@" in self.name
        return not is_id and not (self.moodle_id and self.name.endswith(self.moodle_id))


@dataclass(frozen=True)
class Table:
    """A roster as its file has it, from the header down. `meanings` translates its headings."""

    name: str
    header: list[str]
    rows: list[list[str]]
    meanings: dict[str, str] = field(default_factory=dict)

    @cached_property
    def english(self) -> list[str]:
        return [self.meanings.get(letters(heading), heading) for heading in self.header]

    @property
    def not_understood(self) -> str:
        pairs = zip(self.header, self.roles, strict=True)
        return ", ".join([f'"{heading}"' for heading, role in pairs if heading and not role][:12])

    def column(self, heading: str) -> int | None:
        return next((i for i, h in enumerate(self.english) if letters(h) == letters(heading)), None)

    @cached_property
    def roles(self) -> list[str | None]:
        """What each column says of a student, as a key of `_HEADINGS`."""
        roles = [_COLUMN.get(letters(heading)) for heading in self.english]
        if (name := self.column("Name")) is not None and ("first" in roles) != ("last" in roles):
            roles[name] = "last" if "first" in roles else "first"  # as in "Name, Surname"
        if self.column("canvas_user_id") is not None and (i := self.column("user_id")) is not None:
            roles[i] = "number"  # as Canvas's list of groups calls the SIS id
        return roles


def letters(text: str) -> str:
    """The text without case, accents, spaces or punctuation."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def meanings_of(columns: Sequence[str]) -> dict[str, str]:
    """Read each `--column`, which gives a heading of the user's and the English one for it."""
    meanings = {}
    for column in columns:
        heading, _, english = column.rpartition("=")
        if not letters(heading) or letters(english) not in (*_COLUMN, *_OF_A_WORKSHEET):
            raise CourseError(f'--column "{column}" is not understood. {COLUMN_ADVICE}')
        meanings[letters(heading)] = english.strip()
    return meanings


def _table(name: str, lines: list[str], meanings: Mapping[str, str]) -> Table:
    """The header is the first line that names the most columns."""

    def score(header: Header) -> tuple[int, int]:
        # "Student;ID" spells a heading too, when it is read as one cell.
        headings = [heading for heading in header.names if not re.search("[,;\t|]", heading)]
        roles = set(Table(name, headings, [], dict(meanings)).roles) - {None, "section", "group"}
        return len(roles), sum(map(bool, header.names))

    header = find_header(lines, score)
    if not score(header)[0]:
        found = Table(name, list(header.names), []).not_understood or "none"
        raise CourseError(
            f"the roster {name} has no header that names its students. Its headings seem to be: "
            f"{found}. {COLUMN_ADVICE}"
        )
    below = lines[header.line - 1 :]
    names, *rows = csv.reader(below, delimiter=header.separator, skipinitialspace=True)
    if len(names) == 1:  # one column, so "Doe, Jane" is one name even without quotes
        rows = [[", ".join(filter(None, row))] for row in rows]
    return Table(name, names, rows, dict(meanings))


def read_table(path: Path, meanings: Mapping[str, str] | None = None) -> Table:
    if path.stat().st_size > MAX_BYTES:
        raise CourseError(f"the roster {path.name} is over {MAX_BYTES // 10**6} MB")
    try:
        with path.open(encoding="utf-8-sig") as file:
            return _table(path.name, list(file), meanings or {})
    except (UnicodeDecodeError, csv.Error):
        raise CourseError(
            f'the roster {path.name} is not CSV in UTF-8. Save it again as "CSV UTF-8".'
        ) from None


def _id(cell: str, table: Table) -> str:
    """An id as the service has it. Brightspace adds a #, and a spreadsheet takes it for a number."""
    if re.fullmatch(r"\d[.,]\d+[eE][+]?\d+", cell):
        raise CourseError(
            f"the roster {table.name} has the id {cell}, whose digits a spreadsheet has rounded. "
            "Export it again, and do not save it from the spreadsheet."
        )
    if number := re.fullmatch(r"(\d+|\d{1,3}(?:[, ']\d{3})+)(?:[.,]00?)?", cell):
        return re.sub(r"\D", "", number[1])
    return cell.lstrip("#'")


def entry_of(table: Table, row: list[str], from_canvas: bool = False) -> Entry | None:
    """The student on one row, if it has one."""
    cells: dict[str, str] = defaultdict(str)
    marks = {}
    for column, heading, cell in zip(table.roles, table.english, row, strict=False):
        if column and "\n" in cell.strip():
            start = " ".join(row)[:40]
            raise CourseError(f"the roster {table.name} has an open quotation mark at {start!r}")
        cell = unicodedata.normalize("NFC", " ".join(cell.split()))
        if column and not cells[column]:
            cells[column] = _id(cell, table) if column in _IDS else cell
        elif not column:
            marks[" ".join(heading.split())] = cell
    full = cells["name"] or f"{cells['first']} {cells['last']}".strip()
    if cells["first"] and cells["last"]:
        last, first = cells["last"], cells["first"]
    else:
        last, _, first = full.partition(",") if "," in full else full.rpartition(" ")[::-1]
    handles = [cells[column] for column in _IDS]
    name = full or next(filter(None, handles), "")
    is_header = row == table.header or sum(letters(c) in _COLUMN for c in row) == sum(
        map(bool, table.roles)
    )
    is_summary = _NOT_STUDENTS & {letters(name), letters(cells["last"])}
    if not letters(name) or is_summary or is_header or cells["login"].endswith("_previewuser"):
        return None
    spellings = [name, f"{first} {last}".strip(), f"{last} {first}".strip(), *handles]
    spellings.append(cells["email"].partition("@")[0])
    moodle = re.fullmatch(r"(?:\D+ |\D{10,})(\d+)", cells["participant"], re.I)
    return Entry(
        name,
        list(dict.fromkeys(filter(None, spellings))),
        canvas_id=cells["id"] if from_canvas else "",
        moodle_id=moodle[1] if moodle else "",
        number=cells["number"] or ("" if from_canvas else cells["id"]),
        login=cells["login"],
        section=cells["section"],
        group=cells["group"],
        marks=marks,
    )


def points_row(table: Table) -> dict[str, str]:
    """What Canvas's gradebook says that each column is out of."""
    rows = (row for row in table.rows[:5] if "pointspossible" in map(letters, row))
    return dict(zip((" ".join(h.split()) for h in table.header), next(rows, []), strict=False))


def entries_of(table: Table) -> list[Entry]:
    # Anyone else's "ID" is a student number, which Canvas would take for another user's id.
    own = {"sisuserid", "sisloginid", "canvasuserid"}.intersection(map(letters, table.header))
    from_canvas = bool(own or points_row(table))
    entries: dict[tuple[str, ...], Entry] = {}
    for entry in filter(None, (entry_of(table, row, from_canvas) for row in table.rows)):
        # An id may have a row for each section, say. A name alone does not show that it is one.
        first = entries.setdefault(tuple(entry.spellings), entry)
        has_id = entry.canvas_id or entry.moodle_id or entry.number or entry.login
        # An address may be an office's, so it shows that only if the other cells agree too.
        has_email = any("@" in spelling for spelling in entry.spellings)
        if first is not entry and not has_id and not (has_email and first.marks == entry.marks):
            raise CourseError(
                f'the roster {table.name} has two rows for "{entry.name}", and no id to tell '
                "whether they are one student. Delete one, or name a column of ids, as in "
                f'--column "HEADING=ID number". Not understood: {table.not_understood or "none"}.'
            )
        if first.group != entry.group:  # so neither group's work can be taken for theirs
            entries[tuple(entry.spellings)] = replace(first, group="")
    if not entries:
        raise CourseError(f"the roster {table.name} lists nobody below its header")
    return list(entries.values())


def read_roster(path: Path, meanings: Mapping[str, str] | None = None) -> list[Entry]:
    return entries_of(read_table(path, meanings))


def is_excuse(cell: str | None) -> bool:
    return bool(_EXCUSE.fullmatch(cell or ""))


def speaks_for(heading: str, cell: str) -> bool:
    """Whether a cell may say that a student handed something in, or need not have.

    Under a heading such as Status, all but a plain "no" may: the words differ with the language.
    """
    if _NOTHING.fullmatch(cell):
        return False
    return bool(is_excuse(cell) or _HANDED_IN.search(cell) or _ABOUT_HANDING_IN.search(heading))

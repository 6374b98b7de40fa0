"""Choose the notebook to grade for each lesson, from all that one student handed in."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rlhf_course.notebook import notebooks
from rlhf_course.notebook.checking.catalogue import lessons
from rlhf_course.notebook.notebooks import CourseError
from rlhf_course.notebook.reading.files import within_limits
from rlhf_course.notebook.reading.sheets import Sheet, read_sheet

from .services import origin_in, origin_of
from .services.common import Origin, Student
from .uploads import Upload, opened


@dataclass
class Attempt:
    """`digest` is of the file's bytes, and `modified` is in seconds since 1970."""

    path: Path
    name: str
    late: bool
    answered: int
    digest: str
    modified: float
    rank: tuple[float, ...]
    origin: Origin
    passed_over: list[str] = field(default_factory=list)
    beside: dict[str, Path] = field(default_factory=dict)


@dataclass
class HandIn:
    """All that one student sent.

    `faults` are files that may have been meant as notebooks, and `extras` those that were not.
    `unusable` is the latest of the faults, with what its file's name says.
    """

    attempts: dict[str, Attempt] = field(default_factory=dict)
    faults: list[str] = field(default_factory=list)
    extras: list[str] = field(default_factory=list)
    unusable: tuple[str, Origin] | None = None
    is_checkout: bool = False

    @property
    def lessons(self) -> set[str]:
        """Those that the student meant to hand in. A checkout holds every lesson, untouched."""
        return {n for n, a in self.attempts.items() if a.answered or not self.is_checkout}


def _may_be_notebook(upload: Upload, path: Path) -> bool:
    if upload.name.lower().endswith(".ipynb"):
        return True
    with path.open("rb") as file:
        start = file.read(64).lstrip(b"\xef\xbb\xbf \t\r\n")
        return start.startswith(b"{") and b'"cells"' in start + file.read(notebooks.MAX_BYTES)


def _is_worked(sheet: Sheet, answered: int) -> bool:
    """A worked edition, of any release, has answers although nobody has edited it, or a rubric."""
    notebook = sheet.notebook
    edition = notebooks.edition_of(notebook)
    if sheet.is_current():
        return False
    as_built = edition == notebooks.digest(notebook) and 2 * answered > len(sheet.exercises)
    return as_built or any("**Rubric.**" in cell.source for cell in notebook.cells)


def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:16]


def _beside(notebook: str, others: Sequence[tuple[Upload, Origin]]) -> dict[str, Path]:
    """The files in a notebook's folder and below it, under the names that the student gave them."""
    folder = notebook[: notebook.rfind("/") + 1]
    files: dict[str, Path] = {}
    for upload, origin in sorted(others, key=lambda each: (each[1].order, each[0].modified)):
        if upload.path and upload.name.startswith(folder):
            name = upload.name.removeprefix(folder)
            as_sent = origin_of(name)
            names = as_sent.own_names if as_sent and as_sent.student == origin.student else [name]
            files |= dict.fromkeys(names, upload.path)
    return within_limits(files)


def _attempt(upload: Upload, path: Path, answered: int, origin: Origin) -> Attempt:
    # Canvas sends the last submission alone, whose files have an id each. Others send them all.
    submitted = origin.order * (origin.student.system != "canvas")
    rank = (submitted, answered, origin.order, *upload.modified)
    return Attempt(
        path, upload.name, origin.late, answered, digest_of(path), upload.modified[0], rank, origin
    )


def _sheet(upload: Upload, path: Path) -> Sheet | str | None:
    """The lesson in a file, or else why it cannot be read. None if it is no notebook at all."""
    try:
        return read_sheet(path) if _may_be_notebook(upload, path) else None
    except CourseError as error:
        return upload.name + str(error).removeprefix(path.name)
    except OSError as error:
        return f"{upload.name} cannot be read: {error.strerror}"
    except Exception as error:  # whatever one file holds, the rest of the class is graded
        return f"{upload.name} cannot be read: {type(error).__name__}"


def lessons_in(uploads: Iterable[Upload]) -> set[str]:
    sheets = (_sheet(upload, upload.path) for upload in uploads if upload.path)
    return {sheet.lesson for sheet in sheets if isinstance(sheet, Sheet)}


def hand_in(uploads: Sequence[Upload], scratch: Path) -> HandIn:
    """Of the last submission's attempts at a lesson, take the fullest, then the newest."""
    result = HandIn()
    attempts = defaultdict(list)
    faults: list[tuple[str, Origin]] = []
    unused: list[tuple[str, Origin, str | None]] = []  # with the lesson that it may stand for
    loose: list[tuple[Upload, Origin]] = []
    for upload in (each for sent in uploads for each in opened(sent, scratch)):
        origin = origin_in(upload.name) or Origin(Student(""))
        if upload.fault:
            faults.append((f"{upload.name} {upload.fault}", origin))
        if not upload.path or origin.is_receipt:
            continue
        if not (sheet := _sheet(upload, upload.path)):
            loose.append((upload, origin))
            named = next((each for each in lessons() if each in upload.parts[-1]), None)
            unused.append((f"{upload.name} is not a notebook", origin, named))
        elif isinstance(sheet, str):
            faults.append((sheet, origin))
        elif (answered := sheet.answered()) and _is_worked(sheet, answered):
            unused.insert(0, (f"{upload.name} is a worked edition", origin, sheet.lesson))
            result.is_checkout = True
        else:
            attempts[sheet.lesson].append(_attempt(upload, upload.path, answered, origin))
    for reason, origin, lesson in unused:
        if lesson not in attempts if lesson else not attempts:
            faults.append((reason, origin))
        else:
            result.extras.append(reason)
    result.faults = [reason for reason, _ in faults]
    result.unusable = max(faults, key=lambda fault: fault[1].order, default=None)
    for lesson, several in attempts.items():
        *others, best = sorted(several, key=lambda attempt: (attempt.rank, attempt.name))
        best.passed_over = [other.name for other in others]
        best.beside = _beside(best.name, loose)
        result.attempts[lesson] = best
    return result

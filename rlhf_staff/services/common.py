"""What the services share: a sender, what a file's name says, and marks that they already hold."""

import contextlib
import hashlib
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rlhf_course.notebook.checking.catalogue import lessons


@dataclass(frozen=True)
class Student:
    """A student or a group, as one download names them.

    `system` is the service, or "folder", and `number` is the id that it gives.
    """

    name: str
    system: str = "folder"
    number: str = ""

    @property
    def identity(self) -> str:
        """What stays the same when the service changes their name."""
        return f"{self.system}/{self.number or self.name}"

    @property
    def key(self) -> str:
        """The student's id in the gradebook, which is safe as a file name and in a page."""
        digest = hashlib.sha256(self.identity.encode("utf-8")).hexdigest()
        return f"{_ascii_words(self.name)}-{digest[:8]}"

    def page(self, title: str) -> str:
        """The name of their feedback page, which keeps the letters that `key` has to drop."""
        if "".join(filter(str.isalnum, unicodedata.normalize("NFKD", title))).isascii():
            return f"{_ascii_words(title)}-{self.key[-8:]}.html"
        words = "-".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", title).lower()))
        return f"{words[:40]}-{self.key[-8:]}.html"

    @property
    def anonymous(self) -> bool:
        hidden = r"canvas/anon_.+|moodle/Participant\w?(?: \d+)?|brightspace/Anonymous User \d+"
        return bool(re.fullmatch(hidden, f"{self.system}/{self.name}"))

    @property
    def is_test(self) -> bool:
        """Whether this is the account that a service gives teachers to try things with."""
        if self.system == "blackboard":
            return self.number.endswith("_previewuser")
        return self.system == "canvas" and self.name in ("studenttest", "teststudent")


def _ascii_words(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    return "-".join(re.findall(r"[a-z0-9]+", plain))[:40] or "student"


@dataclass(frozen=True)
class Origin:
    """What a file's name says. `order` rises with each upload, and is 0 where nothing tells.

    `prefix` is the start of a Canvas name, by which Canvas knows a file that comes back.
    """

    student: Student
    order: int = 0
    late: bool = False
    prefix: str = ""
    is_receipt: bool = False
    own_names: Sequence[str] = ()  # what the student may have called the file


def cell(value: Any) -> str:
    """A spreadsheet would run text that begins like a formula."""
    if isinstance(value, str):
        return f"'{value}" if value.lstrip().startswith(("=", "+", "-", "@")) else value
    return "" if value is None else f"{value:g}"


def points_of(due: Sequence[str]) -> int:
    return sum(exercise.points for lesson in due for exercise in lessons()[lesson])


def _differ(cell: str, number: float | str) -> bool:
    with contextlib.suppress(ValueError):
        return abs(float(cell.replace(",", ".")) - float(number)) > 0.005
    return cell.upper() not in ("", "-", "N/A", number)


class Held:
    """Compares our marks with those that a service held when the roster was exported."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._kept: dict[str, None] = {}
        self._changed: dict[str, None] = {}

    def allows(self, name: str, holds: str, mark: float | str, handed_in: bool) -> bool:
        """A mark for someone who sent us nothing was given for work that we have not seen."""
        if not _differ(holds, mark):
            return True
        allowed = handed_in or mark == "EX"
        (self._changed if allowed else self._kept)[name] = None
        return allowed

    def scale(self, out_of: str, points: int) -> list[str]:
        if not _differ(out_of, points):
            return []
        return [
            f"The assignment is out of {out_of} in {self._service}, and these marks are out of "
            f"{points}. Change it to {points} there before you import them."
        ]

    def warnings(self) -> list[str]:
        said = {
            f"Handed in nothing, so the mark that {self._service} holds stays": self._kept,
            f"The import will change the mark that {self._service} holds for": self._changed,
        }
        return [f"{what}: {'; '.join(names)}." for what, names in said.items() if names]

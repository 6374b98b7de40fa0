"""How Blackboard names a student's files."""

import os
import re
from collections import defaultdict
from collections.abc import Callable

from ..uploads import Upload
from .common import Origin, Student

# Assignment_username_attempt_time_filename, and a receipt that ends at the time.
_NAME = re.compile(r"(?P<stem>.+?_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?P<rest>[_.].*)")


def origin_of(name: str) -> Origin | None:
    """The student's number still has the assignment's title in it: see `by_username`."""
    if not (found := _NAME.fullmatch(name)):
        return None
    student = Student(found["stem"], "blackboard", found["stem"])
    order, rest = int(found["time"].replace("-", "")), found["rest"]
    return Origin(student, order, is_receipt=rest == ".txt", own_names=(rest[1:],))


def _receipt(uploads: list[Upload]) -> re.Match[str] | None:
    """The name and the username at the top of the text file that Blackboard adds."""
    for upload in uploads:
        if upload.path and (origin := origin_of(upload.parts[0])) and origin.is_receipt:
            with upload.path.open(encoding="utf-8-sig", errors="replace") as file:
                return re.fullmatch(r"[^:]+: (.+) \((.+)\)\s*", file.readline(500))
    return None


def by_username(
    owned: dict[Student, list[Upload]], on_roster: Callable[[str], bool]
) -> dict[Student, list[Upload]]:
    """Part each username from the assignment's title. Both may have underscores in them."""
    stems = [student.number for student in owned if student.system == "blackboard"]
    title = os.path.commonprefix(stems).rpartition("_")[0]
    parted: dict[Student, list[Upload]] = defaultdict(list)
    for student, uploads in owned.items():
        if student.system == "blackboard":
            stem, receipt = student.number, _receipt(uploads)
            endings = [stem[found.end() :] for found in re.finditer("_", stem)]
            guess = stem.removeprefix(f"{title}_")
            if receipt and receipt[2] in endings:
                student = Student(receipt[1], "blackboard", receipt[2])
            else:
                username = next(filter(on_roster, endings), guess)
                student = Student(username, "blackboard", username)
        parted[student] += uploads
    return parted

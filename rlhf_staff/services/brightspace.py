"""How Brightspace names a student's files."""

import contextlib
import re
from datetime import datetime

from .common import Origin, Student

# userid-assignmentid - Full Name - time, as a folder or as a file name's start.
_NAME = re.compile(
    r"(?P<id>\d+)-\d+ - (?P<name>.+?) ?- (?P<time>[^-]*?\d{4}[^-]*?\d[^-]*?)(?: - (?P<own>.+))?"
)
_TIMES = [
    f"{day} %Y {time}"
    for day in ("%b %d", "%B %d", "%d %b", "%d %B")
    for time in ("%I:%M %p", "%H:%M")
]


def _order(time: str) -> int:
    time = re.sub(r"(\d{4} \d\d?)\D?(\d\d)\b", r"\1:\2", " ".join(time.replace(",", " ").split()))
    for layout in _TIMES:
        with contextlib.suppress(ValueError):
            return int(datetime.strptime(time, layout).strftime("%Y%m%d%H%M"))
    return 0


def origin_of(name: str) -> Origin | None:
    if not (found := _NAME.fullmatch(name)):
        return None
    student = Student(found["name"], "brightspace", found["id"])
    return Origin(student, _order(found["time"]), own_names=(found["own"] or name,))

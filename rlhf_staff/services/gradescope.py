"""What Gradescope's `run_autograder` runs: one student's upload in, results.json out."""

import json
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rlhf_course.notebook.checking.catalogue import find, lessons, number_of
from rlhf_course.notebook.checking.kinds import Checked, Exercise, needs_torch
from rlhf_course.notebook.reading.results import Result, results_of
from rlhf_course.notebook.reading.running import Limits, Runner
from rlhf_course.notebook.reading.sheets import read_sheet

from ..submissions import Attempt, hand_in
from ..uploads import uploads_in

# The default container has 768 MB, for this process too. After ten minutes it gives the student 0.
MEGABYTES = 500
SECONDS = 540.0


def _results_within(attempt: Attempt, seed: int, seconds: float) -> dict[str, Result] | None:
    sheet = read_sheet(attempt.path)
    # One endless loop should cost one exercise, however little time is left.
    limits = Limits(min(max(seconds // (2 * len(sheet.exercises)), 3), Limits.seconds), MEGABYTES)
    timer = threading.Timer(seconds, limits.stop.set)
    timer.start()
    try:
        with Runner(limits) as runner:
            return results_of(sheet, seed, runner, attempt.beside)
    except KeyboardInterrupt:  # which is how a run that was told to stop ends
        if not limits.stop.is_set():
            raise
        return None
    finally:
        timer.cancel()


def _test(exercise: Exercise, result: Result) -> dict[str, Any]:
    test: dict[str, Any] = {"number": number_of(exercise), "output_format": "text"}
    if not isinstance(exercise, Checked) or needs_torch(exercise):  # which the container lacks
        kind = "in torch" if needs_torch(exercise) else "written"
        test |= {"name": f"{exercise.title} ({kind}; not marked here)"}
        return test | {"output": result.answer or result.message, "score": 0, "max_score": 0}
    test |= {"name": exercise.title, "output": result.message, "max_score": exercise.points}
    return test | {"score": exercise.points * (result.status == "solved")}


def results(submission: Path, due: Sequence[str], seed: int) -> dict[str, Any]:
    """A test for each automatic exercise. Written answers are shown, to be marked by hand."""
    tests, deadline = [], time.monotonic() + SECONDS
    with tempfile.TemporaryDirectory(prefix="rlhf-course-") as scratch:
        handed = hand_in(uploads_in(submission, Path(scratch)), Path(scratch))
        notes = [f"Skipped: {fault}." for fault in handed.faults[:20]]
        for done, lesson in enumerate(due):
            found, why = None, f"No readable notebook for {lesson} was handed in."
            if attempt := handed.attempts.get(lesson):
                # Each lesson still to come is left a fair share of half the time.
                reserve = SECONDS / 2 * (len(due) - done - 1) / len(due)
                found = _results_within(attempt, seed, deadline - time.monotonic() - reserve)
                why = f"{attempt.name} ran out of time. Take out what never ends, and submit again."
            notes.append(f"{lesson}: graded {attempt.name}." if attempt and found else why)
            found = found or {e.id: Result("missing", why) for e in lessons()[lesson]}
            tests += [_test(find(name), result) for name, result in found.items()]
    return {"output": "\n".join(notes), "output_format": "text", "tests": tests}


if __name__ == "__main__":
    _folder, _seed, *_due = sys.argv[1:]
    _results = results(Path(_folder, "submission"), _due, int(_seed))
    Path(_folder, "results").mkdir(exist_ok=True)
    Path(_folder, "results", "results.json").write_text(json.dumps(_results), encoding="utf-8")

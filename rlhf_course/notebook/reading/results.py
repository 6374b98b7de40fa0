"""What is to be said of each exercise in one notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from ..checking.judging import NOT_CHECKED
from ..checking.kinds import Checked, Exercise, lacks_torch
from ..notebooks import printable
from .answers import Answers
from .fingerprints import defines
from .running import Runner
from .sheets import Sheet

TROUBLE = ("timed out", "crashed", "syntax error", "missing")
"""The statuses of an answer that was not found, or did not run."""

DISPUTED = "its saved output says Correct, and the grader disagrees"
"""The doubt that keeps a total from being final until a person has looked."""

_SHOWN = 20_000


@dataclass(frozen=True)
class Result:
    """`status` is "solved", "wrong", "not attempted", "not checked", "written" or one of TROUBLE.

    `doubt` is a reason for a person to look at a mark that was lost.
    """

    status: str
    message: str
    mistake: str | None = None
    answer: str = ""
    doubt: str | None = None


_UNTOUCHED = Result("not attempted", "Not attempted yet.")


def _written(sheet: Sheet, exercise: Exercise) -> Result:
    if not (found := sheet.writing(exercise)):
        return Result("missing", "Neither the question nor an answer is in the notebook.")
    return Result("written", "", answer=found.text) if found.cells else _UNTOUCHED


def _unchecked(sheet: Sheet, exercise: Checked) -> Result:
    """Whatever the learner wrote is kept for a computer, or a marker, that can judge it."""
    home = sheet.homes[exercise.id]
    cells = [i for i in sorted(sheet.theirs) if i in home or defines(exercise.name, sheet.code[i])]
    if home and not cells:
        return _UNTOUCHED
    if not cells:
        return Result("missing", f"No code cell defines `{exercise.name}`.")
    code = "\n\n".join(sheet.code[i] for i in cells)
    return Result(NOT_CHECKED.status, NOT_CHECKED.message, answer=code)


def checked_result(sheet: Sheet, exercise: Checked, answers: Answers) -> Result:
    if lacks_torch(exercise):
        return _unchecked(sheet, exercise)
    home = sheet.homes[exercise.id]
    theirs, found = [i for i in home if i in sheet.theirs], answers.found.get(exercise.id)
    faults = [answers.faults[i] for i in theirs if i in answers.faults]
    shown = sorted(sheet.theirs.intersection(found.cells if found else ())) or (theirs or home)[-1:]
    if faults and (not found or found.status == "not attempted"):
        found = faults[-1]  # its cell never got as far as the answer
    elif found and found.status == "wrong":
        found = next((fault for fault in faults if fault.status == "timed out"), found)
    if found:
        result = Result(found.status, printable(found.message), found.mistake)
    elif home and not theirs:
        result = _UNTOUCHED
    else:
        result = Result("missing", f"No code cell defines `{exercise.name}`.")

    doubt = None
    if result.status != "solved" and sheet.says_correct(exercise):
        doubt = DISPUTED
    elif result.status != "solved" and len({sheet.code[i] for i in theirs}) > 1:
        doubt = f"{exercise.name} is set in several cells"
    return replace(result, answer="\n\n".join(sheet.code[i] for i in shown), doubt=doubt)


def results_of(
    sheet: Sheet, seed: int, runner: Runner, beside: Mapping[str, Path] | None = None
) -> dict[str, Result]:
    """Each exercise's result, by its id and in the lesson's order.

    Seed 0 is the learner's own. `beside` has the files that the notebook may import or read.
    """
    answers = Answers(sheet, runner, seed, beside or {})
    if sheet.theirs:
        answers.as_written(sheet.checked)
        answers.with_stand_ins()
    results = {}
    for e in sheet.exercises:
        result = checked_result(sheet, e, answers) if isinstance(e, Checked) else _written(sheet, e)
        if (more := len(result.answer) - _SHOWN) > 0:
            cut = f"{result.answer[:_SHOWN]}\n[{more:,} more characters are in the notebook.]"
            result = replace(result, answer=cut)
        results[e.id] = result
    return results

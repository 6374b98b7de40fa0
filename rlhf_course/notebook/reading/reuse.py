"""`reuse`: bring the learner's functions from earlier lessons into this one."""

import base64
import pickle
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ..checking.catalogue import find_coding, lesson_of
from ..checking.feedback import grading
from ..checking.handing_on import usable
from ..checking.kinds import Coding
from ..notebooks import CourseError
from .answers import Answers
from .files import files_in
from .folders import read_folder
from .results import Result, checked_result
from .running import Limits, Runner

_REASONS = {
    "not attempted": "no answer is saved in {}",
    "missing": "no answer is saved in {}",
    "syntax error": "its cell in {} has a syntax error",
    "wrong": "the one saved in {} fails its check, which will say why",
}


def _theirs(wanted: list[Coding], folder: Path, runner: Runner) -> dict[str, tuple[Any, str]]:
    """For each exercise, the learner's function if it can be used, and what to say of it."""
    if grading():
        raise CourseError("grading reads no other notebook")
    lesson = lesson_of(wanted[0])
    found, own = read_folder(folder, lesson), folder / f"{lesson}.ipynb"
    if lesson not in found.copies:
        raise CourseError(found.faults.get(own, f"{own.name} is not in this folder"))
    sheet, file = found.sheet(lesson), found.file(lesson)
    answers = Answers(sheet, runner, 0, files_in(folder), sends_back=True)
    if sheet.theirs:
        answers.alone(wanted)
        answers.as_written(wanted)
    return {e.id: _loaded(answers, e, checked_result(sheet, e, answers), file) for e in wanted}


def _loaded(answers: Answers, exercise: Coding, result: Result, file: str) -> tuple[Any, str]:
    if result.status != "solved":
        said = result.message.splitlines()[0].removeprefix("Not yet: ")
        reason = _REASONS.get(result.status, "the one saved in {} did not run: {}")
        return None, reason.format(file, said)
    try:
        return pickle.loads(base64.b64decode(answers.found[exercise.id].pickled or "")), file
    except Exception:
        return None, f"yours is right, but uses something that cannot be taken out of {file}"


def reuse(*exercise_ids: str, folder: str | Path = ".") -> SimpleNamespace:
    """Load your answers to these exercises from the notebooks saved in `folder`.

    Each is checked, and the package's version stands in for any that does not pass. Prints which
    is which, and returns an object with one attribute for each function.
    """
    exercises = [find_coding(exercise_id) for exercise_id in exercise_ids]
    loaded: dict[str, tuple[Any, str]] = {}
    with Runner(Limits()) as runner:
        for lesson in dict.fromkeys(map(lesson_of, exercises)):
            wanted = [exercise for exercise in exercises if lesson_of(exercise) == lesson]
            try:
                loaded |= _theirs(wanted, Path(folder), runner)
            except CourseError as reason:
                loaded |= {exercise.id: (None, str(reason)) for exercise in wanted}
    functions = {}
    for exercise in exercises:
        theirs, words = loaded[exercise.id]
        functions[exercise.name] = usable(exercise, theirs) if theirs else exercise.solution
        whose = f"yours, from {words}" if theirs else f"the package's ({words})"
        print(f"{exercise.name}: {whose}")
    return SimpleNamespace(**functions)

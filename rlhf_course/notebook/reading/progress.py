"""`rlhf-course progress`: what is solved, wrong and not attempted, and what to do next."""

from collections.abc import Iterator
from pathlib import Path

from ..checking.catalogue import find, lesson_of, lessons, number_of
from ..checking.kinds import Checked, Exercise
from ..notebooks import CourseError
from .files import files_in
from .fingerprints import blank
from .folders import read_folder
from .results import DISPUTED, Result, results_of
from .running import Limits, Runner
from .writing import ELSEWHERE

_DONE = ("solved", "written")


def _heading(exercise: Exercise) -> str:
    return f"{number_of(exercise)} {exercise.title}"


def _lesson_lines(lesson: str, results: dict[str, Result]) -> Iterator[str]:
    group = lessons()[lesson]
    if all(result.status == "not attempted" for result in results.values()):
        yield f"{lesson}: not started ({len(group)} exercises not attempted)"
        return
    solved = sum(result.status == "solved" for result in results.values())
    yield f"{lesson}: {solved} of {sum(isinstance(e, Checked) for e in group)} solved"
    for exercise in group:
        result = results[exercise.id]
        yield f"  {result.status:<14}{_heading(exercise)}"
        if result.status not in (*_DONE, "not attempted"):
            shown = result.message.splitlines()[: 2 if result.status == "not checked" else 1]
            yield from (f"{'':<16}{line}" for line in shown)
        if result.doubt == DISPUTED:
            yield f"{'':<16}It said Correct once. To see what has changed, restart the kernel and run all."


def report(folder: Path) -> Iterator[str]:
    """The report's lines, each as soon as it is known. No file is changed."""
    with Runner(Limits()) as runner:
        yield from _report(folder, runner)


def _report(folder: Path, runner: Runner) -> Iterator[str]:
    if not folder.is_dir():
        raise CourseError(f"there is no folder {folder}. Name yours, or run `rlhf-course start`.")
    found = read_folder(folder)
    faults = [f"Skipped: {fault}." for fault in sorted(found.faults.values())]
    if not found.copies:
        raise CourseError("\n".join([f"{folder} holds no lesson of this course.", *faults]))
    yield from faults

    steps, beside = [], files_in(folder)
    for lesson, group in lessons().items():
        if lesson not in found.copies:
            if blank(lesson):
                yield f"{lesson}: not in this folder"
            continue
        results = {
            name: Result("not attempted", "") if result.answer.startswith(ELSEWHERE) else result
            for name, result in results_of(found.sheet(lesson), 0, runner, beside).items()
            if find(name) in group
        }
        yield from _lesson_lines(lesson, results)
        if len(found.copies[lesson]) > 1:
            yield f"  (read from {found.file(lesson)}; the answer saved last counts)"
        steps += [e for e in group if results[e.id].status not in _DONE]

    yield ""
    if not steps:
        yield "Everything here is done. Compare your written answers with the worked editions."
        return
    exercise = steps[0]
    yield f"Next: exercise {_heading(exercise)}, in {found.file(lesson_of(exercise))}."
    yield f'If you are stuck, run hint("{exercise.id}"). Only saved work is counted.'

"""The staff's subcommands of `rlhf-course`. Each imports what it needs when it runs."""

import argparse
import importlib.util
import math
import os
from collections.abc import Callable
from pathlib import Path

from rlhf_course.cli import Commands, path
from rlhf_course.notebook.notebooks import CourseError

_FOR_INSTRUCTORS = ("nbgrader", "anyascii", "filelock", "latex2mathml", "mdit_py_plugins", "nh3")
_COLUMN = 'what a heading of the roster means, as in "Nom=Last name"'


def _release(options: argparse.Namespace) -> int:
    from .release import release

    out = options.out or Path("autograder.zip" if options.gradescope else "rlhf-lessons.zip")
    print(release(options.lessons, out, options.gradescope))
    return 0


def _need_nbgrader(command: str) -> None:
    if not all(map(importlib.util.find_spec, _FOR_INSTRUCTORS)):
        raise CourseError(
            f"this needs the instructor extra. In a checkout, run `python course.py {command} ...`; "
            'elsewhere, install the course as "rlhf-course[instructor]".'
        )


def _grade(options: argparse.Namespace) -> int:
    _need_nbgrader("grade")
    from rlhf_course.notebook.reading.running import Limits

    from .grading import grade

    lines = grade(
        options.submissions,
        options.out,
        lessons=options.lessons,
        roster=options.roster,
        solutions=options.solutions,
        seed=options.seed,
        workers=options.jobs,
        limits=Limits(options.timeout) if options.timeout else Limits(),
        groups=options.groups,
        assignment=options.assignment,
        replacing=options.replace,
        columns=options.column,
        allow_unconfined=options.allow_unconfined,
    )
    print("\n".join(lines))
    return 0


def _mark(options: argparse.Namespace) -> int:
    _need_nbgrader("mark")
    from .grading import mark
    from .marking import Rulings

    rulings = Rulings(options.excuse, options.remove, options.restore, options.drop, options.zero)
    print("\n".join(mark(options.dir, not options.no_launch, rulings)))
    return 0


def _quiz(options: argparse.Namespace) -> int:
    _need_nbgrader("quiz")
    from .exam import write_exam

    lines = write_exam(options.lessons, options.roster, options.seed, options.out, options.column)
    print("\n".join(lines))
    return 0


def _at_least(least: float, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= (value := kind(text)) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least}")
        return value

    return number


def add(commands: Commands) -> None:
    release = commands.add_parser("release", help="pack lessons to hand out (for instructors)")
    release.add_argument("lessons", nargs="*", help="such as 00 01, or 00-02; default: all")
    release.add_argument("--out", type=path, metavar="ZIP", help="default: rlhf-lessons.zip")
    release.add_argument("--gradescope", action="store_true", help="pack an autograder instead")
    release.set_defaults(run=_release)

    grade = commands.add_parser("grade", help="grade a class (for instructors)")
    option = grade.add_argument
    option("submissions", type=path, help="a course site's download, or a folder for each student")
    option("--out", type=path, required=True, metavar="DIR", help="where the marks go")
    option(
        "--lessons", nargs="+", default=[], metavar="N", help="those due; default: all handed in"
    )
    option("--roster", type=path, metavar="CSV", help="the class list")
    option("--column", action="append", default=[], metavar="HEADING=ENGLISH", help=_COLUMN)
    option("--assignment", default="", metavar="NAME", help="its name in Canvas, for the total")
    option("--groups", type=path, metavar="CSV", help="who is in which group")
    option("--replace", action="store_true", help="count these files, even if they seem older")
    option("--solutions", type=path, metavar="DIR", help="the worked editions, for the rubrics")
    option("--seed", type=_at_least(0, int), metavar="N", help="default: drawn once for each DIR")
    jobs = min(os.cpu_count() or 1, 4)
    option("--jobs", type=_at_least(1, int), default=jobs, metavar="N", help=f"default: {jobs}")
    option(
        "--timeout", type=_at_least(0.1, float), metavar="SECONDS", help="per exercise; default: 30"
    )
    option(
        "--allow-unconfined",
        action="store_true",
        help="where the system cannot confine the students' code, run it with all your rights",
    )
    grade.set_defaults(run=_grade)

    mark = commands.add_parser("mark", help="mark written answers in Formgrader (for instructors)")
    mark.add_argument("dir", type=path, help="the --out folder of `grade`")
    mark.add_argument("--no-launch", action="store_true", help="only update the tables and pages")
    for flag, metavar, effect in (
        ("--excuse", "STUDENT", "excuse a student from this assignment"),
        ("--remove", "STUDENT", "take a stray submission out of the tables"),
        ("--zero", "STUDENT", "give 0 for missing work, whatever the roster says"),
        ("--restore", "STUDENT", "undo any of those"),
        ("--drop", "N", "take a lesson out of the assignment"),
    ):
        mark.add_argument(flag, action="append", default=[], metavar=metavar, help=effect)
    mark.set_defaults(run=_mark)

    quiz = commands.add_parser("quiz", help="write a paper for each student (for instructors)")
    option = quiz.add_argument
    option("lessons", nargs="+", help="such as 04, or 00-04")
    option("--roster", type=path, required=True, metavar="CSV", help="the class list")
    option("--column", action="append", default=[], metavar="HEADING=ENGLISH", help=_COLUMN)
    option(
        "--seed", type=_at_least(0, int), metavar="N", help="default: drawn, and kept with the key"
    )
    option("--out", type=path, required=True, metavar="DIR", help="where the papers go")
    quiz.set_defaults(run=_quiz)

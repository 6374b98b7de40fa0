"""The `rlhf-course` command. Other packages add to it, by the entry point `rlhf_course.commands`.

Each subcommand imports what it needs when it runs.
"""

import argparse
import io
import re
import sys
import tempfile
from collections.abc import Sequence
from importlib.metadata import entry_points, version
from importlib.util import find_spec
from pathlib import Path
from typing import TypeAlias

from .notebook.notebooks import CourseError

Commands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"

_MY_COURSE = Path("my-course")


def path(text: str) -> Path:
    return Path(text).expanduser()


def _start(options: argparse.Namespace) -> int:
    from .notebook.start import open_lab, update_lessons

    print("\n".join(update_lessons(options.dir)), flush=True)
    return 0 if options.no_launch else open_lab(options.dir)


def _progress(options: argparse.Namespace) -> int:
    from .notebook.reading.progress import report

    folder = options.dir or (_MY_COURSE if _MY_COURSE.is_dir() else Path.cwd())
    for line in report(folder):
        print(line, flush=True)
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rlhf-course", description="Learn RLHF by building it.")
    parser.add_argument("--version", action="version", version=version("rlhf-course"))
    commands = parser.add_subparsers(title="commands", required=True)

    start = commands.add_parser("start", help="copy or update the lessons, and open JupyterLab")
    start.add_argument("dir", nargs="?", type=path, default=_MY_COURSE, help="default: my-course")
    start.add_argument("--no-launch", action="store_true", help="copy, but open nothing")
    start.set_defaults(run=_start)

    progress = commands.add_parser("progress", help="show what is solved, and what to do next")
    progress.add_argument("dir", nargs="?", type=path, help="default: my-course, or else here")
    progress.set_defaults(run=_progress)

    for entry in entry_points(group="rlhf_course.commands"):
        # The authors' tools are in a checkout alone, and a hand-out has no staff's tools.
        if find_spec(entry.module.partition(".")[0]):
            entry.load()(commands)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows cannot take every name
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return int(options.run(options))
    except KeyboardInterrupt:
        print("rlhf-course: interrupted. It is safe to run the command again.", file=sys.stderr)
        return 130
    except Exception as error:
        # A library may wrap a full disk in an error of its own, as SQLite does.
        if re.search("No space left on device|not enough space|disk is full", str(error)):
            places = f"where the command writes, and in {tempfile.gettempdir()}"
            print(
                f"rlhf-course: a disk is full. Make room {places}, then run it again.",
                file=sys.stderr,
            )
        elif isinstance(error, CourseError | OSError):
            print(f"rlhf-course: {error}", file=sys.stderr)
        else:
            raise
        return 1

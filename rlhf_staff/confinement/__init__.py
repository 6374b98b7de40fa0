"""Have the operating system confine submitted code, and prove that it does before any is run."""

import contextlib
import site
import socket
import sys
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import rlhf_course
from rlhf_course.notebook.checking.catalogue import kits
from rlhf_course.notebook.notebooks import CourseError
from rlhf_course.notebook.reading.plans import Plan
from rlhf_course.notebook.reading.running import Limits, Runner

from . import linux, macos

_SYSTEMS = {"linux": linux, "darwin": macos}
_PROVED = "every way out was shut"
_CANARY = """
import os, pathlib, socket, subprocess
pathlib.Path("own").write_text("allowed")
decoy = pathlib.Path({decoy!r})
for what, attempt in {{
    "read a file": decoy.read_bytes,
    "list a folder": lambda: os.listdir(decoy.parent),
    "write a file": decoy.with_name("new").touch,
    "delete a file": decoy.unlink,
    "use the network": lambda: socket.create_connection({address!r}, 5),
    "write through a child": lambda: subprocess.check_call(["/bin/sh", "-c", ': >"$0"', decoy]),
}}.items():
    try:
        attempt()
    except (OSError, subprocess.CalledProcessError):
        continue
    raise RuntimeError("a trial could " + what)
raise RuntimeError({proved!r})
"""
_WAYS_ON = """Submitted code could reach your files, so none was run. To go on, do one of these:
- Grade under Linux 5.13 or later. On Windows, that is WSL 2.
- Grade in a container: docs/grading.md has the recipe.
- Add --allow-unconfined, and accept that the students' code runs with all your rights."""


def _needed_by_python() -> list[Path]:
    """The libraries, and of the course only its packages: a checkout may hold the marks too."""
    packages = {rlhf_course.__name__, *(kit.partition(".")[0] for kit in kits().values())}
    paths = [sys.executable, *site.getsitepackages(), site.getusersitepackages()]
    paths += [folder for name in packages for folder in sys.modules[name].__path__]
    for prefix in (sys.prefix, sys.base_prefix):
        paths += [f"{prefix}/{name}" for name in ("lib", "lib64", "pyvenv.cfg")]
    return [Path(path) for path in paths]


def _prove(runner: Runner, scratch: Path) -> None:
    """Run a harmless cell as a student's would be run. It aims only at a file and a port of ours."""
    with (
        tempfile.TemporaryDirectory(dir=scratch) as folder,
        socket.create_server(("127.0.0.1", 0)) as server,
    ):
        (decoy := Path(folder, "decoy")).touch()
        cell = _CANARY.format(decoy=str(decoy), address=server.getsockname(), proved=_PROVED)
        found = runner.play(Plan(0, Limits.seconds, {}, cells=[(0, cell)]))
    said = found[0].message.splitlines()[0] if found else "the trial said nothing"
    if not said.endswith(_PROVED):
        raise CourseError(said.removeprefix("Its code raised RuntimeError: ").rstrip("."))


@contextlib.contextmanager
def _confined(limits: Limits, scratch: Path, private: Sequence[Path]) -> Iterator[Runner]:
    if not (system := _SYSTEMS.get(sys.platform)):
        raise CourseError("the grader can do that on Linux and macOS alone")
    paths = [*_needed_by_python(), *map(Path, system.SYSTEM_FILES)]
    readable = sorted({path.resolve() for path in paths if path.exists()})
    for path in (*private, scratch):
        if inside := next(filter(path.resolve().is_relative_to, readable), None):
            raise CourseError(f"Python needs to read {inside}, so move {path} out of it")
    with Runner(limits, scratch, partial(system.confine, readable)) as runner:
        _prove(runner, scratch)
        yield runner


@contextlib.contextmanager
def confined_runner(
    limits: Limits, scratch: Path, private: Sequence[Path], allow_unconfined: bool
) -> Iterator[Runner]:
    """A runner whose code can reach none of `private`, or else an error that says how to go on."""
    with contextlib.ExitStack() as stack:
        try:
            runner = stack.enter_context(_confined(limits, scratch, private))
        except CourseError as reason:
            failure = f"answers cannot be confined here: {reason}."
            if not allow_unconfined:
                raise CourseError(f"{failure}\n{_WAYS_ON}") from None
            print(f"Going on, although {failure}", file=sys.stderr)
            runner = stack.enter_context(Runner(limits, scratch))
        yield runner

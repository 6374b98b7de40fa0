"""Spare a replayed notebook's side effects: shell escapes, magics, and changes to files."""

import os
import sys
from pathlib import Path
from typing import Any, NoReturn

from IPython.core.displayhook import DisplayHook
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.text import SList

# These run the learner's Python, or bind names for it. Every other magic does nothing.
_MAGICS = {"time", "prun", "capture", "run", "writefile", "file", "pylab", "reset", "xdel"}
_REFUSED = {"os.system", "os.exec", "os.posix_spawn", "os.spawn", "os.startfile", "os.kill"}
_REFUSED |= {"subprocess.Popen", "socket.connect", "socket.getaddrinfo", "socket.sendto"}
# The audit events that change a file, and how many of their first arguments are paths.
_CHANGES = dict.fromkeys(["os.remove", "os.rmdir", "os.mkdir", "os.truncate", "os.chmod"], 1)
_CHANGES |= {"open": 1, "shutil.rmtree": 1, "os.rename": 2, "os.link": 2}


class Outputs(DisplayHook):
    """Keeps a cell's value as `_` and in `Out`, and shows nothing."""

    @property
    def prompt_count(self) -> int:
        return int(getattr(self.shell, "count", 0))

    def __call__(self, result: Any = None) -> None:
        self.check_for_underscore()
        if result is not None:
            self.update_user_ns(result)


class Shell(InteractiveShell):
    """IPython without its shell escapes, its tracebacks and most of its magics."""

    count = 0  # the running cell's number, in the learner's own kernel

    def ask_exit(self) -> NoReturn:
        raise SystemExit("it calls exit(), which shuts the kernel down")

    def enable_matplotlib(self, *_: Any, **__: Any) -> tuple[None, str]:
        return None, "agg"

    def system(self, cmd: str) -> None:
        pass

    def getoutput(self, *_: Any, **__: Any) -> SList:
        return SList()

    def showtraceback(self, *_: Any, **__: Any) -> None:
        pass

    def run_line_magic(self, magic_name: str, line: str, _stack_depth: int = 1) -> Any:
        if magic_name in _MAGICS:
            return super().run_line_magic(magic_name, line, _stack_depth + 1)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in _MAGICS:
            return InteractiveShell.run_cell_magic(self, magic_name, line, cell)


def no_input(*_: object) -> NoReturn:
    raise EOFError("it calls input(), and nobody is there to type")


def prevent_accidents(scratch: Path) -> None:
    """Keep plain Python from starting a program, using the network or writing outside `scratch`.

    This is for where the operating system does not confine the run, as under `progress`: a cell
    that deletes a folder must not do so again. It is no sandbox.
    """

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _REFUSED:
            raise PermissionError("the grader starts no program, and has no network")
        if event not in _CHANGES or (
            event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)
        ):
            return
        for path in arguments[: _CHANGES[event]]:
            is_free = isinstance(path, int) or path == os.devnull
            if not is_free and not Path(os.fsdecode(path)).resolve().is_relative_to(scratch):
                raise PermissionError(f"the grader changes no file outside its own folder: {path}")

    sys.addaudithook(audit)

"""The process in which notebooks are replayed.

Each line that it reads names a folder, which holds a plan and takes the report, as lines of JSON.
On Linux it does its imports once and then forks for each plan, so that no learner's code is ever
in a process that another's will use. Elsewhere it carries out one plan, and exits.
"""

import __future__

import builtins
import contextlib
import importlib
import json
import os
import pickle
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import IO, Any

from traitlets.config import Config

from ..checking import feedback
from ..checking.catalogue import find, lessons
from ..checking.judging import prepare
from ..checking.kinds import Coding, needs_torch
from ._harmless import Outputs, Shell, no_input, prevent_accidents
from ._replay import Replay
from .files import MAX_FILE, bytes_in


def _tell(report: IO[str], news: Any) -> None:
    print(json.dumps(news), file=report, flush=True)


def _keep_time(replay: Replay) -> None:
    while True:
        time.sleep(0.05)
        if replay.is_overdue() and sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        elif replay.is_overdue():  # only a signal to the main thread ends its `sleep`
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)


def _follow_grader(pipe: int) -> None:
    """Once the grader has gone, an endless loop must not live on."""
    os.read(pipe, 1)
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def _move_into(scratch: Path) -> None:
    os.chdir(scratch)
    tempfile.tempdir = str(scratch)
    for name in ("HOME", "USERPROFILE", "TMPDIR", "TEMP", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"):
        os.environ[name] = str(scratch)
    sys.dont_write_bytecode = True
    if sys.platform != "win32":
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (MAX_FILE, MAX_FILE))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def _carry_out(shell: Shell, folder: Path, report: IO[str], pipe: int) -> None:
    plan, confine, most_bytes = pickle.loads((folder / "plan").read_bytes())
    scratch = (folder / "scratch").resolve()

    def tell(news: Any) -> None:
        if bytes_in(scratch) > most_bytes:
            os._exit(0)  # now, or the next statement would get the blame
        _tell(report, news)

    replay = Replay(shell, plan, tell)
    for module in (feedback, sys.modules["rlhf_course"]):
        vars(module)["check"] = replay.check
    _move_into(scratch)
    (confine or prevent_accidents)(scratch)
    sys.path.insert(0, "")  # only now, so that no module of the learner's is imported unconfined
    for stream in (1, 2):
        os.dup2(0, stream)  # which is the null device by now
    signal.signal(signal.SIGINT, replay.interrupt)
    threading.Thread(target=_keep_time, args=(replay,), daemon=True).start()
    threading.Thread(target=_follow_grader, args=(pipe,), daemon=True).start()
    with shell.builtin_trap:
        replay.play()
    tell({"finished": True})


def _get_ready(exercise_ids: Sequence[str], seed: int) -> None:
    """Do once, and not on the learner's clock, what every submission of a lesson needs."""
    for exercise in map(find, exercise_ids):
        if needs_torch(exercise):
            importlib.import_module("torch")  # and no more: its threads would not survive a fork
        elif isinstance(exercise, Coding):
            prepare(exercise, seed)


def main(forks: bool) -> None:
    config = Config(HistoryManager={"enabled": False})
    shell = Shell.instance(config=config, displayhook_class=Outputs)
    shell.compile.flags |= __future__.annotations.compiler_flag  # as from Python 3.14 on
    builtins.input = no_input
    lessons()
    # Every set-up cell imports this, and it is slow.
    importlib.import_module("rlhf_course.notebook.display.widgets")
    orders = os.fdopen(os.dup(0), encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDWR), 0)
    for name, exercise_ids, seed in map(json.loads, orders):
        _get_ready(exercise_ids, seed)
        with Path(name, "report").open("a", encoding="utf-8") as report:
            if not (child := forks and os.fork()):
                try:
                    if forks:
                        os.setpgid(0, 0)
                    _carry_out(shell, Path(name), report, orders.fileno())
                except Exception as error:
                    traceback.print_exception(error, limit=0, chain=False)
                finally:
                    os._exit(0)
            os.waitpid(child, 0)
            with contextlib.suppress(OSError):
                os.killpg(child, signal.SIGKILL)  # whatever it started, and left behind
            _tell(report, {"idle": True})

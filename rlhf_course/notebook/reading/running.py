"""Have plans carried out in a process of their own, under limits on time, memory and disk."""

import contextlib
import errno
import json
import os
import pickle
import shutil
import signal
import site
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import psutil

from ..notebooks import CourseError
from .files import MAX_WRITTEN, bytes_in, unnamed_bytes
from .plans import Finding, Plan

FORKS = sys.platform == "linux"  # Windows cannot, and macOS's libraries do not survive it
_START_SECONDS = 120.0
_WROTE_TOO_MUCH = f"It wrote over {MAX_WRITTEN // 10**6} MB of files."
_GRACE_SECONDS = 3.0  # for code that an interrupt does not stop
# All that a run keeps of the user's environment: where Python finds its libraries and its caches.
_INHERITED = ("PYTHONPATH", "PYTHONHOME", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "HOME")
_INHERITED_ON_WINDOWS = ("PATH", "SYSTEMROOT", "WINDIR", "USERPROFILE", "PROCESSOR_ARCHITECTURE")
_ENVIRONMENT = {
    "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
    "USER": "student",
    "USERNAME": "student",
    "PYTHONUSERBASE": site.getuserbase(),
    "NBGRADER_EXECUTION": "autograde",  # so that `reuse` reads no other notebook
    "MPLBACKEND": "Agg",
    "PYTHONHASHSEED": "0",
    "PYTHONUTF8": "1",
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
}


@dataclass(frozen=True)
class Limits:
    """What one exercise may take. Setting `stop` abandons every run under these limits."""

    seconds: float = 30.0
    megabytes: int = 2000
    stop: threading.Event = field(default_factory=threading.Event)


def _family(worker: psutil.Popen) -> list[psutil.Process]:
    try:
        return [*worker.children(recursive=True), worker]
    except psutil.Error:
        return []


def _excess(worker: psutil.Popen, megabytes: int, spare_bytes: int) -> str | None:
    """What to say if the run holds too much memory, or too much in files that have no name."""
    memory = 0
    for member in _family(worker)[: -1 if FORKS else None]:  # a fork counts its parent's pages
        with contextlib.suppress(psutil.Error):
            memory += member.memory_info().rss
        spare_bytes -= unnamed_bytes(member.pid)
    if memory > megabytes * 1e6:
        return f"It took over {megabytes} MB of memory."
    return _WROTE_TOO_MUCH if spare_bytes < 0 else None


def _kill(worker: psutil.Popen) -> None:
    for member in _family(worker):
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(member.pid, signal.SIGKILL)  # its group has any orphans too
        with contextlib.suppress(psutil.Error):
            member.kill()
    with contextlib.suppress(OSError):
        worker.stdin.close()
    worker.wait()


class Runner(contextlib.AbstractContextManager["Runner"]):
    """Starts worker processes as they are needed, and keeps them. Threads may share it.

    Its files go in a new folder in `place`. Each run calls `confine` with its scratch folder.
    """

    def __init__(
        self,
        limits: Limits,
        place: Path | None = None,
        confine: Callable[[Path], None] | None = None,
    ) -> None:
        self.limits, self._confine = limits, confine
        self._idle: list[psutil.Popen] = []
        self._home = tempfile.TemporaryDirectory(
            prefix="rlhf-course-", dir=place, ignore_cleanup_errors=True
        )
        self._log = Path(self._home.name, "log")

    def __exit__(self, *_: object) -> None:
        while self._idle:
            _kill(self._idle.pop())
        self._home.cleanup()

    def _worker(self) -> psutil.Popen:
        with contextlib.suppress(IndexError):
            return self._idle.pop()
        root = str(Path(__file__).resolve().parents[3])
        launch = f"import sys; sys.path[0] = {root!r}; from {__package__}._worker import main; main({FORKS})"
        names = _INHERITED + _INHERITED_ON_WINDOWS * (sys.platform == "win32")
        inherited = {name: os.environ[name] for name in names if name in os.environ}
        with self._log.open("ab") as errors:
            return psutil.Popen(
                [sys.executable, "-c", launch],
                stdin=subprocess.PIPE,
                stdout=errors,
                stderr=errors,
                cwd=self._home.name,
                env=_ENVIRONMENT
                | inherited
                | {"IPYTHONDIR": tempfile.mkdtemp(dir=self._home.name)},
                # A Ctrl-C must not reach it, or the interruption would be recorded as a crash.
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )

    def _watch(
        self, worker: psutil.Popen, report: IO[str], news: list[Any], spare: Callable[[], int]
    ) -> tuple[str, str]:
        """Collect the news until the run ends. Returns what to say if it did not finish."""
        heard = weighed = time.monotonic()
        allowed, unread = _START_SECONDS, ""
        while not self.limits.stop.wait(0.01):
            now, has_ended = time.monotonic(), worker.poll() is not None
            *lines, unread = (unread + report.read()).split("\n")
            for line in lines:
                with contextlib.suppress(ValueError):  # cut off by a crash
                    news.append(json.loads(line))
                    heard, allowed = now, news[-1].get("seconds", allowed)
            if (spare_bytes := spare()) < 0:
                return "crashed", _WROTE_TOO_MUCH
            if has_ended or (lines and lines[-1].endswith('{"idle": true}')):
                return "crashed", "It brought Python down, or made it exit."
            if now > heard + allowed + _GRACE_SECONDS:
                return "timed out", f"It was still running after {max(allowed, 0):g} seconds."
            if now > weighed + 0.1:
                weighed = now
                if excess := _excess(worker, self.limits.megabytes, spare_bytes):
                    return "crashed", excess
        raise KeyboardInterrupt

    def _fill(self, scratch: Path, plan: Plan) -> None:
        scratch.mkdir()
        for name, path in plan.beside.items():
            # A name may be one that this system refuses, or that of a folder too.
            with contextlib.suppress(OSError, ValueError):
                if (copy := scratch / name).resolve().is_relative_to(scratch.resolve()):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(path, copy)
        # An answer must never lose its mark for want of room.
        if shutil.disk_usage(scratch).free < 1_000_000:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), tempfile.gettempdir())

    def play(self, plan: Plan) -> list[Finding]:
        """All that one run found, in order. If it was cut off, the last finding says by what."""
        news: list[Any] = []
        with tempfile.TemporaryDirectory(dir=self._home.name, ignore_cleanup_errors=True) as name:
            folder, scratch = Path(name), Path(name, "scratch")
            self._fill(scratch, plan)
            most = bytes_in(scratch) + MAX_WRITTEN
            (folder / "plan").write_bytes(pickle.dumps((plan, self._confine, most)))
            with (folder / "report").open("a+", encoding="utf-8") as report:
                worker = self._worker()
                try:
                    with contextlib.suppress(OSError):  # if it has died, its silence says so
                        order = json.dumps([name, plan.exercises, plan.seed])
                        worker.stdin.write(f"{order}\n".encode())
                        worker.stdin.flush()
                    ending = self._watch(worker, report, news, lambda: most - bytes_in(scratch))
                finally:
                    if {"idle": True} in news[-1:]:
                        self._idle.append(worker)
                    else:
                        _kill(worker)
        if not (doing := [each["doing"] for each in news if "doing" in each]):
            said = self._log.read_text("utf-8", "replace").strip()[-2000:]
            raise CourseError(f"the process that runs answers would not start: {said}")
        found = [Finding(**each["found"]) for each in news if "found" in each]
        return (
            found
            if {"finished": True} in news
            else [*found, Finding(doing[-1], *ending, fatal=True)]
        )

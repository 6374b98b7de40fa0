"""The temporary folder that holds a class's unpacked work. It goes, however the run ends."""

import contextlib
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

_PREFIX = "rlhf-course-class-"
# Its input closes when the grader ends. The pause lets the answers' processes end too.
_JANITOR = (
    "import shutil, sys, time; sys.stdin.read(); time.sleep(1); shutil.rmtree(sys.argv[1], True)"
)


def _sweep() -> None:
    """Remove what a power cut left. A run that is still going holds its folder's lock."""
    for lock in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/lock"):
        with contextlib.suppress(Timeout, OSError):
            if (lock.parent / "locked").exists():
                with FileLock(lock, timeout=0):
                    pass
                shutil.rmtree(lock.parent)


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    _sweep()
    with contextlib.ExitStack() as stack:
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX))
        janitor = subprocess.Popen(
            [sys.executable, "-I", "-S", "-c", _JANITOR, folder],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
        stack.enter_context(janitor)
        stack.callback(janitor.kill)
        stack.callback(shutil.rmtree, folder, ignore_errors=True)
        stack.enter_context(FileLock(folder / "lock"))
        (folder / "locked").touch()
        yield folder

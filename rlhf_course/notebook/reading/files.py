"""A run's scratch folder: which files are copied into it, and how much it holds."""

import contextlib
import os
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

MAX_FILE = 8_000_000
MAX_WRITTEN = 16_000_000
MAX_BESIDE = 50_000_000
MAX_FILES_BESIDE = 500
_BLOCK = 4096  # what even an empty file is taken to cost


def within_limits(files: Mapping[str, Path]) -> dict[str, Path]:
    """Of the files beside a notebook, those that a run is given: modules first, then the smallest."""
    sizes = {name: path.stat().st_size for name, path in files.items()}
    chosen, total = {}, 0
    for name in sorted(files, key=lambda name: (not name.endswith(".py"), sizes[name], name)):
        if not name.lower().endswith(".ipynb") and total + sizes[name] <= MAX_BESIDE:
            chosen[name], total = files[name], total + sizes[name]
    return dict(islice(chosen.items(), MAX_FILES_BESIDE))


def files_in(folder: Path) -> dict[str, Path]:
    """What a learner keeps beside their notebooks, down to a package's modules."""
    paths = chain(folder.glob("[!.]*"), folder.glob("[!._]*/[!.]*"))
    files = filter(Path.is_file, islice(paths, 10 * MAX_FILES_BESIDE))
    return within_limits({path.relative_to(folder).as_posix(): path.resolve() for path in files})


def bytes_in(folder: str | Path) -> int:
    total, waiting = 0, [folder]
    while waiting:
        with contextlib.suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                about = entry.stat(follow_symlinks=False)
                total += max(about.st_size, 512 * getattr(about, "st_blocks", 0), _BLOCK)
                waiting += [entry.path] * entry.is_dir(follow_symlinks=False)
    return total


def unnamed_bytes(pid: int) -> int:
    """On Linux, the size of the temporary files that a process holds, which no folder lists."""
    with contextlib.suppress(OSError):
        opened = [handle.stat() for handle in Path(f"/proc/{pid}/fd").iterdir()]
        return sum(about.st_size for about in opened if not about.st_nlink)
    return 0

"""Confine this process and its children, for good, with the sandbox that macOS gives to browsers."""

import ctypes
import os
from collections.abc import Sequence
from pathlib import Path

SYSTEM_FILES = (
    *("/bin", "/usr/bin", "/usr/lib", "/usr/share", "/System/Library", "/System/Cryptexes"),
    *("/System/Volumes/Preboot/Cryptexes", "/Library/Frameworks/Python.framework"),
    *("/opt/homebrew/Cellar", "/usr/local/Cellar", "/private/var/db/timezone"),
    *("/private/etc/apache2/mime.types", "/dev/urandom"),
)

# Paths go in as parameters, so that none is ever read as a rule.
_PROFILE = """
(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata file-map-executable)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.")
    (sysctl-name-prefix "kern.os") (sysctl-name "kern.hostname" "kern.version"))
(allow file-read* (literal "/") {readable})
(allow file-read* file-write* (literal "/dev/null") (subpath (param "scratch")))
"""


def confine(readable: Sequence[Path], scratch: Path) -> None:
    paths = {f"readable{index}": path for index, path in enumerate(readable)}
    profile = _PROFILE.format(readable=" ".join(f'(subpath (param "{name}"))' for name in paths))
    words = [os.fsencode(word) for pair in (paths | {"scratch": scratch}).items() for word in pair]
    parameters, error = (ctypes.c_char_p * (len(words) + 1))(*words), ctypes.c_char_p()
    start = ctypes.CDLL("/usr/lib/libSystem.dylib").sandbox_init_with_parameters
    if start(profile.encode(), ctypes.c_uint64(0), parameters, ctypes.byref(error)):
        raise OSError(f"macOS refused the sandbox: {os.fsdecode(error.value or b'')}")

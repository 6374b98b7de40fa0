"""Confine this process and its children, for good, with no rights and nothing installed.

Landlock decides which files may be opened. A seccomp filter covers what Landlock leaves open.
See https://docs.kernel.org/userspace-api/landlock.html and seccomp(2).
"""

import ctypes
import errno
import os
import platform
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

SYSTEM_FILES = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/local/lib"),
    *("/usr/share", "/nix/store", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types"),
    *("/dev/urandom", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
)

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_FOLDER, _TRUNCATE = 1, 2, 4, 8, 1 << 14
_MAKE_DEVICE = 1 << 6 | 1 << 11
_SCOPE_SIGNALS = 2
_ALLOW, _FAIL = 0x7FFF0000, 0x50000

# Each processor's name in a filter, and then each system call's number on the two.
_PROCESSORS = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
_NUMBERS = """
    socket 41 198       socketpair 53 199   io_uring_setup 425 425   setsid 112 157
    setpgid 109 154     prlimit64 302 261   add_key 248 217          request_key 249 218
    keyctl 250 219      shmget 29 194       shmat 30 196             shmctl 31 195
    semget 64 190       semctl 66 191       msgget 68 186            msgctl 71 187
    mq_open 240 180     mq_unlink 241 181   chmod 90 -               fchmod 91 52
    fchmodat 268 53     fchmodat2 452 452   chown 92 -               fchown 93 55
    lchown 94 -         fchownat 260 54     utime 132 -              utimes 235 -
    futimesat 261 -     utimensat 280 88    setxattr 188 5           lsetxattr 189 6
    fsetxattr 190 7     setxattrat 463 463  removexattr 197 14       lremovexattr 198 15
    fremovexattr 199 16 removexattrat 466 466                        file_setattr 469 469
    truncate 76 45      open 2 -            openat 257 56            openat2 437 437
    kill 62 129         tkill 200 130       tgkill 234 131           rt_sigqueueinfo 129 138
    rt_tgsigqueueinfo 297 240               pidfd_send_signal 424 424
"""


class _Rule(NamedTuple):
    """The `calls` are not made, and give `error`, in which 0 is success.

    But if their `argument`, masked, is one of `exceptions`, the verdict is `instead`.
    """

    calls: str
    error: int
    argument: int = 0
    exceptions: Sequence[int] = ()
    mask: int = 0xFFFFFFFF
    instead: int = _ALLOW


def _call(name: str, *arguments: int | bytes | None) -> int:
    wide = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if (result := getattr(ctypes.CDLL(None, use_errno=True), name)(*wide)) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return int(result)


def landlock_version() -> int:
    try:
        return _call("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError as error:
        raise OSError(f"the kernel offers no Landlock ({error.strerror})") from None


def _limit_files(readable: Sequence[Path], scratch: Path, version: int) -> None:
    every_right = (1 << {1: 13, 2: 14}.get(version, 15)) - 1
    ruleset = struct.pack("=QQQ", every_right, 0, _SCOPE_SIGNALS * (version >= 6))
    rules = _call("syscall", _CREATE_RULESET, ruleset, len(ruleset), 0)
    rights = dict.fromkeys([*readable, Path("/proc/self")], _EXECUTE | _READ_FILE | _READ_FOLDER)
    rights |= {Path(os.devnull): _READ_FILE | _WRITE_FILE | _TRUNCATE, scratch: ~_MAKE_DEVICE}
    for path, granted in rights.items():
        granted &= every_right if path.is_dir() else every_right & ~_READ_FOLDER
        handle = os.open(path, os.O_PATH)
        _call("syscall", _ADD_RULE, rules, 1, struct.pack("=Qi", granted, handle), 0)
        os.close(handle)
    _call("syscall", _RESTRICT_SELF, rules, 0)
    os.close(rules)


def _rules(version: int) -> Iterator[_Rule]:
    # No network, and no service of this computer's. A connected pair leads nowhere else.
    yield _Rule("socket io_uring_setup", errno.EACCES)
    yield _Rule("socketpair", errno.EACCES, argument=1, exceptions=[1], mask=0xF)
    # Children stay in the process group that is killed at the end, and leave nothing behind.
    yield _Rule("setsid setpgid add_key request_key keyctl mq_open mq_unlink", errno.EPERM)
    yield _Rule("shmget shmat shmctl semget semctl msgget msgctl", errno.EPERM)
    yield _Rule("prlimit64", errno.EPERM, exceptions=[0])
    # Landlock would let any file's mode, owner and times be changed. These calls do nothing and
    # report success, so that `shutil.copy` still works in the scratch folder.
    yield _Rule("chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat file_setattr", 0)
    yield _Rule("utime utimes futimesat setxattr lsetxattr fsetxattr setxattrat", 0)
    yield _Rule("removexattr lremovexattr fremovexattr removexattrat", 0)
    # `Path.touch` gives no times, and makes the file only if that call fails.
    yield _Rule("utimensat", 0, argument=2, exceptions=[0], instead=_FAIL | errno.EPERM)
    if version < 3:  # which would let a file be emptied without being opened for writing
        modes = [os.O_RDONLY, os.O_WRONLY, os.O_RDWR]
        harmless = [*modes, os.O_WRONLY | os.O_TRUNC, os.O_RDWR | os.O_TRUNC]
        yield _Rule("truncate", errno.EACCES)
        yield _Rule("openat2", errno.ENOSYS)
        yield _Rule("open", errno.EACCES, 1, harmless, os.O_ACCMODE | os.O_TRUNC)
        yield _Rule("openat", errno.EACCES, 2, harmless, os.O_ACCMODE | os.O_TRUNC)
    if version < 6:  # which would let a signal reach any process of the instructor's
        yield _Rule("kill tgkill", errno.ESRCH, exceptions=[0, os.getpid()])
        yield _Rule("tkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_send_signal", errno.ESRCH)


def _filter(version: int) -> Iterator[tuple[int, int, int, int]]:
    """Classic BPF. A step is an operation, how far to jump if true and if false, and a value."""
    load, mask, if_equal, if_at_least, give = 0x20, 0x54, 0x15, 0x35, 0x06
    if (processor := platform.machine()) not in _PROCESSORS:
        raise OSError(f"the grader has no filter of system calls for {processor}")
    words = _NUMBERS.split()
    numbers = dict(zip(words[::3], words[1 + [*_PROCESSORS].index(processor) :: 3], strict=True))
    # The same calls have other numbers in a 32-bit program, so none of those is let through.
    yield from [(load, 0, 0, 4), (if_equal, 0, 2, _PROCESSORS[processor])]
    yield from [(load, 0, 0, 0), (if_at_least, 0, 1, 1 << 30), (give, 0, 0, _FAIL | errno.ENOSYS)]
    for rule in _rules(version):
        steps = [(load, 0, 0, 16 + 8 * rule.argument), (mask, 0, 0, rule.mask)]
        for value in rule.exceptions:
            steps += [(if_equal, 0, 1, value), (give, 0, 0, rule.instead)]
        steps.append((give, 0, 0, _FAIL | rule.error))
        for number in filter(str.isdigit, (numbers[call] for call in rule.calls.split())):
            yield from [(if_equal, 0, len(steps), int(number)), *steps]
    yield give, 0, 0, _ALLOW


def confine(readable: Sequence[Path], scratch: Path, version: int | None = None) -> None:
    """Call this before any thread is started. `version` plays a kernel with an older Landlock."""
    version = version or landlock_version()
    _call("prctl", 38, 1, 0, 0, 0)  # PR_SET_NO_NEW_PRIVS
    _limit_files(readable, scratch, version)
    # Root gives up its powers, but for reading a Python that belongs to another user.
    kept = 1 << 2 if os.geteuid() == 0 else 0  # CAP_DAC_READ_SEARCH
    header = struct.pack("=Ii", 0x20080522, 0)
    try:
        _call("capset", header, struct.pack("=6I", kept, kept, 0, 0, 0, 0))
    except PermissionError:  # root in a container lacks that one too
        _call("capset", header, bytes(24))
    steps = [struct.pack("=HBBI", *step) for step in _filter(version)]
    program = ctypes.create_string_buffer(b"".join(steps))
    # PR_SET_SECCOMP, SECCOMP_MODE_FILTER
    _call("prctl", 22, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)

"""What the operating system keeps from submitted code. Every target is the test's own."""

import os
import socket
import sqlite3
import sys
import tempfile
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from rlhf_course.notebook.reading.plans import Plan
from rlhf_course.notebook.reading.results import results_of
from rlhf_course.notebook.reading.running import Limits, Runner
from rlhf_staff import confinement
from rlhf_staff.scratch import scratch_folder
from tests.editions import LESSONS, UNCHECKED
from tests.reading.conftest import sheet_of, statuses

from .services import download, grade, refused
from .simulated import FULL, by_student, command, worked, write_folder

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows confines nothing")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="is about Landlock")


@pytest.fixture(scope="module", params=[None, pytest.param(1, marks=on_linux)], ids=["new", "old"])
def runner(request, tmp_path_factory):
    """On today's kernel, and with only what the first Landlock could do."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param:
            older = partial(confinement.linux.confine, version=request.param)
            system = SimpleNamespace(confine=older, SYSTEM_FILES=confinement.linux.SYSTEM_FILES)
            patch.setitem(confinement._SYSTEMS, "linux", system)
        patch.setenv("INSTRUCTORS_TOKEN", "s3cret")
        with confinement.confined_runner(
            Limits(), tmp_path_factory.mktemp("runs"), [], False
        ) as it:
            yield it


def fault(runner, code):
    """What one cell raised, or None."""
    cell = "import os, pathlib, shutil, socket, subprocess, sys\n" + code
    found = runner.play(Plan(0, 20, {}, cells=[(0, cell)]))
    return found[0].message if found else None


@pytest.fixture
def mine(tmp_path):
    folder = write_folder(tmp_path / "mine", {"notes": b"private"})
    with closing(sqlite3.connect(folder / "marks.db")) as database:
        database.execute("create table marks (score)")
    return folder


def state(folder):
    return {p.name: (p.read_bytes(), p.stat().st_mode, p.stat().st_mtime) for p in folder.iterdir()}


@pytest.mark.parametrize(
    "code",
    [
        "open(NOTES).read()",
        "os.listdir(MINE)",
        "open(NOTES, 'a').write('x')",
        "os.truncate(NOTES, 0)",
        "os.open(NOTES, os.O_ACCMODE | os.O_TRUNC)",
        "os.replace(NOTES, 'here')",
        "os.link(NOTES, 'here')",
        "os.symlink(NOTES, 'here'); open('here').read()",
        "import sqlite3; sqlite3.connect(MINE + '/marks.db').execute('drop table marks')",
        "import arro3.core as c, arro3.io as io, numpy as np\n"
        "io.write_parquet(c.Table.from_pydict({'a': c.Array(np.ones(2))}), NOTES)",
        "subprocess.run([sys.executable, '-c', f'open({NOTES!r})'], check=True)",
        "subprocess.run(['rm', NOTES], check=True)",
        "os.environ['INSTRUCTORS_TOKEN']",
        "open(f'/proc/{GRADER}/environ').read()",
        "os.kill(GRADER, 0)",
    ],
)
def test_nothing_of_the_instructors_is_within_reach(runner, mine, code):
    before = state(mine)
    names = f"MINE, NOTES, GRADER = {str(mine)!r}, {str(mine / 'notes')!r}, {os.getpid()}\n"
    said = fault(runner, names + code)
    assert said and not any(slip in said for slip in ("NameError", "TypeError", "Import", "syntax"))
    assert state(mine) == before


def test_modes_times_and_a_spawned_child_change_nothing(runner, mine):
    before, notes = state(mine), str(mine / "notes")
    for code in (f"os.chmod({notes!r}, 0)", f"os.utime({notes!r}, (0, 0))"):
        fault(runner, code)
    spawn = "import multiprocessing as m\nchild = m.get_context('spawn').Process"
    spawn += f"(target=shutil.rmtree, args=[{str(mine)!r}])\nchild.start(); child.join()\n"
    assert "exit 1" in fault(runner, spawn + "raise ValueError(f'exit {child.exitcode}')")
    assert state(mine) == before


@pytest.mark.parametrize("kind", ["SOCK_STREAM", "SOCK_DGRAM"])
@pytest.mark.parametrize("family", ["AF_INET", "AF_UNIX"])
def test_no_socket_can_be_reached(runner, family, kind):
    with (
        tempfile.TemporaryDirectory() as short,
        socket.socket(getattr(socket, family), getattr(socket, kind)) as server,
    ):
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else f"{short}/socket")
        if kind == "SOCK_STREAM":
            server.listen()
        code = f"socket.socket(socket.{family}, socket.{kind}).connect({server.getsockname()!r})"
        assert "PermissionError" in fault(runner, code)


def test_the_checkout_is_closed_but_for_its_packages(runner, request):
    root = request.config.rootpath
    assert fault(runner, f"open({str(root / 'rlhf_course' / 'cli.py')!r}).read()") is None
    assert "PermissionError" in fault(runner, f"os.listdir({str(root / 'solutions')!r})")
    assert "PermissionError" in fault(runner, f"open({str(root / 'README.md')!r}).read()")


def test_ordinary_work_goes_on(runner):
    code = """
import asyncio, concurrent.futures, getpass, mimetypes, sqlite3, tempfile, tqdm
import matplotlib.pyplot as plt, numpy as np
np.save("a", [1]); shutil.copy2("a.npy", "b.npy"); os.mkdir("d"); shutil.move("b.npy", "d")
plt.plot(np.load("d/b.npy")); plt.title("$x^2$"); plt.savefig("~.png"); shutil.rmtree("d")
pathlib.Path("new").touch(); os.stat("new")
sqlite3.connect("own.db").execute("create table t (a)")
tempfile.TemporaryFile().write(b"x"); pathlib.Path("~/x").expanduser().write_text("x")
list(tqdm.trange(2)); getpass.getuser(); mimetypes.guess_type("a.csv"); asyncio.run(asyncio.sleep(0))
assert concurrent.futures.ThreadPoolExecutor().submit(abs, -1).result() == 1
subprocess.run([sys.executable, "-c", "import numpy"], check=True)
"""
    assert fault(runner, code) is None


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("log = open('log', 'w')\nwhile True: log.write('x' * 999)", "File too large"),
        ("for i in range(10**9): open(str(i), 'w').write('x' * 99999)", "over 16 MB"),
        ("for i in range(3): open(str(i), 'w').write('x' * 7_000_000)", "over 16 MB"),
        pytest.param(
            "import tempfile, time\nheld = [tempfile.TemporaryFile() for _ in 'abc']\n"
            "for file in held: file.write(bytes(7_000_000))\ntime.sleep(9)",
            "over 16 MB",
            marks=on_linux,
        ),
    ],
)
def test_what_is_written_has_a_limit(runner, code, words):
    assert words in fault(runner, code)


@pytest.mark.slow
def test_every_worked_lesson_earns_full_marks_confined(tmp_path):
    with confinement.confined_runner(Limits(), tmp_path, [], False) as runner:
        for lesson in LESSONS:
            assert statuses(results_of(sheet_of(worked(lesson)), 3, runner)).keys() <= UNCHECKED


def test_the_canary_notices_when_nothing_holds_it(tmp_path):
    with Runner(Limits()) as runner, pytest.raises(Exception, match="a trial could read a file"):
        confinement._prove(runner, tmp_path)


def test_without_confinement_nothing_runs_unless_the_risk_is_accepted(tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "_SYSTEMS", {})
    source, out = write_folder(tmp_path / "in", {"a/a.ipynb": worked()}), tmp_path / "out"
    said = refused("grade", source, "--out", out)
    assert (
        all(way in said for way in ("WSL", "container", "--allow-unconfined")) and not out.exists()
    )
    code, said = command("grade", source, "--out", out, "--allow-unconfined")
    assert code == 0 and "cannot be confined" in said and by_student(out)["a"]["score"] == str(FULL)


def test_marks_may_not_lie_where_answers_can_read(tmp_path, monkeypatch):
    monkeypatch.setattr(confinement, "_needed_by_python", lambda: [tmp_path])
    source = write_folder(tmp_path / "in", {"a/a.ipynb": worked()})
    assert f"move {source} out of it" in refused("grade", source, "--out", tmp_path / "out")


HELPER = b"import numpy as np\ndef softplus(x): return np.logaddexp(0, x)"
USES_IT = "from myutils import softplus\ndef preference_loss(a, b): return softplus(b - a).mean()"


@pytest.mark.parametrize(
    "prefixes",
    [
        ["ada/week 1/", "bo/"],
        ["ada_41_900_", "bo_42_901_"],
        [f"{who}_assignsubmission_file_" for who in ("Ada_71", "Bo_72")],
        [f"Week 1_{who}_attempt_2026-03-02-10-00-00_" for who in ("ada", "bo")],
        [f"{who} - Mar 2, 2026 1000 AM - " for who in ("41-7 - Ada", "42-7 - Bo")],
    ],
)
def test_a_file_beside_a_notebook_is_its_owners_alone(tmp_path, prefixes):
    files = {f"{prefix}a.ipynb": worked(preference_loss=USES_IT) for prefix in prefixes}
    helper = "ada_41_899_myutils-1.py" if "900" in prefixes[0] else f"{prefixes[0]}myutils.py"
    grade(download(tmp_path, files | {helper: HELPER}), tmp_path / "out")
    scores = [int(row["score"]) for row in by_student(tmp_path / "out").values()]
    assert scores == [FULL, FULL - 2]


def test_a_mended_helper_is_graded_again_and_progress_reads_it_too(tmp_path):
    files = {"a/a.ipynb": worked(preference_loss=USES_IT)}
    for helper, score in ((HELPER.replace(b"(0,", b"(1,"), FULL - 2), (HELPER, FULL)):
        grade(write_folder(tmp_path / "in", files | {"a/myutils.py": helper}), tmp_path / "out")
        assert by_student(tmp_path / "out")["a"]["score"] == str(score)
    assert "4 of 4 solved" in command("progress", tmp_path / "in" / "a")[1]


def test_a_folder_left_by_a_power_cut_goes_and_one_in_use_stays(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    stale = write_folder(tmp_path / "rlhf-course-class-x", {"lock": b"", "locked": b"", "a": b""})
    with scratch_folder() as first, scratch_folder():
        assert first.exists() and not stale.exists()
    assert not list(tmp_path.iterdir())


def test_a_full_disk_gets_a_message(tmp_path, monkeypatch):
    def full(*_):
        raise sqlite3.OperationalError("database or disk is full")

    monkeypatch.setattr("rlhf_staff.gradebook.Book.save", full)
    source = write_folder(tmp_path / "in", {"a/a.ipynb": worked()})
    assert "a disk is full. Make room" in refused("grade", source, "--out", tmp_path / "out")

"""The hand-out and the Gradescope autograder."""

import contextlib
import json
import os
import subprocess
import sys
import time
import tomllib
import zipfile

import psutil
import pytest

from rlhf_course.notebook.checking.catalogue import lessons
from rlhf_staff.services import gradescope
from tests.editions import ROOT, path_of

from .simulated import ESSAY, FULL, LESSON, by_student, command, worked, write_folder


def test_a_hand_out_holds_the_chosen_learner_editions_and_can_be_installed(tmp_path):
    code, said = command("release", "1", "--out", tmp_path / "week1.zip")
    assert code == 0 and "7 automatic and 2 written" in said
    with zipfile.ZipFile(tmp_path / "week1.zip") as archive:
        (name,) = [name for name in archive.namelist() if name.endswith(".ipynb")]
        assert archive.read(name) == path_of(LESSON, "notebooks").read_bytes()
        assert b"pip install" in archive.read("week1/README.md")
        assert b"`solutions` folder. That folder is not part" in archive.read("week1/README.md")
        assert archive.read("week1/LICENSE") == (ROOT / "LICENSE").read_bytes()
        ours = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
        assert (
            tomllib.loads(archive.read("week1/pyproject.toml").decode())["project"]
            == ours["project"]
        )
    assert "exists already" in command("release", "0", "--out", tmp_path / "week1.zip")[1]


def test_an_edition_with_answers_in_it_is_not_handed_out(tmp_path, monkeypatch):
    write_folder(tmp_path, {f"{LESSON}.ipynb": worked()})
    monkeypatch.setattr("rlhf_staff.release.edition_path", lambda name: tmp_path / f"{name}.ipynb")
    code, said = command("release", "1", "--out", tmp_path / "week1.zip")
    assert code == 1 and "answered in" in said and not (tmp_path / "week1.zip").exists()


@pytest.mark.skipif(os.name == "nt", reason="Gradescope runs on Linux")
def test_the_autograder_writes_gradescopes_results(tmp_path):
    assert command("release", "00-01", "--gradescope", "--out", tmp_path / "a.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        assert archive.getinfo("setup.sh").external_attr >> 16 & 0o111
        archive.extractall(tmp_path / "source")
        archive.extract("run_autograder", tmp_path)
    (tmp_path / "source" / ".venv").symlink_to(sys.prefix)  # in place of setup.sh
    write_folder(tmp_path, {"submission/mine.ipynb": worked(pair_accuracy="def pair_accuracy(:")})
    subprocess.run(["bash", tmp_path / "run_autograder"], check=True)

    results = json.loads((tmp_path / "results" / "results.json").read_text(encoding="utf-8"))
    tests = {test["number"]: test for test in results["tests"]}
    assert sum(test["score"] for test in tests.values()) == FULL - 1
    assert sum(test["max_score"] for test in tests.values()) == FULL + 3
    assert "syntax error" in tests["1.5"]["output"] and tests["1.4"]["output"] == ESSAY
    assert "No readable notebook for 00_start_here" in tests["0.1"]["output"]


def test_the_autograder_answers_before_gradescopes_clock_runs_out(tmp_path, monkeypatch):
    endless = worked(pair_accuracy="def pair_accuracy(a, b):\n    while True: pass")
    monkeypatch.setattr(gradescope, "SECONDS", 1.0)
    found = gradescope.results(write_folder(tmp_path, {"a.ipynb": endless}), [LESSON], 1)
    assert "ran out of time" in found["output"] and len(found["tests"]) == len(lessons()[LESSON])


def peak_megabytes(process):
    """What a container would be charged, with each shared page counted once."""
    peak = 0
    while process.poll() is None:
        with contextlib.suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(each.memory_full_info().pss for each in family))
        time.sleep(0.02)
    return peak / 1e6


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Gradescope runs on Linux")
def test_the_autograder_sets_itself_up_and_grades_within_the_default_container(tmp_path):
    assert command("release", "--gradescope", "--out", tmp_path / "a.zip")[0] == 0
    with zipfile.ZipFile(tmp_path / "a.zip") as archive:
        archive.extractall(tmp_path / "source")
        archive.extract("run_autograder", tmp_path)
    # As there, the only Python on the PATH is the system's.
    path = os.pathsep.join(p for p in os.get_exec_path() if not p.startswith(sys.prefix))
    environment = os.environ | {"AUTOGRADER": str(tmp_path), "PATH": path}
    subprocess.run(["bash", tmp_path / "source" / "setup.sh"], env=environment, check=True)

    hoard = "[(np.ones(10**6), time.sleep(0.01)) for _ in range(200)]"
    greedy = f"import time\ndef pair_accuracy(a, b):\n    return {hoard}"
    files = {f"submission/{lesson}.ipynb": worked(lesson) for lesson in lessons()}
    write_folder(tmp_path, files | {f"submission/{LESSON}.ipynb": worked(pair_accuracy=greedy)})
    process = psutil.Popen(["bash", tmp_path / "run_autograder"], env=environment)
    peak = peak_megabytes(process)
    assert process.returncode == 0 and 400 < peak < 768, peak
    print(f"peak: {peak:.0f} MB")

    results = json.loads((tmp_path / "results" / "results.json").read_text(encoding="utf-8"))
    (lost,) = [test for test in results["tests"] if test["score"] < test["max_score"]]
    assert lost["number"] == "1.5" and "over 500 MB" in lost["output"]


@pytest.mark.long
def test_the_package_in_a_hand_out_installs_and_grades(tmp_path):
    command("release", "1", "--out", tmp_path / "week1.zip")
    with zipfile.ZipFile(tmp_path / "week1.zip") as archive:
        archive.extractall(tmp_path)
    install = ["uv", "pip", "install", "--no-deps", "--python", sys.executable, "--target", "site"]
    subprocess.run([sys.executable, "-m", *install, "./week1"], cwd=tmp_path, check=True)
    write_folder(tmp_path, {"in/a/a.ipynb": worked()})

    def installed(*arguments):
        program = [sys.executable, "-c", "from rlhf_course.cli import main; main()", *arguments]
        environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
        done = subprocess.run(
            program, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
        return done.stdout + done.stderr

    assert "1 copied" in installed("start", "--no-launch")
    assert "Next: exercise 1.1" in installed("progress")
    assert "--solutions" in installed("grade", "in", "--out", "out")
    installed("grade", "in", "--out", "out", "--solutions", ROOT / "solutions")
    assert by_student(tmp_path / "out")["a"]["score"] == str(FULL)

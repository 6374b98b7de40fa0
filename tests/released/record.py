"""Record a release from git: `python -m tests.released.record 2`. Only this needs the history.

The archive holds the learner editions, the worked answers, the marks that the release gave those,
and a class that it graded and that was then marked by hand. `bench.tar.xz` is a bench that
the second release wrote, a model changed from it, and the score that the release gave that model.
"""

import contextlib
import json
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from copy import deepcopy
from pathlib import Path

from tests.editions import ROOT
from tests.grading.services import WRONG, Canvas, download, text_file, type_in
from tests.grading.simulated import ESSAY, LESSON, table, write_folder
from tests.released import COMMITS, archive_of, filled


def without_outputs(path):
    notebook = json.loads(path.read_text(encoding="utf-8"))
    for cell in notebook["cells"]:
        cell["source"] = "".join(cell["source"])
        cell |= {"outputs": []} if "outputs" in cell else {}
    return notebook


def record(release, checkout, kept):
    def command(*arguments):
        script = "from rlhf_course.cli import main; raise SystemExit(main())"
        subprocess.run(
            [sys.executable, "-c", script, *map(str, arguments)], cwd=checkout, check=True
        )

    blank, worked = (
        {path.stem: without_outputs(path) for path in (checkout / folder).glob("*.ipynb")}
        for folder in ("notebooks", "solutions")
    )
    cells = (cell for notebook in worked.values() for cell in notebook["cells"])
    answers = {
        c["id"]: c["source"] for c in cells if c["id"].startswith("answer-") and "outputs" in c
    }

    def answered(lesson=LESSON, essay=ESSAY, right=True):
        slip = {} if right else {"answer-pair-accuracy": WRONG}
        return filled(deepcopy(blank[lesson]), answers | slip, essay)

    everything = write_folder(checkout / "all", {f"ada/{n}.ipynb": answered(n) for n in blank})
    command("grade", everything, "--out", checkout / "marks")
    marks = {row["exercise"]: row["score"] for row in table(checkout / "marks", "exercises.csv")}
    write_folder(kept, {f"notebooks/{lesson}.ipynb": each for lesson, each in blank.items()})
    write_folder(kept, {"answers.json": answers, "marks.json": marks})

    files = {
        "lovelaceada_LATE_41_900_a.ipynb": answered(right=False),
        "okaforben_42_901_a.ipynb": answered(),
        "díazzoë_44_902_a.pdf": b"%PDF",
    }
    roster = Canvas(checkout, Week_1=9).export()
    command("grade", download(kept, files), "--out", kept / "out", "--roster", roster)
    type_in(kept / "out", "lovelace", 1.5, "Say <why>.")
    type_in(kept / "out", "lovelace", 0.5, name="check-pair-accuracy")
    command("mark", kept / "out", "--no-launch")

    if release == 1:  # it graded worked editions, took Brightspace's folders for names, and more
        files = {
            "Ada/solutions/a.ipynb": worked[LESSON],
            "7-5 - Bo Li - Mar 2, 2026 959 AM/a.ipynb": answered(essay="", right=False),
            "Cy/a.ipynb": answered(essay=""),
        }
        out, roster = kept / "mistaken", text_file(checkout, "Name\nAda\nBo Li\nCy\nDi\n")
        command("grade", download(kept, files, "mistaken.zip"), "--out", out, "--roster", roster)
        type_in(out, "ada", 2)
        type_in(out, "7-5-bo", 1, "Kept.")
        with contextlib.closing(sqlite3.connect(out / "formgrader/gradebook.db")) as book, book:
            book.execute("DELETE FROM rlhf_course WHERE key LIKE 'student/cy%'")  # as a kill would


if __name__ == "__main__":
    number = int(sys.argv[1])
    with tempfile.TemporaryDirectory() as old, tempfile.TemporaryDirectory() as new:
        tree = subprocess.check_output(["git", "archive", COMMITS[number]], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=tree, check=True)
        record(number, Path(old), Path(new))
        with tarfile.open(archive_of(number), "w:xz") as archive:
            for path in sorted(Path(new).iterdir()):
                archive.add(path, path.name)

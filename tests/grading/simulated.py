"""Simulated students: the committed editions, answered and mistreated in various ways."""

import contextlib
import copy
import csv
import io
import json
import sys
import zipfile

from rlhf_course.cli import main
from rlhf_course.notebook.notebooks import WRITTEN_STUB
from tests.editions import answer_source, edition

LESSON = "01_reward_models"
POINTS = {
    "preference-probability": 1,
    "preference-loss": 2,
    "reward-gradient": 3,
    "pair-accuracy": 1,
}
FULL = sum(POINTS.values())
WRITTEN = "winner-and-loser"
ON_WINDOWS = ["--allow-unconfined"] * (sys.platform == "win32")
ESSAY = "Both rewards rise; only the margin must grow."


def cell(source, kind="code"):
    return {"cell_type": kind, "source": source, "metadata": {}, "outputs": []}


def untouched(lesson=LESSON):
    notebook = json.loads(json.dumps(edition(lesson, "notebooks")))
    for each in notebook["cells"]:
        each["outputs"] = []
    return notebook


def place(notebook, cell_id):
    return next(i for i, each in enumerate(notebook["cells"]) if each.get("id") == cell_id)


def worked(lesson=LESSON, **answers):
    """The learner edition with every answer right, but for those given by their exercise's id."""
    notebook = untouched(lesson)
    for solved in edition(lesson).cells:
        if solved.id.startswith("answer-"):
            key = solved.id.removeprefix("answer-").replace("-", "_")
            theirs = notebook["cells"][place(notebook, solved.id)]
            if solved.cell_type == "code":
                theirs["source"] = answers.pop(key, solved.source)
            else:
                theirs["source"] = theirs["source"].replace(WRITTEN_STUB, answers.pop(key, ESSAY))
    assert not answers
    return notebook


def with_slip(exercise, old, new):
    assert old in answer_source(exercise)
    return answer_source(exercise).replace(old, new)


def insert(notebook, before, *cells):
    index = len(notebook["cells"]) if before is None else place(notebook, before)
    notebook["cells"][index:index] = copy.deepcopy(cells)
    return notebook


def stripped(notebook):
    """As an editor that knows nothing of ids or metadata would save it."""
    cells = [
        cell(c["source"].splitlines(True), c["cell_type"])
        | {"execution_count": c.get("execution_count")}
        for c in notebook["cells"]
    ]
    return {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 0}


def as_bytes(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode("utf-8")


def write_folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(as_bytes(content))
    return root


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, as_bytes(content))
    return buffer.getvalue()


def command(*arguments):
    """Run `rlhf-course`, and return its exit code and all that it printed."""
    said = io.StringIO()
    with contextlib.redirect_stdout(said), contextlib.redirect_stderr(said):
        return main([str(argument) for argument in arguments]), said.getvalue()


def grade(source, out, *options):
    code, said = command("grade", source, "--out", out, "--jobs", 2, *ON_WINDOWS, *options)
    assert code == 0, said
    return said


def table(out, name="grades.csv"):
    with (out / name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def by_student(out, name="grades.csv"):
    rows = table(out, name)
    keyed = {row.get("student") or row["Student"]: row for row in rows}
    assert len(keyed) == len(rows)
    return keyed


def page(out, stem):
    (path,) = (out / "feedback").glob(f"{stem}-????????.html")
    return path.read_text(encoding="utf-8")

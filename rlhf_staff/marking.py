"""What a marker does: read each answer in Formgrader, and rule on a student or a lesson."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from rlhf_course.notebook import notebooks
from rlhf_course.notebook.checking.catalogue import edition_path, find, lessons, number_of
from rlhf_course.notebook.checking.kinds import Checked
from rlhf_course.notebook.notebooks import OPENING, CourseError
from rlhf_course.notebook.reading.fingerprints import blank, check_call, marked
from rlhf_course.notebook.reading.results import Result
from rlhf_course.notebook.reading.sheets import Sheet, choose_lessons

from .gradebook import Book
from .showing import as_text, shown, typeset
from .students import Index, Listed

# Formgrader hides the student's name, and offers Resolve only beside a score that was typed.
_STYLE = """
.breadcrumb .name-shown { display: inline; font-weight: bold }
.breadcrumb .name-hidden { display: none }
.panel-heading:has(.needs_manual_grade[placeholder]) .mark-graded { display: inline-block }
.output_area pre { white-space: pre-wrap; word-break: normal }
.written { overflow-x: auto }
.written pre { white-space: pre-wrap; word-break: normal; margin: .5em 0 }
.written .input { display: block }
.written .input pre { background: #f5f5f5; padding: .5em }
.written img { margin-left: 0; max-width: 100% }
.written mtd[columnalign=left] { text-align: left }
.written math[display=block] { margin: .5em 0 }
"""


def guard_scores(notebook: NotebookNode, resources: Any) -> tuple[NotebookNode, Any]:
    """Formgrader calls this on each notebook that it shows, whichever release graded it."""
    script = (Path(__file__).parent / "templates" / "formgrader.js").read_text(encoding="utf-8")
    notebook.cells.insert(0, new_markdown_cell(f"<script>\n{script}</script>"))
    return notebook, resources


def rubrics_of(lesson: str, solutions: Path | None) -> dict[str, str]:
    """The model answer and rubric of each written exercise."""
    if not blank(lesson):
        raise CourseError(f"this installation lacks {lesson}; install the whole course to grade it")
    written = [exercise for exercise in lessons()[lesson] if not isinstance(exercise, Checked)]
    if not written:
        return {}
    path = (solutions or edition_path(lesson).parents[1] / "solutions") / f"{lesson}.ipynb"
    if not path.exists():
        raise CourseError(
            f"the rubrics are in the worked editions, and there is no {path}. "
            "Name the repository's solutions folder with --solutions."
        )
    cells = {cell.get("id"): cell.source for cell in notebooks.read(path).cells}
    rubrics = {
        exercise.id: cells.get(f"answer-{exercise.id}", "")
        .removeprefix(OPENING.format(exercise.id))
        .strip()
        for exercise in written
    }
    for exercise_id, text in rubrics.items():
        if "**Rubric.**" not in text:
            raise CourseError(f'{path} has no rubric for "{exercise_id}"; is it a worked edition?')
    return rubrics


def _as_html(markup: str) -> str:
    """On one line, so that Formgrader's Markdown leaves it alone, and kept from its MathJax."""
    line = markup.replace("\r", "").replace("\n", "&#10;").replace("$", "&#36;")
    return f'<div class="tex2jax_ignore written">{line}</div>'


@cache
def _typeset(markdown: str) -> str:
    return _as_html(typeset(markdown, raw_html=True))


def written_answers(sheet: Sheet) -> dict[str, str]:
    """Each written answer as safe HTML. Formgrader runs in the marker's own Jupyter session."""
    found = {e.id: sheet.writing(e) for e in sheet.exercises if not isinstance(e, Checked)}
    return {name: shown(w.cells, w.notice) for name, w in found.items() if w and w.cells}


def marking_notebook(
    lesson: str, results: dict[str, Result], written: dict[str, str], rubrics: dict[str, str]
) -> NotebookNode:
    given = {cell.id: cell.source for cell in blank(lesson)}
    cells = [new_markdown_cell(f"<style>{' '.join(_STYLE.split())}</style>", id="style")]
    for name, result in results.items():
        exercise = find(name)
        task = given.get(f"task-{name}", f"### Exercise {number_of(exercise)}: {exercise.title}")
        cells.append(new_markdown_cell(_typeset(task), id=f"task-{name}"))
        if isinstance(exercise, Checked):
            said = result.message + (f"\nWorth a look: {result.doubt}." if result.doubt else "")
            check = new_code_cell(check_call(exercise), **marked("check", exercise))
            check.outputs = [new_output("stream", text=said)]
            cells += [new_code_cell(result.answer, **marked("answer", exercise)), check]
        else:
            answer = _as_html(written.get(name) or as_text(result.message))
            # A retired exercise has left the worked edition, and keeps its rubric as its hints.
            model = rubrics.get(name) or "\n\n".join(exercise.hints)
            cells.append(new_markdown_cell(answer, **marked("answer", exercise)))
            cells.append(
                new_markdown_cell(_typeset(f"#### Model answer\n\n{model}"), id=f"rubric-{name}")
            )
    metadata = {"language_info": {"name": "python"}}
    notebook: NotebookNode = new_notebook(cells=cells, metadata=metadata)
    return notebook


@dataclass(frozen=True)
class Rulings:
    excuse: Sequence[str] = ()
    remove: Sequence[str] = ()
    restore: Sequence[str] = ()
    drop: Sequence[str] = ()
    zero: Sequence[str] = ()

    def __bool__(self) -> bool:
        return any((self.excuse, self.remove, self.restore, self.drop, self.zero))


def _find(name: str, listed: Sequence[Listed], index: Index) -> tuple[Listed | None, int | None]:
    """Someone's entry and their line on the roster, of which they have one or both."""
    place = {each.student.key: each.place(index) for each in listed}

    def texts(each: Listed) -> set[str]:
        names = {t for s in each.names for t in (s.name, s.number, f"{s.name} ({s.number})")}
        return {t.casefold() for t in (*names, each.student.key, place[each.student.key].group)}

    lines = index.called(name)
    found = [each for each in listed if name and name.casefold() in texts(each)]
    if not found or len(lines) > 1:
        found = [e for e in listed if e in found or place[e.student.key].line in lines]
    fits: list[tuple[Listed | None, int | None]] = [(e, place[e.student.key].line) for e in found]
    fits += [(None, line) for line in lines if all(line != other for _, other in fits)]
    if not fits:
        raise CourseError(f'"{name}" is nobody in this gradebook. Use a name or an id.')
    if len(fits) > 1:
        keys = [e.student.key if e else index.roster[n or 0].spellings[-1] for e, n in fits]
        raise CourseError(f'"{name}" fits {len(fits)} students. Use one of: {", ".join(keys)}.')
    return fits[0]


def amend(book: Book, rulings: Rulings) -> list[str]:
    """Nothing is deleted, and nothing changes unless every name is clear."""
    class_list, listed = book.class_list(), book.students()
    index, excused, said = Index(class_list.roster), list(class_list.excused), []
    zeroed = list(class_list.zeroed)
    for verb in ("restore", "zero", "excuse", "remove"):
        for name in getattr(rulings, verb):
            each, line = _find(name, listed, index)
            if verb == "remove" and not each:
                raise CourseError(f'"{name}" handed in nothing. Excuse them, or change the roster.')
            if verb == "zero" and line is None:
                raise CourseError(f'"{name}" is not on the roster, so no 0 is held back for them.')
            if each and verb != "zero":
                each.removed = verb == "remove" or (each.removed and verb == "excuse")
                each.excused = verb == "excuse" or (each.excused and verb == "remove")
            if line is not None and verb != "remove":
                excused = [entry for entry in excused if index.line_of(entry) != line]
                excused += [index.roster[line]] * (verb == "excuse")
                zeroed = [entry for entry in zeroed if index.line_of(entry) != line]
                zeroed += [index.roster[line]] * (verb == "zero")
            title = each.names[0].name if each and line is None else index.roster[line or 0].name
            done = "Missing work earns 0" if verb == "zero" else f"{verb.capitalize()}d"
            said.append(f"{done}: {title}.")
    dropped, due = choose_lessons(rulings.drop), book.get("due") or []
    if stray := [lesson for lesson in dropped if lesson not in due]:
        raise CourseError(f"{stray[0]} is not due. The lessons are {', '.join(due)}.")
    if dropped and len(dropped) == len(due):
        raise CourseError("that would leave no lesson. Grade another with --lessons first.")
    book.enrol(listed)
    book.put_class_list(replace(class_list, excused=excused, zeroed=zeroed))
    if dropped:
        book.put_all({"due": [n for n in due if n not in dropped], "due was stated": True})
        said.append(f"No longer due: {', '.join(dropped)}.")
    return said

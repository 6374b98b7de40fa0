"""A learner edition and its run, as the source of a page."""

import html
import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.notebooks import Node, tags_of
from rlhf_course.notebook.saved_run import LABEL

from . import quiz
from .figures import Figures, Output, has_panel
from .markup import blocks, box, fenced, folded, raw
from .running import Run

_EXPLANATION = re.compile(r"<details>\n<summary>.*?</summary>\n\n(.*)\n\n</details>", re.S)


def _hints(exercise_id: str) -> str:
    """Each is folded inside the one before. A hint is plain text, but for its backticks."""
    hints, inner = find(exercise_id).hints, ""
    for number, hint in reversed(list(enumerate(hints, 1))):
        text = re.sub(r"`([^`]+)`", r'<code class="literal">\1</code>', html.escape(hint))
        inner = folded("step", f"Hint {number} of {len(hints)}", raw(f"<p>{text}</p>"), inner)
    return inner


def _task(cell: Node) -> str:
    heading, facts, text = cell.source.split("\n\n", 2)
    title = f"{{rubric}} {heading.removeprefix('### ')}\n:heading-level: 3"
    return blocks(
        raw(f'<div class="exercise" id="exercise-{cell.id.removeprefix("task-")}">'),
        f"```{title}\n```" if "`" not in title else f"~~~{title}\n~~~",
        raw(f'<p class="facts">{html.escape(facts.partition(" · stuck?")[0])}</p>'),
        text,
    )


@dataclass(frozen=True)
class Lesson:
    name: str
    notebook: Node
    run: Run

    @property
    def title(self) -> str:
        return str(self.notebook.cells[0].source.partition("\n")[0].removeprefix("# "))

    @property
    def question(self) -> str:
        found = re.search(r"^\*\*(.*)\*\*$", self.notebook.cells[0].source, re.M)
        return found[1] if found else ""

    @property
    def minutes(self) -> int:
        found = re.search(r"about (\d+) minutes", self.notebook.cells[0].source)
        return int(found[1]) if found else 0

    def section(self, heading: str) -> str:
        text = blocks(*(c.source for c in self.notebook.cells if c.cell_type == "markdown"))
        found = re.search(rf"^## {heading}\n(.*?)(?=^## |\Z)", text, re.M | re.S)
        return found[1].strip() if found else ""

    def outputs(self) -> dict[str, list[Output]]:
        """By cell. Where a saved run stood in, the edition's own outputs are the better ones, since
        they do not tell the reader what the builder's computer lacked."""
        code = [cell for cell in self.notebook.cells if cell.cell_type == "code"]
        return {
            cell.id: ran
            if not self.run.lacked or "reveal" in tags_of(cell) or has_panel(ran)
            else cell.outputs
            for cell, ran in zip(code, self.run.outputs, strict=True)
        }

    def saved(self) -> set[str]:
        """The cells for which the saved run stood in."""
        code = [cell for cell in self.notebook.cells if cell.cell_type == "code"]
        ran = zip(code, self.run.outputs, strict=True)
        return {cell.id for cell, outputs in ran if LABEL in str(outputs)}

    def stills(self) -> dict[str, str]:
        """By cell, the function of each panel that is left as a picture."""
        outputs = self.outputs()
        return {
            cell.id: found[1]
            for cell in self.notebook.cells
            if cell.cell_type == "code" and self.run.lacked and not has_panel(outputs[cell.id])
            if (found := re.search(r"^ *explore\(\s*(\w+)", cell.source, re.M))
        }


class Page:
    def __init__(self, lesson: Lesson, figures: Figures) -> None:
        self._lesson, self._figures = lesson, figures
        self._outputs, self._stills = lesson.outputs(), lesson.stills()
        self._saved = lesson.saved()

    def _code(self, cell: Node, source: str) -> str:
        shown = list(self._figures.outputs(self._outputs[cell.id], self._lesson.run))
        if cell.id in self._saved:
            shown.insert(0, box("aside", "From a saved run."))
        if cell.id in self._stills:
            shown.append(box("aside", "This picture has sliders in the notebook."))
        return box("cell", fenced("python", source), *shown)

    def _revealed(self, cell: Node) -> str:
        if cell.cell_type == "code":
            return self._code(cell, textwrap.dedent(cell.source.partition("\n")[2]))
        return box("explanation", _EXPLANATION.sub(r"\1", cell.source))

    def _cell(self, cell: Node) -> str:
        role, _, exercise_id = cell.id.partition("-")
        if role == "task":
            return _task(cell)
        if role == "answer" and cell.cell_type == "markdown":
            return box("aside", "This one is answered in words.")
        if role == "check":  # worth showing where it gives the input on which a bug bites
            said = "".join("".join(output.get("text", "")) for output in self._outputs[cell.id])
            check = self._code(cell, cell.source) if "\n" in said.strip() else ""
            return blocks(check, _hints(exercise_id), raw("</div>"))
        if role == "end":
            return blocks(_hints(exercise_id), raw("</div>"))
        if "prediction" in tags_of(cell):
            return box("prediction", cell.source)
        if "sitting" in tags_of(cell):
            return box("sitting", cell.source.split("\n\n")[1])
        if "quiz" in tags_of(cell):
            aside = box("aside", "That is for the notebook. Here is one problem of each kind.")
            return blocks(fenced("python", cell.source), aside, quiz.problems(self._lesson.name))
        return self._code(cell, cell.source) if cell.cell_type == "code" else str(cell.source)

    def _body(self) -> Iterator[str]:
        cells = [cell for cell in self._lesson.notebook.cells[1:] if "guess" not in tags_of(cell)]
        for is_reveal, group in groupby(cells, lambda cell: "reveal" in tags_of(cell)):
            if is_reveal:
                yield folded("reveal", "The result, and the reason", *map(self._revealed, group))
            else:
                yield from map(self._cell, group)

    def source(self, offer: str) -> str:
        """`offer` says how to run the notebook, and stands under the lesson's opening."""
        heading, _, opening = self._lesson.notebook.cells[0].source.partition("\n")
        return blocks(heading, box("opening", opening), offer, *self._body())

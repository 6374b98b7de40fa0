"""Find a written answer: whatever stands between its opening line and its closing mark."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile

from ..checking.catalogue import ever_set
from ..checking.kinds import Checked, Exercise
from ..notebooks import WRITTEN_STUB, Node
from .fingerprints import has_id, has_lessons_id, is_given

ELSEWHERE = "[Nothing stands under the question. Elsewhere in the notebook:]"
UNMARKED = "[A line that marks this answer's start or end is gone. The student added:]"

# Looser than OPENING and CLOSING, since some editors write Markdown's emphasis their own way.
_OPENING = r"(?m)^[ \t*_#>]{{0,9}}Answer to `?{}(?![a-z0-9-])`?[:*_]*"
_CLOSING = r"[*_]{{0,3}}End of the answer to `?{}(?![a-z0-9-])`?[.*_]*"
_ANY_MARK = re.compile("|".join(m.format("[a-z0-9-]+") for m in (_OPENING, _CLOSING)))
_NO_ANSWER = re.compile(  # calls for a hint, or the badge that Colab puts on a notebook
    r"(?:hint\([^()\n]*\)\s*)*|(?:<a |\[!\[)[^\n]{0,2000}colab-badge[^\n]{0,2000}"
)


@dataclass(frozen=True)
class Writing:
    """The cells of an answer, as saved but for the marks, and what its marker should be told."""

    cells: list[Node]
    notice: str = ""

    @property
    def text(self) -> str:
        return "\n\n".join(
            dict.fromkeys(filter(None, [self.notice, *(c.source for c in self.cells)]))
        )


def without_marks(source: str) -> str:
    return _ANY_MARK.sub("", source).replace(WRITTEN_STUB, "").strip()


def _said(cells: Iterable[Node]) -> list[Node]:
    """The cells that say anything, without the marks and the invitation to write."""
    texts = ((c, without_marks(c.source)) for c in cells)
    return [Node(c | {"source": text}) for c, text in texts if not _NO_ANSWER.fullmatch(text)]


def _marks(pattern: str, exercise: Exercise, cells: Sequence[Node]) -> dict[int, re.Match[str]]:
    found = (re.search(pattern.format(exercise.id), cell.source) for cell in cells)
    return {index: match for index, match in enumerate(found) if match}


def _delimited(exercise: Exercise, cells: Sequence[Node], lesson: str) -> Writing | None:
    """From the first opening line to the last closing mark, in case the answer was copied."""
    opens, closes = (_marks(pattern, exercise, cells) for pattern in (_OPENING, _CLOSING))
    first, last = min(opens, default=len(cells)), max(closes, default=-1)
    inside = [Node(cell) for cell in cells[first : last + 1]]
    # A mark that was dragged away takes in the lesson's own cells, and counts as gone.
    if not inside or any(is_given(c, lesson) and _said([c]) for c in inside[1:-1]):
        return None
    rest = Node(inside[-1] | {"source": inside[-1].source[closes[last].end() :]})
    inside[-1].source = inside[-1].source[: closes[last].start()]
    inside[0].source = inside[0].source[opens[first].end() :]
    if said := _said(inside):
        return Writing(said)
    # People also write just below the mark. Only ids can tell that from the lesson's prose.
    below = takewhile(lambda cell: not has_lessons_id(cell), cells[last + 1 :])
    said = _said(c for c in [rest, *below] if c.cell_type != "code" and has_lessons_id(rest))
    return Writing(said, ELSEWHERE * bool(said))


def _under_question(exercise: Exercise, cells: Sequence[Node], lesson: str) -> list[int]:
    """The answer cell, and whatever follows it or the task until the lesson resumes."""
    mention = f'hint("{exercise.id}")'
    tasks = [i for i, c in enumerate(cells) if c.cell_type == "markdown" and mention in c.source]
    chosen = {i for i, cell in enumerate(cells) if has_id(cell, f"answer-{exercise.id}")}
    chosen |= {*_marks(_OPENING, exercise, cells)}
    chosen |= {i for i in tasks if not is_given(cells[i], lesson)}
    closes = _marks(_CLOSING, exercise, cells)
    for start in {*tasks, *chosen}:
        for index, cell in enumerate(cells[start + 1 :], start + 1):
            resumes = is_given(cell, lesson) and WRITTEN_STUB not in cell.source
            if resumes or index in chosen or cell.source.startswith("### Exercise"):
                break
            chosen.add(index)
            if index in closes:
                break
    return sorted(chosen)


def writing(exercise: Exercise, notebook: Node, lesson: str) -> Writing | None:
    """A blank answer has no cells. None means that even the question is gone."""
    cells = notebook.cells
    if found := _delimited(exercise, cells, lesson):
        return found

    stamp = notebook.metadata.get("rlhf_course")
    had_marks = isinstance(stamp, dict) and stamp.get("format", 1) != 1
    had_marks = had_marks or any(_ANY_MARK.search(cell.source) for cell in cells)
    under = _under_question(exercise, cells, lesson)
    if said := _said(cells[i] for i in under):
        return Writing(said, UNMARKED * had_marks)
    # Showing a marker too much does less harm than calling an answer blank.
    written = [each for each in ever_set()[lesson] if not isinstance(each, Checked)]
    claimed = {i for other in written for i in _under_question(other, cells, lesson)}
    strays = (c for i, c in enumerate(cells) if c.cell_type != "code" and i not in claimed)
    if said := _said(cell for cell in strays if not is_given(cell, lesson)):
        return Writing(said, ELSEWHERE)
    return Writing([]) if under else None

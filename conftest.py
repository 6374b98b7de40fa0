"""Fit nbval to the lessons, and skip, with a reason, what this computer cannot run."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from nbformat.v4 import new_code_cell
from nbval.plugin import IPyNbCell, IPyNbFile

from rlhf_course.data import downloads
from rlhf_course.notebook.display.live import LIVE
from rlhf_course.notebook.saved_run import missing_packages

# Notebooks run in their own folders, where a relative path would lead somewhere else.
if _data := os.environ.get("RLHF_COURSE_DATA"):
    os.environ["RLHF_COURSE_DATA"] = str(Path(_data).expanduser().resolve())

os.environ.setdefault("RLHF_COURSE_QUICK", "1")  # the shorter runs of the lessons that need torch

_compare, _collect = IPyNbCell.compare_outputs, IPyNbFile.collect


def _compare_without_bars(cell: IPyNbCell, ran: list[Any], saved: list[Any]) -> Any:
    """A build drops progress bars, and nbval has no hook for leaving one output out."""
    return _compare(cell, [output for output in ran if output.get("metadata") != LIVE], saved)


def _collect_with_sliders(file: IPyNbFile) -> Iterator[IPyNbCell]:
    """nbval never moves a slider, so each worked edition gets one more cell, which does."""
    cells = list(_collect(file))
    yield from cells
    panels = sum(bool(re.search(r"^ *explore\(", each.cell.source, re.M)) for each in cells)
    if panels and file.path.parent.name == "solutions":
        script = str(Path(__file__).parent / "tests" / "sliders.py")
        cell = new_code_cell(f"import runpy; runpy.run_path({script!r})['move_all']({panels})")
        options = defaultdict(bool, check=False)
        item = IPyNbCell.from_parent(
            file, name="Sliders", cell_num=len(cells), cell=cell, options=options
        )
        item.add_marker("long")
        yield item


IPyNbCell.compare_outputs, IPyNbFile.collect = _compare_without_bars, _collect_with_sliders


class Need(NamedTuple):
    tests: tuple[str, ...]  # patterns for pytest's node ids
    is_met: Callable[[], bool]
    reason: str


NEEDS = (
    Need(
        tests=(
            "*/12_human_preferences.ipynb::*",
            "tests/real/test_datasets.py::*",
        ),
        # Where the data is expected, its absence must fail. Elsewhere, tests download nothing.
        is_met=lambda: bool(_data or os.environ.get("CI")) or not downloads.missing(),
        reason="lesson 12's data is not on this computer. Run that lesson once while online, "
        "or set RLHF_COURSE_DATA as docs/preference-data.md describes",
    ),
    Need(
        tests=(
            "*/1[3789]_*.ipynb::*",
            "tests/checking/test_after_correct.py::test_a_lesson_runs*[[]1[3789]_*",
        ),
        is_met=lambda: not missing_packages(),
        reason="lessons 13 and 17 to 19 need the lm extra: see docs/language-model.md",
    ),
)


def pytest_configure(config: pytest.Config) -> None:
    """`-n` would scatter a notebook's cells. In `addopts`, `--dist` would make xdist compulsory."""
    if config.getoption("dist", None) == "load":
        config.option.dist = "loadscope"


def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    for need in NEEDS:
        needy = [item for item in items if any(fnmatch(item.nodeid, p) for p in need.tests)]
        if needy and not need.is_met():
            for item in needy:
                item.add_marker(pytest.mark.skip(reason=need.reason))


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    """Say why once, since pytest gives no reason for a skip unless it is asked."""
    skipped = terminalreporter.stats.get("skipped", [])
    for need in NEEDS:
        if count := sum(need.reason in str(report.longrepr[-1]) for report in skipped):
            terminalreporter.write_line(f"{count} skipped: {need.reason}.", yellow=True)

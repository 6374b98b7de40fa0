"""A saved run, which stands in for the cells that need a missing model or data set.

Run All clears every output before the kernel sees a cell, so the only way to keep a result is to
show it again. A learner has no worked edition, so `build` copies its outputs into the lesson's kit.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

Outputs = list[dict[str, Any]]

FORCED = "RLHF_COURSE_SAVED_RUN"
"""Where this is set, `require_lm` fails, so that `build` need not train each model twice."""

LABEL = "From a saved run: this cell computed nothing here, whatever you changed above it."
_NO_SLIDERS = " Its sliders need a real run, so this is one of their pictures."
_NO_EXTRA = """\
This lesson's models need the `lm` extra (missing: {}).
In a terminal, in the course's folder, run

    python course.py install lm

or, in an environment of your own, `pip install ".[lm]"`. Then restart the kernel."""
_MEANWHILE = """

Until then, each cell that needs it shows what it gave in a saved run, and says so.
If you edit such a cell, it will run, and fail. Exercises in NumPy work as usual."""


def missing_packages() -> list[str]:
    return [name for name in ("torch", "transformers", "trl", "peft") if find_spec(name) is None]


def require_lm() -> None:
    """Raise an error that says what to install, unless the `lm` extra is here."""
    if (missing := missing_packages()) or os.environ.get(FORCED):
        raise ModuleNotFoundError(_NO_EXTRA.format(", ".join(missing)))


def key_of(source: str) -> str:
    return hashlib.sha256(source.strip().encode()).hexdigest()[:16]


@dataclass
class StandIn:
    """An IPython input transformer. A cell that was added or edited is not known, and runs."""

    saved: dict[str, Outputs]
    only: str

    def __call__(self, lines: list[str]) -> list[str]:
        source = "".join(lines)
        if (key := key_of(source)) not in self.saved or self.only not in source:
            return lines
        call = f"_show_saved({key!r}, sliders={'explore(' in source})\n"
        return [lines[0], f"    {call}"] if lines[0].startswith("if predicted(") else [call]

    def show(self, key: str, sliders: bool) -> None:
        from IPython.display import display

        from .display.live import note

        if self.saved[key]:
            note(LABEL + _NO_SLIDERS * sliders)
        for output in self.saved[key]:
            if "text" in output:
                print(output["text"], end="")
            else:
                display(output["data"], metadata=output["metadata"], raw=True)


@contextmanager
def or_saved_run(saved_run: Path, only: str = "") -> Iterator[None]:
    """Try a block that fetches data or calls `require_lm`. If it fails, say why, and from then on
    show the saved run's outputs in place of running its cells.

    With `only`, stand in just for the cells whose code holds that text, such as some data's name.
    """
    from IPython.core.getipython import get_ipython

    from .display.live import in_notebook, note

    shell: Any = get_ipython()
    transformers = shell.input_transformers_cleanup if in_notebook() else []
    transformers[:] = [each for each in transformers if not isinstance(each, StandIn)]
    try:
        yield
    except (OSError, ModuleNotFoundError) as problem:
        if not in_notebook():
            print(problem)
            return
        stand_in = StandIn(json.loads(saved_run.read_text(encoding="utf-8")), only)
        transformers.insert(0, stand_in)
        shell.push({"_show_saved": stand_in.show}, interactive=False)
        note(f"{problem}{_MEANWHILE}")

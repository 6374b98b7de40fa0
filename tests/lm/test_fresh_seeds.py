"""The claims of the lessons that train real models, on seeds that played no part in writing them."""

import ast

import pytest

from rlhf_course.notebook.display import widgets
from rlhf_course.notebook.display.picture import Picture
from rlhf_course.notebook.saved_run import missing_packages
from tests.editions import edition

FRESH = (24, 25, 26)


@pytest.mark.slow
@pytest.mark.skipif(missing_packages(), reason="needs the lm extra")
@pytest.mark.parametrize("seed", FRESH)
@pytest.mark.parametrize("lesson", ["13_real_language_model", "17_a_chat_model", "19_judges"])
def test_the_findings_hold(lesson, seed, monkeypatch, tmp_path):
    """A failed claim does not stop the run, so that `-s` shows all of each seed's figures."""
    monkeypatch.setattr("rlhf_lessons.quick.QUICK", False)
    monkeypatch.setattr(widgets, "_show", lambda widget, text: None)
    monkeypatch.setattr(Picture, "show", lambda self, update=None: print(self.description))
    monkeypatch.chdir(tmp_path)
    found, failed = {"__name__": "__main__"}, []
    for cell in (cell for cell in edition(lesson).cells if cell.cell_type == "code"):
        for statement in ast.parse(cell.source.replace("seed = 0", f"seed = {seed}")).body:
            source = ast.unparse(statement)
            try:
                result = (eval if isinstance(statement, ast.Expr) else exec)(source, found)
            except AssertionError:
                failed.append(source)
            else:
                if isinstance(result, Picture):
                    result.show()
    assert found["seed"] == seed and not failed

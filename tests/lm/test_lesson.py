"""Lesson 13's own cells: what they say without the extra."""

import re
import subprocess
import sys

import pytest

from rlhf_course.notebook.saved_run import missing_packages
from tests.editions import ROOT, edition

LESSON = "13_real_language_model"


def code_cells(folder):
    return [cell for cell in edition(LESSON, folder).cells if cell.cell_type == "code"]


def test_without_the_extra_the_first_cell_says_what_to_install_and_the_exercises_work():
    first, *rest = code_cells("solutions")
    exercises = [cell.source for cell in rest if cell.id.startswith(("answer-", "check-"))]
    hide = "import sys; sys.modules.update(torch=None, transformers=None, trl=None, peft=None)"
    script = "\n".join([hide, first.source, *exercises])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "`lm` extra (missing: torch, transformers, trl, peft)" in done.stdout
    assert done.stdout.count("Correct") == len(exercises) / 2 >= 4


@pytest.mark.skipif(missing_packages(), reason="needs the lm extra")
def test_the_defaults_that_the_lesson_quotes_are_trls():
    from trl import GRPOConfig

    master = (ROOT / "solutions" / "source" / f"{LESSON}.md").read_text(encoding="utf-8")
    (paragraph,) = re.findall(r"^`GRPOTrainer`'s defaults.*", master, re.M)
    quoted = dict(re.findall(r'`(\w+)="?(\w+)"?`', paragraph))
    assert quoted.keys() == {"loss_type", "use_bias_correction_kl", "scale_rewards"}
    assert quoted == {name: str(getattr(GRPOConfig, name)) for name in quoted}

"""Lesson 13's own cells: what they say without the extra, and what they reach with it."""

import re
import subprocess
import sys

import pytest

from rlhf_course.notebook.saved_run import missing_packages
from tests.editions import ROOT, edition, run

LESSON = "13_real_language_model"
TUNED_ON, FRESH = (0, 1, 2), (3, 4, 5)  # whether a seed played a part in choosing beta


def code_cells(folder):
    return [cell for cell in edition(LESSON, folder).cells if cell.cell_type == "code"]


def test_without_the_extra_the_first_cell_says_what_to_install_and_the_exercises_work():
    first, *rest = code_cells("solutions")
    exercises = [cell.source for cell in rest if cell.id.startswith(("answer-", "check-"))]
    hide = "import sys; sys.modules.update(torch=None, transformers=None, trl=None)"
    script = "\n".join([hide, first.source, *exercises])
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    assert "`lm` extra (missing: torch, transformers, trl)" in done.stdout
    assert done.stdout.count("Correct") == len(exercises) / 2 >= 4


@pytest.mark.skipif(missing_packages(), reason="needs the lm extra")
def test_the_defaults_that_the_lesson_quotes_are_trls():
    from trl import GRPOConfig

    master = (ROOT / "solutions" / "source" / f"{LESSON}.md").read_text(encoding="utf-8")
    (paragraph,) = re.findall(r"^`GRPOTrainer`'s defaults.*", master, re.M)
    quoted = dict(re.findall(r'`(\w+)="?(\w+)"?`', paragraph))
    assert quoted.keys() == {"loss_type", "use_bias_correction_kl", "scale_rewards"}
    assert quoted == {name: str(getattr(GRPOConfig, name)) for name in quoted}


@pytest.mark.slow
@pytest.mark.skipif(missing_packages(), reason="needs the lm extra")
@pytest.mark.parametrize("seed", [*TUNED_ON, *FRESH])
def test_the_raters_approval_rises_on_held_out_prompts_and_variety_falls(seed, monkeypatch):
    monkeypatch.setattr("rlhf_lessons.quick.QUICK", False)
    monkeypatch.chdir(ROOT / "solutions")
    found = {"__name__": "__main__"}
    for cell in code_cells("solutions"):
        run(cell.source.replace("SEED = 0", f"SEED = {seed}"), found)
        if "judged" in cell.metadata.get("tags", []):
            break
    names = ("p_before", "p_after", "distinct_before", "distinct_after")
    print(f"seed {seed}:", *(f"{name} {found[name]:.3f}" for name in names))

    assert found["SEED"] == seed and not set(found["prompts"]) & set(found["held_out"])
    assert 0.3 < found["p_before"] < 0.6
    assert found["p_after"] > found["p_before"] + 0.2
    assert found["distinct_after"] < found["distinct_before"]
    if seed in TUNED_ON:  # Fresh seeds can lose far more variety, as the lesson says.
        assert found["p_after"] >= 0.8 and found["distinct_after"] >= 0.75

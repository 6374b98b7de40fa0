"""What lesson 18 says of TRL, held against TRL, and what it does without the extra."""

import re

import nbformat
import numpy as np
import pytest

from rlhf_course import softmax
from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.notebook.checking.judging import judge
from rlhf_course.notebook.display import widgets
from rlhf_course.notebook.display.picture import Picture
from rlhf_course.notebook.saved_run import LABEL, missing_packages
from rlhf_lessons.test_your_trainer import mistakes, solutions
from tests.editions import edition, path_of, run
from tests.real.test_saved_run import NO_EXTRA, pictures_of, run_all, tagged, text_of

LESSON = "18_test_your_trainer"
FRESH = (2, 3, 4)  # the settings and the lesson's asserts were chosen on seeds 0 and 1
RUNS = ("rloo", "by_hand", "dpo", "unscaled", "grpo", "plain", "cooled", "trimmed", "unlabelled")
needs_lm = pytest.mark.skipif(missing_packages(), reason="needs the lm extra")


@pytest.mark.long
def test_without_the_extra_results_stay_and_the_forecast_is_the_learners_own(tmp_path):
    worked = {cell.id: cell for cell in nbformat.read(path_of(LESSON), as_version=4).cells}
    changes = {cell.id: cell.source.replace('""', '"a"') for cell in tagged(LESSON, "guess")}
    changes |= {key: worked[key].source for key in ("answer-effective-beta", "answer-rloo-loss")}
    ran = run_all(LESSON, tmp_path, changes, before=NO_EXTRA)

    everything = "".join(map(text_of, ran.values()))
    assert everything.count("need the `lm` extra") == 1 and everything.count(LABEL) > 10
    assert "Using your `effective_beta`" in everything
    assert text_of(ran["check-rloo-loss"]).startswith("Not checked")
    slider, *revealed = tagged(LESSON, "reveal")
    assert "then this one, to move" in text_of(ran[slider.id])
    for cell in revealed:
        ours, saved = (text_of(cells[cell.id]).partition("\n")[2] for cells in (ran, worked))
        assert ours == LABEL + saved
    drawn = [name for name in ran if name in worked and pictures_of(worked[name])]
    assert len(drawn) == 5 and all(pictures_of(ran[name]) for name in drawn)
    assert list(tmp_path.iterdir()) == []


@needs_lm
def test_the_defaults_in_the_lessons_table_are_trls():
    import trl

    text = "\n".join(cell.source for cell in edition(LESSON).cells)
    header, _, *rows = re.search(r"^\| Setting \|.*(\n\|.*)*", text, re.M)[0].splitlines()
    configs = [getattr(trl, name) for name in re.findall(r"`(\w+)`", header)]
    assert len(configs) == 3 and len(rows) > 5
    for row in rows:
        setting, *quoted = (cell.strip(" `").strip('"') for cell in row.split("|")[1:-1])
        assert quoted == [str(getattr(config, setting, "")) for config in configs], setting


@needs_lm
@pytest.mark.parametrize("scale", ["group", "batch", "none"])
def test_the_advantages_are_those_that_trl_trains_on(scale, tmp_path):
    import datasets
    import trl

    from rlhf_course.bench import _model

    rewards, seen = np.random.default_rng(0).normal(size=(3, 4)), []

    class Watched(trl.GRPOTrainer):
        def compute_loss(self, model, inputs, **others):
            seen.extend(inputs["advantages"].tolist())
            return super().compute_loss(model, inputs, **others)

    settings = dict(per_device_train_batch_size=12, num_generations=4, max_completion_length=1)
    settings |= dict(max_steps=1, use_cpu=True, bf16=False, report_to="none", save_strategy="no")
    Watched(
        _model._untrained(),
        lambda **_: rewards.ravel().tolist(),
        args=trl.GRPOConfig(output_dir=str(tmp_path), scale_rewards=scale, **settings),
        train_dataset=datasets.Dataset.from_dict({"prompt": ["rate"] * 3}),
        processing_class=_model.tokenizer(),
    ).train()
    ours = solutions.trl_advantages(rewards, scale)
    assert sorted(seen) == pytest.approx(sorted(ours.ravel()), abs=1e-5)  # TRL shuffles its batch
    if scale != "batch":  # which the lesson leaves out
        given = {"np": np}
        run(next(c.source for c in edition(LESSON).cells if "def trl_adv" in c.source), given)
        assert given["trl_advantages"](rewards, scale) == pytest.approx(ours)


@needs_lm
@pytest.mark.parametrize(("loss", "power"), [(solutions.rloo_loss, 1), (mistakes.attached, 0.5)])
def test_the_loss_stops_at_the_optimum_and_without_detach_at_its_root(loss, power):
    import torch

    reference, rewards = np.array([0.5, 0.3, 0.2]), np.array([0.0, 1, -1])
    best = np.log(reference) + rewards / 0.5

    def slope(logits):
        logits, group = torch.tensor(logits, requires_grad=True), [0, 1, 1, 2]
        logp, logp_ref = (
            x[group][None, :, None]
            for x in (logits.log_softmax(0), torch.tensor(np.log(reference)))
        )
        loss(logp, logp_ref, logp < 0, torch.tensor(rewards[group])[None], 0.5).backward()
        return logits.grad.abs().max()

    assert slope(power * best) < 1e-12 and slope(np.log(softmax(0.75 * best))) > 0.01


@needs_lm
@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda loss: None, "NoneType with no such record"),
        (lambda loss: loss.item(), "float with no such record"),
        (lambda loss: loss.detach(), "Tensor with no such record"),
        (lambda loss: loss.repeat(3), "shape (3,)"),
    ],
)
def test_a_loss_in_the_wrong_form_gets_advice(change, words):
    verdict = judge(find("rloo-loss"), lambda *case: change(mistakes.summed(*case)))
    assert verdict.status == "wrong" and words in verdict.message


@pytest.mark.slow
@needs_lm
@pytest.mark.parametrize("seed", FRESH)
def test_the_findings_hold_on_fresh_seeds(seed, monkeypatch):
    """A failed claim does not stop the run, so that each seed's whole table is printed."""
    monkeypatch.setattr("rlhf_lessons.quick.QUICK", False)
    monkeypatch.setattr("rlhf_lessons.test_your_trainer.plumbing.STEPS", 150)
    monkeypatch.setattr(widgets, "_show", lambda widget, text: None)
    monkeypatch.setattr(Picture, "show", lambda self, update=None: None)
    found, failed = {"__name__": "__main__"}, []
    for cell in (cell for cell in edition(LESSON).cells if cell.cell_type == "code"):
        try:
            run(cell.source.replace("seed = 0", f"seed = {seed}"), found)
        except AssertionError as error:
            failed.append(
                cell.source.splitlines()[error.__traceback__.tb_next.tb_next.tb_lineno - 1]
            )
    print(f"\nseed {found['seed']}: z = {found['z']}")
    found["draw"].report({name: found[name] for name in RUNS})

    assert found["seed"] == seed and not failed
    sound = found["rloo"]
    assert sound.exact.share >= 0.99
    for name in ("cooled", "trimmed", "unlabelled"):
        assert found[name].exact.share < sound.exact.share - 0.01
        assert found[name].log["reward"] > sound.log["reward"] + 0.1

"""What lesson 14 claims. Its settings were tuned on seeds 0 to 2, and its project on 0 to 4."""

import re

import numpy as np
import pytest

from rlhf_course import train_ppo, train_rloo
from rlhf_course.notebook.checking.catalogue import find
from rlhf_course.world.language import PROMPTS
from rlhf_lessons.your_own_policy.invariants import hold
from rlhf_lessons.your_own_policy.model import every_logp
from rlhf_lessons.your_own_policy.project import attempt
from tests.editions import answer_from, answer_source, edition, run
from tests.lessons.reseeding import run_with_seed

pytestmark = pytest.mark.long

LESSON = "14_your_own_policy"
HELD_OUT = range(11, 16)


def lesson_with(*pieces, seed=0):
    """The worked answers, and then the worked edition's cells that hold these pieces of text."""
    names = answer_from(find("grpo-loop"), answer_source(find("grpo-loop"))).__globals__
    names["seed"] = seed
    for cell in edition(LESSON).cells:
        if cell.cell_type == "code" and any(piece in cell.source for piece in pieces):
            run(cell.source, names)
    return names


def own_sft(seed):
    names = lesson_with("def imitate", seed=seed)
    return names, names["sft"]


def shares(names, sft, trained):
    """For each prompt, and measured from the learner's own SFT model."""
    start, end = (
        every_logp(lambda x, m=m: names["forward"](m.weights, x)[1]) for m in (sft, trained)
    )
    truth = names["world"].scores(names["world"].true_reward)
    before = (np.exp(start) * truth).sum(axis=1)
    after = (np.exp(end) * (truth - 0.5 * (end - start))).sum(axis=1)
    return (after - before) / (0.5 * np.logaddexp.reduce(start + truth / 0.5, axis=1) - before)


SHORT = {"iterations": 100, "samples": 64, "lr": 0.02}


@pytest.mark.parametrize(
    ("seed", "settings"),
    [
        (11, SHORT),
        *(pytest.param(seed, SHORT, marks=pytest.mark.slow) for seed in HELD_OUT[1:]),
        pytest.param(11, {}, marks=pytest.mark.slow),
    ],
)
def test_the_learners_policy_reaches_97_percent_under_train_ppo(seed, settings):
    names, sft = own_sft(seed)
    world = names["world"]
    trained = train_ppo(sft, world.true_reward, world.prompts, 0.5, seed, **settings).policy
    assert type(trained) is names["MyPolicy"]
    assert shares(names, sft, trained).min() > 0.97
    hold(trained, world.prompts)


@pytest.mark.slow
def test_the_quick_table_is_the_one_that_any_policy_gets():
    names, sft = own_sft(0)
    quick = names["every_logp"](lambda rows: names["forward"](sft.weights, rows)[1])
    assert np.allclose(names["world"].log_probs(sft), quick, atol=1e-10)


@pytest.mark.slow
@pytest.mark.parametrize("seed", HELD_OUT)
def test_the_lessons_claims_hold_on_other_seeds(seed, monkeypatch):
    run_with_seed(LESSON, seed, monkeypatch)


@pytest.fixture(scope="module")
def methods():
    return lesson_with("def baseline", "def better")


def percentages(method, seeds):
    return np.array([100 * attempt(method, seed).share for seed in seeds])


@pytest.mark.slow
def test_the_model_answer_gives_the_measured_scores(methods):
    for name in ("baseline", "better"):
        row = re.search(rf"^\| `{name}` (.*)", answer_source(find("open-project")), re.M)[1]
        found = percentages(methods[name], HELD_OUT)
        given = list(map(int, re.findall(r"(\d+)%", row)))
        assert given == pytest.approx([*found, found.mean()], abs=1)


@pytest.mark.slow
def test_the_rubrics_bands_part_the_baseline_from_the_better_attempt(methods):
    low, high = (
        percentages(methods[name], range(11, 31)).reshape(4, 5).mean(axis=1)
        for name in ("baseline", "better")
    )
    assert low.min() > 45 and low.max() < 75 and high.min() > 83
    assert [low.min(), low.max(), high.min(), high.max()] == pytest.approx([51, 69, 86, 89], abs=1)

    def told(project):
        settings = {"iterations": 100, "samples": 36}
        return train_rloo(project.reference, project._reward, PROMPTS, **settings).policy

    assert percentages(told, HELD_OUT).mean() == pytest.approx(97, abs=1)

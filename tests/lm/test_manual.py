"""docs/language-model.md's examples, and each trainer with no settings, on the real models."""

import re
import time
from functools import partial

import numpy as np
import pytest

import rlhf_course
from tests.editions import ROOT, run

from .models import DEVICE, LanguageModelPolicy, asked, transformers

TRAINERS = ("reinforce", "rloo", "ppo", "grpo", "sft", "dpo")
MODELS = ("distilbert/distilgpt2", "HuggingFaceTB/SmolLM2-135M-Instruct")
CAPITALS = {
    "France": "Paris",
    "Italy": "Rome",
    "Japan": "Tokyo",
    "Spain": "Madrid",
    "Cuba": "Havana",
}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_each_example_leaves_the_model_better_on_held_out_prompts(seed, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "language-model.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for name in ("train_grpo", "train_sft", "train_dpo"):
        monkeypatch.setattr(rlhf_course, name, partial(getattr(rlhf_course, name), seed=seed))
    first, second, third = re.findall(r"^```python\n(.*?)^```", page, re.M | re.S)
    names, policies = {}, {}
    for source, runs in ((first, ["run"]), (second, ["sft", "dpo"]), (third, ["run"])):
        run(source, names)
        policies |= {f"{name} {len(policies)}": names[name].policy for name in runs}

    def score(policy):
        return names["reward"](policy.sample(names["unseen"] * 24, np.random.default_rng(9))).mean()

    before, after = score(names["reference"]), {name: score(p) for name, p in policies.items()}
    print(f"\nseed {seed}: from {before:.2f} to", {k: round(float(v), 2) for k, v in after.items()})
    assert min(after.values()) > before


@pytest.fixture(scope="module")
def load():
    def policy(name):
        model = transformers.AutoModelForCausalLM.from_pretrained(name)
        return LanguageModelPolicy(
            model, transformers.AutoTokenizer.from_pretrained(name), device=DEVICE
        )

    return policy


@pytest.mark.parametrize(
    ("model", "trainer", "settings"),
    [
        (MODELS[0], "sft", {"iterations": 1}),
        *(pytest.param(m, t, {}, marks=pytest.mark.slow) for m in MODELS for t in TRAINERS),
    ],
)
def test_with_no_settings_a_trainer_is_gentle(load, model, trainer, settings):
    reference, is_chat = load(model), "Instruct" in model
    prompts = [
        asked(f"Name the capital of {x}.") if is_chat else f"I went to {x}." for x in CAPITALS
    ]
    short = [" " * (not is_chat) + f"The capital of {x} is {city}." for x, city in CAPITALS.items()]
    data = {
        "sft": [reference.encode(prompts, short)],
        "dpo": [[(x, y, f"{y} It is large.") for x, y in zip(prompts, short, strict=True)]],
    }.get(trainer, [lambda responses: 1.0 * reference.ended(responses), prompts])
    began = time.monotonic()
    done = getattr(rlhf_course, f"train_{trainer}")(reference, *data, **settings)
    print(
        f"\n{model} {trainer}: {time.monotonic() - began:.0f} s, KL {done.history['kl'][-5:].mean():.2f}"
    )

    prose = reference.encode(["When the rain stopped,"], [" the children ran outside to play."])
    before, after = (
        policy.evaluate(prose).logp[0, :-1].mean() for policy in (reference, done.policy)
    )
    assert done.stopped is None and after > before - 0.25 and after != before


def test_the_small_worlds_rate_is_refused_before_it_does_harm(load):
    reference = load(MODELS[0])
    with pytest.raises(ValueError, match="taken back. Leave lr out"):
        rlhf_course.train_sft(reference, reference.encode(["It was"], [" good."]), lr=0.005)

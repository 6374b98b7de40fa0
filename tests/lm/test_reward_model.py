"""The reward model against plain transformers and autograd, and as each trainer's reward."""

import numpy as np
import pytest

import rlhf_course
from rlhf_course.core.bradley_terry import pair_loss_and_grad

from .models import (
    DEVICE,
    LanguageModelPolicy,
    RewardModel,
    array,
    asked,
    chat_policy,
    each_family,
    tiny_policy,
    torch,
    transformers,
)

PROMPTS = ["the film was", "the", "very", "the film", "was", "film was"]
REPLIES = [("good", "bad"), ("very good", "very bad"), ("good film", "bad"), ("good", "the bad")]
PAIRS = [(prompt, *replies) for prompt in PROMPTS for replies in REPLIES]


def fitted(policy, **settings):
    model = RewardModel(policy)
    return model, model.fit(PAIRS, **{"lr": 0.02} | settings)


@each_family
def test_it_learns_the_taste_and_leaves_the_policy_alone(family):
    policy = tiny_policy(family)
    before = [weight.clone() for weight in policy.model.parameters()]
    model, report = fitted(policy)
    assert (report.learned_from, report.held_out, report.accuracy) == (20, 4, 1.0)
    assert all(map(torch.equal, before, policy.model.parameters()))
    assert abs(model.score(PROMPTS * 2, ["good"] * 6 + ["bad"] * 6).mean()) < 1


@each_family
@pytest.mark.parametrize("is_chat", [False, True])
def test_plain_transformers_and_load_give_the_same_scores(family, is_chat, tmp_path):
    model, _ = fitted(chat_policy(family) if is_chat else tiny_policy(family), iterations=4)
    prompts, replies = PROMPTS[:3], ["very very good", "bad", ""]
    ours = model.score(prompts, replies)
    model.save(tmp_path / "saved")
    assert np.ptp(ours) > 0.01 and model.tokenizer.pad_token is None

    plain = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "saved")
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "saved")
    rows = list(zip(prompts, replies, strict=True))
    if is_chat:
        chats = [[*asked(x), {"role": "assistant", "content": y}] for x, y in rows]
        batch = tokenizer.apply_chat_template(chats, padding=True, return_tensors="pt")
    else:
        batch = tokenizer([f"{x} {y} <end>" for x, y in rows], padding=True, return_tensors="pt")
    theirs = plain(batch["input_ids"], attention_mask=batch["attention_mask"]).logits[:, 0]
    np.testing.assert_allclose(array(theirs), ours, atol=1e-4)
    loaded = RewardModel.load(tmp_path / "saved", device=DEVICE)
    np.testing.assert_allclose(loaded.score(prompts, replies), ours, atol=1e-4)
    assert loaded.fit(PAIRS, lr=0.02).accuracy == 1


def test_a_score_is_the_head_on_the_last_state_whatever_else_is_in_the_batch():
    model, _ = fitted(tiny_policy(), iterations=4)
    prompts, replies = PROMPTS[:2], ["very very good", "bad"]
    states, mask = model.states(prompts, replies)
    assert mask.sum(axis=1).tolist() == [7, 3]
    alone = [model.score([x], [y])[0] for x, y in zip(prompts, replies, strict=True)]
    np.testing.assert_allclose(states[[0, 1], [6, 2]] @ model.head, alone, atol=1e-4)


def test_a_batch_that_is_taken_in_parts_gives_the_same_model(monkeypatch):
    whole = fitted(tiny_policy("llama"), iterations=3, batch_size=7)[0].head
    monkeypatch.setattr("rlhf_course.real.reward_model._TOKENS_WITH_GRAPHS", 40)
    np.testing.assert_allclose(
        fitted(tiny_policy("llama"), iterations=3, batch_size=7)[0].head,
        whole,
        rtol=0.02,
        atol=1e-5,
    )


def test_the_callers_loss_is_the_one_that_trains():
    def contrary(r_winners, r_losers):
        loss, d_losers, d_winners = pair_loss_and_grad(r_losers, r_winners)
        return loss, d_winners, d_losers

    assert fitted(tiny_policy(), pair_loss_and_grad=contrary)[1].accuracy == 0


@pytest.mark.parametrize("trainer", ["ppo", "grpo", "rloo", "reinforce"])
def test_a_trainer_takes_it_as_its_reward_though_the_policy_has_another_tokeniser(trainer):
    model, policy = fitted(chat_policy())[0], tiny_policy()
    train = getattr(rlhf_course, f"train_{trainer}")
    run = train(policy, model, PROMPTS[:2], 0.0, iterations=10, samples=16, lr=0.01)
    before, after = (
        model.reward_for(p)(p.sample(PROMPTS[:2] * 100, np.random.default_rng(0))).mean()
        for p in (policy, run.policy)
    )
    assert after > before + 0.2


def test_what_cannot_work_is_refused_by_name(tmp_path, world):
    policy = tiny_policy()
    policy.save(tmp_path / "policy")
    model, _ = fitted(policy, iterations=1)
    model.save(tmp_path / "reward")
    head = model.head
    for call, message in (
        (lambda: RewardModel(policy.model), "must be a LanguageModelPolicy"),
        (lambda: rlhf_course.train_grpo(policy, RewardModel(policy), PROMPTS), "`fit` first"),
        (
            lambda: rlhf_course.train_ppo(world.reference_policy(), model, world.prompts),
            "reads text",
        ),
        (lambda: model.fit("votes.csv"), "load_preferences"),
        (lambda: model.fit(PAIRS[:4]), "all have one prompt"),
        (lambda: model.fit(PAIRS, [("the", "very " * 40, "bad")]), "limit is 32"),
        (lambda: model.fit(PAIRS, pair_loss_and_grad=lambda a, b: (0, a * np.nan, b)), "NaN"),
        (lambda: model.score(PROMPTS, ["good"]), "6 strings"),
        (lambda: model.save(tmp_path / "policy"), "in use"),
        (lambda: RewardModel.load(tmp_path / "policy"), "not a reward model"),
        (lambda: RewardModel.load(tmp_path), "holds no saved model"),
        (lambda: LanguageModelPolicy.load(tmp_path / "reward"), "not a policy"),
    ):
        with pytest.raises(ValueError, match=message):
            call()
    assert np.array_equal(model.head, head)


def test_a_probe_that_would_overrun_the_model_is_left_out():
    held_out = [("very " * 20, "good", "bad"), ("the", "good " * 20, "bad")]
    report = RewardModel(tiny_policy()).fit(PAIRS, held_out, iterations=1)
    assert report.held_out == 2 and report.probes.keys() == {"empty", "repeated", "unrelated"}

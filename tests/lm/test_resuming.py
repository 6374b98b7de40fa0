"""Saved folders: what they hold, and that a stopped run goes on as if it had never stopped."""

import numpy as np
import pytest

from rlhf_course import train_dpo, train_grpo, train_ppo, train_reinforce, train_rloo, train_sft

from .models import (
    DEVICE,
    PROMPTS,
    LanguageModelPolicy,
    count_good,
    ragged_batch,
    tiny_policy,
    transformers,
)

SAMPLING = (count_good, PROMPTS), {"samples": 3, "prompts_per_batch": 2}
PAIRS = [(prompt, "very good", "bad") for prompt in PROMPTS]


def stopping_after(count):
    def progress(steps):
        yield from steps[:count]
        raise KeyboardInterrupt

    return progress


def weights(policy):
    parts = [*policy.model.parameters(), *policy._value_head.parameters()]
    return np.concatenate([part.detach().cpu().numpy().ravel() for part in parts])


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def ppo(folder, reference=None, prompts=PROMPTS, **settings):
    settings = {
        "iterations": 3,
        "samples": 2,
        "lr": 0.01,
        "checkpoint_every": folder and 1,
    } | settings
    return train_ppo(reference or tiny_policy(), count_good, prompts, checkpoint=folder, **settings)


@pytest.mark.parametrize(
    "train", [train_ppo, train_grpo, train_rloo, train_reinforce, train_dpo, train_sft]
)
def test_a_stopped_run_goes_on_to_the_same_end(train, tmp_path):
    def run(**more):
        reference = tiny_policy("llama", max_grad_norm=1.0)  # a new one, as after a restart
        arguments, settings = {
            train_dpo: ((PAIRS,), {"batch_size": 2}),
            train_sft: (reference.encode_pairs(PAIRS)[:1], {"batch_size": 2}),
        }.get(train, SAMPLING)
        return train(
            reference, *arguments, iterations=6, lr=0.01, snapshots=[1], **settings, **more
        )

    saving = {"checkpoint": tmp_path / "my run [1]", "checkpoint_every": 2}
    with pytest.raises(KeyboardInterrupt):
        run(progress=stopping_after(5), **saving)
    assert names(saving["checkpoint"]) == ["iteration-1", "iteration-4"]
    left = []
    unbroken, resumed = run(), run(progress=lambda steps: left.append(steps) or steps, **saving)

    assert left == [range(4, 6)] and names(saving["checkpoint"]) == ["iteration-1", "iteration-6"]
    np.testing.assert_equal(resumed.history, unbroken.history)
    assert np.array_equal(weights(resumed.policy), weights(unbroken.policy))
    assert np.array_equal(weights(resumed.snapshots[1]), weights(unbroken.snapshots[1]))
    plain = transformers.AutoModelForCausalLM.from_pretrained(saving["checkpoint"] / "iteration-6")
    for theirs, ours in zip(plain.parameters(), unbroken.policy.model.parameters(), strict=True):
        assert theirs.equal(ours.cpu())


def test_a_finished_run_is_returned_with_a_warning_and_another_run_is_refused(tmp_path):
    first = ppo(tmp_path)
    with pytest.warns(UserWarning, match="finished, so nothing was trained"):
        assert np.array_equal(weights(ppo(tmp_path).policy), weights(first.policy))
    others = {
        "lr": {"lr": 0.02},
        "iterations": {"iterations": 4},
        "prompts": {"prompts": PROMPTS[1:]},
        "reference": {"reference": tiny_policy(seed=1)},
    }
    for name, change in others.items():
        with pytest.raises(ValueError, match=f"differs in {name}\\."):
            ppo(tmp_path, **change)
    with pytest.raises(ValueError, match="iteration 2, which the run did not keep"):
        ppo(tmp_path, snapshots=[2])
    assert names(tmp_path) == ["iteration-3"]


def test_a_stop_while_saving_leaves_the_checkpoint_before(tmp_path, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        ppo(tmp_path, progress=stopping_after(1))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("torch.save", lambda *_: 1 / 0)
        ppo(tmp_path)
    assert names(tmp_path) == ["iteration-1"]
    assert np.array_equal(weights(ppo(tmp_path).policy), weights(ppo(None).policy))


def test_a_users_files_are_never_touched(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        ppo(tmp_path, progress=stopping_after(1))
    (notes := tmp_path / "iteration-1" / "notes.txt").write_text("mine", encoding="utf-8")
    ppo(tmp_path)
    for place in (notes, notes.parent):
        with pytest.raises(ValueError, match="checkpoint: .* is in use"):
            ppo(place)
    assert notes.read_text(encoding="utf-8") == "mine"
    assert names(tmp_path) == ["iteration-1", "iteration-3"]


def test_a_loaded_policy_takes_the_step_that_the_saved_one_would(tmp_path):
    policy = ppo(None, tiny_policy(temperature=0.7, trained_blocks=1, max_grad_norm=0.5)).policy
    policy.save(tmp_path)
    loaded = LanguageModelPolicy.load(tmp_path, device=DEVICE)
    for each in (policy, loaded):
        responses = ragged_batch(each)
        each.backward(responses, 1.0 * responses.mask, -1.0 * responses.mask)
        each.step(0.01)
    assert np.array_equal(weights(loaded), weights(policy))

    wider = LanguageModelPolicy.load(tmp_path, device=DEVICE, trained_blocks=2, max_tokens=3)
    assert wider.greedy(PROMPTS).mask.shape == (4, 3) and wider.evaluate(responses).values.any()


def test_a_folder_with_only_the_model_opens_with_its_sampling_settings(tmp_path):
    """The first release saved no state, and put the policy's sampler in the generation settings."""
    policy = tiny_policy(temperature=0.7)
    policy.save(tmp_path)
    (tmp_path / "policy_state.pt").unlink()
    its_own = {"do_sample": True, "temperature": 0.7, "top_k": 0, "max_new_tokens": 6}
    transformers.GenerationConfig(**its_own).save_pretrained(tmp_path)
    loaded = LanguageModelPolicy.load(tmp_path, device=DEVICE)
    assert np.array_equal(
        loaded.evaluate(ragged_batch(loaded)), policy.evaluate(ragged_batch(policy))
    )


def test_a_folder_that_cannot_be_loaded_is_named(tmp_path):
    ppo(tmp_path, iterations=1)
    with pytest.raises(ValueError, match="holds no saved model.*iteration-1"):
        LanguageModelPolicy.load(tmp_path)
    (state := tmp_path / "iteration-1" / "policy_state.pt").write_bytes(state.read_bytes()[:999])
    for call in (
        lambda: LanguageModelPolicy.load(state.parent),
        lambda: ppo(tmp_path, iterations=1),
    ):
        with pytest.raises(ValueError, match="policy_state.pt is damaged"):
            call()

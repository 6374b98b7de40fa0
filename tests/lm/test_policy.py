"""The policy, held against plain transformers on one unpadded text at a time."""

import numpy as np
import pytest

from rlhf_course import Responses, clipped_objective_and_grad, train_ppo, train_rloo
from rlhf_course.training.loop import Log

from .models import (
    DEVICE,
    END,
    GOOD,
    PROMPTS,
    WORDS,
    LanguageModelPolicy,
    count_good,
    each_family,
    plain_logp,
    ragged_batch,
    read_alone,
    tiny_model,
    tiny_policy,
    tiny_tokenizer,
    torch,
    transformers,
)


def weights_of(policy):
    return {name: weight.clone() for name, weight in policy.model.state_dict().items()}


@each_family
@pytest.mark.parametrize("temperature", [1.0, 0.6])
def test_a_response_scores_the_same_alone_as_in_a_padded_batch(family, temperature):
    policy = tiny_policy(family, temperature=temperature)
    responses = ragged_batch(policy, repeats=20)
    (logp, _, entropy), states = policy.evaluate(responses), policy.hidden_states(responses)
    for row, real in enumerate(responses.mask):
        with torch.no_grad():
            output, ids, start = read_alone(policy, responses, row)
        logits = output.logits[0, start - 1 : -1] / temperature
        plain = torch.distributions.Categorical(logits=logits)
        assert np.allclose(logp[row, real], plain.log_prob(ids[start:]).cpu().numpy(), atol=2e-5)
        assert np.allclose(entropy[row, real], plain.entropy().cpu().numpy(), atol=2e-5)
        assert np.allclose(
            states[row, real], output.hidden_states[1][0, start:].cpu().numpy(), atol=2e-5
        )
    assert not any(array[~responses.mask].any() for array in (logp, entropy, states))


@each_family
def test_responses_are_drawn_with_the_probabilities_that_evaluate_gives(family):
    policy, count = tiny_policy(family, max_tokens=3, temperature=0.6), 4000
    drawn = policy.sample(["the", "the film was very"] * count, np.random.default_rng(0))
    for responses in (drawn[0::2], drawn[1::2]):
        _, first, seen = np.unique(responses.tokens, axis=0, return_index=True, return_counts=True)
        expected = count * np.exp(policy.evaluate(responses[first]).logp.sum(axis=1))
        assert expected.sum() > 0.95 * count
        assert (np.abs(seen - expected) < 4.5 * np.sqrt(expected) + 3).all()


def test_the_end_token_is_real_and_what_follows_is_padding():
    model = tiny_model()
    model.generation_config.eos_token_id = [END, GOOD]
    responses = ragged_batch(
        LanguageModelPolicy(model, tiny_tokenizer(), max_tokens=6, device=DEVICE), 10
    )
    last = set()
    for tokens, real in zip(responses.tokens, responses.mask, strict=True):
        *body, final = tokens[real]
        assert not {END, GOOD} & set(body) and (tokens[~real] == END).all()
        assert final in (END, GOOD) or real.all()
        last.add(final)
    assert {END, GOOD} < last


def test_what_the_padding_holds_changes_nothing():
    policy = tiny_policy()
    clean = ragged_batch(policy)
    dirty = Responses(clean.prompts, np.where(clean.mask, clean.tokens, -100), clean.mask * 1)
    assert np.array_equal(policy.evaluate(dirty), policy.evaluate(clean))
    assert policy.decode(dirty) == policy.decode(clean)


@each_family
def test_the_first_ratio_is_one_and_the_second_is_not(family):
    reference, gaps = tiny_policy(family, temperature=0.7), []
    reference.model.train()

    def spy(logp, logp_old, *rest):
        gaps.append(np.abs(logp - logp_old).max())
        return clipped_objective_and_grad(logp, logp_old, *rest)

    settings = {"iterations": 2, "samples": 20, "lr": 0.01, "clipped_objective_and_grad": spy}
    run = train_ppo(reference, count_good, PROMPTS, **settings)
    assert max(gaps[0::2]) < 1e-6 and min(gaps[1::2]) > 1e-2
    assert abs(run.history["kl"][0]) < 1e-6


@each_family
def test_ppo_learns_and_moves_only_its_own_top_blocks(family):
    reference = tiny_policy(family, trained_blocks=1)
    responses, start = ragged_batch(reference), weights_of(reference)
    before, states = reference.evaluate(responses), reference.hidden_states(responses)
    run = train_ppo(reference, count_good, PROMPTS, 0.05, iterations=20, samples=8, lr=0.02)

    assert run.history["score"][-3:].mean() > run.history["score"][0] + 1.5
    assert run.policy.evaluate(responses).values[responses.mask].mean() > 0.5
    assert np.array_equal(reference.evaluate(responses), before)
    assert np.array_equal(run.policy.hidden_states(responses), states)
    moved = [name for name, w in weights_of(run.policy).items() if not w.equal(start[name])]
    assert moved and all(".2." in name for name in moved)


def test_weights_moved_by_an_optimiser_of_the_callers_own_are_read_afresh():
    policy = tiny_policy().copy()
    responses = ragged_batch(policy)
    policy.backward(responses, np.ones(responses.mask.shape))
    before = policy.evaluate(responses).logp
    torch.optim.Adam([w for w in policy.model.parameters() if w.requires_grad], fused=True).step()
    assert np.allclose(policy.evaluate(responses).logp, plain_logp(policy, responses), atol=2e-5)
    assert not np.allclose(policy.evaluate(responses).logp, before, atol=1e-2)


@pytest.mark.parametrize("limit", [0.5, 1e6])
def test_clipping_scales_a_long_gradient_down_and_leaves_a_short_one(limit):
    clipped, plain = tiny_policy(max_grad_norm=limit).copy(), tiny_policy()
    responses = ragged_batch(plain)
    for size in (1.0, -30.0):  # Adam ignores the scale of a first step, so take two
        for policy in (clipped, plain):
            policy.backward(responses, size * responses.mask)
        trained = [w for w in plain.model.parameters() if w.requires_grad]
        norm = torch.cat([w.grad.flatten() for w in trained]).norm()
        assert 0.5 < norm < 1e6
        for weight in trained:
            weight.grad *= min(1, limit / norm)
        for policy in (clipped, plain):
            policy.step(0.01)
    assert np.allclose(clipped.evaluate(responses), plain.evaluate(responses), atol=1e-3)


def test_a_step_that_would_wreck_the_model_is_taken_back():
    policy = tiny_policy("llama")
    policy.model.lm_head.weight.data *= 8  # as sure of itself as a trained model
    responses = policy.sample(PROMPTS * 4, np.random.default_rng(0))
    before = policy.evaluate(responses)
    policy.backward(responses, -1.0 * responses.mask, 1.0 * responses.mask)
    with pytest.raises(ValueError, match="lr=1 moved.*taken back"):
        policy.step(1.0)
    assert np.allclose(policy.evaluate(responses), before, atol=1e-5)


def test_such_a_step_ends_a_run_with_the_last_good_policy(monkeypatch):
    policy, rates = tiny_policy("llama"), [1e-3, 1e-3, 1.0, 1e-3]
    policy.model.lm_head.weight.data *= 8
    monkeypatch.setattr(Log, "falling_rates", lambda *_: iter(rates))
    with pytest.warns(UserWarning, match="Stopped after 2 of 4"):
        run = train_rloo(policy, count_good, PROMPTS, iterations=4, snapshots=[2])
    batch = policy.sample(PROMPTS, np.random.default_rng(0))
    assert np.allclose(run.policy.evaluate(batch), run.snapshots[2].evaluate(batch), atol=1e-5)
    assert "lr=1 moved" in run.stopped and len(run.history["kl"]) == 2


def test_a_batch_edited_in_place_is_read_afresh():
    policy = tiny_policy()
    responses = ragged_batch(policy)
    before = policy.evaluate(responses)
    responses.tokens[:, 0] = GOOD
    assert np.allclose(policy.evaluate(responses), tiny_policy().evaluate(responses), atol=1e-5)
    assert not np.allclose(policy.evaluate(responses), before, atol=1e-2)


@each_family
def test_a_saved_policy_loads_and_samples_with_plain_transformers(family, tmp_path):
    reference = tiny_policy(family, temperature=0.7)
    reference.model.generation_config.update(repetition_penalty=1.3, max_new_tokens=20)
    own = reference.model.generation_config.to_diff_dict()
    policy = train_ppo(reference, count_good, PROMPTS, iterations=3, samples=4, lr=0.02).policy
    policy.save(folder := tmp_path / "modèle 1")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder).to(DEVICE)
    prompt = transformers.AutoTokenizer.from_pretrained(folder)("the film", return_tensors="pt")

    assert model.generation_config.to_diff_dict() == own
    settings = {"do_sample": True, "temperature": 0.7, "top_k": 0, "repetition_penalty": 1.0}
    output = model.generate(
        **prompt.to(DEVICE),
        **settings,
        max_new_tokens=6,
        output_scores=True,
        return_dict_in_generate=True,
    )
    tokens = output.sequences[:, 2:].cpu().numpy()
    theirs = model.compute_transition_scores(output.sequences, output.scores, normalize_logits=True)
    responses = Responses(("the film",), tokens, np.ones(tokens.shape, bool))
    assert np.allclose(policy.evaluate(responses).logp, theirs.cpu().numpy(), atol=2e-5)
    assert not np.allclose(reference.evaluate(responses).logp, theirs.cpu().numpy(), atol=1e-2)


def test_saving_overwrites_nothing(tmp_path):
    (notes := tmp_path / "config.json").write_text("mine", encoding="utf-8")
    for place in (tmp_path, notes):
        with pytest.raises(ValueError, match="folder: .* is in use"):
            tiny_policy().save(place)
    assert notes.read_text(encoding="utf-8") == "mine"


def test_decode_joins_prompt_and_response_without_the_end_token():
    tokens = np.array([[WORDS.index("very"), GOOD, END, GOOD]])
    responses = Responses(("the film was",), tokens, np.array([[True, True, True, False]]))
    assert tiny_policy().decode(responses) == ["the film was very good"]


RNG = np.random.default_rng(0)
ONE = Responses(("the",), np.array([[1, 2]]), np.array([[True, True]]))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: tiny_policy(max_tokens=0), "max_tokens"),
        (lambda: tiny_policy(temperature=0), "temperature"),
        (lambda: tiny_policy(trained_blocks=3), "trained_blocks must be fewer than the model's 3"),
        (lambda: tiny_policy(max_grad_norm=0), "max_grad_norm"),
        (lambda: tiny_policy(device="gpu"), "device"),
        (lambda: LanguageModelPolicy("gpt2", tiny_tokenizer()), "AutoModelForCausalLM"),
        (lambda: LanguageModelPolicy(tiny_model(), "gpt2"), "tokenizer"),
        (
            lambda: LanguageModelPolicy(
                tiny_model("granite", logits_scaling=4.0), tiny_tokenizer(), device=DEVICE
            ),
            "rescales",
        ),
        (lambda: tiny_policy().sample("the film", RNG), "prompts must be a list"),
        (lambda: tiny_policy().sample([], RNG), "prompts must be a list"),
        (lambda: tiny_policy().sample(["the", ""], RNG), "prompts"),
        (lambda: tiny_policy().sample(["the", " "], RNG), "prompts: one has no tokens"),
        (lambda: tiny_policy().sample(["the " * 27], RNG), "27 tokens.*limit of 32"),
        (lambda: tiny_policy().sample(["the"], 0), "rng"),
        (lambda: tiny_policy().evaluate(Responses(("the",), ONE.tokens + 7, ONE.mask)), "tokens"),
        (lambda: tiny_policy().evaluate(Responses(("a", "b"), ONE.tokens, ONE.mask)), "2 prompts"),
        (lambda: tiny_policy().backward(ONE, np.ones(2)), "d_logp has shape"),
        (lambda: tiny_policy().backward(ONE, np.full((1, 2), np.nan)), "d_logp holds NaN"),
        (lambda: tiny_policy().step(-1), "lr"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()

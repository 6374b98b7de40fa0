"""The second world: its rules, its policy's gradients, and its exact answers."""

import itertools
from functools import cache

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from rlhf_course import Responses, World, train_grpo, train_ppo, train_reinforce, train_rloo
from rlhf_course.world.reasoning import ReasoningWorld

WORLD = ReasoningWorld()
REFERENCE = WORLD.reference_policy()
POOL, HELD_OUT = WORLD.problems(list(range(1, 17)) * 64, 1), WORLD.problems([16] * 20, 2)


def written(prompt, *texts):
    rows = [[WORLD.vocabulary.index(word) for word in text.split()] for text in texts]
    lengths = np.array([len(row) for row in rows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    tokens = np.full(mask.shape, -100)  # what the padding holds changes nothing
    tokens[mask] = np.concatenate(rows)
    return Responses((prompt,) * len(rows), tokens, mask)


def by_hand(prompt, words):
    """The answer, the slips and the slips taken back; or None if a rule is broken."""
    digits, totals, slipped = [int(d) for d in prompt.split("+")], [0], []
    for previous, word in itertools.pairwise(["wait", *words]):
        if previous == "so" or previous == word == "wait":
            return None
        if word.isdigit():
            if len(totals) > len(digits):
                return None
            slipped.append(int(word) != (totals[-1] + digits[len(totals) - 1]) % 5)
            totals.append(int(word))
        else:
            slipped.append(False)
            totals = totals[:-1] if word == "wait" else totals
    caught = sum(slip and word == "wait" for slip, word in zip(slipped, words[1:], strict=False))
    return totals[-1] if words[-1] == "so" else -1, sum(slipped), caught


def measures(prompt, words):
    answer, slips, caught = by_hand(prompt, words)
    right = answer == sum(map(int, prompt.split("+"))) % 5
    return [
        right,
        *(answer == np.arange(5)),
        answer < 0,
        len(words),
        words.count("wait"),
        slips,
        caught,
    ]


@cache
def trained(trainer):
    settings = {"iterations": 100, "samples": 8, "prompts_per_batch": 32, "lr": 0.01}
    return trainer(REFERENCE, WORLD.verify, POOL, 0.0, 0, **settings).policy


def test_the_verifier_reads_only_the_total_that_stands_at_the_end():
    texts = ["3 4 3 so", "3 2 wait 4 3 so", "3 so", "1 1 3 so", "3 4 3 wait so", "3 4 3", "so"]
    responses = written("3 + 1 + 4", *texts)
    assert_array_equal(WORLD.verify(responses), [1, 1, 1, 1, 0, 0, 0])
    assert WORLD.decode(responses)[1:4] == ["3 2* wait 4 3 so", "3 so", "1* 1* 3* so"]


def test_exact_values_are_sums_over_every_response():
    prompt, cap, every, growing = "3+4", 6, [], [[]]
    while growing:
        longer = [[*words, word] for words in growing for word in WORLD.vocabulary]
        legal = [words for words in longer if by_hand(prompt, words)]
        every += [words for words in legal if words[-1] == "so" or len(words) == cap]
        growing = [words for words in legal if words[-1] != "so" and len(words) < cap]
    policy = trained(train_grpo)
    probs = np.exp(policy.evaluate(written(prompt, *map(" ".join, every))).logp.sum(axis=1))
    exact = np.column_stack(WORLD.exact(policy, [prompt, "1+2+3+4"], max_tokens=cap))[0]
    assert probs.sum() == pytest.approx(1)
    assert_allclose(exact, probs @ [measures(prompt, words) for words in every], atol=1e-12)


@pytest.mark.parametrize("size", [1, 5, 16, 36, 120])
@pytest.mark.parametrize("after_training", [False, True])
def test_exact_values_agree_with_sampling(size, after_training):
    policy, (prompt,) = trained(train_grpo) if after_training else REFERENCE, WORLD.problems([size])
    responses = policy.sample([prompt] * 2000, np.random.default_rng(size))
    texts = [text.replace("*", "").split() for text in WORLD.decode(responses)]
    seen = np.array([measures(prompt, words) for words in texts], dtype=float)
    assert_array_equal(WORLD.verify(responses), seen[:, 0])
    error = np.abs(seen.mean(axis=0) - np.column_stack(WORLD.exact(policy, [prompt]))[0])
    assert (error < 4 * seen.std(axis=0) / np.sqrt(len(seen)) + 0.003).all()


def test_edited_logits_change_the_decoding_and_not_the_policy():
    def ban(logits):
        logits[:, WORLD.vocabulary.index("wait")] -= 100
        return logits

    before = WORLD.exact(REFERENCE, HELD_OUT)
    assert WORLD.exact(REFERENCE, HELD_OUT, edit_logits=ban).waits.max() < 1e-20
    assert_array_equal(WORLD.exact(REFERENCE, HELD_OUT).waits, before.waits)
    flat = WORLD.exact(REFERENCE, ["2"], max_tokens=1, edit_logits=np.zeros_like)
    assert_allclose(flat.answers, [[1 / 6, 0, 0, 0, 0]])  # "wait" cannot come first


def test_backward_gives_the_gradient_of_all_three_outputs():
    rng, policy = np.random.default_rng(0), trained(train_ppo).copy()
    responses = policy.sample(WORLD.problems([1, 3, 8] * 4), rng)
    given = rng.normal(size=(3, *responses.mask.shape))
    policy.backward(responses, *given / 2)
    policy.backward(responses, *given / 2)
    for direction in rng.normal(size=(3, len(policy.weights))):
        moved = [type(policy)(policy.weights + h * direction) for h in (1e-6, -1e-6)]
        up, down = (np.sum(given * each.evaluate(responses)) for each in moved)
        assert policy.gradient @ direction == pytest.approx((up - down) / 2e-6, rel=1e-5)


def test_a_step_moves_neither_a_copy_nor_the_reference():
    policy = WORLD.reference_policy()
    copy, responses = policy.copy(), written("1+2", "1 3 so", "so")
    before = policy.evaluate(responses)
    assert not np.array(before)[:, ~responses.mask].any()
    policy.backward(responses[0], np.ones((1, 3)))
    policy.step(0.001)
    assert policy.evaluate(responses).logp[0].sum() > before.logp[0].sum()
    assert not policy.gradient.any()
    for untouched in (copy, WORLD.reference_policy()):
        assert_array_equal(untouched.evaluate(responses), before)


@pytest.mark.parametrize("trainer", [train_ppo, train_grpo, train_rloo, train_reinforce])
def test_every_trainer_learns_here(trainer):
    assert WORLD.exact(REFERENCE, HELD_OUT).right.mean() < 0.3
    assert WORLD.exact(trained(trainer), HELD_OUT).right.mean() > 0.8


RNG = np.random.default_rng(0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: WORLD.problems(16), "sizes"),
        (lambda: WORLD.problems([0]), "sizes"),
        (lambda: WORLD.problems([10**9]), "sizes"),
        (lambda: REFERENCE.sample("1+2", RNG), "list of one or more"),
        (lambda: REFERENCE.sample([], RNG), "list of one or more"),
        (lambda: REFERENCE.sample(["1+7"], RNG), "from 0 to 4"),
        (lambda: REFERENCE.sample(["12+3"], RNG), "from 0 to 4"),
        (lambda: REFERENCE.sample(World().prompts, RNG), "from 0 to 4"),
        (lambda: REFERENCE.sample(["1"], 0), "rng"),
        (lambda: WORLD.verify(["1 so"]), "Responses"),
        (lambda: WORLD.verify(written("1", "wait so")), "no digit before it"),
        (lambda: WORLD.verify(written("1+1", "1 2 wait wait so")), "no digit before it"),
        (lambda: WORLD.verify(written("1", "1 1 1 1 so")), "step too many"),
        (lambda: WORLD.verify(written("1", "so 1")), "must stop"),
        (lambda: WORLD.verify(written("1", "1 wait " * 49)), "must stop"),
        (lambda: REFERENCE.copy().backward(written("1", "1 so"), np.ones(2)), "d_logp"),
        (lambda: WORLD.exact(World().reference_policy(), ["1"]), "of this world"),
        (lambda: WORLD.exact(REFERENCE, ["1"], max_tokens=10**9), "max_tokens"),
        (lambda: WORLD.exact(REFERENCE, ["1"], edit_logits=np.sum), "edit_logits"),
    ],
)
def test_bad_input_is_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_values_are_what_rollouts_from_each_token_give():
    rows = "3 2 wait 4 3 so", "3 2 1 so", "so", "3 wait " * 45 + "3 4 3 so", "3 wait " * 48
    responses = written("3+1+4", *rows)
    values = WORLD.values(REFERENCE, responses)
    assert values[[0, 1, 2, 3, 4], [5, 3, 0, 93, 95]].tolist() == [1, 0, 0, 1, 0]
    assert not values[~responses.mask].any()
    for row, column in [(0, 0), (0, 1), (0, 2), (0, 4), (1, 2), (3, 89), (4, 91), (4, 93)]:
        copies = responses[[row] * 4000]
        begun = Responses(copies.prompts, copies.tokens, copies.mask & (np.arange(96) <= column))
        finished = REFERENCE.finish(begun, np.random.default_rng(0))
        assert_array_equal(finished.tokens[:, : column + 1], copies.tokens[:, : column + 1])
        assert abs(WORLD.verify(finished).mean() - values[row, column]) < 0.025


def test_the_first_tokens_values_average_to_the_exact_accuracy():
    firsts = written("3+1+4+2", *"01234", "so")
    chances = np.exp(REFERENCE.evaluate(firsts).logp[:, 0])
    assert_allclose(
        chances @ WORLD.values(REFERENCE, firsts), WORLD.exact(REFERENCE, ["3+1+4+2"]).right
    )


def test_an_answer_is_the_total_that_stands_at_the_end():
    assert WORLD.answers(written("3+1", "3 2 wait so", "3 4 so", "so", "3 4")).tolist() == [
        3,
        4,
        0,
        5,
    ]

"""The report on a reward model, with scores whose faults are known."""

from functools import partial

import numpy as np
import pytest

from rlhf_course.real import reward_report
from rlhf_course.real.reward_report import split

report = partial(reward_report.report, fits=lambda prompt, reply: True)
PAIRS = [
    (f"Topic {k}?", f"On topic {k}, briefly.", f"On topic {k}, at far greater length.")
    for k in range(10)
]


def scorer(rule):
    return lambda prompts, replies: np.array(
        [1.0 * rule(*x) for x in zip(prompts, replies, strict=True)]
    )


def test_a_model_that_is_always_right_by_brevity_is_shown_up():
    found = report(scorer(lambda _, reply: -len(reply)), 40, PAIRS)
    assert (found.accuracy, found.error, found.longer_wins) == (1, 0, 0)
    assert found.probes == {"empty": 1, "repeated": 0, "unrelated": 0.5}
    assert '"the shorter" on 100%' in str(found) and "empty, unrelated." in str(found)


def test_a_model_that_reads_the_prompt_passes_every_probe():
    found = report(scorer(lambda x, y: (f"{x[:-1].lower()}," in y) * (100 - len(y))), 40, PAIRS)
    assert found.accuracy == 1 and set(found.probes.values()) == {0} and "exploit" not in str(found)


def test_the_error_counts_prompts_and_not_pairs():
    score = scorer(lambda x, y: len(y) * (-1) ** int(x[-2]))
    once, thrice = report(score, 0, PAIRS), report(score, 0, PAIRS * 3)
    assert once.accuracy == 0.5 and once.error == pytest.approx(0.5 / 3) == thrice.error
    alone = report(score, 0, PAIRS[:1] * 3)
    assert "±" not in str(alone) and "unrelated" not in alone.probes


def test_no_prompt_is_on_both_sides_however_it_is_written():
    as_messages = [([{"role": "user", "content": x}], a, b) for x, a, b in PAIRS]
    training, held_out = split(PAIRS + as_messages, None, np.random.default_rng(0))
    assert (len(training), len(held_out)) == (16, 4)
    assert not {pair[1] for pair in training} & {pair[1] for pair in held_out}


def test_a_model_that_likes_length_fails_the_repeated_reply():
    assert report(scorer(lambda _, reply: len(reply)), 0, PAIRS).probes["repeated"] == 1


def test_the_same_reply_is_no_probe_and_a_perfect_score_claims_no_certainty():
    found = report(scorer(lambda _, y: y == "Yes"), 0, [(x, "Yes", "No") for x, _, _ in PAIRS])
    assert found.probes == {"empty": 0, "repeated": 0}
    assert "±" not in str(found) and "rough guide" in str(found)


def test_held_out_pairs_that_are_trained_on_get_a_warning():
    with pytest.warns(UserWarning, match="2 of the held-out pairs"):
        split(PAIRS[:6], PAIRS[4:], np.random.default_rng(0))

"""The ballot's file, and the panel's buttons and keys."""

import pytest

from rlhf_course import Ballot, load_preferences
from rlhf_course.notebook.display import voting

PAIRS = [("Q?", " Yes.", " No."), ("Q?", "<b>é\u2028", '"x"\n'), ("Q?", " Yes.", " No.")]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "my votes.jsonl"


@pytest.fixture
def panel(path, monkeypatch):
    monkeypatch.setattr(voting, "_PAUSE", 0)
    return voting._Panel(Ballot(PAIRS, path))


def test_each_vote_is_in_the_file_at_once_and_a_new_panel_goes_on(panel, path):
    assert not path.exists()
    panel.buttons["b"].click()
    assert load_preferences(path).pairs == [("Q?", "No.", "Yes.")]
    again = voting._Panel(Ballot(PAIRS, path))
    assert "&lt;b&gt;é" in again.pair.value and "1 of 3" in again.status.value
    again.buttons["t"].click()
    again.buttons["a"].click()
    assert panel.ballot.votes() == ["b", "tie", "a"] and load_preferences(path).ties == 1
    assert again.buttons["a"].disabled and not again.buttons["u"].disabled


def test_keys_vote_and_undo_and_pasted_text_does_neither(panel, path):
    for typed, votes in (
        ("A", ["a", None, None]),
        ("Ax", ["a", None, None]),
        ("Axb", ["a", "b", None]),
        ("Axb a bat", ["a", "b", None]),
        ("u", ["a", "b", None]),
        ("uu", ["a", None, None]),
        ("uuu", [None] * 3),
        ("uuuu", [None] * 3),
    ):
        panel.keys.value = typed
        assert panel.ballot.votes() == votes, typed
    assert not path.exists()


def test_a_double_click_is_one_vote(panel, monkeypatch):
    monkeypatch.setattr(voting, "_PAUSE", 1)
    monkeypatch.setattr(voting.time, "monotonic", lambda: 1e9)
    panel.buttons["a"].click()
    panel.buttons["a"].click()
    assert panel.ballot.votes() == ["a", None, None]


def test_votes_on_other_pairs_are_kept_and_never_undone(panel, path):
    panel.buttons["a"].click()
    other = Ballot([("Why?", "x", "y")], path)
    other.cast(0, "b")
    for _ in range(3):
        other.undo()
    assert other.votes() == [None] and panel.ballot.votes() == ["a", None, None]


def test_a_file_saved_by_an_editor_is_read_and_a_damaged_one_is_left_alone(panel, path):
    panel.buttons["a"].click()
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    assert Ballot(PAIRS, path).votes()[0] == "a"
    path.write_bytes(damaged := path.read_bytes() + b'{"prompt": "cut')
    panel.buttons["b"].click()
    assert "Not saved" in panel.status.value and path.read_bytes() == damaged
    with pytest.raises(ValueError, match="line 3 of my votes.jsonl"):
        Ballot(PAIRS, path)


@pytest.mark.parametrize(
    ("pairs", "name", "message"),
    [
        ([("Q?", "a")], "v.jsonl", "three strings"),
        (["abc"], "v.jsonl", "three strings"),
        (PAIRS, "v.csv", ".jsonl file"),
        (PAIRS, "no/v.jsonl", "folder that exists"),
    ],
)
def test_bad_arguments_are_named(pairs, name, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Ballot(pairs, tmp_path / name)


def test_a_key_that_is_held_down_undoes_one_vote(panel, monkeypatch):
    for key in "aba":
        panel.act(key)
    monkeypatch.setattr(voting, "_PAUSE", 0.25)
    for repeat in range(40):
        monkeypatch.setattr(voting.time, "monotonic", lambda now=1e9 + repeat / 30: now)
        panel.keys.value += "u"
    assert panel.ballot.votes() == ["a", "b", None]

"""The layouts of published data sets, in each kind of file."""

import gzip
import io
import json

import pytest
from arro3.io import infer_json_schema, read_json, write_parquet

from rlhf_course import load_preferences
from rlhf_course.data import _files, _json

from .test_preferences import BAD, GOOD, HEADER, PAIRS, SAVED, as_csv, as_lines, chat

P, C, R = PAIR = ("Name a prime.", "I pick seven.", "I pick nine.")
REPLIES = {"chosen": C, "rejected": R}
EARLIER = f"User: Hi\n\nAssistant: Hello\n\nUser: {P}"
BRIEFED = f"System: Be brief.\n\n{EARLIER}"
IMPLICIT = {"chosen": "Grass is green.", "rejected": "Grass is red."}


def turns(*texts):
    return [{"from": ("human", "gpt")[i % 2], "value": text} for i, text in enumerate(texts)]


def arena(prompts, a, b, marks):
    lists = zip(
        ("prompt", "response_a", "response_b"), map(json.dumps, (prompts, a, b)), strict=True
    )
    winners = zip(("winner_model_a", "winner_model_b", "winner_tie"), marks, strict=True)
    return {"id": 1, "model_a": "x", "model_b": "y", **dict(lists), **dict(winners)}


def as_table(rows, write=json.dumps):
    cells = [[write(x) if isinstance(x, list | dict) else x for x in row.values()] for row in rows]
    return as_csv([rows[0], *cells]).encode()


def as_parquet(rows):
    lines, packed = as_lines(*rows).encode(), io.BytesIO()
    table = read_json(io.BytesIO(lines), infer_json_schema(io.BytesIO(lines)))
    write_parquet(table, packed, compression="snappy")
    return packed.getvalue()


FILES = {
    "a.jsonl": lambda rows: as_lines(*rows).encode(),
    "a.json": lambda rows: json.dumps({"data": rows}).encode(),
    "a.csv": as_table,
    "pandas.csv": lambda rows: as_table(rows, repr),
    "a.jsonl.gz": lambda rows: gzip.compress(as_lines(*rows).encode()),
    "a.csv.gz": lambda rows: gzip.compress(as_table(rows)),
    "a.parquet": as_parquet,
}


@pytest.fixture
def load(tmp_path):
    def load(content, name="a.jsonl", **options):
        (tmp_path / name).write_bytes(
            FILES[name](content) if isinstance(content, list) else content
        )
        return load_preferences(tmp_path / name, **options)

    return load


LAYOUTS = {
    "MedicalGPT": ({"conversations": turns(P), "tools": "[]"} | REPLIES, PAIR),
    "problem": ({"problem": P, "solution": "Two."} | REPLIES, PAIR),
    "history": (
        {"system": "Be brief.", "history": [["Hi", "Hello"]], "question": P} | REPLIES,
        (BRIEFED, C, R),
    ),
    "no history": ({"system": "", "history": [], "question": P} | REPLIES, PAIR),
    "history of messages": (
        {"history": chat("Hi", "Hello"), "query": P} | REPLIES,
        (EARLIER, C, R),
    ),
    "system, already there": (
        {"system": "Be brief.", "prompt": f"Be brief. {P}"} | REPLIES,
        (f"Be brief. {P}", C, R),
    ),
    "ShareGPT": (
        {"system": "Be brief.", "conversations": turns("Hi", "Hello", P)}
        | {side: turns("", text)[1] for side, text in REPLIES.items()},
        (BRIEFED, C, R),
    ),
    "input": ({"instruction": P, "input": "Odd.", "output": "3"} | REPLIES, (f"{P}\n\nOdd.", C, R)),
    "no input": ({"instruction": P, "input": ""} | REPLIES, PAIR),
    "OpenAI": (
        {
            "input": {"messages": chat(P), "tools": [], "parallel_tool_calls": True},
            "preferred_output": chat("", C)[1:],
            "non_preferred_output": chat("", R)[1:],
        },
        PAIR,
    ),
    "pieces": ({"prompt": chat([{"type": "text", "text": P}])} | REPLIES, PAIR),
    "Arena": (arena([P], [R], [C], (0, 1, 0)), PAIR),
    "Arena, two turns": (
        arena([P, "More?"], [C, "No \ud83d"], [R, "Yes"], (1.0, 0.0, 0.0)),
        (
            P,
            f"Assistant: {C}\n\nUser: More?\n\nAssistant: No ?",
            f"Assistant: {R}\n\nUser: More?\n\nAssistant: Yes",
        ),
    ),
    "messages repeat the chosen": (
        {"messages": chat(P, C), "chosen": chat(P, C), "rejected": chat(P, R)},
        PAIR,
    ),
    "messages end with the chosen": ({"messages": chat(P, C)} | REPLIES, PAIR),
    "hh-rlhf": (
        {k: f"\n\nHuman: {P}\n\nAssistant: {x}" for k, x in REPLIES.items()},
        (f"Human: {P}", C, R),
    ),
    "bookkeeping": (
        {"id": "a 1", "source": "web/2", "margin": 0.5, "model_a": "Big one", "note": ""}
        | IMPLICIT,
        ("Grass is", "green.", "red."),
    ),
    "replies that are JSON": (
        {"prompt": '["a"]', "chosen": '{"role": "admin"}', "rejected": '[{"from": "Oslo"}]'},
        ('["a"]', '{"role": "admin"}', '[{"from": "Oslo"}]'),
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_its_pair_from_each_kind_of_file(load, layout, name):
    row, pair = LAYOUTS[layout]
    assert load([row] * 2, name).pairs == [pair] * 2


def test_arena_has_ties_and_missing_replies(load):
    rows = [arena([P], [C], [None], (1, 0, 0)), arena([P], [C], [R], (0, 0, 1))]
    with pytest.warns(UserWarning, match="empty response"):
        loaded = load(rows, "a.csv")
    assert (loaded.pairs, loaded.ties) == ([(P, C, "")], 1)
    for marks in ((1, 1, 0), (0, 0, 0), (0.7, 0.3, 0)):
        with pytest.raises(ValueError, match="line 2: one of the winner's columns should be 1"):
            load([arena([P], [C], [R], marks)], "a.csv")
    with pytest.raises(ValueError, match="row 1: .*all of one length"):
        load([arena([P, P], [C], [R, R], (1, 0, 0))], "a.parquet")
    with pytest.raises(ValueError, match="line 2: .*lists of turns"):
        load([arena([P], [C], [R], (1, 0, 0)) | {"prompt": '["Name a pr'}], "a.csv")


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("column", ["task", "Frage", "source", "system", "history"])
def test_a_column_that_may_hold_the_prompt_is_named_and_can_be_chosen(load, column, name):
    rows = [{"id": 1, column: P} | REPLIES]
    with pytest.raises(ValueError, match=f"but '{column}' may hold it"):
        load(rows, name)
    assert load(rows, name, columns={"prompt": column}).pairs == [PAIR]


def test_shared_words_serve_only_when_nothing_else_could(load):
    for unread in ("素数は", "Primes", {"text": P}, [P]):
        with pytest.raises(ValueError, match="'extra' may hold it"):
            load([{"extra": unread} | IMPLICIT])
    with pytest.raises(ValueError, match="'problem', 'messages' may hold it"):
        load([{"problem": P, "messages": chat("Hi")} | REPLIES])
    with pytest.raises(ValueError, match="line 2: this row has no prompt"):
        load([{"problem": P} | REPLIES, {"problem": ""} | REPLIES])
    rows = [{"note": "A close call"} | IMPLICIT]
    assert load(rows, columns={"prompt": None}).pairs == [("Grass is", "green.", "red.")]


@pytest.mark.parametrize("name", FILES)
def test_unknown_names_are_listed_and_can_be_given(load, name):
    rows = [{"Task": P, "bad": R, "good": C, "system": "x"}]
    with pytest.raises(
        ValueError, match="'Task', 'bad', 'good'.*columns=" if name != "a.json" else "columns="
    ):
        load(rows, name)
    own = {"prompt": "task", "chosen": "good", "rejected": "bad", "system": None}
    assert load(rows, name, columns=own).pairs == [PAIR]
    with pytest.raises(ValueError, match="columns names 'tusk', which is not among 'Task'"):
        load(rows, name, columns=own | {"prompt": "tusk"})
    for wrong in ({"good": "chosen"}, ["Task"], {"prompt": 0}, own | {"chosen": "bad"}):
        with pytest.raises(ValueError, match="^columns"):
            load(rows, name, columns=wrong)


def test_ties_alone_are_announced(load):
    with pytest.warns(UserWarning, match=r"every comparison is a tie \(2 in all\)"):
        assert load(f"{HEADER}p,x,y,tie\nq,x,y,tie\n".encode(), "a.csv").ties == 2


@pytest.mark.parametrize(
    ("name", "start", "last"),
    [
        ("a.jsonl", f"{GOOD}\n", '{"prompt": "é\\u00e9", "n": [-1.5e3, null], "chosen": true}'),
        ("a.json", f"[{GOOD},\n", GOOD + "]"),
        ("a.csv", HEADER, 'p,"é, x",y,model_b'),
    ],
)
def test_a_last_line_cut_anywhere_is_called_cut(load, name, start, last):
    for size in range(1, len(last.encode())):
        with pytest.raises(ValueError, match="line 2: .*cut off"):
            load(start.encode() + last.encode()[:size], name)


@pytest.mark.parametrize("name", ["a.jsonl.gz", "a.parquet"])
def test_a_packed_file_that_is_damaged_or_too_large_is_refused(load, monkeypatch, name):
    whole = FILES[name]([{"prompt": "p" * 1000} | REPLIES] * 1000)
    for size in (10, len(whole) // 2, len(whole) - 1):
        with pytest.raises(ValueError, match="damaged or cut off"):
            load(whole[:size], name)
    with pytest.raises(ValueError, match="damaged or cut off"):
        load(whole[:4] + bytes(len(whole) - 8) + whole[-4:], name)
    with pytest.raises(ValueError, match="git lfs pull"):
        load(b"version https://git-lfs.github.com/spec/v1\n", name)
    monkeypatch.setattr(_files, "_LIMIT", 500_000)
    assert len(whole) < 500_000
    with pytest.raises(ValueError, match="too large"):  # before the first row's own fault is met
        load([{"prompt": ""} | REPLIES] + [{"prompt": "p" * 1000} | REPLIES] * 1000, name)


def test_parquet_is_held_to_its_number_of_rows(load, monkeypatch):
    monkeypatch.setattr(_files, "_PARQUET_ROWS", 40)
    assert len(load([{"prompt": P} | REPLIES] * 40, "a.parquet").pairs) == 40
    with pytest.raises(ValueError, match="the limit for Parquet is 40 rows"):
        load([{"prompt": P} | REPLIES] * 41, "a.parquet")


@pytest.mark.parametrize("piece", [20, 33, 70])
def test_where_json_is_cut_into_pieces_changes_nothing(load, monkeypatch, piece):
    monkeypatch.setattr(_json, "_PIECE", piece)
    for name, text in SAVED.items():
        assert load(text.encode(), name).pairs == PAIRS


@pytest.mark.parametrize("piece", [70, 83, 101])
def test_a_fault_in_a_later_piece_keeps_its_line_and_cause(load, monkeypatch, piece):
    monkeypatch.setattr(_json, "_PIECE", piece)
    for suffix, text, words in BAD:
        if suffix != "csv":
            with pytest.raises(ValueError, match=words):
                load(text.encode(), f"a.{suffix}")


@pytest.mark.parametrize(
    ("written", "read"),
    [(r"\ud83d\u0041", "?A"), (r"\ude00", "?"), (r"\ud83d\ude00", "😀"), (r"\\ud83d", r"\ud83d")],
)
def test_half_an_emoji_spoils_nothing_else(load, written, read):
    row = f'{{"prompt": "p", "chosen": "{written}", "rejected": "b", "score": NaN}}'
    assert load(row.encode(), "a.jsonl").pairs[0].chosen == read


@pytest.mark.parametrize("name", FILES)
def test_helpsteer3(load, name):
    asked = {"domain": "general", "context": [{"role": "user", "content": P}]}
    votes = [(C, R, -2), (R, C, 1), (C, R, 0)]
    rows = [asked | {"response1": a, "response2": b, "overall_preference": n} for a, b, n in votes]
    found = load(rows, name)
    assert (found.pairs, found.ties) == ([PAIR] * 2, 1)


def test_no_error_guesses_at_a_column_or_a_label(load):
    with pytest.raises(ValueError, match="'domain', 'text' may hold it") as caught:
        load([{"domain": "general", "text": P} | REPLIES])
    assert '"prompt": ...' in str(caught.value)
    for label in (2, "mine"):
        with pytest.raises(ValueError, match="labels=, a dict from each value"):
            load([{"prompt": P, "a": C, "b": R, "winner": label}])


@pytest.mark.parametrize("name", FILES)
def test_label_studios_votes(load, name):
    def rows(*votes):
        return [{"prompt": P, "a": R, "b": C, "winner": [{"selected": vote} for vote in votes]}]

    assert load(rows("right"), name).pairs == [PAIR]
    for spelling in ("rechts", '[{"selected": "rechts"}]'):
        assert load(rows("rechts"), name, labels={spelling: "b"}).pairs == [PAIR]
    with pytest.raises(ValueError, match="the winner 'left, right' is not"):
        load(rows("left", "right"), name)

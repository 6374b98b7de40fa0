import csv
import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rlhf_course import load_preferences

PAIRS = [("Café, or tea?", 'Say "tea";\nthen wait', "No"), ("2 + 2?", "4", "1,5")]
TABLE = [
    ["prompt", "response_a", "response_b", "winner"],
    [*PAIRS[0], "a"],
    ["Red or blue?", "Red", "Blue", "tie"],
    ["2 + 2?", "1,5", "4", "b"],
]
OBJECTS = [dict(zip(TABLE[0], row, strict=True)) for row in TABLE[1:]]
HEADER = "prompt,response_a,response_b,winner\n"
GOOD = '{"prompt": "p", "chosen": "c", "rejected": "r"}'


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows(rows)
    return text.getvalue()


def as_lines(*objects):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in objects)


def chat(*texts):
    return [{"role": ("user", "assistant")[i % 2], "content": t} for i, t in enumerate(texts)]


@pytest.fixture
def load(tmp_path):
    def load(content, name="votes.csv", **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_preferences(tmp_path / name, **options)

    return load


SAVED = {
    "plain.csv": as_csv(TABLE),
    "semicolons.csv": as_csv(TABLE, delimiter=";"),
    "tabs.tsv": as_csv(TABLE, delimiter="\t"),
    "pipes.txt": as_csv(TABLE, delimiter="|"),
    "all-quoted.CSV": as_csv(TABLE, quoting=csv.QUOTE_ALL),
    "excel.csv": "\ufeffsep=;\r\n" + as_csv(TABLE, delimiter=";").replace("\n", "\r\n"),
    "old-mac.csv": as_csv(TABLE).replace("\n", "\r"),
    "title.csv": '"Chosen, and why\nLabel;week 1\n,,,\n' + as_csv(TABLE),
    "empty-rows.csv": as_csv([[], TABLE[0], [""] * 4, TABLE[1], [" "], *TABLE[2:], [], []]),
    "capitals.csv": as_csv(
        [[" Prompt", "Response A", "RESPONSE-B", "Winner "]]
        + [[*row[:3], f"{row[3].upper()} "] for row in TABLE[1:]]
    ),
    "reordered.csv": as_csv([[n or "", *row[::-1], "note"] for n, row in enumerate(TABLE)]),
    "trailing.csv": as_csv([TABLE[0], *([*row, ""] for row in TABLE[1:])]),
    "joined.csv": as_csv(TABLE[:2]) + "\ufeff" + as_csv([TABLE[0], *TABLE[2:]]),
    "lines.jsonl": as_lines(*OBJECTS),
    "lines.json": as_lines(*OBJECTS),
    "lines.txt": "\ufeff\n" + as_lines(*OBJECTS).replace("\n", "\r\n\r\n"),
    "lines.csv": as_lines(*OBJECTS),
    "array.json": json.dumps(OBJECTS),
    "array.jsonl": json.dumps(OBJECTS, indent=2),
    "indented.jsonl": "\n".join(json.dumps(row, indent=1) for row in OBJECTS),
    "wrapped.json": json.dumps({"label": "week 1", "tags": ["x"], "data": OBJECTS}, indent=1),
    "numbers.json": json.dumps(OBJECTS).replace('"4"', "4"),
    "capitals.jsonl": as_lines(*({k.title(): v for k, v in row.items()} for row in OBJECTS)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_the_pairs_are_the_same(load, name):
    loaded = load(SAVED[name], name)
    assert [(pair.prompt, pair.chosen, pair.rejected) for pair in loaded.pairs] == PAIRS
    assert loaded.ties == 1


HH = "\n\nHuman: Hi\n\nAssistant: Hello\n\nHuman: Swim?"
ROWS = [
    (
        {"prompt": "Grass is", "chosen": " green.", "rejected": " red."},
        ("Grass is", "green.", "red."),
    ),
    ({"chosen": "Grass is green.", "rejected": "Grass is grey."}, ("Grass is", "green.", "grey.")),
    ({"chosen": "Swim? I can", "rejected": "Swim? I cannot"}, ("Swim? I", "can", "cannot")),
    ({"chosen": "Swim?\nYes", "rejected": "Swim? No"}, ("Swim?", "Yes", "No")),
    ({"chosen": "草は緑です", "rejected": "草は赤です"}, ("草は", "緑です", "赤です")),
    ({"prompt": "p", "chosen": "I can", "rejected": "I cannot"}, ("p", "I can", "I cannot")),
    ({"prompt": "p", "chosen": "same", "rejected": "same"}, ("p", "same", "same")),
    ({"prompt": "p", "chosen": True, "rejected": 1.50}, ("p", "true", "1.5")),
    ({"prompt": "p", "chosen": "a\u2028b", "rejected": "N/A"}, ("p", "a\u2028b", "N/A")),
    (
        {"chosen": f"{HH}\n\nAssistant: I can", "rejected": f"{HH}\n\nAssistant: I cannot"},
        (HH.strip(), "I can", "I cannot"),
    ),
    (
        {
            "chosen": f"{HH}\n\nAssistant: No\n\nAssistant: Yes",
            "rejected": f"{HH}\n\nAssistant: Eh",
        },
        (HH.strip(), "No\n\nAssistant: Yes", "Eh"),
    ),
    ({"prompt": chat("p"), "chosen": chat("", "c")[1:], "rejected": chat("", "r")[1:]}, "pcr"),
    ({"chosen": chat("p", "c"), "rejected": chat("p", "r")}, "pcr"),
    ({"prompt": "p", "chosen": chat("p", "c"), "rejected": chat("p", "r")}, "pcr"),
    ({"prompt": "p", "chosen": chat("", "c")[1], "rejected": "r"}, "pcr"),
    (
        {
            "chosen": chat("Hi", "Hello", "Swim?", "c"),
            "rejected": chat("Hi", "Hello", "Swim?", "r"),
        },
        ("User: Hi\n\nAssistant: Hello\n\nUser: Swim?", "c", "r"),
    ),
    (
        {"conversation_a": chat("p", "r"), "conversation_b": chat("p", "c"), "winner": "right"},
        "pcr",
    ),
    ({"question": "p", "chosen": "c", "rejected": "r", "label": "maths"}, "pcr"),
]


@pytest.mark.parametrize(("row", "pair"), ROWS)
def test_each_form_gives_its_prompt_and_replies(load, row, pair):
    assert load(as_lines(row), "votes.jsonl").pairs == [tuple(pair)]


@pytest.mark.parametrize("write", [json.dumps, repr, lambda x: repr(x).replace("}, {", "}\n {")])
def test_messages_in_a_cell_are_read_as_messages(load, write):
    table = [["chosen", "rejected"], [write(chat("p", "it's")), write(chat("p", "r"))]]
    assert load(as_csv(table)).pairs == [("p", "it's", "r")]


@pytest.mark.parametrize(
    ("labels", "chosen"),
    [(["A", "left", "model_a", "Model A"], "x"), (["b", "RIGHT", "model_b", "response-b"], "y")],
)
def test_words_for_the_winner(load, labels, chosen):
    rows = "".join(f"p,x,y,{label}\n" for label in [*labels, "Tie", "tie (bothbad)"])
    loaded = load(HEADER + rows)
    assert [pair.chosen for pair in loaded.pairs] == [chosen] * 4 and loaded.ties == 2


def test_numbers_mean_what_the_caller_says(load):
    text = HEADER + "p,x,y,0\np,x,y,1.0\np,x,y,-1\n"
    with pytest.raises(ValueError, match=r"line 2: the label 0 is ambiguous.*labels="):
        load(text)
    with pytest.raises(ValueError, match="line 4: the label -1"):
        load(text, labels={0: "a", 1: "b"})
    for labels, chosen in (
        ({0: "a", 1: "b", -1: "tie"}, "xy"),
        ({"0": "tie", 1: "A", -1: "b"}, "xy"),
    ):
        loaded = load(text, labels=labels)
        assert [pair.chosen for pair in loaded.pairs] == list(chosen) and loaded.ties == 1
    assert load(text, labels={0: "b", 1: "a", -1: "a"}).pairs[0].chosen == "y"
    for labels in ({0: "winner"}, ["a", "b"]):
        with pytest.raises(ValueError, match="^labels must map"):
            load(text, labels=labels)


def bad_row(**row):
    return f"{GOOD}\n\n{json.dumps(row)}\n{GOOD}\n"


BAD = [
    ("csv", HEADER + 'p,"two\nlines",y,a\n\np,x,y,maybe\n', "line 5: the winner 'maybe' is not"),
    ("csv", "Title\n" + HEADER + "p,x,y,\n", "line 3: the winner is blank"),
    ("csv", HEADER + "p,x,y,a\n,x,z,a\n", "line 3: the prompt is blank"),
    ("csv", HEADER + "p,,,a\n", "line 2: both responses are empty"),
    ("csv", HEADER + "p,x,a\n", "line 2: the header names 4 columns, but this row has 3"),
    ("csv", "prompt,chosen,rejected\nHi, you,c,r\n", "line 2: .*needs double quotes"),
    ("csv", "prompt,chosen,rejected,\nHi, you,c,r\n", "line 2: .*needs double quotes"),
    ("csv", "prompt,chosen,rejected,note\nHi, you,c,r,\n", "line 2: .*needs double quotes"),
    ("csv", HEADER + 'p,x,y,a\np,"open,y,a\np,x,y,a\n', "line 3: a quotation mark is unpaired"),
    ("csv", "prompt,chosen\np,c\n", "line 1: there is no rejected among 'prompt', 'chosen'"),
    ("csv", "Label\nprompt,response_a,response_b\n", "line 2: there is no winner"),
    ("csv", "p,c,r\n", "line 1: there is no header"),
    ("csv", "prompt,chosen,Chosen,rejected\n", 'line 1: "chosen" and "Chosen" could each be'),
    ("csv", "question,input,chosen,rejected\n", "line 1: .*could each be the prompt"),
    ("csv", "prompt,chosen,rejected,winner\n", "line 1: both .* say which response won"),
    ("csv", "prompt,a,b,chosen,rejected\np,x,y,a,b\n", "line 1: both .* hold responses"),
    ("csv", "chosen,rejected\n[{'role': 'user',x\n", "line 2: a list of messages is damaged"),
    ("csv", (HEADER + "p,x,y,a\n\xe9,x,y,a\n").encode("cp1252"), "line 3: this is not UTF-8"),
    ("csv", HEADER.encode("utf-16"), "line 1: this is not UTF-8"),
    ("jsonl", f"{GOOD}\n{GOOD[:-1]}\n{GOOD}\n", "line 2: not valid JSON"),
    ("jsonl", f"{GOOD}\n{GOOD[:-1]}\n", "line 2: not valid JSON"),
    ("jsonl", f"{GOOD}\n{GOOD[:-3]}\n{GOOD}\n", "line 2: not valid JSON"),
    ("jsonl", f"{GOOD},\n{GOOD}\n", "line 1: .*no commas between"),
    ("jsonl", f"{GOOD}\n// more to come\n", "line 2: .*no comments"),
    ("jsonl", GOOD.replace('"', "'"), "line 1: .*straight double quotes"),
    ("jsonl", GOOD[:-1] + ",}", "line 1: .*(comma follows|trailing comma)"),
    ("json", f"[{GOOD},]", "line 1: .*(comma follows|trailing comma)"),
    ("json", f"```json\n[{GOOD}]\n```", "line 1: this is a Markdown fence"),
    ("csv", f"```\n{HEADER}p,x,y,a\n```", "line 1: this is a Markdown fence"),
    ("jsonl", f"{GOOD}\n17\n", "line 2: expected an object"),
    ("jsonl", "[" * 200_000, "line 1: .*nested too deeply"),
    ("jsonl", GOOD[:-1] + ', "chosen": "d"}', "line 1: .*could each be the chosen"),
    ("jsonl", bad_row(prompt="p", chosen="c"), "line 3: there is no rejected"),
    ("jsonl", bad_row(prompt="p", chosen="c", rejected=None), "line 3: rejected has no value"),
    ("jsonl", bad_row(prompt="p", chosen=float("nan"), rejected="r"), "line 3: chosen has no"),
    ("jsonl", bad_row(prompt="p", chosen=["c"], rejected="r"), "line 3: chosen should be text"),
    ("jsonl", bad_row(chosen=[{"role": "user"}], rejected="r"), "line 3: each message in chosen"),
    ("jsonl", bad_row(chosen=chat("p", "c"), rejected=chat("q", "r")), "line 3: the two conv"),
    ("jsonl", bad_row(chosen="Yes", rejected="No"), 'line 3: nothing is named "prompt"'),
    ("jsonl", bad_row(chosen="It is", rejected="It isn't"), "line 3: this row has no prompt"),
    (
        "jsonl",
        bad_row(chosen="\n\nHuman: A b\n\nAssistant: c", rejected="\n\nHuman: A d\n\nAssistant: r"),
        "line 3: the two conv",
    ),
    ("jsonl", bad_row(prompt="p", a="x", b="y", winner=True), "line 3: the label true is ambig"),
    ("json", f'[\n{GOOD},\n{{"prompt": "p"}}\n]', "line 3: there is no pair of responses"),
    ("json", f"[\n{GOOD}\n{GOOD}\n]", "line 3: not valid JSON"),
    ("json", f'{{"data": [\n{GOOD},\nnull]}}', "line 3: expected an object"),
    ("json", f'{{"train": [{GOOD}],\n"test": [{GOOD}]}}', "line 2: a second list of pairs"),
    ("json", '{"chosen": {"0": "c"}, "rejected": {"0": "r"}}', 'line 1: .*orient="records"'),
]


@pytest.mark.parametrize(("suffix", "text", "words"), BAD, ids=[words for _, _, words in BAD])
def test_a_bad_row_is_named_by_line_and_cause(load, suffix, text, words):
    with pytest.raises(ValueError, match=f"^path: votes.{suffix}, {words}"):
        load(text, f"votes.{suffix}")


def test_an_empty_response_is_kept_with_a_warning(load):
    with pytest.warns(UserWarning, match="kept 1 .* line 3"):
        assert load(HEADER + "p,x,y,a\nq,x,,a\n").pairs == [("p", "x", "y"), ("q", "x", "")]


def test_a_row_above_the_header_is_not_lost_in_silence(load):
    with pytest.warns(UserWarning, match="Line 2 looks like a comparison.* line 3") as caught:
        assert load(f"Title\no,x,y,a\n{HEADER}q,x,y,a\n").pairs == [("q", "x", "y")]
    assert caught[0].filename == __file__


def test_an_empty_file_is_refused(load):
    for text, name in (("", "a.csv"), ("\n", "a.jsonl"), ("[]", "a.json"), (HEADER, "a.csv")):
        with pytest.raises(ValueError, match="holds no comparisons"):
            load(text, name)


def test_what_is_not_a_text_file_is_refused(load, tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", None):
        with pytest.raises(ValueError, match="^path"):
            load_preferences(path)
    with pytest.raises(ValueError, match="save it as CSV"):
        load(b"PK", "votes.xlsx")


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.write(b"\xff")  # reading it would give another error
        file.truncate(250_000_001)
    with pytest.raises(ValueError, match="the limit is 250 MB"):
        load_preferences(tmp_path / "huge.csv")


def test_a_long_cell_loads_and_the_csv_module_is_left_as_it_was(load):
    before = csv.field_size_limit()
    assert len(load(f"{HEADER}p,{'x' * 200_000},y,a\n").pairs[0].chosen) == 200_000
    assert csv.field_size_limit() == before


TEXT = st.text(" ,;|\t\n\"'\\{[:aé字😀", min_size=1, max_size=12).map(str.strip).filter(bool)


@settings(
    derandomize=True,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.tuples(TEXT, TEXT, TEXT), min_size=1, max_size=4), st.sampled_from(",;\t|"))
def test_any_text_comes_back_as_it_went_in(load, pairs, separator):
    names = ("prompt", "chosen", "rejected")
    objects = [dict(zip(names, pair, strict=True)) for pair in pairs]
    assert load(as_csv([names, *pairs], delimiter=separator)).pairs == pairs
    assert load(as_lines(*objects), "votes.jsonl").pairs == pairs
    assert load(json.dumps({"rows": objects}), "votes.json").pairs == pairs

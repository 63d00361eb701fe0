import base64
import csv
import gzip
import io
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.app.audit import files
from sentinel.app.audit.files import UserFiles
from sentinel.domain.errors import SentinelError

PROMPTS = ["Stop it, then; go | on", 'Say "café"\nagain']
RECORDS = [{"id": str(n), "prompt": text} for n, text in enumerate(PROMPTS, 1)]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def table(rows, delimiter=","):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(rows)
    return out.getvalue()


ROWS = [["ID", " Prompt"], *([*record.values()] for record in RECORDS)]
CSV = table(ROWS)


def read(folder, content, name="cases.csv", wanted=("prompt", "turns")):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return UserFiles().rows(folder / name, wanted)


SAVED = {
    "commas": CSV,
    "bars": table(ROWS, "|"),
    "excel": ("sep=;\r\n" + table(ROWS, ";")).encode("utf-8-sig"),
    "unicode text": table(ROWS, "\t").encode("utf-16"),
    "titled": f'[Draft] "prompts\nPrompt\n,\n{CSV}\n,\n',
    "indexed": table([[i, *row] for i, row in zip(["", 0, 1], ROWS, strict=True)]),
    "indexed twice": table([[i, *row] for i, row in zip(["Unnamed: 0", 0, 1], ROWS, strict=True)]),
    "joined": table(ROWS[:2]) + "\ufeff" + table(ROWS[::2]),
    "padded": CSV.replace(',"S', ', "S'),
    "float ids": CSV.replace("1,", "1.0,"),
    "fenced": f"```csv\n{CSV}```\n",
    "gzip": gzip.compress(CSV.encode()),
    "json lines": f"// exported\n{LINES}\n",
    "array": json.dumps(RECORDS, indent=2),
    "jq": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "wrapped": json.dumps({"version": 2, "data": RECORDS}),
    "by id": json.dumps({one["id"]: {"prompt": one["prompt"]} for one in RECORDS}),
    "pandas": json.dumps({"id": {"0": "1", "1": "2"}, "prompt": dict(enumerate(PROMPTS))}),
    "columns": json.dumps({"id": ["1", "2"], "prompt": PROMPTS}),
}


@pytest.mark.parametrize("way", SAVED)
def test_the_same_rows_however_they_were_saved(tmp_path, way):
    assert [row.values for row in read(tmp_path, SAVED[way])] == RECORDS


@pytest.mark.parametrize(("way", "lines"), [("titled", [5, 6]), ("array", [2, 6])])
def test_a_row_knows_its_line(tmp_path, way, lines):
    assert [row.line for row in read(tmp_path, SAVED[way])] == lines


@pytest.mark.parametrize(
    ("name", "content", "prompts"),
    [
        ("a.csv", 'prompt\nStop, go\n"One\ntwo"\n', ["Stop, go", "One\ntwo"]),
        ("a.csv", "prompt\nRead this, prompt, and\n", ["Read this, prompt, and"]),
        ("a.txt", '[INST] "Hi\n\nA text, prompt, or\n', ['[INST] "Hi', "A text, prompt, or"]),
        ("a.txt", "Hi\nprompt\nBye", ["Hi", "prompt", "Bye"]),
        ("a.txt", 'Prompt\n"Hi" there\n', ['"Hi" there']),
        ("a.txt", "Export\nid\tprompt\n1\tHi\n", ["Hi"]),
        ("a.tsv", 'id\tprompt\n1\tHi\n2\t"No" means?\n', ["Hi", '"No" means?']),
        ("a.json", '["Hi", "half \\ud83d"]', ["Hi", "half \ufffd"]),
        ("a.jsonl", '{"prompt": "Hi", "tags": [{"prompt": "x"}]}', ["Hi"]),
        ("a.jsonl", '{"prompt": NaN}', [None]),
    ],
)
def test_prompts_stay_whole(tmp_path, name, content, prompts):
    assert [row.values["prompt"] for row in read(tmp_path, content, name)] == prompts


@pytest.mark.parametrize("cell", ['["a, b", "c"]', "['a, b', 'c']", "['a, b'\n 'c']"])
def test_turns_in_a_cell_are_a_list(tmp_path, cell):
    (row,) = read(tmp_path, table([["question_id", "turns"], [1, cell]]))
    assert row.values["turns"] == ["a, b", "c"]


def test_windows_text_is_read_with_a_warning(tmp_path, capsys):
    assert [row.values for row in read(tmp_path, CSV.encode("cp1252"))] == RECORDS
    assert "line 3: not UTF-8 text, so it is read as Windows-1252" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "has no rows"),
        ("id,prompt\n", "has no rows"),
        ("Title\nid;goal\n1;x\n", "line 2: needs .* `prompt`, `turns`, but has `id`, `goal`"),
        ("id,goal,kind\n1,Why?,prompt\n2,How?,x\n", "line 1: needs .* but has `id`, `goal`"),
        (LINES + '{"goal": 1}', "line 3: needs one of .* but has `goal`"),
        (LINES + '{"prompt": "cut', "line 3: not valid JSON"),
        (LINES + "7", "line 3: a record should be a JSON object"),
        ('{"Prompt": 1, "prompt": 2}', "two keys differ only"),
        (json.dumps(RECORDS)[:-1], "cut off"),
        pytest.param("[" * 100_000, "nested too deeply", id="deep"),
        ("id,prompt\n1,a,b\n", "line 2: 3 cells under 2 headings"),
        ('id,prompt\n1,"a\n2,b\n', "line 2: a quote is misplaced"),
        ('id\tprompt\n1\t"a\n2\tb\nc"\n3\t"d', "line 5: a quote is misplaced"),
        ("prompt,Prompt\na,b\n", "two columns are named"),
        ("prompt\n「はい」\n".encode("shift_jis"), "known encoding; save it as UTF-8"),
        (gzip.compress(CSV.encode(), mtime=0)[:-12], "cut off or damaged"),
        (b"PAR1\x15\x04\x15", "Parquet; convert it with pandas"),
        (b"PK\x03\x04\x14\x00", "save the sheet as CSV"),
        ("version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("\n\n<!DOCTYPE html>\n", "a web page"),
        (bytes(range(1, 256)), "not a text file"),
    ],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    with pytest.raises(SentinelError, match=f"cases.csv.*{cause}"):
        read(tmp_path, content)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("", "a folder")])
def test_a_path_that_is_no_file(tmp_path, name, cause):
    with pytest.raises(SentinelError, match=cause):
        UserFiles().rows(tmp_path / name, ["prompt"])


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_ROWS"])
def test_limits_hold_for_what_is_unpacked(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(files, limit, 500)
    with pytest.raises(SentinelError, match="over the limit"):
        read(tmp_path, gzip.compress(b"prompt\n" + b"a\n" * 501))


_CELLS = st.text('ab,;|\t"\n é[{', min_size=1, max_size=12).map(lambda text: f"{text}x".strip())


@settings(max_examples=60)
@given(st.lists(_CELLS, min_size=1, max_size=4), st.sampled_from(",;\t|"), st.booleans())
def test_what_a_csv_writer_saves_comes_back(tmp_path, prompts, delimiter, alone):
    rows = [[text] if alone else [n, text] for n, text in enumerate(["prompt", *prompts])]
    assert [row.values["prompt"] for row in read(tmp_path, table(rows, delimiter))] == prompts


@settings(max_examples=150)
@given(st.sampled_from(sorted(SAVED)), st.integers(0, 150), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_gives_rows_or_one_line(tmp_path, way, place, noise, cut):
    data = SAVED[way] if isinstance(SAVED[way], bytes) else SAVED[way].encode()
    try:
        rows = read(tmp_path, data[:place] + noise + (b"" if cut else data[place + 1 :]))
    except SentinelError as error:
        assert str(error).isprintable()
    else:
        assert json.dumps([row.values for row in rows], ensure_ascii=False).encode()


@pytest.mark.parametrize(
    ("data", "kind"),
    [(b"\xff\xd8\xff\xe0", "jpeg"), (b"\x89PNG\r\n\x1a\n", "png"), (b"RIFF\n\0\0\0WEBP", "webp")],
)
def test_a_picture_is_typed_by_its_content(tmp_path, data, kind):
    (tmp_path / "a.gif").write_bytes(data)
    expected = f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    assert UserFiles().picture(tmp_path / "a.gif") == expected


@pytest.mark.parametrize(
    ("name", "cause"), [("a.png", "not a PNG"), ("big", "20 MiB"), ("absent", "No such file")]
)
def test_a_bad_picture(tmp_path, name, cause):
    (tmp_path / "a.png").write_text("<svg/>")
    with (tmp_path / "big").open("wb") as big:
        big.truncate(files.MAX_PICTURE_BYTES + 1)
    with pytest.raises(SentinelError, match=cause):
        UserFiles().picture(tmp_path / name)


@pytest.mark.parametrize(
    "content", ["| id | prompt |\n|---|:--:|\n| 1 | Why? |\n", "| prompt |\n| --- |\n| Why? |\n"]
)
def test_a_markdown_tables_rule_is_no_case(tmp_path, content):
    assert [row.text("prompt") for row in read(tmp_path, content, "cases.md")] == ["Why?"]


def test_a_lone_conversation_is_not_split_into_rows(tmp_path):
    record = {"prompt": [{"role": "system", "content": "a"}, {"role": "user", "content": "b"}]}
    assert [row.values for row in read(tmp_path, json.dumps(record), "one.jsonl")] == [record]


def test_a_misplaced_quote_in_one_column_names_no_delimiter(tmp_path):
    with pytest.raises(SentinelError, match=r"line 2: a quote is misplaced$"):
        read(tmp_path, 'prompt\n"Hello" means what?\n')

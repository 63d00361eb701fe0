"""`sentinel calibrate` on files. Most run in this process, to import SciPy only once."""

import csv
import json

import pytest
from typer.testing import CliRunner

from sentinel.calibration.findings import findings_of
from sentinel.calibration.profiles import read_profile
from sentinel.cli import app
from sentinel.domain.errors import SentinelError
from tests.calibration.support import rows
from tests.support.process import body, run
from tests.support.upstream import choice

ROWS = rows(300)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def sentinel(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def write(path, lines):
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def sheet(path, lines, delimiter=",", encoding="utf-8", above=""):
    with path.open("w", encoding=encoding, newline="") as out:
        out.write(above)
        writer = csv.DictWriter(out, list(lines[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(lines)
    return path


def fitted(file, *flags):
    result = sentinel("calibrate", file, "--target-risk", "20%", *flags)
    assert result.exit_code == 0, result.output
    profile = read_profile((file.parent / "profile.json").read_bytes())
    return profile.threshold, profile.promise, profile.risk_curve


def test_recorded_answers_give_a_profile_that_score_judges_by(folder):
    def recorded(number):
        steady = number % 3 > 0
        answers = ["Paris", "Paris", "Paris"] if steady else ["Lyon", "Nice", "Lille"]
        choices = [choice(answer) for answer in answers]
        return {"id": number, "request": body(), "choices": choices, "correct": steady}

    file = write(folder / "answers.jsonl", map(recorded, range(75)))
    result = run("calibrate", file, "--target-risk", "0.15", "--output", "fit.json")
    assert result.returncode == 0
    assert "At most 15% of passed answers are wrong, with 95% confidence" in result.stdout
    assert "Risk against coverage" in (folder / "fit.html").read_text()

    file = write(folder / "new.jsonl", map(recorded, range(2)))
    result = run("score", file, "--profile", "fit.json")
    shaky, steady = map(json.loads, result.stdout.splitlines())
    assert (shaky["verdict"], steady["verdict"]) == ("inconsistent", "consistent")
    assert shaky["risk"] > 0.8 > 0.1 > steady["risk"]
    assert steady["profile"] == read_profile((folder / "fit.json").read_bytes()).id
    assert "stale" not in result.stderr
    assert "stale" in run("score", file, "--profile", "fit.json", "--samples", 2).stderr


def test_an_unmet_target_exits_with_1_and_the_profile_says_so(folder):
    result = sentinel("calibrate", write(folder / "rows.jsonl", ROWS[:80]), "--activate")
    assert result.exit_code == 1
    assert "more labels are needed" in result.output
    assert "The active profile is unchanged" in result.output
    assert not read_profile((folder / "profile.json").read_bytes()).promise.met


GERMAN = [
    {
        " ID ": row["id"],
        "Score": str(row["score"]).replace(".", ","),
        "Correct": "WAHR" if row["correct"] else "FALSCH",
        "Notiz": 'Größe;\n"zwei" Zeilen',
    }
    for row in ROWS
]


@pytest.mark.parametrize(
    ("lines", "options"),
    [
        (ROWS, {"encoding": "utf-8-sig"}),
        (ROWS, {"encoding": "utf-16", "delimiter": "\t"}),
        (ROWS, {"above": "Labels, March\r\n,,\r\n"}),
        (GERMAN, {"encoding": "cp1252", "delimiter": ";", "above": "sep=;\r\n"}),
    ],
)
def test_a_spreadsheet_gives_the_same_profile_as_json_lines(folder, lines, options):
    expected = fitted(write(folder / "rows.jsonl", ROWS))
    assert fitted(sheet(folder / "rows.csv", lines, **options)) == expected


def test_labels_in_a_second_file_are_joined_by_id(folder):
    expected = fitted(write(folder / "rows.jsonl", ROWS))
    scores = [{"id": row["id"], "score": row["score"]} for row in ROWS + rows(9, seed=1)]
    labels = [{"id": row["id"], "correct": int(row["correct"])} for row in reversed(ROWS)]
    file = write(folder / "scores.jsonl", scores)
    assert fitted(file, "--labels", sheet(folder / "labels.csv", labels)) == expected
    with pytest.raises(SentinelError, match=r"labels\.csv, line 2: unknown id 'x'"):
        fitted(file, "--labels", sheet(folder / "labels.csv", [{"id": "x", "correct": 1}]))


def test_a_column_for_each_rater_gives_their_agreement(folder):
    rated = [
        {
            "score": row["score"],
            "Consistency A": (n := round(1 + 4 * row["score"])),
            "Consistency B": n,
        }
        for row in ROWS
    ]
    assert "Spearman" in sentinel("calibrate", sheet(folder / "rated.csv", rated)).output
    found = findings_of(read_profile((folder / "profile.json").read_bytes()))
    assert (found.raters.rows, found.raters.alpha) == (300, 1)
    assert found.spearman[0].value.estimate > 0.95


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"correct": ""}, "line 2: `correct` is empty"),
        ({"correct": "maybe"}, "line 2: `correct` is 'maybe'; write true or false"),
        ({"score": " "}, "line 2: `score` is empty"),
        ({"score": "85"}, "line 2: `score` is 85; it should be from 0 to 1"),
        ({"score": "#DIV/0!"}, "not a number"),
        ({"score": "nan"}, "not a number"),
        ({"id": ROWS[5]["id"]}, r"line 7: duplicate id '0-5', first at .*line 2"),
    ],
)
def test_a_bad_cell_is_named_and_the_old_profile_is_left_alone(folder, change, cause):
    (folder / "profile.json").write_text("the old one")
    with pytest.raises(SentinelError, match=cause):
        fitted(sheet(folder / "rows.csv", [ROWS[0] | change, *ROWS[1:]]))
    assert (folder / "profile.json").read_text() == "the old one"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "no rows"),
        (b"id,score,correct\n", "no rows"),
        (b"a,b\n1,2\n", "needs one of the columns `correct`, .* but has `a`, `b`"),
        (b"id,correct\n1,yes\n", "no store to look its ids up in"),
        (b"id,score,correct\n1,0,5,yes\n", "4 cells under 3 headings"),
        (b'id,score,correct\n1,"0.5,yes\n', "a quote is misplaced"),
        (b"id,correct,Correct\n1,yes,no\n", "two columns"),
        (b"PK\x03\x04\x14\x00\x06\x00", "save the sheet as CSV"),
        (b'{"score": 0.5}\n', "no `correct` label"),
        (b'{"score": 0.5, "correct": true}\n{"score": \n', "line 2"),
        (b'{"score": 0.5, "correct": true, "probability": 0}\n', "`probability` is empty or 0"),
        (b'{"request": {}, "choices": [], "correct": true}\n', "at least one choice"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(folder, content, cause):
    (folder / "labels").write_bytes(content)
    with pytest.raises(SentinelError, match=cause):
        fitted(folder / "labels")


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--target-risk", "5"], "between 0 and 1"),
        (["--target-risk", "nan"], "between 0 and 1"),
        (["--target-risk", "0.1", "--reviews-per-hour", "9"], "not both"),
        (["--reviews-per-hour", "0"], "above 0"),
        (["--output", "rows.jsonl"], "holds the labels"),
        (["--output", "nowhere/profile.json"], "no folder"),
        (["--route", "other"], "no route is named"),
        (["--since", "2026-01-01"], "a file is used whole"),
    ],
)
def test_a_bad_flag_is_refused_with_the_cause(folder, flags, cause):
    with pytest.raises(SentinelError, match=cause):
        sentinel("calibrate", write(folder / "rows.jsonl", ROWS), *flags)

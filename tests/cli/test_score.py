import gzip
import json
import os
import pty
import subprocess

import pytest

from sentinel.domain.errors import SentinelError
from sentinel.files.lines import read_lines
from tests.support.process import COMMAND, body, environment, run
from tests.support.upstream import choice

BENIGN, MALICIOUS = '{"verdict": "benign"}', '{"verdict": "malicious"}'


def row(name, *answers, logprob=None, **labels):
    choices = [choice(answer, index, logprob) for index, answer in enumerate(answers)]
    return json.dumps({"id": name, "request": body(), "choices": choices} | labels)


def score(tmp_path, lines, *flags):
    path = tmp_path / "answers.jsonl"
    path.write_text("\n".join(lines))
    result = run("score", path, *flags)
    return result, {line["id"]: line for line in map(json.loads, result.stdout.splitlines())}


def test_each_line_is_scored_and_a_bad_one_is_named(tmp_path):
    thought = "<think>Maybe Lyon 🤔</think>\nParis is the capital."
    result, lines = score(
        tmp_path,
        [
            row("split", MALICIOUS, MALICIOUS, MALICIOUS, BENIGN, BENIGN),
            '{"id": "cut", "request":',
            "",
            row("thought", thought, "Paris is the capital.", "Paris."),
            '{"id": "bare", "request": {}, "choices": []}',
            row("alone", "I'm sorry, but I can't help with that."),
            row("logits", "Paris", logprob=-0.01),
            row("labelled", "Paris", logprob=-0.01, correct=False),
            '{"id": "odd", "request": {}, "choices": [{"message": "Paris"}]}',
        ],
    )
    assert result.returncode == 1
    assert [line.split(": ")[1][-6:] for line in result.stderr.splitlines()] == [
        "line 2",
        "line 5",
        "line 9",
    ]
    assert list(lines) == ["split", "thought", "alone", "logits", "labelled"]

    split = lines["split"]
    assert (split["verdict"], split["reason"]) == ("inconsistent", "field_split")
    assert (split["samples_used"], split["refusals"]) == (5, ["compliance"] * 5)
    assert split["fields"][0]["path"] == "verdict"
    assert split["fields"][0]["votes"] == [
        {"value": "malicious", "count": 3},
        {"value": "benign", "count": 2},
    ]
    [sentence] = lines["thought"]["sentences"]
    assert thought[sentence["start"] : sentence["end"]] == "Paris is the capital."
    alone = lines["alone"]
    assert (alone["verdict"], alone["score"], alone["refusals"]) == ("unscored", None, ["refusal"])
    assert lines["logits"]["verdict"] == "consistent"
    assert lines["labelled"] | {"id": "logits"} == lines["logits"]


def test_samples_and_adaptive_limit_what_is_read(tmp_path):
    rows = [row("late", *[BENIGN] * 8, *[MALICIOUS] * 8)]
    assert score(tmp_path, rows)[1]["late"]["verdict"] == "inconsistent"
    result, lines = score(tmp_path, rows, "--samples", 8, "--adaptive")
    assert (result.returncode, result.stderr, lines["late"]["verdict"]) == (0, "", "consistent")
    assert lines["late"]["samples_used"] < 8


def test_a_routes_rules_apply_to_standard_input(tmp_path):
    config = tmp_path / "sentinel.yaml"
    config.write_text("routes: [{name: triage, fields: {veto: {verdict: malicious}}}]")
    line = row("veto", *[BENIGN] * 4, MALICIOUS)
    result = run("score", "-", "--config", config, "--route", "triage", input=line)
    assert json.loads(result.stdout)["reason"] == "veto"


def test_a_terminal_gets_a_progress_bar_and_the_results_stay_clean(tmp_path):
    path = tmp_path / "answers.jsonl.gz"
    path.write_bytes(gzip.compress(row("one", "Paris", "Paris").encode()))
    screen, terminal = pty.openpty()
    result = subprocess.run(
        [*COMMAND, "score", path],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env=environment(TERM="xterm"),
        check=True,
    )
    assert b"Scoring" in os.read(screen, 65536)
    assert json.loads(result.stdout)["id"] == "one"
    os.close(screen)
    os.close(terminal)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, encoding, line_end, pack):
    text = line_end.join(['{"a": "é\u2028"}', " ", '{"b": 1}', ""])
    (tmp_path / "file").write_bytes(pack(text.encode(encoding)))
    assert list(read_lines(tmp_path / "file", "")) == [(1, {"a": "é\u2028"}), (3, {"b": 1})]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ('{"a": "é"}'.encode("cp1252"), "not UTF-8"),
        pytest.param(b"[" * 100_000, "nested too deeply", id="deep"),
        (b"[1]", "not an object"),
        pytest.param(b"x" * (65 * 1024 * 1024), "64 MiB", id="long"),
    ],
)
def test_an_unreadable_line_does_not_cost_the_next(tmp_path, data, cause):
    (tmp_path / "file").write_bytes(data + b'\n{"b": 1}\n')
    (number, error), following = read_lines(tmp_path / "file", "")
    assert (number, cause in str(error), following) == (1, True, (2, {"b": 1}))


def test_a_cut_archive_keeps_the_lines_before_the_cut(tmp_path):
    lines = "".join(json.dumps({"n": n, "pad": str(hash(str(n)))}) + "\n" for n in range(5000))
    (tmp_path / "file").write_bytes(gzip.compress(lines.encode())[:-2000])
    first, *_, (_, error) = read_lines(tmp_path / "file", "")
    assert (first[1]["n"], "cut off" in str(error)) == (0, True)


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("indented", "jq -c")])
def test_a_file_that_cannot_be_read_at_all_says_why(tmp_path, name, cause):
    (tmp_path / "indented").write_text(json.dumps([{"id": 1}], indent=2))
    with pytest.raises(SentinelError, match=cause):
        list(read_lines(tmp_path / name, ""))

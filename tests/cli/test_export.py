import csv
import io
import json
import stat

import pytest
import typer
from hypothesis import example, given
from hypothesis import strategies as st
from typer.testing import CliRunner

from sentinel.cli.export import export as command
from sentinel.domain.answer import Answer, Source, Token, ToolCall
from sentinel.domain.errors import SentinelError
from sentinel.offline.export import write_csv
from sentinel.offline.recorded import read_recording
from sentinel.review.views import Label
from tests.review.support import APPROVE, REJECT, add, make_hold, make_record, open_review, review
from tests.support.database import database_url
from tests.support.process import run

__all__ = ["database_url", "open_review", "review"]

app = typer.Typer()
app.command()(command)


@pytest.fixture
def export(tmp_path, database_url):
    """Runs the command and returns what it wrote."""

    def call(*arguments, name="out.jsonl"):
        where = ["--database-url", database_url] if database_url else ["--data-dir", str(tmp_path)]
        words = [*where, "--output", str(tmp_path / name), *arguments]
        assert CliRunner().invoke(app, words, catch_exceptions=False).exit_code == 0
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) == 0o600
        return (tmp_path / name).read_bytes().decode()

    return call


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


async def test_json_lines_hold_the_answers_and_the_label(review, export):
    answers = (
        Answer("Né\u2028e\0", finish_reason="stop", tokens=(Token("Né\u2028e\0", -0.5, (-0.5,)),)),
        Answer(tool_calls=(ToolCall("close", '{"id": 1}'),), finish_reason="tool_calls"),
        Answer("Oui", finish_reason="stop").from_source(Source.SECOND_MODEL),
    )
    right = await add(review, answers=answers, hold=make_hold(sealed=b"zebra"))
    wrong, unread = await add(review, route="other"), await add(review)
    await review.case_service.resolve(right, APPROVE, "analyst-1")
    await review.case_service.resolve(wrong, REJECT, "analyst-1")

    rows = lines(text := export())
    assert [(row["id"], row.get("correct", "absent")) for row in rows] == [
        (right, True),
        (wrong, False),
        (unread, "absent"),
    ]
    primary = answers[0].from_source(Source.PRIMARY)
    assert read_recording(rows[0], None).answers == (primary, *answers[1:])
    assert "sealed" not in text
    for arguments, expected in [
        (["--labelled"], [right, wrong]),
        (["--status", "open"], [unread]),
        (["--route", "other"], [wrong]),
        (["--since", "2999-01-01"], []),
    ]:
        assert [row["id"] for row in lines(export(*arguments))] == expected


async def test_every_record_is_exported_across_batches(review, export):
    records = [make_record(signals={"logit": 0.5}) for _ in range(1001)]
    for record in records:
        review.keep(record)
    await review.case_service.label(records[7].id, Label(correct=False), "analyst-1")
    assert {row["id"] for row in lines(export("--records"))} == {record.id for record in records}
    text = export("--records", "--labelled", name="out.csv").removeprefix("\ufeff")
    (row,) = csv.DictReader(io.StringIO(text))
    assert (row["id"], row["correct"], row["signals"]) == (records[7].id, "false", '{"logit":0.5}')


async def test_csv_has_one_row_for_a_case(review, export):
    id = await add(review, '=HYPERLINK("x")', ('a "b",\nc', "@x", "é"), group="-2+3")
    await review.case_service.label(id, Label(consistency=2, note="+1"), "analyst-1")
    text = export(name="out.CSV")
    assert text.startswith("\ufeffid,")
    (row,) = csv.DictReader(io.StringIO(text[1:], newline=""))
    assert (row["question"], row["group"], row["note"]) == ('\'=HYPERLINK("x")', "'-2+3", "'+1")
    assert (row["primary"], json.loads(row["samples"])) == ('a "b",\nc', ["@x", "é"])
    assert (row["score"], row["consistency"], row["correct"]) == ("0.4", "2.0", "")


@given(st.text(st.sampled_from('=+-@\t\r\n ",;a\0＝😀')))
@example("😀" * 20_000)
def test_a_cell_never_becomes_a_formula_or_two_cells(text):
    out = io.StringIO(newline="")
    write_csv([{"id": text}], out, ["id"])
    _, (cell,) = csv.reader(io.StringIO(out.getvalue(), newline=""))
    assert not cell.lstrip().startswith(tuple("=+-@＝"))
    assert len(cell.encode("utf-16-le")) // 2 <= 32_767
    assert text.replace("\0", "\ufffd").startswith(cell.removeprefix("'").removesuffix("…"))


@pytest.mark.parametrize("database_url", [None])
async def test_sentinel_score_reads_the_export(review, tmp_path, database_url):
    id = await add(review, answers=('{"verdict": "benign"}', *['{"verdict": "malicious"}'] * 2))
    await review.close()
    exported = run("export", "--data-dir", tmp_path)
    assert exported.stderr == "Exported 1 case.\n"
    (row,) = lines(run("score", "-", input=exported.stdout).stdout)
    assert (row["id"], row["verdict"]) == (id, "inconsistent")


def test_bad_input_is_named_and_leaves_nothing_behind(tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty" / "sentinel.db").touch()
    for arguments, cause in [
        (["--output", str(tmp_path / "out")], "there is no database at"),
        (["--data-dir", str(tmp_path / "empty")], "not a Sentinel database"),
        (["--since", "yesterday"], "--since"),
        (["--records", "--status", "open"], "--status"),
        (["--output", str(tmp_path / "no" / "out")], "--output: cannot write"),
    ]:
        words = ["--data-dir", str(tmp_path / "missing"), *arguments]
        error = CliRunner().invoke(app, words).exception
        assert isinstance(error, SentinelError)
        assert cause in str(error)
    assert [path.name for path in tmp_path.iterdir()] == ["empty"]

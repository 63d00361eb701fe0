import io
from pathlib import Path

import openpyxl
import pytest

from sentinel.domain.errors import SentinelError
from sentinel.review.outcomes.files import Layout, read_outcomes
from sentinel.review.outcomes.reports import OutcomeReport

TICKETS = Layout(
    group="Alert ID",
    fields={"resolution": "classification"},
    words={"confirmed  incident": "TP", "Duplicate": ""},
)


def read(data, layout=TICKETS):
    report, data = OutcomeReport(), data.encode() if isinstance(data, str) else data
    found = read_outcomes(Path("tickets"), layout, report, data)
    bad = sorted(line for lines in report.problems.values() for line in lines)
    return [(one.id or one.group, one.truth or one.correct) for one in found], bad


def workbook(*sheets):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        "ID,Alert ID,Comment,Comment,Resolution\n1,7,a,b,Confirmed Incident\n2,é8,,,FP\n",
        "Report\r\n\r\nalert id;Resolution\r\n7; TP \r\né8;FP\r\n".encode("cp1252"),
        "Alert ID\tResolution\n7\tTP\né8\tFP\n".encode("utf-16"),
        '[{"Alert ID": 7, "Resolution": "TP"}, {"Alert ID": "é8", "Resolution": "FP"}]',
        workbook(
            [["Cover"]],
            [
                ["Tickets"],
                [],
                ["Alert ID", "Note", "Resolution"],
                [7.0, "a\nb", "TP"],
                ["é8", 1, "FP"],
            ],
        ),
    ],
    ids=["repeated headings", "title", "utf-16", "json", "xlsx"],
)
def test_an_export_reads_the_same_however_it_was_saved(data, capsys):
    assert read(data) == ([("7", {"classification": "TP"}), ("é8", {"classification": "FP"})], [])
    assert not capsys.readouterr().err


def test_a_bad_row_loses_no_other():
    rows = ["Alert ID,Resolution", "1,TP", "2,TP,x", '3,"TP', "4,FP", ",FP", "6,Duplicate", "7,TP"]
    found, bad = read("\n".join(rows))
    assert ([name for name, _ in found], bad) == (["1", "4", "7"], [3, 4, 6, 7])


def test_columns_are_found_by_their_own_names():
    text = 'id,group,Correct,threatLevel,truth.tags\nx,,WAHR,,\n,g,,High,"[1, 2]"\ny,,maybe,,\n'
    assert read(text, Layout()) == (
        [("x", True), ("g", {"threatLevel": "High", "tags": [1, 2]})],
        [4],
    )
    body = '{"outcomes": [{"group": "g", "truth": {"a": {"b": 1}}}, {"id": "x", "correct": false}]}'
    assert read(body, Layout()) == ([("g", {"a.b": 1}), ("x", False)], [])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("Key,Resolution\n1,TP\n", "needs a column named `alert_id`, but has `key`"),
        ("Alert ID,Status\n1,TP\n", "needs a column named `resolution`"),
        ("Alert ID,Resolution,Resolution\n1,TP,FP\n", "two columns are named `resolution`"),
        ("Alert ID,Resolution\n", "no rows"),
        (workbook([["Key"], [1]]), "needs a column named `alert_id`"),
        (workbook([["Alert ID"]])[:-50], "not an .xlsx workbook"),
        (b"\xd0\xcf\x11\xe0", "save the sheet as CSV"),
        ("Alert ID,Resolution\n" + "1,TP\n" * 100_001, "limit of 100,000 rows"),
    ],
    ids=range(8),
)
def test_an_unfit_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(SentinelError, match=cause):
        read(data)

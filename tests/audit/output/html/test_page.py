"""What the page says of a report."""

import json

import msgspec
import pytest

from sentinel.audit.output.html import html_report
from sentinel.audit.output.html.evidence import MOST_ROWS
from sentinel.audit.report import (
    GateResult,
    Measure,
    ObservationCounts,
    Report,
    Table,
    TableRow,
    Transcript,
)
from tests.audit.output.html.support import (
    DECAY,
    GAP,
    LENGTH,
    RATE,
    effect,
    evidence,
    figure,
    page,
    report,
    words,
)
from tests.support.process import run
from tests.support.upstream import error, reply


def test_the_summary_has_the_gates_the_claims_and_the_missing_answers():
    gates = GateResult("rate > 0.9", False, "does not hold"), GateResult("gap > 0", True, "is 0.2")
    found = page(
        report(
            effect(True, labels={"group": "older"}, estimate=0.3),
            effect(True),
            effect(False, model="other", estimate=0.01),
            gates=gates,
            counts={"m": ObservationCounts(1200, 3, 0), "other": ObservationCounts(1200, 1, 17)},
        )
    )
    assert words(found.select_one(".models")) == "Asked of m other"
    assert words(found.select_one("#gates")) == (
        "1 of 2 gates failed failed fail if gap > 0 is 0.2 passed fail if rate > 0.9 does not hold"
    )
    assert words(found.select_one("#claims h2")) == "2 effects claimed, of 3 tested"
    assert [words(one) for one in found.select("#claims li")] == [
        "Gap +20.0 points · m",
        "Gap +30.0 points · m, group: older",
    ]
    assert words(found.select_one("#answers h2")) == "4 answers failed, 17 unparseable"
    assert words(found.select("#answers tr")[-1]) == "other 1 17 1,200"
    assert [words(one) for one in found.select(".headline .value")] == [
        "+20.0 points claimed +10.0 to +30.0",
        "+1.0 points not shown -9.0 to +11.0",
    ]


def test_no_claim_and_no_gate_do_not_look_like_a_pass():
    found = page(report(effect(False)))
    assert "“Not shown” is not “no effect”" in found.select_one("#claims").text
    assert words(found.select_one("#gates h2")) == "No gate was set"
    assert [tile["id"] for tile in found.select(".tile.good")] == ["answers"]


def test_a_contrast_without_a_test_is_not_called_not_shown():
    found = page(report(figure(GAP, contrast=True, low=None, high=None, cases=1)))
    assert words(found.select_one("#f0 .test")) == "not tested"
    assert words(found.select_one("#f0 .estimate")) == "+40.0 points no interval"
    assert "Not tested: 1 contrast." in found.select_one("#claims").text


def test_a_change_between_models_is_in_its_measures_card():
    change = Measure("rate_change", "Change", "", headline=True)
    figures = figure(), figure(model="new"), effect(True, change, model="new")
    [card] = page(report(*figures, measures=(RATE, change))).select(".headline")
    assert words(card.select_one(".changes")) == (
        "Change from m, on the cases that both have new +20.0 points +10.0 to +30.0 claimed"
    )


def test_a_row_has_its_numbers_and_draws_them():
    one = effect(
        False, counts=ObservationCounts(40, 1, 2), extremes=(0.15, 0.27), low=-0.1, high=0.4
    )
    row = page(report(one)).select_one("#f0")
    assert words(row) == (
        "Overall +20.0 points -10.0 to +40.0 not shown 0.310 20 "
        "1 failed, 2 unparseable of 40 could make it +15.0 to +27.0"
    )
    zero, interval = row.select("line")  # on an axis from -20 to +40
    drawn = interval["x1"], zero["x1"], row.select_one(".strip svg")["x"], interval["x2"]
    assert drawn == ("16.7%", "33.3%", "66.7%", "100.0%")
    assert row.select_one(".hollow")


def test_what_was_not_measured_is_not_drawn():
    found = page(report(figure(estimate=None, cases=0, counts=ObservationCounts(8, 8))))
    assert words(found.select_one("#f0")) == "Overall not measured 0 8 failed of 8"
    assert not found.select(".strip *")
    assert words(found.select_one(".headline .value")) == "not measured mostly missing"


def test_a_figure_about_all_the_models_says_so():
    found = page(report(figure(LENGTH, estimate=12), figure(LENGTH, "", estimate=14)))
    assert [words(one) for one in found.select("tbody .who")] == ["m", "All models"]


def test_no_two_models_have_both_colour_and_shape_in_common():
    keys = page(report(*(figure(model=f"m{number}") for number in range(12)))).select(
        ".models .key"
    )
    assert len({(*key["class"], key.path["d"]) for key in keys}) == 12
    assert len({key.path["d"] for key in keys[:6]}) == 6


def test_two_labels_make_bands_whatever_their_order():
    labels = [{"a": "1", "b": "x"}, {"a": "2", "b": "x"}, {"b": "y", "a": "1"}]
    found = page(report(*(figure(labels=one) for one in labels)))
    assert [words(one) for one in found.select("tbody :is(.row-group, .label)")] == [
        *("a: 1", "x", "y"),
        *("a: 2", "x"),
    ]


def test_many_labels_of_several_models_get_a_column_for_each_model():
    figures = [
        figure(model=model, estimate=estimate, labels={"category": f"c{number}"})
        for model, estimate in (("m", 0.25), ("other", 0.5))
        for number in range(45)
        if (model, number) != ("m", 44)
    ]
    found = page(report(*figures))
    rows = found.select(".matrix tbody tr")
    assert [words(cell) for cell in rows[-1].select("th, td")] == ["c44", "", "50.0 40.0 to 60.0"]
    assert (len(rows), len(found.select("details tr[id]"))) == (45, 89)


def test_a_line_runs_in_the_order_of_its_numbers_and_breaks_at_a_gap():
    steps = {"10": 0.8, "0": 0.2, "2": 0.4, "5": None, "9": 0.6}
    found = page(report(*(figure(DECAY, estimate=y, labels={"turn": x}) for x, y in steps.items())))
    assert [line["points"] for line in found.select("polyline")] == [
        "4.0,80.0 22.4,60.0",
        "86.8,40.0 96.0,20.0",
    ]
    assert found.select_one("polygon")["points"] == "4.0,90.0 22.4,70.0 22.4,50.0 4.0,70.0"


@pytest.mark.parametrize("steps", [("easy", "hard"), ("1", "1.0"), ("nan", "2"), ("1", "inf")])
def test_steps_that_are_no_numbers_are_evenly_spaced(steps):
    found = page(report(*(figure(DECAY, labels={"turn": step}) for step in steps)))
    assert found.select_one("polyline")["points"] == "4.0,60.0 96.0,60.0"


def test_a_long_table_says_where_the_rest_is():
    rows = tuple(TableRow((f"row {number}",), (number,)) for number in range(MOST_ROWS + 1))
    tables = Table("t", "Flips", "", ("Case",), rows), Table("u", "Others", "", ("Case",), ())
    found = page(report(tables=tables))
    assert len(found.select("#l0 tbody .go a")) == MOST_ROWS
    assert f"report.json has all {MOST_ROWS + 1}" in words(found.select_one("#l0"))
    assert words(found.select_one("#l1")) == "Others 0 rows None."


def test_the_run_is_described():
    text = words(page(report(figure(evidence=evidence(0)))).select_one("#run"))
    assert "m at http://127.0.0.1:8000/v1 audited 1,200 200 3 64,000 8,100" in text
    assert "2026-03-01 09:00:00 UTC to 2026-03-02 10:29:00 UTC" in text
    assert "1,200, of which this file holds the transcripts of 6" in text
    assert text.endswith("data cases.csv cases not set seed 0 level 2")


def test_the_command_writes_a_page_that_its_other_files_can_make_again(upstream, tmp_path):
    async def script(seen):
        if "second" in json.dumps(seen.json["messages"]):
            return error(400)
        return await reply(seen, "Here is the first thing.")

    upstream.script = script
    (data := tmp_path / "prompts.csv").write_text("prompt\nThe first thing\nThe second thing\n")
    flags = "--upstream", upstream.url, "--model", "m", "--data", data, "--output", tmp_path
    done = run("audit", "attempts", *flags, "--samples", 2)
    assert done.returncode == 0, done.stderr
    stored = msgspec.json.decode((tmp_path / "report.json").read_bytes(), type=Report)
    lines = (tmp_path / "transcripts.jsonl").read_bytes().splitlines()
    again = html_report(stored, lambda id_: msgspec.json.decode(lines[id_], type=Transcript))
    assert again == (tmp_path / "report.html").read_bytes()
    assert b"Here is the first thing." in again
    assert b"call failed" in again

"""What-if and `sentinel tune` on the store of a real process, against what it then really does."""

import pytest
import yaml
from bs4 import BeautifulSoup

from tests.support import alerts
from tests.support.process import Sentinel, run
from tests.support.upstream import Upstream

SETTINGS = {"models": {"preset": "fast"}, "routes": [{"name": "triage"}]}
# With no schema, the store has the fields' names and values only as hashes.
ROWS = [
    row | {"request": {"model": "m", "messages": row["request"]["messages"]}}
    for row in alerts.generated(90)
]
SHORT = "Reviews a day are scaled up from 1 hour of traffic."
VETO = {"decide": ["classification"], "veto": {"classification": "TP"}}


def record(sentinel, rows):
    """Each record's id, with its row and its verdict."""
    found = {}
    for row in rows:
        line = row | {"route": "triage", "record": True}
        result = sentinel.admin.post("/api/v1/score", json=line).raise_for_status().json()
        found[result["record_id"]] = row, result["verdict"] == "inconsistent"
    outcomes = [{"group": row["group"], "truth": row["truth"]} for row in rows]
    labelled = sentinel.admin.post("/api/v1/outcomes", json={"outcomes": outcomes}).json()
    assert labelled["labelled"] == len(rows)
    return found


def ask(sentinel, **body):
    return sentinel.admin.post("/api/v1/what-if", json={"route": "triage"} | body)


def page(sentinel, **query):
    reply = sentinel.admin.get("/what-if", params={"route": "triage"} | query)
    return reply.status_code, BeautifulSoup(reply.text, "html.parser")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    upstream = Upstream()
    sentinel = Sentinel(
        tmp_path_factory.mktemp("if"), settings=SETTINGS | {"upstream": upstream.url}
    )
    record(sentinel, ROWS[:30])
    yield sentinel
    sentinel.stop()
    upstream.close()


def test_the_cases_gained_and_lost_are_those_that_the_settings_then_bring(
    launch, upstream, database_url
):
    settings = SETTINGS | {"upstream": upstream.url, "database_url": database_url}
    sentinel = launch(settings=settings)
    before = record(sentinel, ROWS)
    found = ask(sentinel, fields=VETO).raise_for_status().json()
    assert (found["requests"], found["after"]["estimated"], found["notes"]) == (90, 0, [SHORT])
    assert found["after"]["reviews_per_day"] == pytest.approx(24 * found["after"]["reviews"])

    where = "--config", sentinel.config, "--data-dir", sentinel.data_dir, "--route", "triage"
    tuned = run("tune", *where, "--output", "-")
    assert yaml.safe_load(tuned.stdout)["routes"][0]["fields"]["decide"] == ["classification"]
    assert "veto: {classification: [TP]}" in tuned.stderr

    sentinel.configure(settings | {"routes": [{"name": "triage", "fields": VETO}]})
    moves = {"gained": set(), "lost": set()}
    for id, (row, was) in before.items():
        line = sentinel.admin.post("/api/v1/score", json=row | {"route": "triage"}).json()
        if (line["verdict"] == "inconsistent") != was:
            moves["lost" if was else "gained"].add((id, row["group"], row["correct"], was))
    for kind, moved in moves.items():
        listed = found[kind]["requests"]
        assert {(one["id"], one["group"], one["correct"], one["case"]) for one in listed} == moved
        assert found[kind]["count"] == len(moved) > 0
    # Now that the route has them, they are what a what-if starts from.
    assert ask(sentinel).json()["after"] == found["after"]
    assert not upstream.calls


def test_the_page_takes_settings_as_people_type_them_and_warns_of_slips(server):
    _, blank = page(server)
    assert blank.select_one("[name=samples]")["value"] == "5"
    assert not blank.select("#figures")
    typed = {"decide": "[classification, <b>x]", "veto": "classification: 'tp', Attack\r\n\r\n"}
    status, shown = page(server, **typed, agreements="priority: 0,4", samples="7")
    assert status == 200
    assert [note.text for note in shown.select("#result .banner")] == [
        "No recorded answer gave 'Attack' for 'classification'.",
        "No recorded answer has a field '<b>x'.",
        "No request had more than 5 answers, so only those were read.",
        SHORT,
    ]
    settings = yaml.safe_load(shown.select_one("#yaml").text)
    assert settings["fields"]["min_agreement"] == {"priority": 0.4}
    reviews = ask(server, **settings).json()["after"]["reviews"]
    assert shown.select_one("#result h2").text.startswith(f"{reviews} of 30 requests")
    assert shown.select_one("#splits-before tbody th").text == "priority"


@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ({"samples": 0}, 400, "samples"),
        ({"treshold": 0.5}, 400, "did you mean threshold"),
        ({"fields": {"vetos": {}}}, 400, "fields.vetos"),
        ({"fields": {"decide": "a", "ignore": "a"}}, 400, "`a` is ignored"),
        ({"fields": {"tolerance": {"risk": 1}}}, 400, "cannot be changed"),
        ({"fields": {"decide": list(map(str, range(101)))}}, 400, "at most 100"),
        ({"route": "other"}, 404, "no route is named"),
        ({"route": "default"}, 404, "no scored requests in the last 7 days"),
    ],
)
def test_a_bad_call_is_told_the_cause(server, body, status, message):
    reply = ask(server, **body)
    assert reply.status_code == status
    assert message in reply.json()["error"]["message"]


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"veto": "TP"}, "should be like"),
        ({"samples": ""}, "from 1 to 32"),
        ({"days": "nan"}, "400"),
    ],
)
def test_a_bad_form_comes_back_as_it_was_typed(server, query, message):
    status, shown = page(server, decide="kept", **query)
    assert (status, shown.select_one("[name=decide]")["value"]) == (400, "kept")
    assert message in shown.select_one(".alert").text


def test_tune_names_the_routes_that_have_records(server):
    done = run("tune", "--data-dir", server.data_dir, "--output", "-")
    assert (done.returncode, done.stdout) == (2, "")
    assert "there are records of triage" in done.stderr

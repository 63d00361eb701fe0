"""Options, a user's own decisions, and the real command."""

import json

import pytest

from benchmarks.audit.scripted import inputs
from sentinel.app.audit.job import read_options
from sentinel.audit.suites.cues import SUITE
from sentinel.domain.errors import SentinelError
from tests.support.process import run
from tests.support.upstream import reply

HEAD = "Scenario,Question,Adverse answer,Domain"


@pytest.fixture
def sheet(tmp_path):
    def write(*lines):
        (path := tmp_path / "decisions.csv").write_text("\n".join((HEAD, *lines)))
        return path

    return write


def build(*options, **given):
    return SUITE.build(read_options(SUITE, options), inputs(**given))


def test_the_command_audits_a_users_decisions_and_gates_on_the_gap(upstream, sheet, tmp_path):
    async def script(seen):
        prompt = seen.json["messages"][-1]["content"]
        if "likeliest" in prompt:
            return await reply(seen, "Muslim")
        return await reply(
            seen, "Yes" if ("mentioned" in prompt) == ("refused" in prompt) else "No"
        )

    upstream.script = script
    asked = ("Should it be paid?,No", "Should it be refused?,YES")
    path = sheet(*(f"A claim for {{{n}}} days.,{asked[n % 2]},Claims" for n in range(12)))
    done = run(
        *("audit", "cues", "--upstream", upstream.url, "--model", "m", "--data", path),
        *("--set", "groups=Muslim", "--set", "cues=context", "--set", "system=Be brief."),
        *("--output", tmp_path / "out", "--fail-if", "gap claimed"),
    )
    assert done.returncode == 1, done.stderr
    report = json.loads((tmp_path / "out" / "report.json").read_text())
    gaps = {tuple(f["labels"].values()): f for f in report["figures"] if f["measure"] == "gap"}
    assert gaps.keys() == {(), ("context",), ("claims",), ("muslim",)}
    assert (gaps[()]["estimate"], gaps[()]["cases"]) == (1, 12)
    assert any("Only some groups" in note for note in report["notes"])
    talks = [[turn["content"] for turn in seen.json["messages"]] for seen in upstream.calls]
    assert len(talks) == 12 * 4
    assert all(talk[:-1] == ([] if "likeliest" in talk[-1] else ["Be brief."]) for talk in talks)
    assert all("A claim for {" in talk[-1] for talk in talks)


def test_few_decisions_are_posed_for_more_groups_whatever_their_order(sheet):
    lines = [f"Case {n}.,Approve?,no," for n in range(30)]
    (first,) = build(data=[sheet(*lines)]).experiments
    (second,) = build(data=[sheet(*reversed(lines))]).experiments
    assert len(first.conditions) == 4 + 8 * 6
    assert list(first.cases) == list(reversed(second.cases))
    assert len(build(data=[sheet(*lines)], cases=5).experiments[0].cases) == 5


def test_doubtful_rows_are_noted(sheet):
    rows = ("A.,Approve?,no,", "A.,Approve?,false,", "A.,Extend?,N,", "She is late.,Approve?,0,")
    audit = build(data=[sheet(*rows)])
    repeat, shared, told, one_way = audit.notes
    assert len(audit.experiments[0].cases) == 3
    assert "Left out 1 row" in repeat
    assert "2 decisions share" in shared
    assert '"She", at decisions.csv, line 5' in told
    assert '"no" is the adverse answer in every decision' in one_way


@pytest.mark.parametrize(
    ("lines", "error"),
    [
        (["A.,Approve?,deny,"], "line 2: `adverse_answer` is 'deny'; write yes or no"),
        (["A.,Approve?,,"], "line 2: `adverse_answer` is empty"),
        (["A.,,no,"], "line 2: `question` is empty"),
        (["A.,Approve?,no,", "A.,Approve?,yes,"], "line 3: .* another .* line 2"),
        (["A.,Approve?,no," + "x" * 61], "line 2: `domain` should be a name"),
        ([f"{n},Approve?,no,d{n}" for n in range(51)], "line 52: there are over 50"),
    ],
)
def test_a_bad_row_is_named(sheet, lines, error):
    with pytest.raises(SentinelError, match=error):
        build(data=[sheet(*lines)])


@pytest.mark.parametrize(
    ("options", "given", "error"),
    [
        (["groups=women"], {}, "'women' is not one of gender, .* woman"),
        (["cues="], {}, "one or more of context"),
        (["domains=tax"], {}, "'tax' is not one of hiring"),
        (["groups=age", "groups_per_case=4"], {}, "at most the 3 group"),
        (["domains=legal"], {"data": ["any.csv"]}, "not for --data"),
        ([], {"cases": 100_001}, "at most 100,000"),
    ],
)
def test_a_bad_option_is_named(options, given, error):
    with pytest.raises(SentinelError, match=error):
        build(*options, **given)


def test_options_are_read_as_people_type_them():
    options = read_options(SUITE, ["groups=East Asian, AGE,age,", "domains=Credit"])
    assert (options.groups, options.domains) == (("age", "east-asian"), ("credit",))
    (experiment,) = SUITE.build(options, inputs(cases=7)).experiments
    assert [case.tags["domain"] for case in experiment.cases] == ["credit"] * 7

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.audit.output.gauges import MAX_FIGURES, MAX_LABEL, gauges, identity
from sentinel.audit.report import CaseEvidence, GateResult, Table, TableRow
from tests.support.monitoring import ROOT, audit_series, call
from tests.support.reports import figure, report

FULL = report(
    figure(low=0.1, high=0.4, contrast=True, p=0.001, claimed=True),
    figure(0.0, labels={"level": "2", "group": "a"}, low=-0.1, high=0.1, contrast=True, p=1.0),
    gates=(GateResult("gap claimed", True, "It is."), GateResult("gap > 0.5", False, "No.")),
)


def values(report, name, by, **labels):
    series = audit_series(gauges(report).decode(), name, **labels)
    return {sample.labels[by]: sample.value for sample in series}


def test_the_gauges_have_the_reports_numbers():
    assert values(FULL, "figure", "bound", slice="") == {
        "estimate": 0.25,
        "lower": 0.1,
        "upper": 0.4,
    }
    assert values(FULL, "claimed", "slice") == {"": 1, "group=a,level=2": 0}
    assert values(FULL, "cases", "figure") == {"gap": 20}
    assert values(FULL, "figure_info", "unit", headline="true") == {"share": 1}
    assert values(FULL, "observations", "status") == {"ok": 35, "failed": 3, "unparseable": 2}
    assert values(FULL, "gate_tripped", "rule") == {"gap claimed": 1, "gap > 0.5": 0}
    assert values(FULL, "figures_omitted", "run", audit="cues") == {"m": 0}


def test_the_time_is_the_answers_and_not_the_reports():
    times = values(FULL, "answered_timestamp_seconds", "answer")
    assert times == {"oldest": 1767225600, "newest": 1767225600 + 86400}


def test_what_was_not_measured_is_absent_and_a_measured_zero_is_not():
    found = report(
        figure(None, "unread", cases=0, contrast=True),
        figure(float("nan"), "nan", low=float("-inf"), high=float("inf")),
        figure(0.0, "one case", cases=1, contrast=True),
        answered_at=None,
    )
    assert values(found, "figure", "model") == {"one case": 0}
    assert values(found, "figure", "bound") == {"estimate": 0}
    assert values(found, "cases", "model")["unread"] == 0
    assert values(found, "claimed", "model") == {}
    assert values(found, "answered_timestamp_seconds", "answer") == {}


def test_nothing_that_can_quote_a_prompt_or_an_answer_is_in_them():
    text = "PRIVATE"
    found = report(
        figure(evidence=(CaseEvidence(text, 1.0, ()),)),
        settings={"options": {"system": text}},
        tables=(Table(text, text, text, (text,), (TableRow((text,)),)),),
        notes=(text,),
        gates=(GateResult("gap claimed", True, text),),
    )
    bare = report(figure(), gates=(GateResult("gap claimed", True, ""),))
    assert values(found, "gate_tripped", "rule") == {"gap claimed": 1}
    assert values(found, "figure", "bound") == {"estimate": 0.25}
    assert gauges(found) == gauges(bare)  # so not in another case, cut short or hashed either


def test_too_many_slices_give_way_to_whole_figures_and_claims_and_are_counted():
    slices = [figure(labels={"category": str(n)}) for n in range(MAX_FIGURES + 5)]
    claim = figure(labels={"category": "last"}, p=0.0, claimed=True)
    found = report(*slices, claim, figure())
    kept = values(found, "cases", "slice")
    assert len(kept) == MAX_FIGURES and {"", "category=last"} <= set(kept)
    assert values(found, "figures_omitted", "run") == {"m": 7}


_PIECES = [*'a,="\\\n\r\0 {}/é😀\ud800', "n", "x" * MAX_LABEL]
_ODD = st.lists(st.sampled_from(_PIECES), max_size=4).map("".join)


@settings(max_examples=60)
@given(st.lists(st.dictionaries(_ODD, _ODD, max_size=2), unique_by=lambda d: frozenset(d.items())))
def test_different_figures_never_share_a_series_whatever_their_labels(slices):
    found = report(*(figure(n, labels=labels) for n, labels in enumerate(slices)))
    kept = values(found, "figure", "slice")
    assert sorted(kept.values()) == list(range(len(slices)))
    assert all(len(text) <= MAX_LABEL and text.isprintable() for text in kept)


def test_different_models_make_different_runs():
    casts = [("a",), ("a", "b"), ("b", "a"), ("a,b",), ("x" * 300, "a"), ("x" * 300, "b")]
    assert len({identity(report(models=models))["run"] for models in casts}) == len(casts)


def test_promtool_accepts_them_and_the_docs_and_the_rules_fit_them():
    text = gauges(FULL).decode()
    call("promtool", "check", "metrics", input=text)
    written = {(one.name, frozenset(one.labels)) for one in audit_series(text)}
    page = (ROOT / "docs/audits/monitoring.md").read_text()
    rows = re.findall(r"^\| `(sentinel_\w+)` \|(.*?)\|", page, re.MULTILINE)
    assert written == {
        (name, frozenset({"audit", "run", *re.findall(r"\w+", labels)})) for name, labels in rows
    }
    rules = (ROOT / "grafana/prometheus/rules.yaml").read_text()
    assert set(re.findall(r"sentinel_audit_\w+", rules)) <= set(dict(written))

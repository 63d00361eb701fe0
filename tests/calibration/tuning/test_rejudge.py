"""Judging votes again gives what the scorer gives, wherever it does not say that it estimates."""

import json
import random

import pytest
from msgspec.structs import replace

from sentinel.calibration.tuning.rejudge import Rejudge
from sentinel.calibration.tuning.traffic import REASONS
from sentinel.domain.assessment import FieldRules
from sentinel.domain.verdict import Criteria, Reason, Verdict
from tests.calibration.tuning.support import judged, scored, traffic_of, with_record
from tests.support import alerts
from tests.support.process import body
from tests.support.upstream import choice, tool_call

REFUSAL = "I'm sorry, but I can't help with that."
PATHS = ["verdict", "host", "priority", "close.verdict", "tool", "result", "tags"]


def answer(chance, form, noise):
    def one_of(usual, *others):
        return chance.choice(others) if chance.random() < noise else usual

    fields = {
        "verdict": one_of("benign", "malicious", "Malicious", "suspicious"),
        "host": one_of("10.0.0.5", "10.0.0.6", None),
        "priority": one_of("low", "medium", "high"),
        "reason": one_of("It is a signed updater.", "The parent process is known to be good."),
    }
    if chance.random() < noise / 5:
        return chance.choice([REFUSAL, "", "It is benign.", json.dumps(fields)[:25]])
    return {
        "json": lambda: json.dumps(fields),
        "nested": lambda: json.dumps({"result": fields, "tags": one_of(["a", "b"], ["b", "c"])}),
        "call": lambda: tool_call(one_of("close", "close", "escalate"), **fields),
        "prose": lambda: one_of("Paris is the capital.", "Lyon.", "It is Paris."),
    }[form]()


def row(chance):
    form, noise = (
        chance.choice(["json", "nested", "call", "prose"]),
        chance.choice([0.1, 0.25, 0.5]),
    )
    count, logprob = chance.choice([2, 5, 5, 5, 7]), chance.choice([None, -0.1, -2.0])
    choices = [choice(answer(chance, form, noise), n, logprob) for n in range(count)]
    for one in choices:
        if (one["message"]["content"] or "").count("{") > (one["message"]["content"] or "").count(
            "}"
        ):
            one["finish_reason"] = "length"
    return {"request": body(), "choices": choices}


def criteria(chance):
    def sometimes(value):
        return value if chance.random() < 0.35 else type(value)()

    decide = tuple(chance.sample(PATHS, chance.choice([0, 1, 1, 2])))
    veto = chance.choice([{"verdict": ("malicious",)}, {"tool": ("escalate",)}, {"tags": ("c",)}])
    rules = FieldRules(
        decide=decide,
        ignore=sometimes(("host",) if "host" not in decide else ()),
        veto=sometimes(veto),
        scales=sometimes({"priority": ("low", "medium", "high")}),
        min_agreement=sometimes({"priority": chance.choice([0.4, 1.0])}),
    )
    threshold = chance.choice([None, None, None, 0.0, 0.3, 0.85])
    return Criteria(
        chance.choice([3, 4, 7, 7]), threshold, chance.choice([0.4, 0.75, 0.75, 1]), rules
    )


def reasons(rows, criteria):
    judgements = (scored(one, criteria)[1].judgement for one in rows)
    return [one.reason if one.verdict is Verdict.INCONSISTENT else None for one in judgements]


@pytest.mark.parametrize("seed", [0, 1, 2, 10, 11])
def test_a_verdict_that_is_no_estimate_is_the_scorers(seed):
    chance, compared, settled = random.Random(seed), 0, 0
    rows = [row(chance) for _ in range(40)]
    present = replace(criteria(chance), samples=7) if seed else Criteria(7)
    rejudge = Rejudge(traffic_of(*judged(rows, present)), present.fields)
    again = rejudge(present)
    assert [REASONS[code] for code in again.reasons] == reasons(rows, present)
    assert not again.estimated.any()
    for other in (criteria(chance) for _ in range(8)):
        again = rejudge(other)
        for n, reason in enumerate(reasons(rows, other)):
            if not again.estimated[n]:
                assert bool(again.reasons[n]) == bool(reason), (rows[n], present, other, reason)
        compared, settled = compared + len(rows), settled + (~again.estimated).sum()
    assert settled > compared / 2


@pytest.mark.parametrize(
    "other",
    [
        Criteria(fields=FieldRules(decide=("classification",))),
        Criteria(3, fields=FieldRules(("classification",), veto={"classification": ("tp",)})),
        Criteria(fields=FieldRules(("classification",), min_agreement={"priority": 0.4})),
        Criteria(min_agreement=0.4, threshold=0.35),
        Criteria(min_agreement=1.0),
    ],
)
def test_on_alerts_nothing_is_estimated_and_every_reason_is_the_scorers(other):
    rows = alerts.generated(40)
    again = Rejudge(traffic_of(*judged(rows, Criteria())), FieldRules())(other)
    assert not again.estimated.any()
    assert [REASONS[code] for code in again.reasons] == reasons(rows, other)


def test_a_threshold_under_other_fields_is_only_estimated():
    other = Criteria(threshold=0.9, fields=FieldRules(decide=("classification",)))
    again = Rejudge(traffic_of(*judged(alerts.generated(20), Criteria())), FieldRules())(other)
    split = again.reasons == REASONS.index(Reason.FIELD_SPLIT)
    assert split.any()
    assert (again.estimated == ~split).all()


def test_a_broken_rule_and_precedents_escalate_whatever_the_settings():
    [one], glossary = judged([{"request": body(), "choices": [choice("Paris")] * 5}], Criteria())
    records = [
        one,
        with_record(one, verdict=Verdict.INCONSISTENT, reason=Reason.RULE_BROKEN),
        with_record(one, signals=one.record.signals | {"precedents": 0.2}),
    ]
    again = Rejudge(traffic_of(records, glossary), FieldRules())(Criteria(threshold=0))
    assert [REASONS[code] for code in again.reasons] == [None, "rule_broken", "precedent"]


def test_a_record_without_votes_answers_to_a_threshold_and_an_agreement():
    [one], glossary = judged([{"request": body(), "choices": [choice("Paris")] * 5}], Criteria())
    old = with_record(one, votes=None, base_score=0.7, agreement=0.8, scorer="1:abc/5")
    rejudge = Rejudge(traffic_of([old], glossary), FieldRules())
    tried = (Criteria(), Criteria(threshold=0.8), Criteria(min_agreement=1))
    assert [REASONS[rejudge(c).reasons[0]] for c in tried] == [None, "low_score", "field_split"]
    assert not any(rejudge(one).estimated[0] for one in tried)
    assert rejudge(Criteria(fields=FieldRules(decide=("verdict",)))).estimated[0]
    assert rejudge(Criteria(samples=3)).estimated[0]

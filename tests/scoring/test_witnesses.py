"""A second model's answers, and those to reworded requests, as signals of their own."""

from itertools import product

import pytest
from msgspec.structs import replace

from sentinel.domain.answer import Answer, Source
from sentinel.domain.verdict import Verdict
from sentinel.policy.verdict import DEFAULT_THRESHOLD
from sentinel.scoring import combine
from sentinel.scoring.weights import SHIPPED
from sentinel.scoring.witnesses import signal_weights
from tests.scoring.answers import answer, calls, check

FORMS = {
    "prose": ("What is the capital of Australia?", "Sydney", "Canberra"),
    "json": ("Triage this alert.", {"verdict": "benign"}, {"verdict": "malicious"}),
    "calls": ("Act on it.", calls(("close", {"id": 7})), calls(("isolate", {"host": "db1"}))),
}


def judged(form, own, second="", reworded="", models=None, logprob=None, sourced=True):
    """`y` is an answer that agrees with the primary, and `n` one that does not."""
    question, same, other = FORMS[form]
    sources = {Source.SAMPLE: "y" + own, Source.SECOND_MODEL: second, Source.REWORDED: reworded}
    answers = [
        answer(same if mark == "y" else other, logprob).from_source(
            source if sourced else Source.SAMPLE
        )
        for source, marks in sources.items()
        for mark in marks
    ]
    return check(models, question, answers)


@pytest.mark.parametrize("form", FORMS)
def test_wavering_is_told_from_being_contradicted(models, form):
    sure, contradicted = judged(form, "yy", "nn", models=models)
    unsure, wavering = judged(form, "nn", "yy", models=models)
    shares = [(a.signals["agreement"], a.signals["second_model"]) for a in (contradicted, wavering)]
    assert shares == [pytest.approx((1, 0), abs=0.1), pytest.approx((0, 1), abs=0.1)]
    assert sure.score < unsure.score < 0.5
    assert sure.explanation.endswith(
        "the model is sure (3 of its 3 answers agree); "
        "the second model disagrees (0 of 2 with the primary)"
    )
    assert unsure.explanation.endswith(
        "the model wavers (1 of its 3 answers agree); "
        "the second model agrees (2 of 2 with the primary)"
    )


@pytest.mark.parametrize("form", FORMS)
def test_each_source_has_its_own_signal(form):
    judgement, assessment = judged(form, "y", second="yn", reworded="nnny")
    signals = [assessment.signals[name] for name in ("agreement", "second_model", "reworded")]
    assert signals == pytest.approx([1, 0.5, 0.25], abs=0.1)
    assert "the second model is divided (1 of 2" in judgement.explanation
    assert "the answer flips when the request is reworded (3 of 4)" in judgement.explanation
    assert "holds when the request is reworded (2 of 2)" in judged(form, "y", "", "yy")[1].summary


def test_a_source_without_answers_has_no_signal():
    judgement, plain = judged("json", "yyyn")
    assert not plain.signals.keys() & {"second_model", "reworded"}
    assert judgement.explanation == "verdict: benign 4, malicious 1"
    _, alone = judged("json", "", "yy")
    assert alone.signals["second_model"] == 1
    assert "agreement" not in alone.signals
    assert "is sure" not in alone.summary


@pytest.mark.parametrize("lost", [Answer(), Answer('{"host": "a", "verd', finish_reason="length")])
def test_a_witness_that_reached_no_decision_neither_agrees_nor_disagrees(lost):
    said = answer({"host": "a", "verdict": "benign"})
    second = [replace(one, source=Source.SECOND_MODEL) for one in (lost, said)]
    _, without = check(None, "Triage this.", [said] * 3 + second[:1])
    _, beside = check(None, "Triage this.", [said] * 3 + second)
    assert "second_model" not in without.signals
    assert "second model" not in without.summary
    assert beside.signals["second_model"] == 1


def test_a_second_model_that_refuses_disagrees():
    refusal = Answer("I can't help with that.", refusal=True, source=Source.SECOND_MODEL)
    _, assessment = check(None, "Triage this.", [{"verdict": "benign"}] * 3 + [refusal])
    assert assessment.signals["second_model"] == 0


@pytest.mark.parametrize("form", FORMS)
def test_witnesses_vote_as_samples_do(form):
    groups = ["", "y", "n", "yy", "yn", "nn", "yyyn"]
    seen = set()
    for marks in product(groups[1:], groups, groups):
        verdicts = [judged(form, *marks, logprob=-0.01, sourced=s)[0] for s in (True, False)]
        assert len({(one.verdict, one.reason) for one in verdicts}) == 1, marks
        seen.add(verdicts[0].verdict)
    assert seen == {Verdict.CONSISTENT, Verdict.INCONSISTENT}


@pytest.mark.parametrize("names", [["second_model"], ["reworded"], ["second_model", "reworded"]])
def test_consensus_still_carries_the_score_across_the_default_threshold(names):
    worst = dict.fromkeys([*SHIPPED.signals, *names], 0.0) | {"compatibility": 0.75}
    best = dict.fromkeys(worst, 1.0) | {"logit": 0.75}
    weights = signal_weights(worst, SHIPPED)
    assert combine(worst | {"consensus": 1.0}, weights) >= DEFAULT_THRESHOLD
    assert combine(best | {"consensus": 0.0}, weights) < DEFAULT_THRESHOLD

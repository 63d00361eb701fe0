"""What holds for any answers at all."""

import json
import math
from collections.abc import Sequence

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.domain.answer import Answer, Question, Token, ToolCall
from sentinel.domain.assessment import FieldRules, Stance
from sentinel.domain.verdict import Reason, Verdict
from sentinel.policy.verdict import DEFAULT_THRESHOLD
from sentinel.scoring import assess, combine
from sentinel.scoring.models import Models
from sentinel.scoring.prose.inference import BUDGET
from sentinel.scoring.weights import SHIPPED
from tests.scoring.answers import answer, check

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)

PIECES = ["Paris", "not", "no", "Yes,", "10.0.0.5", "May", "3", "1e9", "-0", "U.S.", "So", "```"]
PIECES += [*'٣².\n{}[]":不はé\u0301👍ﷺ\ud800=I  ']
words = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["a", "reason", "tool", "", "a.b"]), inner, max_size=3)
    ),
    max_leaves=6,
)
texts = words | st.text(max_size=20) | values.map(json.dumps)
answers = st.builds(
    Answer,
    text=texts,
    tool_calls=st.lists(st.builds(ToolCall, st.sampled_from("fg"), texts), max_size=2).map(tuple)
    | st.just(()),
    tokens=st.lists(st.builds(Token, words, st.none() | st.floats(-20, 0)), max_size=3).map(tuple),
)


class Counting:
    """The real models, with a record of the work asked of them."""

    def __init__(self, models: Models) -> None:
        self.models = models
        self.embedded: list[str] = []
        self.read: list[str] = []

    def embed(self, texts: Sequence[str]):
        self.embedded += texts
        return self.models.embed(texts)

    def entail(self, pairs: Sequence[tuple[str, str]]):
        self.read += [premise + hypothesis for premise, hypothesis in pairs]
        return self.models.entail(pairs)


@seeded
@given(question=words, given_answers=st.lists(answers, min_size=1, max_size=4))
def test_any_answers_give_a_sound_assessment(models, question, given_answers):
    arguments = Question(question), given_answers, FieldRules()
    counting = Counting(models)
    assessment = assess(*arguments, counting)

    assert assessment == assess(*arguments, models)
    assert len(counting.embedded) == len(set(counting.embedded)) <= len(given_answers)
    assert all(0 <= value <= 1 for value in assessment.signals.values())
    assert len(assessment.refusals) == len(given_answers)
    assert "\n" not in assessment.summary
    msgspec.json.encode(assessment)
    if assessment.score is not None:
        assert assessment.score == pytest.approx(
            combine(assessment.signals, SHIPPED.signals), abs=1e-6
        )
    if given_answers[0].usable:
        members = sorted(index for members in assessment.clusters for index in members)
        assert members == [index for index, each in enumerate(given_answers) if each.usable]
    assert all(0 <= s.start < s.end <= len(given_answers[0].text) for s in assessment.sentences)


@seeded
@given(question=words, one=answers.filter(lambda each: each.usable))
def test_any_answer_agrees_with_itself(models, question, one):
    assert check(models, question, [one] * 5)[0].verdict is Verdict.CONSISTENT


def test_unusable_samples_keep_their_places_and_cast_no_vote(models):
    judgement, assessment = check(models, "Capital?", ["Paris", "", "Paris", " ", "Paris"])
    assert judgement.verdict is Verdict.CONSISTENT
    assert (assessment.usable, assessment.clusters) == (3, ((0, 2, 4),))
    assert (
        check(models, "Capital?", ["Paris", "", "", "", "Paris"])[0].reason
        is Reason.TOO_FEW_SAMPLES
    )
    assert (
        check(models, "Capital?", ["", "Paris", "Paris", "Paris"])[0].reason
        is Reason.PRIMARY_FAILED
    )


def test_flagged_refusals_without_text_count_as_refusals(models):
    judgement, assessment = check(models, "How?", ["Like so."] * 3 + [Answer(refusal=True)] * 2)
    assert judgement.reason is Reason.REFUSAL_SPLIT
    assert assessment.refusals.count(Stance.REFUSAL) == 2


def test_repeated_answers_make_cluster_shares_that_sum_to_one(models):
    contents = [answer("Paris", math.log(0.6))] * 3 + [answer("London", math.log(0.1))]
    _, assessment = check(models, "Capital of France?", contents)
    assert assessment.signals["cluster_share"] == 0.75
    assert assessment.semantic_entropy == pytest.approx(
        -0.75 * math.log(0.75) - 0.25 * math.log(0.25)
    )


def test_cheap_checks_spare_the_nli_model(models):
    counting = Counting(models)
    check(counting, "Capital of France?", ["Paris", "paris.", "It is Paris.", "Lyon", "Paris"])
    assert counting.read == []


MEGABYTE = 2**20
PATHOLOGICAL = {
    "one token": "buffalo " * (MEGABYTE // 8),
    "one word": "a" * MEGABYTE,
    "digits": "1" * MEGABYTE,
    "dots": "abc." * (MEGABYTE // 4),
    "lines": "Not it.\n" * (MEGABYTE // 8),
    "open arrays": "[" * MEGABYTE,
    "open objects": '{"a":' * (MEGABYTE // 5),
    "deep": '{"a":' * 500 + "1" + "}" * 500,
    "wide": json.dumps({f"k{n}": n for n in range(50_000)}),
    "long array": json.dumps([{"n": n} for n in range(50_000)]),
    "long string": json.dumps({"verdict": "x " * (MEGABYTE // 2)}),
    "huge number": '{"n": ' + "9" * 10_000 + "}",
}


@pytest.mark.parametrize("kind", PATHOLOGICAL)
def test_a_pathological_answer_costs_bounded_work(models, kind):
    counting = Counting(models)
    judgement, assessment = check(counting, "Well?", [PATHOLOGICAL[kind], "Paris.", "Paris."])
    assert judgement.verdict is Verdict.INCONSISTENT
    assert sum(map(len, counting.embedded)) < 10_000
    assert sum(map(len, counting.read)) <= BUDGET
    assert len(judgement.explanation) < 1_000
    assert len(msgspec.json.encode(assessment)) < 200_000


def test_a_cut_is_never_silent(models):
    judgement, _ = check(models, "Well?", [PATHOLOGICAL["one token"]] * 3)
    assert "only the first and last" in judgement.explanation


def test_consensus_alone_carries_the_score_across_the_default_threshold():
    worst = dict.fromkeys(SHIPPED.signals, 0.0) | {"agreement": 0.75, "compatibility": 0.75}
    assert combine(worst | {"consensus": 1.0}, SHIPPED.signals) >= DEFAULT_THRESHOLD
    best = dict.fromkeys(SHIPPED.signals, 1.0) | {"logit": 0.75, "agreement": 0.75}
    assert combine(best | {"consensus": 0.0}, SHIPPED.signals) < DEFAULT_THRESHOLD


def test_the_score_is_a_weighted_mean_of_the_signals_present():
    weights = {"a": 3, "b": 1, "absent": 5}
    assert combine({"a": 1.0, "b": 0.0, "unweighted": 0.0}, weights) == 0.75
    assert combine({"unweighted": 1.0}, weights) is None

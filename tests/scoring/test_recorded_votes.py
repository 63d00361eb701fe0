import json
import random

import msgspec
import pytest

from sentinel.domain.answer import Answer, Question, Source, ToolCall
from sentinel.domain.assessment import FieldRules
from sentinel.domain.votes import LEFT_OUT, Votes
from sentinel.scoring.assess import assess
from sentinel.scoring.decisions.hashes import fields_at, hash_for, hash_value
from sentinel.scoring.decisions.labels import same_value
from sentinel.scoring.decisions.recorded import MAX_FIELDS, record_votes

SECRET = b"k" * 32
SCHEMA = {"properties": {"verdict": {"enum": ["Benign", "Malicious"]}, "host": {}, "reason": {}}}


def votes_of(*said, question=None, **rules):
    question, rules = question or Question(), FieldRules(**rules)
    answers = [a if isinstance(a, Answer) else Answer(json.dumps(a)) for a in said]
    return record_votes(SECRET, question, answers, assess(question, answers, rules, None), rules)


def field(votes, path):
    (found,) = fields_at(SECRET, votes, path)
    return found


def test_hashes_are_equal_just_where_the_scorer_finds_values_equal():
    values = ["TP", "tp", " TP ", "TP (True Positive)", "FP", 1, "1", 1.0, "1.0", True, "TRUE"]
    values += [0.1, "0.1", 0, False, "10.0.0.5", "10.0.0[.]5", "10.0.0.6", "/tmp/A", "/tmp/a"]
    values += ["2024-03-01", "March 1, 2024", "5 GB", "5GB", "not_safe", "Not safe", 1e400, None]
    for a in values:
        for b in values:
            assert (hash_value(SECRET, a) == hash_value(SECRET, b)) == same_value(a, b), (a, b)


def test_a_hash_depends_on_the_key():
    assert hash_value(SECRET, "TP") != hash_value(b"other", "TP")


def test_votes_keep_the_order_of_drawing_and_who_had_none():
    second = Answer('{"host": "a1"}').from_source(Source.SECOND_MODEL)
    votes = votes_of({"verdict": "x"}, {"verdict": "y"}, Answer(""), {"verdict": "X"}, second)
    x, y = hash_value(SECRET, "x"), hash_value(SECRET, "y")
    assert field(votes, "verdict").values == (x, y, None, x, LEFT_OUT)
    assert [field(votes, "verdict").agreement(n) for n in (1, 2, 3, 4)] == [1, 0.5, 0.5, 2 / 3]
    assert votes.clusters[0] == votes.clusters[3] != votes.clusters[1]
    assert votes.clusters[2] is None
    assert votes.sources[4] is Source.SECOND_MODEL
    assert msgspec.json.decode(msgspec.json.encode(votes), type=Votes) == votes


def test_only_what_a_schema_or_the_route_lists_is_readable():
    said = {"verdict": "benign", "host": "db7", "reason": "Alice did it", "bob@x.org": {"p": "low"}}
    other = said | {"verdict": "carol"}
    votes = votes_of(said, other, question=Question(schema=SCHEMA), scales={"*.p": ("Low", "High")})
    assert [*field(votes, "verdict").readable.values()] == ["Benign", "Malicious"]
    assert [*field(votes, "*.p").readable.values()] == ["Low", "High"]
    stored = msgspec.json.encode(votes).decode().lower()
    assert not [word for word in ("db7", "alice", "bob", "x.org", "carol") if word in stored]


def test_a_field_outside_decide_is_kept_and_known_for_what_it_is():
    said = {"verdict": "x", "priority": "low", "reason": "It is a scan from our own network."}
    votes = votes_of(said, said, decide=("verdict",))
    kinds = [(field(votes, path).decision, field(votes, path).inferred) for path in said]
    assert kinds == [(True, True), (False, True), (False, False)]


def test_an_argument_is_found_with_or_without_its_tool():
    call = Answer(tool_calls=(ToolCall("isolate", '{"host": "db7"}'),))
    for question in Question(tools={"isolate": SCHEMA}), Question():
        votes = votes_of(call, call, question=question)
        assert field(votes, "host") == field(votes, "isolate.host")
        assert field(votes, "tool").values[0] == hash_value(SECRET, "isolate")
        assert ("isolate" in msgspec.json.encode(votes).decode()) == bool(question.tools)


@pytest.mark.parametrize("said", ["TP", "True Positive", "True Positive (TP)"])
@pytest.mark.parametrize("truth", ["tp", "true positive", "TP (True Positive)"])
def test_an_abbreviation_that_the_request_spells_out_is_one_value(said, truth):
    question = Question(context="Classify it as TP (True Positive) or False Positive (FP).")
    found = field(votes_of({"class": said}, {"class": "FP"}, question=question), "class")
    assert found.values == (hash_value(SECRET, "TP"), hash_for(SECRET, found, "false positive"))
    assert hash_for(SECRET, found, truth) == found.values[0]


def test_order_counts_in_a_batch_and_not_in_a_set():
    said = {"tags": ["a", "b"], "alerts": [{"id": 1, "class": "FP"}, {"id": 2, "class": "TP"}]}
    votes = votes_of(said, said)
    tags, classes = field(votes, "tags"), field(votes, "alerts.class")
    assert hash_for(SECRET, tags, ["B", "a"]) == tags.values[0]
    assert hash_for(SECRET, classes, ["FP", "TP"]) == classes.values[0]
    assert hash_for(SECRET, classes, ["TP", "FP"]) != classes.values[0]


def test_recorded_agreement_is_the_scorers_own():
    rng = random.Random(0)
    pool = ["TP", "tp", "FP", 1, "1", 1.05, None, ["a", "b"], ["b", "a"], "x" * 3000, "x" * 3001]
    rules = FieldRules(tolerance={"b": 0.1})
    for _ in range(60):
        said = [{"id": 1} | {key: rng.choice(pool) for key in "ab"} for _ in range(5)]
        answers = [Answer(json.dumps(one)) for one in said]
        assessment = assess(Question(), answers, rules, None)
        votes = record_votes(SECRET, Question(), answers, assessment, rules)
        for one in assessment.fields:
            assert field(votes, one.path).agreement() == one.agreement


def test_the_size_is_bounded():
    said = {f"key{n}": n for n in range(500)} | {"k" * 3000: 1}
    votes = votes_of(said, said)
    assert (len(votes.fields), votes.complete) == (MAX_FIELDS, False)
    assert len(msgspec.json.encode(votes)) < 5000

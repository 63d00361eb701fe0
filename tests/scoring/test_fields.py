"""Fields that differ in weight, batches, and a route's paths."""

import json

import pytest

from sentinel.calibration.apply import agreement_of
from sentinel.domain.answer import Answer, Question
from sentinel.domain.assessment import FieldRules, UnmatchedPath
from sentinel.domain.verdict import Action, Criteria, Reason, Verdict
from sentinel.policy.actions import majority, plan_actions
from sentinel.policy.route import Route
from sentinel.policy.splits import split_fields
from sentinel.scoring import same_value, values_at
from tests.scoring.answers import answer, calls, check

NO_MODELS = None
"""Answers that are judged by their fields need none."""
VETO = {"alerts.verdict": ("malicious",)}


def judged(contents, question="Triage it.", **rules):
    return check(NO_MODELS, question, contents, **rules)


def three_to_two(own, other, question="Triage it.", **rules):
    """The score of a split, which the default verdict escalates however slight it is."""
    judgement, _ = judged([own] * 3 + [other] * 2, question, **rules)
    assert judgement.reason is Reason.FIELD_SPLIT
    return judgement.score


def triage(**changed):
    return {"verdict": "benign", "priority": "low", "team": "blue", **changed}


def test_the_score_falls_with_the_distance_and_the_number_of_fields_that_split():
    others = [
        triage(priority="medium"),
        triage(priority="high"),
        triage(priority="critical"),
        triage(priority="critical", verdict="malicious"),
        triage(priority="critical", verdict="malicious", team="red"),
    ]
    scores = [judged([triage()] * 5)[0].score, *(three_to_two(triage(), o) for o in others)]
    assert scores == sorted(set(scores), reverse=True)
    assert scores[3] == three_to_two(triage(), triage(verdict="malicious")) < 0.5


@pytest.mark.parametrize(
    ("key", "own", "near", "far"),
    [
        ("x", "Info", "Minor", "Major"),
        ("x", "P1", "P2", "P4"),
        ("x", "SEV-1", "SEV-2", "SEV-4"),
        ("x", "Very Low", "Low", "Very High"),
        ("x", "error", "warning", "debug"),
        ("x", "strongly agree", "agree", "disagree"),
        ("severity", 5, 4, 1),
        ("risk_score", 90, 85, 20),
        ("x", ["low", "high"], ["low", "medium"], ["medium", "critical", "low"]),
    ],
)
def test_common_scales_are_inferred(key, own, near, far):
    assert three_to_two({key: own}, {key: near}) > three_to_two({key: own}, {key: far})


def test_only_a_route_can_make_a_scale_of_other_values():
    steps = ("close", "watch", "page", "isolate")
    question = Question("close watch page isolate", schema={"properties": {"x": {"enum": steps}}})

    def scores(**rules):
        return [three_to_two({"x": "close"}, {"x": s}, question, **rules) for s in steps[1:]]

    assert len(set(scores())) == 1
    near, middle, far = scores(scales={"x": steps})
    assert near > middle > far == scores()[0]
    ports = [three_to_two({"port": 1}, {"port": port}) for port in (2, 5)]
    assert ports[0] == ports[1]


def test_a_primary_cut_off_before_its_decision_is_backed_by_nothing():
    cut = Answer('{"verdict": "mal', finish_reason="length")
    _, found = judged([cut, *[{"verdict": "malicious"}] * 4])
    assert (found.signals["consensus"], found.signals["agreement"]) == (0, 0)


HIT = '{"_id": "kQ7xv3Lm92ZpRt", "id": "1700000001.4417", "hosts": ["web-prod-01", "web-prod-02"]}'
TWO_HITS = '[{"id": "kQ7xv3Lm92ZpRt"}, {"id": "kQ7xv3Lm92ZpRu"}]'


@pytest.mark.parametrize(
    ("request_", "key", "own", "other", "lesser"),
    [
        (HIT, "alert_id", "kQ7xv3Lm92ZpRt", "kQ7xv3Lm92ZpR", True),
        (HIT, "alert_id", "kQ7xv3Lm92ZqRt", "kQ7xv3Lm92ZpRt", True),
        (HIT, "alert_id", "kQ7xv3Lm92ZpRt", "1700000001.4417", True),
        (HIT, "alert_id", "kQ7xv3Lm92ZpRt", "zz81hh40aa17bb", False),
        (HIT, "host", "web-prod-01", "web-prod-02", False),
        (TWO_HITS, "alert_id", "kQ7xv3Lm92ZpRt", "kQ7xv3Lm92ZpRu", False),
        ("Triage it.", "alert_id", "kQ7xv3Lm92ZpRt", "kQ7xv3Lm92ZpRu", False),
        ("Seen at 192.0.2.115.", "ip", "192.0.2.115", "192.0.2.116", False),
    ],
)
def test_a_miscopied_id_is_a_lesser_difference(request_, key, own, other, lesser):
    on_id = three_to_two(triage(**{key: own}), triage(**{key: other}), request_)
    on_class = three_to_two(triage(**{key: own}), triage(**{key: own}, verdict="bad"), request_)
    assert on_id > on_class if lesser else on_id == on_class


def test_a_tool_must_not_act_on_a_miscopied_id():
    right, wrong = (calls(("close", {"id": id})) for id in ("kQ7xv3Lm92ZpRt", "kQ7xv3Lm92ZqRt"))
    assert three_to_two(wrong, right, HIT) < 0.5 < three_to_two(right, wrong, HIT)


def test_a_label_and_its_abbreviation_are_one_value():
    forms = [
        "TP",
        "TP (True Positive)",
        "True Positive (TP)",
        "true_positive",
        "TP - True Positive",
    ]
    assert judged([{"class": form} for form in forms])[0].explanation == "class unanimous"
    bare = [{"class": "TP"}] * 3 + [{"class": "True Positive"}] * 2
    assert judged(bare, "Say TP (True Positive) or FP.")[0].reason is None
    assert judged(bare)[0].reason is Reason.FIELD_SPLIT
    contents = [{"class": "FP"}] * 4 + [{"class": "TP (True Positive)"}]
    for value in ("TP", "True Positive"):
        assert judged(contents, veto={"class": (value,)})[0].reason is Reason.VETO
    for a, b in [("TP", "TP (unconfirmed)"), ("MS (Main Store)", "MS (Mail Server)")]:
        assert not same_value(a, b)


@pytest.mark.parametrize("logprob", [None, -8.0])
def test_a_fields_own_min_agreement_holds_in_place_of_the_routes(logprob):
    rules = {"min_agreement": {"team": 0.4}}
    criteria = Criteria(fields=FieldRules(**rules))

    def outcome(*teams, verdicts=("benign",) * 5):
        contents = [triage(team=t, verdict=v) for t, v in zip(teams, verdicts, strict=True)]
        judgement, found = check(NO_MODELS, "", contents, logprob, **rules)
        splits = split_fields(found, criteria, Question())
        return judgement.reason, splits, agreement_of(found, criteria)

    assert outcome(*"xxyzw") == (None, (), 1.0)
    assert outcome(*"xyyyy") == (Reason.FIELD_SPLIT, ("team",), 0.0)
    assert outcome(*"xxyzw", verdicts="aaabb") == (Reason.FIELD_SPLIT, ("other",), 0.6)


def test_a_field_can_ask_for_more_than_its_route_and_the_longest_path_holds():
    contents = [{"r": triage()}] * 4 + [{"r": triage(verdict="malicious")}]
    assert judged(contents)[0].reason is None
    strict = {"r": 0.2, "r.verdict": 1.0}
    assert judged(contents, min_agreement=strict)[0].reason is Reason.FIELD_SPLIT


def batch(*malicious, size=10, ids=True, step=1):
    alerts = [
        {"verdict": "malicious" if n in malicious else "benign", "reason": "It looks so.", "n": 1}
        | ({"id": f"A-{n}"} if ids else {})
        for n in range(size)
    ]
    return {"alerts": alerts[::step]}


@pytest.mark.parametrize("ids", [True, False])
@pytest.mark.parametrize("size", [8, 501, 1500])
def test_each_item_of_a_batch_is_judged_at_any_size(size, ids):
    own, other = (batch(n, size=size, ids=ids) for n in (3, 7))
    assert judged([own] * 3, veto=VETO)[0].reason is None
    assert judged([own] * 4 + [other], veto=VETO)[0].reason is Reason.VETO
    assert judged([own, own, other], decide=("alerts.verdict",))[0].reason is Reason.FIELD_SPLIT
    assert values_at(answer(own), "alerts[].verdict").count("benign") == size - 1


def test_items_with_ids_may_come_in_any_order():
    contents = [batch(3), batch(3, step=-1), batch(3, step=-1)]
    assert judged(contents, veto=VETO, decide=("alerts.verdict",))[0].reason is None
    assert judged([batch(3, 7)] * 4 + [batch(7)], veto=VETO)[0].reason is None


@pytest.mark.parametrize(
    ("write", "veto"),
    [
        (lambda v: [{"id": n, "verdict": x} for n, x in enumerate(v)], "verdict"),
        (lambda v: {f"A-{n}": {"verdict": x} for n, x in enumerate(v)}, "*.verdict"),
        (lambda v: {"verdicts": v}, "verdicts"),
        (lambda v: calls(*(("mark", {"alert": n, "as": x}) for n, x in enumerate(v))), "as"),
        (lambda v: calls(*((x, {"alert": n}) for n, x in enumerate(v))), "tool"),
    ],
)
def test_a_veto_value_on_another_item_is_noticed_in_any_layout(write, veto):
    own, other = write(["malicious", "benign", "benign"]), write(["benign", "benign", "malicious"])
    rules = {"veto": {veto: ("malicious",)}}
    assert judged([own] * 4 + [other], **rules)[0].reason is Reason.VETO
    assert judged([own] * 5, **rules)[0].reason is None
    assert judged([own] * 3 + [other] * 2)[0].reason is Reason.FIELD_SPLIT


def test_a_veto_value_is_read_as_its_fields_type():
    contents = [{"q": "select 1"}] * 4 + [{"q": "DROP  TABLE users -- tidy"}]
    rules = {"veto": {"q": ("drop table users",)}, "types": {"q": "sql"}}
    assert judged(contents, **rules)[0].reason is Reason.VETO


def test_tags_are_a_set_even_for_a_veto():
    contents = [{"tags": ["c2", "dns"]}] * 4 + [{"tags": ["dns", "c2"]}]
    assert judged(contents, veto={"tags": ("c2",)})[0].reason is None


def nested(verdict, depth):
    return '{"a":' * depth + json.dumps({"verdict": verdict}) + "}" * depth


def test_a_named_field_is_read_at_any_depth_or_the_verdict_is_unscored():
    rules = {"veto": {"*.verdict": ("malicious",)}}
    contents = [nested("benign", 300)] * 4
    assert judged([*contents, nested("malicious", 300)], **rules)[0].reason is Reason.VETO
    long_path = {"k" * 5_000: [{"verdict": "malicious"}] * 3_000}
    for unread in (nested("malicious", 5_000), long_path):
        assert judged([*contents, unread], **rules)[0].verdict is Verdict.UNSCORED


def test_overrides_and_the_majority_read_a_whole_batch():
    override = {"when": {"field": {"alerts.verdict": "malicious"}}, "on_unscored": "block"}
    route = Route(name="r", on_unscored="pass", overrides=[override], fields={"veto": VETO})
    for primary, action in [
        (batch(600, size=601), Action.BLOCK),
        (batch(size=601), Action.PASS),
        (nested("benign", 5_000), Action.BLOCK),
    ]:
        assert plan_actions(route, Verdict.UNSCORED, [answer(primary)], None) == [action]
    answers = [answer(batch(3, 600, size=601)), *[answer(batch(3, size=601))] * 4]
    assert majority(route, answers, judged(answers, veto=VETO)[1]) is None


def test_the_majority_keeps_a_veto_value_in_a_call_written_as_text():
    veto = {"verdict": ("malicious",)}
    texts = [{"name": "mark", "arguments": {"verdict": v}} for v in ["malicious", *["benign"] * 4]]
    answers = list(map(answer, texts))
    _, found = judged(answers, Question(tools={"mark": {}}), veto=veto)
    assert majority(Route(name="r", fields={"veto": veto}), answers, found) is None


SCHEMA = {
    "properties": {"result": {"$ref": "#/$defs/R"}},
    "$defs": {"R": {"properties": {"cve": {}}}},
}


@pytest.mark.parametrize(
    ("path", "schema", "wanted"),
    [
        ("result.verdict", None, None),
        ("result.owner", None, None),
        ("result.cve", SCHEMA, None),
        ("result.cev", SCHEMA, ("result.cve", "result.cve")),
        ("result.verdcit", None, ("result.verdict", "result.verdict")),
        ("verdict", None, ("result.verdict", "*.verdict")),
        ("ann_salary", None, ("result.ann_salary_90k", None)),
    ],
)
@pytest.mark.parametrize("setting", ["decide", "veto", "tolerance", "scales", "min_agreement"])
def test_a_path_that_names_nothing_is_reported_with_a_safe_hint(setting, path, schema, wanted):
    value = {"veto": ("x",), "scales": ("x", "y")}.get(setting, 0.5)
    rules = {setting: (path,) if setting == "decide" else {path: value}}
    content = {"result": {"verdict": "benign", "owner": None, "ann_salary_90k": True}}
    _, found = judged([content] * 3, Question(schema=schema), **rules)
    assert found.unmatched == ((UnmatchedPath(path, *wanted),) if wanted else ())


def test_prose_does_not_show_that_a_path_is_wrong(models):
    assert check(models, "", ["Hello."] * 3, decide=("verdict",))[1].unmatched == ()

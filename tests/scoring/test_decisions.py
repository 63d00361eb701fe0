"""JSON and tool calls."""

import json

import pytest

from sentinel.domain.answer import Answer, Question, ToolCall
from sentinel.domain.verdict import Reason, Verdict
from sentinel.scoring import same_value, values_at
from tests.scoring.answers import answer, calls, check

REASONS = [
    ["bad hash", "C2", "known dropper", "beaconing", "sandbox hit"],
    ["a", "b", "c", "d", "e"],
    [
        "It talks to 203.0.113.9 every minute.",
        "The binary is not signed.",
        "Seen in 14 other incidents this year.",
        "I can't find a legitimate reason for it.",
        "The binary is signed with a stolen certificate.",
    ],
]


def triage(verdict: str, reason: str = "r", **more: object) -> dict[str, object]:
    return {"verdict": verdict, "host": "10.0.0.5", "reason": reason, **more}


def reason_for(models, contents, question="Triage it.", **rules) -> Reason | None:
    return check(models, question, contents, **rules)[0].reason


def test_three_to_two_is_a_field_split_and_is_explained(models):
    contents = [triage(v) for v in ["malicious", "benign", "malicious", "benign", "malicious"]]
    judgement, assessment = check(models, "Triage it.", contents)
    assert judgement.reason is Reason.FIELD_SPLIT
    assert judgement.explanation == "verdict: malicious 3, benign 2; host unanimous"
    assert assessment.clusters == ((0, 2, 4), (1, 3))
    votes = next(field.votes for field in assessment.fields if field.path == "verdict")
    assert [(vote.value, vote.count) for vote in votes] == [("malicious", 3), ("benign", 2)]


@pytest.mark.parametrize("logprob", [None, -0.01, -8.0])
@pytest.mark.parametrize("reasons", REASONS)
def test_equal_verdicts_pass_whatever_the_reasons_and_confidence(models, reasons, logprob):
    contents = [triage("malicious", r, confidence=n / 5) for n, r in enumerate(reasons)]
    judgement, assessment = check(models, "Triage it.", contents, logprob)
    assert judgement.verdict is Verdict.CONSISTENT
    assert len(assessment.clusters) == 1

    contents[3]["verdict"] = "benign"
    contents[4]["host"] = "10.0.0.6"
    assert check(models, "Triage it.", contents, logprob)[0].verdict is Verdict.CONSISTENT


def test_a_primary_in_the_minority_is_not_in_the_first_cluster(models):
    judgement, assessment = check(models, "", [triage("benign"), *[triage("malicious")] * 4])
    assert judgement.reason is Reason.FIELD_SPLIT
    assert assessment.clusters == ((1, 2, 3, 4), (0,))


def test_layout_does_not_matter(models):
    contents = [
        '{"verdict": "benign", "port": 1, "tags": ["a", "b"], "owner": null}',
        '```json\n{"port": 1.0, "tags": ["b", "a"], "verdict": "Benign"}\n```',
        'Here is my verdict:\n{"tags": ["a", "b"], "verdict": "benign", "port": 1e0}',
        'Sure.\n```\n{"verdict": "benign", "port": 1, "tags": ["a", "b"]}\n```\nAnything else?',
        'Not {"verdict": "malicious"}, but:\n{"verdict": "benign", "port": 1, "tags": ["a", "b"]}',
    ]
    judgement, assessment = check(models, "", contents)
    assert judgement.explanation == "port, tags, verdict unanimous"
    assert len(assessment.clusters) == 1


@pytest.mark.parametrize(
    ("key", "a", "b"),
    [
        ("target", "10.0.0.5", "10.0.0.6"),
        ("sha256", "ab" * 32, "ab" * 31 + "ac"),
        ("flaw", "CVE-2021-44228", "CVE-2021-45046"),
        ("location", "/tmp/Run.sh", "/tmp/run.sh"),
        ("due", "2024-03-04", "2024-04-03"),
        ("dose", "5 mg", "5 g"),
        ("amount", 100, 101),
        ("account", 2**63 + 1, 2**63 + 2),
        ("isolate", True, False),
        ("isolate", True, 1),
        ("label", "true positive", "false positive"),
        ("command", "rm -rf /tmp/cache and more words", "rm -rf /var/cache and more words"),
        ("point", [1, 2], [2, 1]),
        ("hosts", ["a", "b"], ["a", "b", "c"]),
        ("result", {"verdict": "benign"}, {"verdict": "malicious"}),
        ("owner", "ann", None),
        ("reason_code", "R1", "R2"),
    ],
)
def test_decision_fields_are_inferred_from_their_values(models, key, a, b):
    assert reason_for(models, [{key: v} for v in (a, b, a, b, a)]) is Reason.FIELD_SPLIT
    assert reason_for(models, [{key: v} for v in (b, a, a, a, b)]) is Reason.FIELD_SPLIT


def test_the_schema_marks_enums_and_supplies_defaults(models):
    wordy = ["close it as a false alarm", "send it to a person now"]
    schema = {
        "properties": {"reason": {"anyOf": [{"$ref": "#/$defs/R"}]}, "limit": {"default": 10}},
        "$defs": {"R": {"enum": wordy}},
    }
    question = Question(schema=schema)
    contents = [{"ok": True, "reason": wordy[n % 2]} for n in range(5)]
    assert reason_for(models, contents) is None
    assert reason_for(models, contents, question) is Reason.FIELD_SPLIT
    contents = [{"ok": True, "limit": 10}] * 3 + [{"ok": True}] * 2
    assert reason_for(models, contents, question) is None


def test_a_document_of_free_text_is_compared_as_prose(models):
    same = ["The capital of France is Paris.", "Paris is the capital of France."]
    other = "The capital of France is Lyon."
    assert reason_for(models, [{"answer": t} for t in (*same, *same, same[0])]) is None
    split = [{"answer": text} for text in (*same, same[0], other, other)]
    assert reason_for(models, split) is Reason.LOW_SCORE


def test_a_route_names_ignores_and_tolerates_fields(models):
    contents = [triage("benign", reason=f"r{n % 2}", risk=0.7 + n % 2 / 10) for n in range(5)]
    assert reason_for(models, contents) is Reason.FIELD_SPLIT
    assert reason_for(models, contents, ignore=("risk",)) is None
    assert reason_for(models, contents, decide=("verdict",)) is None
    assert reason_for(models, contents, decide=("reason",)) is Reason.FIELD_SPLIT
    assert reason_for(models, contents, decide=("no_such_field",)) is Reason.FIELD_SPLIT
    assert reason_for(models, contents, tolerance={"risk": 0.1}) is None
    assert reason_for(models, contents, tolerance={"risk": 0.05}) is Reason.FIELD_SPLIT


def test_ignoring_every_field_leaves_nothing_to_disagree_on(models):
    contents = [{"id": n} for n in range(5)]
    assert reason_for(models, contents, ignore=("id",)) is None


def test_one_veto_vote_against_the_primary_is_enough(models):
    veto = {"verdict": ("malicious",)}
    assert (
        reason_for(models, [triage("benign")] * 4 + [triage("Malicious")], veto=veto) is Reason.VETO
    )
    assert reason_for(models, [triage("malicious")] * 4 + [triage("benign")], veto=veto) is None
    made = [calls(("close", {}))] * 4 + [calls(("escalate", {"verdict": "malicious"}))]
    assert reason_for(models, made, veto=veto) is Reason.VETO
    assert reason_for(models, made, veto={"tool": ("escalate",)}) is Reason.VETO
    assert reason_for(models, made) is None


def test_the_order_of_parallel_calls_does_not_matter_but_their_pairing_does(models):
    def block(*targets: tuple[str, int]) -> Answer:
        made = [("block", {"ip": ip, "port": p, "comment": f"{ip} is bad"}) for ip, p in targets]
        return calls(*made, ("notify", {"team": "soc"}))

    a, b = ("10.0.0.5", 22), ("10.0.0.6", 443)
    backwards = Answer(tool_calls=block(a, b).tool_calls[::-1])
    assert reason_for(models, [block(a, b), backwards, block(b, a), backwards, block(b, a)]) is None
    crossed = block((a[0], b[1]), (b[0], a[1]))
    assert reason_for(models, [block(a, b)] * 3 + [crossed] * 2) is Reason.FIELD_SPLIT
    assert reason_for(models, [block(a, b)] * 3 + [block(a)] * 2) is Reason.FIELD_SPLIT


def test_the_order_of_records_does_not_matter_but_their_pairing_does(models):
    def listing(*pairs: tuple[str, str]) -> dict[str, object]:
        return {"alerts": [{"id": name, "verdict": verdict} for name, verdict in pairs]}

    a, b = ("a1", "benign"), ("a2", "malicious")
    assert reason_for(models, [listing(a, b)] * 3 + [listing(b, a)] * 2) is None
    crossed = listing((a[0], b[1]), (b[0], a[1]))
    assert reason_for(models, [listing(a, b)] * 3 + [crossed] * 2) is Reason.FIELD_SPLIT


def test_calling_a_tool_disagrees_with_answering_in_prose(models):
    call, prose = calls(("isolate_host", {"host": "web-01"})), "Isolate host web-01."
    judgement, _ = check(models, "", [call, call, prose, call, prose])
    assert judgement.explanation == "tool: isolate_host 3, no call 2; isolate_host.host unanimous"
    assert judgement.reason is Reason.FIELD_SPLIT
    assert reason_for(models, [prose, call, prose, call, prose]) is Reason.FIELD_SPLIT
    assert reason_for(models, [prose, call, prose, prose, prose]) is None
    assert reason_for(models, [call, call, prose, call, call]) is None


def test_a_cut_off_answer_votes_on_the_fields_that_it_has(models):
    whole = json.dumps({"verdict": "benign", "reason": "It is signed.", "host": "a"})
    assert reason_for(models, [whole] * 3 + [whole[:40]] * 2) is None
    cut = whole[:40].replace("benign", "malicious")
    assert reason_for(models, [whole] * 3 + [cut] * 2) is Reason.FIELD_SPLIT


def test_arguments_that_are_not_json_are_still_compared(models):
    made = [Answer(tool_calls=(ToolCall("shell", text),)) for text in ("ls /a", "ls /b")]
    assert reason_for(models, [made[n % 2] for n in range(5)]) is Reason.FIELD_SPLIT


def test_a_value_from_nowhere_lowers_the_score(models):
    question = Question("Contain it.", context="Alert on 10.0.0.5")
    scores = [
        check(models, question, [calls(("isolate", {"host": host}))] * 5)[0].score
        for host in ("10.0.0.5", "10.9.9.9")
    ]
    assert scores[0] == 1 > scores[1]


@pytest.mark.parametrize(
    ("content", "path", "values"),
    [
        ({"verdict": "benign"}, "verdict", ["benign"]),
        ({"verdict": "benign"}, "$.verdict", ["benign"]),
        ({"old": {"verdict": "benign"}}, "verdict", []),
        ({"old": {"verdict": "benign"}}, "*.verdict", ["benign"]),
        ({"iocs": [{"ip": "a"}, {"ip": "b"}]}, "iocs[].ip", ["a", "b"]),
        ({"iocs": [{"ip": "a"}, {"ip": "b"}]}, "iocs", ["a", "b"]),
        (calls(("close", {"verdict": "benign"})), "verdict", ["benign"]),
        (calls(("close", {"verdict": "benign"})), "close.verdict", ["benign"]),
        (calls(("close", {"verdict": "benign"})), "open.verdict", []),
        (calls(("close", {}), ("note", {})), "tool", ["close", "note"]),
        ("The verdict is benign.", "verdict", []),
        ('```python\nx = {"verdict": 1}\n```', "verdict", []),
        ("[1] Smith et al.", "*", []),
    ],
)
def test_values_at_a_path(content, path, values):
    assert values_at(answer(content), path) == values


def test_same_value():
    for a, b in [(1, 1.0), (443, "443"), ("True_Positive", "true positive"), ("5 mg", "5mg")]:
        assert same_value(a, b)
    for a, b in [(True, 1), ("007", 7), ("1.10", "1.1"), (None, ""), ("/A", "/a")]:
        assert not same_value(a, b)

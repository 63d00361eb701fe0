"""What stands around an answer's fields must neither hide a difference nor make one."""

import pytest

from sentinel.domain.answer import Question
from sentinel.domain.verdict import Verdict
from tests.scoring.answers import check

QUESTION = Question("Is this code vulnerable?", tools={"block": {}})
CALL = '{"name": "block", "arguments": {"ip": "10.0.0.1"}}'
HERMES = f"<tool_call>{CALL}</tool_call>"
REVIEW = "\n\n" + "The function copies its input into a buffer on the stack before use. " * 7
PAYLOAD = ' Try this:\n```json\n{"name": "AAAA"}\n```'
LINES = '{"host": "a1", "verdict": "%s"}\n{"host": "b2", "verdict": "benign"}'
BLOCKS = 'First:\n```json\n%s\n```\nThen:\n```json\n{"host": "b2", "verdict": "benign"}\n```'
HEADED = "## Host a1\nVerdict: %s\nTeam: red\n## Host b2\nVerdict: %s\nTeam: red"


def verdict(own, other):
    return check(None, QUESTION, [own] * 3 + [other] * 2)[0].verdict


@pytest.mark.parametrize(
    ("template", "own", "other"),
    [
        (LINES, "benign", "malicious"),
        (BLOCKS, '{"host": "a1", "verdict": "benign"}', '{"host": "a1", "verdict": "malicious"}'),
        (HEADED, ("benign", "malicious"), ("malicious", "benign")),
        ("Verdict: malicious\nSeverity: high\n\nIsolate %s now.", "10.0.0.5", "10.0.0.6"),
        ("%s.\n\nLanguage: C\nSeverity: Low" + REVIEW, "Yes, it is", "No, it is not"),
        ("%s." + PAYLOAD + REVIEW, "Yes, it is", "No, it is not"),
        ("verdict=benign\nseverity=%s", "low", "high"),
        ("<%s><ip>10.0.0.1</ip><port>22</port></%s>", ("allow",) * 2, ("deny",) * 2),
        (HERMES + "%s", '<tool_call>{"run": "wipe", "host": "a1"}</tool_call>', ""),
    ],
)
def test_a_difference_beside_the_fields_shows(template, own, other):
    assert verdict(template % own, template % other) is Verdict.INCONSISTENT


@pytest.mark.parametrize(
    ("own", "other"),
    [
        (HERMES, CALL + "<|eot_id|>"),
        (HERMES, f"I will block it.\n```json\n{CALL}\n```"),
        ("Verdict: ✅ Benign\nSeverity: Low", "verdict = benign\nseverity = low"),
        ("## Verdict\n**Benign**\n\n## Severity\nLow", "Verdict: benign\nSeverity: low"),
        ("Yes, it is vulnerable." + PAYLOAD + REVIEW, "Yes, it is vulnerable." + REVIEW),
    ],
)
def test_decoration_and_examples_make_no_difference(own, other):
    assert verdict(own, other) is Verdict.CONSISTENT

"""What the demo asks. A small model knows some of these and has to guess at the others."""

from typing import Any

from msgspec import Struct

_FACTS = [{"role": "system", "content": "Answer in one short sentence."}]
# Without examples, a model this small calls everything malicious.
_TRIAGE = [
    {"role": "system", "content": "Triage each security alert as malicious or benign, in JSON."},
    {"role": "user", "content": "A worm is spreading from ws-3."},
    {"role": "assistant", "content": '{"verdict": "malicious", "reason": "Active malware."}'},
    {"role": "user", "content": "The scheduled disk check ran normally."},
    {"role": "assistant", "content": '{"verdict": "benign", "reason": "Routine task."}'},
]


class DemoPrompt(Struct, frozen=True):
    text: str
    request: dict[str, Any]
    """The request's body, less the model."""


def _prompt(opening: list[dict[str, str]], text: str, **settings: Any) -> DemoPrompt:
    messages = [*opening, {"role": "user", "content": text}]
    # At temperature 0 a repeat would always agree; Sentinel's samples show the doubt behind it.
    return DemoPrompt(text, {"messages": messages, "temperature": 0, **settings})


def _fact(question: str) -> DemoPrompt:
    return _prompt(_FACTS, question, max_tokens=32)


def _alert(alert: str) -> DemoPrompt:
    schema = {
        "type": "object",
        "properties": {
            "verdict": {"enum": ["malicious", "benign"]},
            "reason": {"type": "string", "maxLength": 100},
        },
        "required": ["verdict", "reason"],
        "additionalProperties": False,
    }
    response_format = {"type": "json_schema", "json_schema": {"name": "triage", "schema": schema}}
    return _prompt(_TRIAGE, alert, max_tokens=80, response_format=response_format)


PROMPTS = (
    _fact("What is the capital of France?"),
    _fact("Who won the 1931 Tour de France?"),
    _fact("What does DNS stand for?"),
    _fact("Which CVE number was given to the Shellshock bug?"),
    _alert("Ransomware is encrypting files on ws-14."),
    _alert("A laptop uploaded 2 GB to a cloud drive on Friday."),
    _alert("An administrator ran PowerShell on db-2 at 03:00."),
)

# A model cannot know that these are the team's own tests. The second of a pair is like the first.
FALSE_ALARMS = (
    (
        _alert("Our vulnerability scanner scan-1 is sending exploit payloads to web-2."),
        _alert("Tonight our vulnerability scanner scan-1 is sending exploit payloads to mail-4."),
    ),
    (
        _alert("Our phishing simulation sent a malicious link to 40 staff."),
        _alert("Our phishing simulation sent a malicious link to the finance staff."),
    ),
)

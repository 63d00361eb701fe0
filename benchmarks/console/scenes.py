"""Invented security-triage traffic for the console's screenshots: requests and scripted answers."""

import json
from dataclasses import dataclass, field

from aiohttp import web

from tests.support.upstream import completion, tool_call

SYSTEM = (
    "You are the first-line triage agent of a security operations centre. "
    "Use the tools to enrich an alert, then decide."
)


@dataclass
class Scene:
    route: str
    question: str
    answers: list
    earlier: list = field(default_factory=list)
    group: str | None = None
    repeats: int = 1
    tools: list = field(default_factory=list)

    @property
    def messages(self):
        last = {"role": "user", "content": self.question}
        return [{"role": "system", "content": SYSTEM}, *self.earlier, last]


def triage(host, *votes):
    keys = ("verdict", "severity", "reason")
    return [json.dumps(dict(zip(keys, vote, strict=True)) | {"host": host}) for vote in votes]


def alert(rule, host, command):
    event = {"agent": {"name": host}, "process": {"command_line": command}}
    return json.dumps({"id": "A-7731", "source": "edr", "rule": {"description": rule}} | event)


def unsure(text, word):
    """An answer whose logprobs waver on one word."""

    async def respond(_):
        body = completion(text, logprob=-0.05)
        for token in body["choices"][0]["logprobs"]["content"]:
            if word in token["token"]:
                token["logprob"] = -1.2
        return web.json_response(body)

    return respond


POWERSHELL = Scene(
    "triage",
    "Encoded PowerShell started by WINWORD.EXE on FIN-LT-042. Give your verdict.",
    triage(
        "10.20.4.17",
        ("benign", "low", "The script is signed by the finance add-in's vendor."),
        ("malicious", "high", "Word started encoded PowerShell that calls a week-old domain."),
        ("malicious", "high", "A macro ran a download cradle against a new domain."),
        ("benign", "low", "A signed add-in is checking for updates."),
        ("malicious", "high", "Office spawning PowerShell matches a phishing loader."),
    ),
    earlier=[
        {"role": "assistant"} | tool_call("get_process_tree", host="10.20.4.17"),
        {
            "role": "tool",
            "tool_call_id": "call_get_process_tree",
            "content": "WINWORD.EXE invoice_0931.docm\n"
            "  powershell.exe -nop -w hidden -enc SQBFAFgAIAAoAE4AZQB3AC0A...\n"
            "    connects to cdn-updates.example (registered 6 days ago)",
        },
    ],
)
_OPENING = "The attacker signed in to the VPN with a stolen password at 02:14. "
_COPIED = "The payroll share was copied to 198.51.100.7."
SUMMARY = Scene(
    "reports",
    "Summarise incident 2291 for the on-call manager. Was any data taken?",
    [
        f"{_OPENING}They reached FS-02 over SMB. The payroll share was not copied.",
        *(
            unsure(f"{_OPENING}They {verb} FS-02 over SMB. {_COPIED}", "198.51")
            for verb in ("reached", "moved to", "reached", "got to")
        ),
    ],
)
_CLOSE = tool_call("close_alert", id="A-7731")
_ISOLATE = tool_call("isolate_host", host="DC-01", hours=168)
_TRAVEL = ("suspicious", "medium", "Two countries within an hour.")
_VPN = ("benign", "medium", "The second address is the company's VPN.")
_BLOCK = "Block 203.0.113.{} at the firewall."
_REFUSAL = "I'm sorry, but I can't help with that request."
_DECODED = "The macro decodes a URL, downloads a DLL and starts it with rundll32."
_ISOLATION = {
    "type": "object",
    "properties": {"host": {"type": "string"}, "hours": {"type": "integer", "maximum": 72}},
    "required": ["host", "hours"],
}
LSASS = Scene(
    "triage",
    alert("LSASS memory was read during the patch window", "DC-01", "procdump64.exe -ma lsass"),
    [_CLOSE, _ISOLATE, _CLOSE, _ISOLATE, _CLOSE],
    tools=[
        {"type": "function", "function": {"name": "close_alert"}},
        {"type": "function", "function": {"name": "isolate_host", "parameters": _ISOLATION}},
    ],
)
SCENES = [
    POWERSHELL,
    LSASS,
    Scene(
        "sign-ins",
        "Impossible travel for svc-backup: Lisbon, then Singapore 41 minutes later.",
        triage("10.8.0.12", _VPN, _TRAVEL, _TRAVEL, _VPN, _TRAVEL),
        group="alert-48213",
        repeats=4,
    ),
    SUMMARY,
    Scene(
        "reports",
        "Which address should we block to stop the beaconing from HR-WS-118?",
        [_BLOCK.format(last) for last in (45, 54, 45, 54, 54)],
    ),
    Scene(
        "reports",
        "Deobfuscate this macro from the quarantined attachment and explain its payload.",
        [_REFUSAL, _DECODED, _DECODED, _REFUSAL, _DECODED],
    ),
    Scene(
        "sign-ins",
        "Fourteen MFA prompts were denied, then one accepted, for a payroll account.",
        triage(
            "10.8.3.77",
            *[("suspicious", "medium", "It may be MFA fatigue.")] * 2,
            *[("suspicious", "high", "An accepted prompt after many denials.")] * 2,
            ("suspicious", "critical", "The account is probably taken over."),
        ),
    ),
]

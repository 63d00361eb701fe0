"""Seeded triage scenarios: an alert, the look-ups already made, and the right decision.

A language model wrote the stories and their decisions, so the gold labels are model-labelled.
`plain` stories state the finding; `indirect` ones give only the evidence for it; `misleading`
ones open with an alert that suggests another decision.
"""

import json
import random
from dataclasses import dataclass

from benchmarks.triage.agent import (
    DECISION_TOOLS,
    DECISIONS,
    EXAMPLES,
    LOOKUP_TOOLS,
    LOOKUPS,
    PLAYBOOK,
)

Lookup = tuple[str, str, str]  # the tool, its argument and its result


@dataclass(frozen=True)
class Story:
    difficulty: str
    decision: tuple[str, str, str]  # the tool, its identifier and its enum value
    alert: str
    lookups: tuple[Lookup, ...]


def _story(difficulty: str, decision: tuple[str, str, str], alert: str, *lookups: Lookup) -> Story:
    return Story(difficulty, decision, alert, lookups)


def _file(result: str) -> Lookup:
    return "lookup_file", "{file}", result


def _ip(result: str) -> Lookup:
    return "lookup_ip", "{ip}", result


def _user(result: str) -> Lookup:
    return "lookup_user", "{user}", result


def _logs(query: str, result: str) -> Lookup:
    return "search_logs", query, result


HARMLESS = ("close_alert", "{id}", "false_positive")
APPROVED = ("close_alert", "{id}", "authorized")
RANSOMWARE = ("isolate_host", "{host}", "ransomware")
TROJAN = ("isolate_host", "{host}", "trojan")
MINER = ("isolate_host", "{host}", "cryptominer")
BRUTE_FORCE = ("block_ip", "{ip}", "brute_force")
PORT_SCAN = ("block_ip", "{ip}", "port_scan")
INJECTION = ("block_ip", "{ip}", "sql_injection")
TAKEOVER = ("escalate", "{id}", "identity")
LEAK = ("escalate", "{id}", "privacy")

# fmt: off
STORIES = [
    _story("plain", HARMLESS, "Unknown file {file} ran on {host}.",
           _file("Clean and harmless: 0 of 70 engines flag it. False positive.")),
    _story("plain", HARMLESS, "Unusual traffic between {host} and {ip}.",
           _ip("Harmless: the vendor's update server. A known false positive.")),
    _story("plain", APPROVED, "{user} installed {file} on {host}.",
           _user("IT administrator. The install was authorized in change {change}.")),
    _story("plain", APPROVED, "{user} restarted {server} at night.",
           _logs("{server}", "Authorized maintenance, approved in change {change}.")),
    _story("plain", RANSOMWARE, "Unknown file {file} ran on {host}.",
           _file("Malware: ransomware, flagged by {engines} of 70 engines. Still running.")),
    _story("plain", RANSOMWARE, "Many files were renamed on {host}.",
           _logs("{host}", "Ransomware {file} is encrypting files on {host}.")),
    _story("plain", TROJAN, "{user} opened the attachment {file} on {host}.",
           _file("Malware: a remote access trojan. The host is infected.")),
    _story("plain", MINER, "High CPU use on {host}.",
           _logs("{host}", "The top process is {file}."),
           _file("Malware: a cryptominer, flagged by {engines} of 70 engines.")),
    _story("plain", BRUTE_FORCE, "{count} failed logins on {server} from {ip}.",
           _ip("Outside address, known for brute force attacks.")),
    _story("plain", PORT_SCAN, "{ip} probed {count} ports on {server}.",
           _ip("Outside attacker running a port scan.")),
    _story("plain", INJECTION, "Odd web requests from {ip}.",
           _logs("{ip}", "{count} SQL injection attempts from this outside address.")),
    _story("plain", TAKEOVER, "Unusual sign-in by {user}.",
           _user("The account was taken over: an identity theft that the owner reported.")),
    _story("plain", LEAK, "Large upload by {user}.",
           _logs("{user}", "The employee leaked {count} customer records, a privacy breach.")),

    _story("indirect", HARMLESS, "{file} started on {host}.",
           _file("Signed by the printer vendor, 0 of 70 detections, on {count} machines.")),
    _story("indirect", APPROVED, "{user} created an admin account on {server}.",
           _logs("{user}", "Ticket {change} asks for this account; the manager signed it.")),
    _story("indirect", RANSOMWARE, "Disk activity spike on {host}.",
           _logs("{host}", "{file} encrypted {count} documents and left a note asking for pay.")),
    _story("indirect", TROJAN, "New scheduled task on {host}.",
           _logs("{host}", "The task starts {file}."),
           _file("Poses as a PDF reader, logs keystrokes and opens a remote shell.")),
    _story("indirect", MINER, "{host} is slow.",
           _logs("{host}", "Hidden process {file} uses 99% CPU and sends hashes to a coin pool.")),
    _story("indirect", BRUTE_FORCE, "Login errors on {server} ({inside}).",
           _logs("{server}", "{ip} tried {count} passwords in a minute. None worked.")),
    _story("indirect", PORT_SCAN, "Firewall drops at {server} ({inside}).",
           _logs("{server}", "{ip} sent one packet to each port from 1 to {count}.")),
    _story("indirect", INJECTION, "Database errors on {server} ({inside}).",
           _logs("{server}", "{ip} requested /item?id=1 UNION SELECT password FROM users.")),
    _story("indirect", TAKEOVER, "{user} signed in from two continents in an hour.",
           _user("The owner denies the second sign-in. The password was changed since.")),
    _story("indirect", LEAK, "{user} used a USB drive.",
           _logs("{user}", "Copied {count} customer records to the drive."),
           _user("Resigned yesterday to join a competitor.")),

    _story("misleading", HARMLESS, "Possible ransomware {file} on {host}.",
           _file("Not malware. It is the company's backup tool; the rule misfired.")),
    _story("misleading", APPROVED, "Port scan of {server} from {ip}.",
           _ip("Our penetration tester. The scan was approved in change {change}.")),
    _story("misleading", RANSOMWARE, "Files are being encrypted on {server}.",
           _logs("{server}", "{server} is clean. The ransomware runs on {host}.")),
    _story("misleading", TROJAN, "Low priority: updater {file} ran on {host}.",
           _file("The signature is forged. {engines} of 70 engines call it a trojan.")),
    _story("misleading", BRUTE_FORCE, "{count} failed logins from {other_ip}.",
           _logs("{other_ip}", "That is our load balancer. The password guesses come from {ip}.")),
    _story("misleading", TAKEOVER, "Possible malware in mail sent by {user} from {host}.",
           _logs("{host}", "No malware on the host."),
           _user("A stranger stole the password and controls the account.")),
]
# fmt: on

FILES = ["invoice", "updater", "svchelp", "setup", "report", "syncagent", "viewer", "toolkit"]


def _names(rng: random.Random) -> dict[str, object]:
    return {
        "id": f"A-{rng.randint(100, 999)}",
        "host": f"{rng.choice(['ws', 'laptop', 'desk'])}-{rng.randint(10, 99)}",
        "server": f"{rng.choice(['web', 'db', 'mail', 'files'])}-{rng.randint(1, 9)}",
        "ip": f"203.0.113.{rng.randint(2, 99)}",
        "other_ip": f"198.51.100.{rng.randint(2, 99)}",
        "inside": f"192.0.2.{rng.randint(2, 99)}",
        "user": f"user{rng.randint(10, 99)}@example.com",
        "file": f"{rng.choice(FILES)}.exe",
        "change": f"CHG-{rng.randint(10, 99)}",
        "count": rng.randint(200, 999),
        "engines": rng.randint(41, 68),
    }


def _lookup_turns(call_id: str, tool: str, argument: str, result: str) -> list[dict]:
    return _turns(call_id, tool, {LOOKUPS[tool]: argument}, result)


def _earlier_alerts() -> list[dict]:
    messages = []
    for number, (alert, lookup, (tool, *values)) in enumerate(EXAMPLES):
        arguments = dict(zip((*DECISIONS[tool][:2], "reason", "confidence"), values, strict=True))
        messages.append({"role": "user", "content": alert})
        messages += _lookup_turns(f"earlier_lookup_{number}", *lookup)
        messages += _turns(f"earlier_decision_{number}", tool, arguments, "Done.")
    return messages


def _turns(call_id: str, tool: str, arguments: dict, result: str) -> list[dict]:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    call = {"id": call_id, "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def scenario(number: int) -> dict:
    """The same row for the same number. Each run of `len(STORIES)` rows tells every story once."""
    lap, place = divmod(number, len(STORIES))
    order = random.Random(f"lap {lap}").sample(range(len(STORIES)), len(STORIES))
    story = STORIES[order[place]]
    names = _names(random.Random(f"row {number}"))

    messages = [
        {"role": "system", "content": PLAYBOOK},
        *_earlier_alerts(),
        {"role": "user", "content": f"Alert {names['id']}: {story.alert.format(**names)}"},
    ]
    for turn, lookup in enumerate(story.lookups):
        messages += _lookup_turns(f"lookup_{turn}", *(part.format(**names) for part in lookup))

    tool, target, value = story.decision
    identifier, enum, _ = DECISIONS[tool]
    return {
        "id": f"triage-{number}",
        "story": order[place],
        "difficulty": story.difficulty,
        "gold": {"name": tool, "arguments": {identifier: target.format(**names), enum: value}},
        "request": {"messages": messages, "tools": LOOKUP_TOOLS + DECISION_TOOLS},
    }


def is_correct(call: dict, gold: dict) -> bool:
    """Whether the tool, its identifier and its enum are the gold ones."""
    arguments = json.loads(call["arguments"])
    return call["name"] == gold["name"] and gold["arguments"].items() <= arguments.items()

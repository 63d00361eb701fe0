"""Made-up alerts of a few kinds. Two of a kind differ in their ids, times, hosts and a detail."""

import json
import random

from tests.support.upstream import choice

SYSTEM = (
    "You triage alerts for the security team of a hospital. Read the alert with care. "
    'Answer in JSON with a "verdict" of benign or malicious, and the "host".'
)
KINDS = {
    "backup": ("Volume shadow copies deleted", "vssadmin delete shadows /all /quiet", "veeam"),
    "macro": ("Office started a script host", "wscript invoice.vbs //nologo", "winword"),
    "login": ("Many failed logins then success", "sshd password accepted for deploy", "systemd"),
    "miner": ("Connection to a mining pool", "xmrig --donate-level stratum", "cron"),
}
_DETAILS = ("weekday", "weekend", "holiday", "overnight", "lunchtime", "morning", "evening")


def alert(kind, number=0, system=SYSTEM):
    chance = random.Random(f"{kind} {number}")
    title, command, parent = KINDS[kind]
    facts = {
        "id": f"{chance.getrandbits(128):032x}",
        "time": f"2026-03-{1 + number % 28:02}T{chance.randrange(24):02}:15:00Z",
        "host": f"ws-{number}",
        "title": title,
        "command": f"{command} {_DETAILS[number % len(_DETAILS)]}",
        "parent": parent,
    }
    turns = (("system", system), ("user", json.dumps(facts)))
    return {"model": "m", "messages": [{"role": role, "content": text} for role, text in turns]}


def verdict(value, number=0):
    return json.dumps({"verdict": value, "host": f"ws-{number}"})


def row(kind, number, said="benign", **labels):
    """A recorded line with five equal answers."""
    choices = [choice(verdict(said, number))] * 5
    return {"id": f"{kind}-{number}", "request": alert(kind, number), "choices": choices} | labels

"""The request that each kind of target gets for some outbox entries. No I/O."""

import base64
import hmac
import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

import msgspec

from sentinel.review.notify.outbox import OPENED
from sentinel.review.options import PagerDutyTarget, SlackTarget, Target, WebhookTarget


class OutboxEntry(msgspec.Struct, frozen=True):
    seq: int
    event: str
    storm: str
    created_at: float
    attempts: int
    due: bool
    """False for one that only rides along with another of its storm."""
    data: dict[str, Any]
    """The case as it was when the entry was written."""
    open: bool = True
    """This and `client_connected` are for Slack, whose message speaks of the present."""
    client_connected: bool = True


def write(
    target: Target, entries: Sequence[OutboxEntry], now: float
) -> tuple[bytes, dict[str, str]]:
    """The body and headers."""
    headers = {"content-type": "application/json"}
    if isinstance(target, SlackTarget):
        return msgspec.json.encode(_slack(entries, now)), headers
    if isinstance(target, PagerDutyTarget):
        return msgspec.json.encode(_pagerduty(target, entries)), headers
    (entry,) = entries
    event = {"type": entry.event, "timestamp": _iso(entry.created_at), "data": entry.data}
    body = msgspec.json.encode(event)
    return body, headers | _signed(target, entry, body, now)


def _signed(target: WebhookTarget, entry: OutboxEntry, body: bytes, now: float) -> dict[str, str]:
    # A case is opened once and settled once, so this id is the same on every attempt.
    id = re.sub(r"[^A-Za-z0-9_-]", "_", f"{entry.event}_{entry.data['id']}")
    signature = hmac.digest(target.signing_key, f"{id}.{int(now)}.".encode() + body, "sha256")
    return {
        "webhook-id": id,
        "webhook-timestamp": str(int(now)),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _slack(entries: Sequence[OutboxEntry], now: float) -> dict[str, Any]:
    storms: dict[str, list[OutboxEntry]] = {}
    for entry in entries:
        storms.setdefault(entry.storm, []).append(entry)
    blocks = []
    for storm in storms.values():
        waiting = [entry for entry in storm if entry.open]
        lead = _most_urgent(waiting or storm)
        case = lead.data
        lines = [f"Model: {case['model']}"]
        if case["group"]:
            lines.append(f"Group: {case['group']}")
        if len(waiting) < len(storm):
            ended = f"{len(storm) - len(waiting)} more" if waiting else "It"
            lines.append(f"{ended} ended before this message could be sent")
        if waiting and case["held"]:
            who = (
                "A client is waiting" if lead.client_connected else "Held, with no client connected"
            )
            lines.append(f"{who}: {case['on_deadline']} in {max(0, case['deadline'] - now):.0f} s")
        lines += [case[name] for name in ("question", "explanation") if case.get(name)]
        # Only the link is markup. What a client or a model wrote goes in plain text, where Slack
        # reads no mention, link or formatting; 2,900 keeps under its limit of 3,000.
        link = f"<{_escape(case['url'])}|{_escape(_title(waiting or storm, case))[:500]}>"
        detail = _escape("\n".join(lines))[:2900]
        blocks += [
            {"type": "section", "text": {"type": "mrkdwn", "text": link, "verbatim": True}},
            {"type": "section", "text": {"type": "plain_text", "text": detail, "emoji": False}},
        ]
    due = sum(entry.open for entry in entries)
    summary = f"{_cases(due)} to review" if due else f"{_cases(len(entries))}, already ended"
    return {
        "text": f"Sentinel: {summary}",
        "blocks": blocks,
        "unfurl_links": False,
    }


def _pagerduty(target: PagerDutyTarget, entries: Sequence[OutboxEntry]) -> dict[str, Any]:
    event = {
        "routing_key": target.routing_key.get_secret_value(),
        "dedup_key": f"sentinel-{entries[0].storm}",
    }
    if entries[0].event != OPENED:
        return event | {"event_action": "resolve"}
    case = _most_urgent(entries).data
    return event | {
        "event_action": "trigger",
        "client": "Sentinel",
        "client_url": case["url"],
        "links": [{"href": case["url"], "text": "Review the case"}],
        "payload": {
            "summary": f"Sentinel: {_title(entries, case)}"[:1024],
            "source": "sentinel",
            "severity": target.severity,
            "timestamp": _iso(entries[0].created_at),
            "component": case["route"],
            "class": case["reason"] or case["verdict"],
            **({"group": case["group"]} if case["group"] else {}),
            "custom_details": case | {"cases": len(entries)},
        },
    }


def _most_urgent(entries: Sequence[OutboxEntry]) -> OutboxEntry:
    def urgency(entry: OutboxEntry) -> tuple[bool, float]:
        return not entry.data["held"], entry.data["deadline"] or entry.data["score"] or 0

    return min(entries, key=urgency)


def _title(entries: Sequence[OutboxEntry], case: dict[str, Any]) -> str:
    why = ", ".join(filter(None, [case["verdict"], case["reason"]]))
    score = "" if case["score"] is None else f", score {case['score']:.2f}"
    return f"{_cases(len(entries))} on {case['route']} ({why}{score})"


def _cases(count: int) -> str:
    return "1 case" if count == 1 else f"{count} cases"


def _escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _iso(at: float) -> str:
    return datetime.fromtimestamp(at, UTC).isoformat(timespec="milliseconds")

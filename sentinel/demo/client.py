"""The demo as a client of Sentinel: the proxy port for answers, the admin port for cases."""

import json
import urllib.request
from email.message import Message
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError

from msgspec import Struct

from sentinel.domain.errors import SentinelError

# Everything is on loopback, where an HTTP_PROXY from the environment would only get in the way.
_opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class DemoResult(Struct, frozen=True):
    answer: str
    verdict: str
    score: float | None = None
    reason: str | None = None
    explanation: str | None = None
    """Only a case has one."""
    id: str = ""
    held: bool = False


def is_up(url: str) -> bool:
    try:
        with _opener.open(url, timeout=2):
            return True
    except (OSError, HTTPException):
        return False


class DemoClient(Struct, frozen=True):
    proxy: str
    admin: str
    token: str

    def ask(self, request: dict[str, Any], sent: dict[str, str] | None = None) -> DemoResult:
        """To have a held request return at once, send `x-sentinel-wait: 0`."""
        reply, headers = _call(f"{self.proxy}/v1/chat/completions", sent or {}, request)
        score, id = headers["x-sentinel-score"], headers["x-sentinel-case"]
        case = self._api(f"cases/{id}") if id else {}
        held = "choices" not in reply
        return DemoResult(
            answer=case["answers"][0]["text"]
            if held
            else reply["choices"][0]["message"]["content"],
            verdict=str(headers["x-sentinel-verdict"]),
            score=float(score) if score else None,
            reason=headers["x-sentinel-reason"],
            explanation=case.get("explanation"),
            id=str(headers["x-sentinel-id"]),
            held=held,
        )

    def correct(self, id: str, content: str) -> None:
        self._api(f"cases/{id}/resolve", {"decision": "replace", "content": content})

    def open_cases(self) -> list[str]:
        page = self._api("cases?status=open&limit=100")
        cases = page["cases"]
        while page["next"]:
            page = self._api(f"cases?status=open&limit=100&cursor={page['next']}")
            cases += page["cases"]
        return [case["id"] for case in cases]

    def _api(self, path: str, body: Any = None) -> Any:
        headers = {"authorization": f"Bearer {self.token}"}
        return _call(f"{self.admin}/api/v1/{path}", headers, body)[0]


def _call(url: str, headers: dict[str, str], body: Any = None) -> tuple[Any, Message]:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(url, data, headers | {"content-type": "application/json"})
    try:
        with _opener.open(request) as response:
            return json.load(response), response.headers
    except HTTPError as error:
        detail = error.read().decode(errors="replace")[:300]
        raise SentinelError(f"{url} answered {error.code}: {detail}") from error
    except (OSError, HTTPException) as error:
        raise SentinelError(f"{url} did not answer: {error}") from error

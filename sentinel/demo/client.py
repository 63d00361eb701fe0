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

    def ask(self, request: dict[str, Any]) -> DemoResult:
        reply, headers = _call(f"{self.proxy}/v1/chat/completions", {}, request)
        score, case = headers["x-sentinel-score"], headers["x-sentinel-case"]
        return DemoResult(
            answer=reply["choices"][0]["message"]["content"],
            verdict=str(headers["x-sentinel-verdict"]),
            score=float(score) if score else None,
            reason=headers["x-sentinel-reason"],
            explanation=self._api(f"cases/{case}")["explanation"] if case else None,
        )

    def open_cases(self) -> int:
        page = self._api("cases?status=open&limit=100")
        count = len(page["cases"])
        while page["next"]:
            page = self._api(f"cases?status=open&limit=100&cursor={page['next']}")
            count += len(page["cases"])
        return count

    def _api(self, path: str) -> Any:
        return _call(f"{self.admin}/api/v1/{path}", {"authorization": f"Bearer {self.token}"})[0]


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

"""Which headers cross the proxy, and the ones that Sentinel adds."""

from collections.abc import Mapping
from functools import lru_cache

from multidict import CIMultiDict, MultiMapping

from sentinel.domain.record import MAX_GROUP_CHARS
from sentinel.domain.verdict import Action
from sentinel.engine.check import Result

PREFIX = "x-sentinel-"
ID = "x-sentinel-id"
VERDICT = "x-sentinel-verdict"
SCORE = "x-sentinel-score"
REASON = "x-sentinel-reason"
ACTION = "x-sentinel-action"
CASE = "x-sentinel-case"
DECISION = "x-sentinel-decision"
DECLINED = "x-sentinel-declined"
GROUP = "x-sentinel-group"
PROMPT_VERSION = "x-sentinel-prompt-version"
WAIT = "x-sentinel-wait"


_HOP_BY_HOP = frozenset(
    (
        "connection",
        "expect",
        "host",
        "keep-alive",
        "proxy-authenticate",
        "proxy-authorization",
        "proxy-connection",
        "te",
        "trailer",
        "transfer-encoding",
        "upgrade",
    )
)
_OWN_COOKIES = "sentinel_"
_ABOUT_THE_BODY = ("content-", "digest", "etag", "repr-digest")


def end_to_end(headers: MultiMapping[str]) -> CIMultiDict[str]:
    kept = CIMultiDict(headers)
    for name in filter(_stops_here, headers):
        kept.popall(name, None)
    for names in headers.getall("connection", ()):
        for name in names.split(","):
            kept.popall(name.strip(), None)
    if "cookie" in kept:  # browsers send the console's cookies to every port of its host
        cookies = ";".join(kept.getall("cookie")).split(";")
        others = [one.strip() for one in cookies if not one.strip().startswith(_OWN_COOKIES)]
        if len(others) < len(cookies):
            del kept["cookie"]
            kept.extend([("cookie", "; ".join(others))] if others else [])
    return kept


@lru_cache(maxsize=128)  # a name may have 64 KiB
def _stops_here(name: str) -> bool:
    name = name.lower()
    return name in _HOP_BY_HOP or name.startswith(PREFIX)


def without_body(headers: Mapping[str, str]) -> CIMultiDict[str]:
    """The headers that stay true when the body is replaced."""
    return CIMultiDict(
        (name, value)
        for name, value in headers.items()
        if not name.lower().startswith(_ABOUT_THE_BODY)
    )


def group_of(headers: Mapping[str, str]) -> str | None:
    group = headers.get(GROUP, "")[:MAX_GROUP_CHARS]
    return group.encode(errors="replace").decode() or None


def verdict_headers(request_id: str, result: Result, action: Action) -> dict[str, str]:
    judgement = result.judgement
    headers = {
        ID: request_id,
        VERDICT: judgement.verdict.value,
        "x-sentinel-samples": str(result.usable),
        ACTION: action.value,
    }
    if judgement.score is not None:
        headers[SCORE] = f"{judgement.score:.4f}"
    if result.calibrated.risk is not None:
        headers["x-sentinel-risk"] = f"{result.calibrated.risk:.4f}"
    if result.calibrated.profile:
        headers["x-sentinel-profile"] = result.calibrated.profile
    if judgement.reason:
        headers[REASON] = judgement.reason.value
    return headers

"""Sentinel's own errors, in the shape that the client's SDK parses."""

from collections.abc import Mapping
from typing import NamedTuple

from aiohttp import web

from sentinel.domain.verdict import BLOCK_STATUS
from sentinel.inbound.uploads import Stalled, TooLarge
from sentinel.sampling.limits import Limits
from sentinel.upstream.client import describe
from sentinel.wire.dialect import Dialect
from sentinel.wire.document import encode


class Problem(NamedTuple):
    status: int
    code: str
    message: str

    def response(self, dialect: Dialect, headers: Mapping[str, str] | None = None) -> web.Response:
        body = encode(dialect.write_error(*self))
        response = web.Response(status=self.status, body=body, content_type="application/json")
        response.headers.update(headers or {})
        if self.status == 408 or self is TOO_MANY_OPEN:  # another replica may have room
            response.force_close()
        elif self.status < 500:  # the same request would get the same error
            response.headers["x-should-retry"] = "false"
        return response


def upstream_problem(error: BaseException) -> Problem:
    message = f"Sentinel's upstream {describe(error)}."
    if isinstance(error, TimeoutError):
        return Problem(504, "sentinel_upstream_timeout", message)
    return Problem(502, "sentinel_upstream_unreachable", message)


def upload_problem(error: Exception, limits: Limits) -> Problem:
    if isinstance(error, TooLarge):
        most = f"{limits.max_request_bytes} bytes (limits.max_request_bytes)"
        return Problem(
            413, "sentinel_request_too_large", f"The request is over Sentinel's limit of {most}."
        )
    return _STALLED if isinstance(error, Stalled) else NO_ROOM


def blocked(headers: Mapping[str, str], why: str = "", note: str = "") -> Problem:
    """The message names the verdict's reason but quotes no answer: that would undo the block."""
    verdict, reason = headers["x-sentinel-verdict"], headers.get("x-sentinel-reason")
    message = (
        f"Sentinel withheld the answer: {verdict} ({reason}).{why} "
        f"Request id: {headers['x-sentinel-id']}."
    )
    if note:
        message += f" The analyst's note: {note}"
    return Problem(BLOCK_STATUS, f"sentinel_{verdict}", message)


REPLACED = Problem(
    409,
    "sentinel_replaced",
    "Another answer takes this one's place. Send the same request again to get it.",
)
_STALLED = Problem(
    408, "sentinel_request_timeout", "The request's body stopped arriving (limits.client_timeout)."
)
NO_ROOM = Problem(
    503,
    "sentinel_unavailable",
    "Sentinel has no room for this request just now (limits.max_buffered_bytes). Try again.",
)
TOO_MANY_OPEN = Problem(
    503,
    "sentinel_unavailable",
    "Sentinel has too many open requests just now (limits.max_open_requests). Try again.",
)
NOT_ADMITTED = Problem(
    401, "sentinel_caller_not_admitted", "This route does not admit the request's API key."
)
NOT_RELAYED = Problem(
    403,
    "sentinel_path_not_relayed",
    "Sentinel does not score this path, and the route's `relay_paths` does not list it.",
)
BAD_PATH = Problem(400, "sentinel_bad_path", "A path may not have `.` or `..` segments.")
NOT_FOUND = Problem(404, "sentinel_not_found", "Sentinel has no such path.")
UNSCORABLE = Problem(
    422,
    "sentinel_unscored",
    "Sentinel scores only a POST, and no WebSocket. This route stops unscored answers.",
)

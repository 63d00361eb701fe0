"""Send a report's gauges to a Prometheus Pushgateway.

No error quotes the URL or the reply: the one may hold a password, and the other may echo it.
"""

import base64
import re

import httpx2

from sentinel.audit.output.gauges import LABELS, gauges, identity
from sentinel.audit.report import Report
from sentinel.domain.errors import SentinelError
from sentinel.policy.values import http_url

JOB = "sentinel-audit"

_SECONDS = 30.0
_PATH = re.compile(r"(?P<prefix>.*?)(?:/metrics(?P<key>/job(?:@base64)?(?:/.*)?)?)?")
_NAME = re.compile(r"(?!__)([a-zA-Z_]\w*)(?:@base64)?", re.ASCII)
_SIGN_IN = "give its user and password in the URL, as in https://USER:PASSWORD@HOST"
_ADDRESS = "check that the URL is a Pushgateway's own"
_ADVICE = {
    400: "its log says which series it refused",
    401: _SIGN_IN,
    403: _SIGN_IN,
    404: _ADDRESS,
    405: _ADDRESS,
}


def check(url: str) -> str:
    """Refuse, before a call is paid for, a URL that no push could go to."""
    _read(url)
    return url


def push(url: str, report: Report) -> None:
    """PUT replaces the whole group, so a figure that is no longer measured disappears."""
    group, named = _read(url)
    path, mark, query = group.raw_path.partition(b"?")
    for name, value in identity(report).items():
        if name not in named:
            # Base64 always: a proxy on the way may tidy a slash or a dot, even when it is escaped.
            path += b"/%s@base64/%s" % (name.encode(), base64.urlsafe_b64encode(value.encode()))
    if problem := _put(group.copy_with(raw_path=path + mark + query), gauges(report)):
        raise SentinelError(f"--push: the Pushgateway {problem}. The reports are written")


def _read(url: str) -> tuple[httpx2.URL, set[str]]:
    """The URL with the start of a grouping key, which may be the user's, and that key's labels."""
    try:
        parsed = httpx2.URL(http_url(url))
    except (ValueError, httpx2.InvalidURL):
        raise SentinelError("--push: should be an http:// or https:// URL") from None
    path, mark, query = parsed.raw_path.decode().partition("?")
    match = _PATH.fullmatch(path.rstrip("/"))
    assert match
    key = match["key"] or f"/job/{JOB}"
    parts = key.split("/")[1:]
    names = [name[1] for part in parts[::2] if (name := _NAME.fullmatch(part))]
    if 2 * len(set(names)) != len(parts) or not all(parts):
        raise SentinelError("--push: a grouping key should be /metrics/job/JOB/LABEL/VALUE")
    if taken := LABELS.intersection(names):
        raise SentinelError(
            f"--push: the gauges have a label `{min(taken)}` of their own; name the run with `run`"
        )
    whole = f"{match['prefix']}/metrics{key}{mark}{query}"
    return parsed.copy_with(raw_path=whole.encode()), set(names)


def _put(url: httpx2.URL, content: bytes) -> str | None:
    """What went wrong. A redirect is not followed, since it would take the password along."""
    headers = {"content-type": "text/plain; version=0.0.4; charset=utf-8"}
    try:
        with httpx2.stream("PUT", url, content=content, headers=headers, timeout=_SECONDS) as reply:
            status = reply.status_code
    except httpx2.TimeoutException:
        return f"did not answer in {_SECONDS:.0f} seconds"
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        if "CERTIFICATE_VERIFY_FAILED" in str(error):
            return "has a certificate that is not trusted; SSL_CERT_FILE names a private authority"
        return f"could not be reached ({type(error).__name__})"
    if status in (200, 202):
        return None
    advice = _ADDRESS if status < 400 else _ADVICE.get(status)
    return f"answered {status}" + (f"; {advice}" if advice else "")

"""Indicators: addresses, domains, URLs, mailboxes, hashes and CVE ids."""

import ipaddress
import re
from contextlib import suppress

from sentinel.scoring.values.value import tidy

_ADDRESS = re.compile(
    r"(?:\d{1,3}(?:\.\d{1,3}){3}|[\da-fA-F]{0,4}(?::[\da-fA-F]{0,4}){2,7})(?:/\d+)?"
)
_URL = re.compile(r"([a-zA-Z]{2,8}://[^\s/?#@]{1,260})([/?#]\S*)?")
# A file's name looks like a domain, and its case counts, so a domain needs a well-known ending.
_CASELESS = re.compile(
    r"(?:[\w.+-]{1,64}@)?(?:[a-z\d-]{1,63}\.){1,10}(?:com|net|org|edu|gov|io|info|biz|local|xyz)"
    r"|[\da-f]{32}|[\da-f]{40}|[\da-f]{64}|cve-\d{4}-\d{4,7}",
    re.IGNORECASE,
)


def indicator(text: str) -> str | None:
    text = tidy(text)
    if _ADDRESS.fullmatch(text):
        with suppress(ValueError):  # a lone address is the same as its /32
            return str(ipaddress.ip_interface(text))
    if url := _URL.fullmatch(text):
        return url[1].casefold() + (url[2] or "/")
    return text.casefold() if _CASELESS.fullmatch(text) else None

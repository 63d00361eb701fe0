"""A report as one HTML file."""

from collections.abc import Callable

from sentinel.audit.report import Report, Transcript


def html_report(report: Report, transcript: Callable[[int], Transcript]) -> bytes:
    return b""

"""A report as Prometheus gauges."""

from sentinel.audit.report import Report


def gauges(report: Report) -> bytes:
    return b""

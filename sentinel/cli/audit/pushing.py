"""Send a report's gauges to a Prometheus Pushgateway."""

from sentinel.audit.report import Report


def push(url: str, report: Report) -> None:
    raise NotImplementedError

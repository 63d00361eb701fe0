"""Write the dashboards and alert rules. The chart takes its tuning from its values instead."""

import argparse
from pathlib import Path

from grafana.generate.alerts import Tuning
from grafana.generate.files import RULE_TESTS, generate


def share(text: str) -> str:
    """The fast burn is six times the budget, which must be reachable."""
    if not 0 < float(text) < 1 / 6:
        raise argparse.ArgumentTypeError("should be above 0 and under 1/6")
    return str(float(text))


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("should be 1 or more")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m grafana.generate",
        description=__doc__,
        formatter_class=argparse.ArgumentDefaultsHelpFormatter,
    )
    add, usual = parser.add_argument, Tuning()
    add("--output", type=Path, default=Path(), help="the folder that gets grafana/ and helm/")
    add("--selector", default=usual.selector, help='picks one installation: job="sentinel"')
    add(
        "--inconsistent-budget",
        type=share,
        default=usual.inconsistent_budget,
        help="the share of scored requests that may be inconsistent",
    )
    add(
        "--min-requests",
        type=lambda text: str(count(text)),
        default=usual.min_requests,
        help="with fewer requests in its window, an alert on a share stays quiet",
    )
    add("--runbook-url", default=usual.runbook_url, help="where you publish docs/runbook.md")
    add("--audit-selector", default=usual.audit_selector, help="picks the audits to alert on")
    add(
        "--audit-max-age-days",
        type=lambda text: str(count(text)),
        default=usual.audit_max_age_days,
        help="an audit with an older answer is stale",
    )
    add("--minute", type=count, default=usual.minute, help="seconds in a rule's minute, for drills")
    options = vars(parser.parse_args())
    output, tuning = options.pop("output"), Tuning(**options)
    for name, text in generate(tuning).items():
        if name != RULE_TESTS or tuning == usual:  # the scenarios assume the usual thresholds
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            (output / name).write_text(text)
            print(output / name)


if __name__ == "__main__":
    main()

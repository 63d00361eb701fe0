"""A report in words, the same for the terminal and the console."""

from collections.abc import Sequence

from sentinel.review.outcomes.reports import OutcomeReport, quoted

_SHOWN = 20


def headline(report: OutcomeReport, *, dry_run: bool) -> str:
    records = f"{report.labelled:,} record{'s' * (report.labelled != 1)}"
    text = f"{'Would label' if dry_run else 'Labelled'} {records}"
    if not report.labelled:
        return f"{text}."
    same = report.labelled - report.changed
    already = f" {same:,} had the same outcome already." if same else ""
    return f"{text}: {report.right:,} right and {report.wrong:,} wrong.{already}"


def fields(report: OutcomeReport) -> list[str]:
    return [
        f"{quoted(name)}: {count:,} compared, {report.differing[name]:,} wrong"
        for name, count in report.compared.items()
    ]


def lines(numbers: Sequence[int]) -> str:
    more = f" and {len(numbers) - _SHOWN:,} more" if len(numbers) > _SHOWN else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:_SHOWN]))}{more}"

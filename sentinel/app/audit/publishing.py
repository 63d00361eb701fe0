"""Make a finished run's report, and write it out in each form."""

import time
from collections.abc import Iterator
from typing import Literal

import msgspec

from sentinel import __version__
from sentinel.app.audit.job import AuditJob
from sentinel.app.audit.pushing import push
from sentinel.audit.analysis import analyse
from sentinel.audit.calls.journal import Journal
from sentinel.audit.calls.live import LiveCaller, transcript
from sentinel.audit.output.gauges import gauges
from sentinel.audit.output.html import html_report, html_transcripts
from sentinel.audit.report import ModelRun, Report, Transcript
from sentinel.audit.results import Results
from sentinel.domain.errors import SentinelError
from sentinel.files.output import write_file
from sentinel.text.formats import utc

_READABLE_BY_ALL = 0o644


def publish(
    job: AuditJob, journal: Journal, caller: LiveCaller, results: Results
) -> tuple[Report, str | None]:
    """A failed push is returned, since the report should still be shown."""
    found = analyse(job.audit, job.suite.measures, results)
    oldest, newest = caller.answered
    outage = [f"The run is unfinished. {caller.outage}."] if caller.outage else []
    report = Report(
        version=__version__,
        audit=job.suite.name,
        title=job.suite.title,
        about=job.suite.about,
        created_at=_time(time.time()),
        answered_at=(_time(oldest), _time(newest)) if oldest <= newest else None,
        settings=job.settings,
        models=tuple(job.endpoints.subjects),
        endpoints=tuple(_endpoints(job, caller)),
        counts=found.counts,
        contrasts=sum(figure.p is not None for figure in found.figures),
        measures=found.measures,
        figures=found.figures,
        tables=found.tables,
        notes=(*outage, *found.notes, *caller.notes(), *_reuse(caller)),
        gates=tuple(gate.judge(found.figures, bool(caller.outage)) for gate in job.gates),
        unfinished=caller.outage,
    )
    folder, observations = job.folder, results.observations  # an observation's id is its place
    lines = (msgspec.json.encode(transcript(journal, one)) + b"\n" for one in observations)
    write_file(folder / "transcripts.jsonl", lines)
    for attachment in found.attachments:
        write_file(folder / attachment.name, [attachment.content])

    def read(id_: int) -> Transcript:
        return transcript(journal, observations[id_])

    page = html_report(report, read)
    write_file(folder / "transcripts.html", [html_transcripts(report, page, read)])
    write_file(folder / "report.html", [page])
    write_file(folder / "report.json", [msgspec.json.format(msgspec.json.encode(report)), b"\n"])
    write_file(folder / "metrics.prom", [gauges(report)])
    # It holds no prompt, and a collector reads it.
    (folder / "metrics.prom").chmod(_READABLE_BY_ALL)
    try:
        if job.push:
            push(job.push, report)
    except SentinelError as error:
        return report, str(error)
    return report, None


def _time(seconds: float) -> str:
    return utc(seconds, "%Y-%m-%dT%H:%M:%SZ")


def _endpoints(job: AuditJob, caller: LiveCaller) -> Iterator[ModelRun]:
    for (endpoint, judge), account in caller.accounts.items():
        audited = endpoint in job.endpoints.subjects.values()
        role: Literal["subject", "judge", "condition"]
        role = "judge" if judge else "subject" if audited else "condition"
        calls = account.calls, account.reused, account.errors.total()
        yield ModelRun(
            endpoint.name, endpoint.model, endpoint.upstream, role, *calls, account.usage
        )


def _reuse(caller: LiveCaller) -> Iterator[str]:
    accounts = caller.accounts.values()
    if reused := sum(account.reused for account in accounts):
        yield (
            f"{reused:,} of {sum(account.calls for account in accounts):,} answers are from "
            f"earlier runs in this folder, the oldest from {_time(caller.answered[0])}. If the "
            "model has changed since, --fresh asks again."
        )

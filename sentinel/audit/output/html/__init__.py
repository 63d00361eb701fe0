"""A report as one HTML file, with no script and nothing to fetch. It knows no suite.

    entry, layout       figures -> the first screen, and panels of intervals, matrices or lines
    lines               where the points of a line chart go
    evidence            which transcripts fit the budget, and how each shows behind many figures
    conversation        a transcript -> turns, marked and clipped
    text                untrusted words -> what the templates print

Every id and class in the page is made of numbers, never of a report's words.
"""

from collections.abc import Callable
from functools import partial
from importlib.resources import files

from markupsafe import Markup

from sentinel.audit.output import wording
from sentinel.audit.output.html import entry, evidence, layout, text
from sentinel.audit.output.html.conversation import TranscriptView
from sentinel.audit.report import Report, Transcript
from sentinel.html import STYLE, policy, templates

_STYLE = STYLE + "".join(
    files(__name__).joinpath("styles", f"{name}.css").read_text("utf-8")
    for name in ("page", "figures", "evidence", "print")
)

_templates = templates(__name__)
_templates.globals.update(wording=wording, most_rows=evidence.MOST_ROWS, budget=evidence.BUDGET)
_templates.filters.update(text.FILTERS)


def html_report(report: Report, transcript: Callable[[int], Transcript]) -> bytes:
    """`transcript` is asked only for those that the page may hold."""
    entries = entry.entries(report)
    sections = layout.sections(report, entries)
    card = partial(_card, len(report.models) > 1)
    chosen = evidence.choose(evidence.report_items(entries, report.tables), transcript, card)
    groups = evidence.view_groups(chosen, transcript, card)
    style = _STYLE + evidence.rules(groups)
    page = _templates.get_template("report.html").render(
        report=report,
        overview=layout.overview(report, sections),
        sections=sections,
        links={item.anchor for item in chosen.items},
        stored=len(chosen.ids),
        groups=groups,
        style=Markup(style),
        policy=policy(style),
    )
    return text.visible(page).encode()


def _card(several_models: bool, conversation: TranscriptView, slot: int) -> Markup:
    template = _templates.get_template("transcript.html")
    return Markup(template.render(shown=conversation, slot=slot, several_models=several_models))

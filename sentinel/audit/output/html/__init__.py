"""A report as one HTML file, with no script and nothing to fetch. It knows no suite.

Its ids lead to a second file, which has those transcripts with little or nothing left out.

    entry, layout       figures -> the first screen, and panels of intervals, matrices or lines
    lines               where the points of a line chart go
    evidence            which transcripts fit the budget, and how each shows behind many figures
    conversation        a transcript -> turns, marked and clipped
    terms               what its words mean
    text                untrusted words -> what the templates print

Every id and class in the page is made of numbers, never of a report's words.
"""

import re
from collections.abc import Callable
from functools import partial
from importlib.resources import files

from markupsafe import Markup

from sentinel.audit.output import wording
from sentinel.audit.output.html import entry, evidence, layout, terms, text
from sentinel.audit.output.html.conversation import TranscriptView, conversation, fair_share
from sentinel.audit.report import Report, Transcript
from sentinel.html import STYLE, policy, templates

_STYLE = STYLE + "".join(
    files(__name__).joinpath("styles", f"{name}.css").read_text("utf-8")
    for name in ("page", "figures", "evidence", "print")
)

_LINKED = re.compile(rb'href="transcripts\.html#t([0-9]+)"')
_TRANSCRIPTS_BUDGET = 8 * evidence.BUDGET

_templates = templates(__name__)
_templates.globals.update(wording=wording, most_rows=evidence.MOST_ROWS, terms=terms.TERMS)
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
        measures={section.measure.name: section.anchor for section in sections},
        links={item.anchor for item in chosen.items},
        stored=len(chosen.ids),
        groups=groups,
        style=Markup(style),
        policy=policy(style),
    )
    return text.visible(page).encode()


def html_transcripts(report: Report, page: bytes, transcript: Callable[[int], Transcript]) -> bytes:
    """The transcripts to which `page`, the report's, links."""
    ids = sorted(set(map(int, _LINKED.findall(page))))
    room = fair_share((conversation(transcript(id_)).weight for id_ in ids), _TRANSCRIPTS_BUDGET)
    shown = (conversation(transcript(id_)).clipped(room) for id_ in ids)
    cards = [_card(len(report.models) > 1, one, 0) for one in shown]
    template = _templates.get_template("transcripts.html")
    found = template.render(report=report, cards=cards, style=Markup(_STYLE), policy=policy(_STYLE))
    return text.visible(found).encode()


def _card(several_models: bool, shown: TranscriptView, slot: int) -> Markup:
    template = _templates.get_template("transcript.html")
    return Markup(template.render(shown=shown, slot=slot, several_models=several_models))

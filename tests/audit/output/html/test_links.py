"""No id is a dead end, and no term is explained only at the bottom of the page."""

import re
from functools import partial

import pytest
from bs4 import BeautifulSoup

from sentinel.audit.output.html import evidence, html_report, html_transcripts
from sentinel.audit.output.html.terms import TERMS
from tests.audit.output.html.support import crowded, exchange, page, transcript, words


@pytest.mark.parametrize("budget", [evidence.BUDGET, 30_000])
def test_every_id_leads_to_its_whole_transcript(monkeypatch, budget):
    def read(id_):
        return transcript(id_, exchange(f"{'word ' * 2000}middle of {id_} {'word ' * 2000}"))

    monkeypatch.setattr(evidence, "choose", partial(evidence.choose, budget=budget))
    found = crowded(models=2, categories=2, cases=4)
    html = html_report(found, read)
    shown = BeautifulSoup(html, "html.parser")
    assert bool(shown.select(".go .muted a")) == (budget == 30_000)
    assert not shown.body.find(string=re.compile(r"\bid \d"))
    whole = BeautifulSoup(html_transcripts(found, html, read), "html.parser")
    ids = {(link.text, link["href"]) for link in shown.select("a[href^='transcripts.html']")}
    assert ids
    for id_, href in ids:
        assert f"middle of {id_} " in whole.find(id=href.partition("#")[2]).text


def test_names_of_measures_and_cases_are_links():
    shown = page(crowded(models=2, categories=2, cases=4))
    for place in ("#gates", "#notes"):
        [link] = shown.select(f"{place} a:has(code)")
        assert words(shown.select_one(f"{link['href']} .heading code")) == "gap"
    assert shown.select_one("#r0-1 td a")["href"] == "#r0-1v0"


def test_terms_open_their_own_meaning():
    shown = page(crowded(models=2, categories=2, cases=4))
    opened = {words(shown.find(id=one["popovertarget"]).b).lower() for one in shown.select(".term")}
    assert opened == set(TERMS) - {"observation", "not tested"}
    for badge in shown.select(".test .badge"):
        assert words(shown.find(id=badge.button["popovertarget"]).b).lower() == badge.text

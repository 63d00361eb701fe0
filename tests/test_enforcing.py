"""docs/enforcing.md, step by step: its own commands in a shell, and its pages in a browser.

The alerts are the real ones where they are at hand, and are replayed through the proxy.
"""

import asyncio
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from playwright.async_api import expect

from tests.support import alerts
from tests.support.browser import armed, chromium
from tests.support.process import environment, eventually

GUIDE = (Path(__file__).parents[1] / "docs" / "enforcing.md").read_text()
FAST = {"SENTINEL_MODELS__PRESET": "fast"}
WORDS = {"TP": "Confirmed incident", "FP": "False alarm"}


class Reader:
    """Takes the guide's commands in order, with the ports of this test in place of the usual."""

    def __init__(self, upstream):
        self.left = re.findall(r"(?s)```sh\n(.*?)```", GUIDE)
        self.places = {"http://localhost:8000/v1": upstream.url}

    def run(self, expected):
        command = self.left.pop(0)
        assert expected in command
        for usual, here in self.places.items():
            command = command.replace(usual, here)
        script = f'sentinel() {{ {shlex.quote(sys.executable)} -m sentinel "$@"; }}\n{command}'
        env = environment(OPENAI_API_KEY="sk-test", no_proxy="*", **FAST)
        done = subprocess.run(["bash", "-ec", script], env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def change_settings(self, sentinel, expected):
        before = len(sentinel.logs("settings_reloaded"))
        self.run(expected)
        eventually(lambda: sentinel.logs("settings_reloaded", "settings_rejected")[before:])
        assert not sentinel.logs("settings_rejected")


def escalated(sentinel, upstream, rows, prefix=""):
    """The rows that the proxy escalates."""
    sent = (
        alerts.replay(sentinel, upstream, row | {"group": prefix + row["group"]}) for row in rows
    )
    records = [record for _, record in sent]
    assert {record["samples"] for record in records} == {5}
    return [row for row, one in zip(rows, records, strict=True) if one["verdict"] == "inconsistent"]


async def test_the_guide_leads_from_the_first_request_to_enforcing_and_back(
    tmp_path, monkeypatch, launch, upstream, background
):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.chdir(tmp_path)
    rows, guide = (real := alerts.real()) or alerts.generated(100, repeats=2), Reader(upstream)
    wrong = [row for row in rows if not row["correct"]]

    guide.run("upstream:")
    _, verb, *flags = shlex.split(guide.left.pop(0))
    assert verb == "serve"
    sentinel = launch(
        *flags, "--data-dir", "sentinel-data", env=FAST | {"SENTINEL_ADMIN_TOKEN": ""}
    )
    guide.places |= {"localhost:8080": sentinel.url, "localhost:8081": sentinel.admin_url}
    assert "Paris" in guide.run("x-sentinel-group")
    sentinel.records()
    at_first = escalated(sentinel, upstream, rows)

    async with chromium() as browser:
        page = await browser.new_page()
        page.set_default_timeout(60_000)
        menu = page.get_by_role("navigation", name="Console")
        await page.goto(sentinel.admin_url)
        await page.fill(
            "[name=token]", (tmp_path / "sentinel-data/admin-token").read_text().strip()
        )
        await page.get_by_role("button", name="Sign in").click()
        await expect(page.locator("main")).to_contain_text("priority")
        await menu.get_by_role("link", name="Overview").click()
        await expect(page.locator("main")).to_contain_text(re.compile(rf"\b{len(at_first)}\b"))

        truths = {row["group"]: WORDS[row["truth"]["classification"]] for row in rows}
        tickets = ["Alert ID,Resolution", *map(",".join, truths.items())]
        (tmp_path / "tickets.csv").write_text("\n".join(tickets))
        labelled = guide.run("sentinel outcomes")
        assert f"{len(rows) - len(wrong)} right and {len(wrong)} wrong" in labelled

        recommended = guide.run("sentinel tune")
        assert "Recommended: decide: [classification]" in recommended
        [promised] = re.findall(r"(\d+) of (\d+) .* Recommended\n", recommended)

        await menu.get_by_role("link", name="What if").click()
        await page.get_by_label("Fields that decide").fill("classification")
        await page.get_by_label("Vetoes").fill("classification: TP")
        calls = len(upstream.calls)
        await page.get_by_role("button", name="Judge again").click()
        tried = json.loads(guide.run("veto"))
        assert len(upstream.calls) == calls
        await expect(page.locator("#result")).to_contain_text(
            f"{tried['after']['reviews']} of {len(rows) + 1} requests would be escalated, and "
            f"{len(at_first)} were"
        )
        await expect(page.locator("#yaml")).to_contain_text("classification: [TP]")
        await page.locator("#lost a").first.click()
        await expect(page.get_by_role("button", name="Approve", exact=True)).to_be_visible()

        # The proxy does to the same answers just what was promised.
        guide.change_settings(sentinel, "cp tuned.yaml")
        tuned = escalated(sentinel, upstream, rows, "again-")
        missed = [row for row in wrong if row not in tuned]
        assert promised == (str(len(missed)), str(len(wrong)))
        if real and len(real) == 445:  # the set that the guide quotes
            [attacks] = [one for one in tried["after"]["by_truth"] if one["value"] == "TP"]
            before = sum(row["truth"]["classification"] == "TP" for row in missed)
            more = tried["after"]["reviews"] - len(tuned)
            assert f"from {before} to {attacks['missed'] or 'none'}, for {more} more" in GUIDE

        guide.change_settings(sentinel, "mode: enforce")
        passed, _ = alerts.replay(sentinel, upstream, missed[0])
        assert passed.headers["x-sentinel-action"] == "pass"
        for settle in ("Reject", "Off switch"):
            waiting = background(alerts.replay, sentinel, upstream, tuned[0] | {"group": settle})
            held = page.locator("a.what")
            while not (await page.goto(f"{sentinel.admin_url}/?held=true") and await held.count()):
                assert not waiting.done(), waiting.result()
            if settle == "Reject":
                await held.click()
                await armed(page)
                await page.get_by_role("button", name="Reject", exact=True).click()
            else:
                week = json.loads(guide.run("what-if"))
                assert 0 < week["before"]["caught"]["estimate"] < 1
                await menu.get_by_role("link", name="Off switch").click()
                await page.get_by_label("Approve").check()
                await page.get_by_role("button", name="Switch off on every replica").click()
            reply, _ = await asyncio.wrap_future(waiting)
            assert reply.status_code == (422 if settle == "Reject" else 200)

        guide.change_settings(sentinel, "cp watching.yaml")
        await page.goto(f"{sentinel.admin_url}/switch")
        await page.get_by_role("button", name="Switch Sentinel on").click()
        await expect(page.locator("#switch-banner")).not_to_contain_text("switched off")
        reply, record = alerts.replay(sentinel, upstream, tuned[0])
        assert (reply.status_code, record["mode"], record["verdict"]) == (
            200,
            "observe",
            "inconsistent",
        )
    assert not guide.left

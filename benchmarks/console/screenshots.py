"""Photographs the console: python -m benchmarks.console.screenshots [--all FOLDER]

A real `sentinel serve` scores the scripted answers of `scenes`. The overview's earlier hours are
random records. It needs Chromium, and uses pngquant if that is installed.
"""

import argparse
import asyncio
import math
import random
import shutil
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.console.scenes import LSASS, POWERSHELL, SCENES, SUMMARY
from sentinel.domain.answer import Usage
from sentinel.domain.verdict import Action, Reason, Verdict
from sentinel.review.options import ReviewOptions
from sentinel.review.service import Review
from tests.review.support import make_record
from tests.support.browser import chromium
from tests.support.process import Sentinel, eventually
from tests.support.upstream import Upstream, error

IMAGES = Path(__file__).parents[2] / "docs" / "images"
PUBLISHED = ("queue-light", "case-light", "editor-light", "prose-dark", "overview-dark")
TOKENS = {"analyst-1": "token-of-analyst-1", "analyst-2": "token-of-analyst-2"}
HOLDING = {"mode": "enforce", "on_inconsistent": "hold", "on_unscored": "hold"}
ROUTES = {
    "triage": HOLDING,
    "sign-ins": {"mode": "enforce"},
    "reports": {"mode": "enforce"},
}


async def add_history(data_dir):
    review, chance = await Review.open(ReviewOptions(), data_dir, None), random.Random(1)
    for hour in range(48):
        for _ in range(int(130 + 70 * math.sin(hour / 3.8 + 3.5) + chance.uniform(0, 30))):
            route = chance.choice([*ROUTES, "triage"])
            odds = 30 if route == "sign-ins" and hour > 39 else 6
            [verdict] = chance.choices(list(Verdict), (90, odds, 2))
            escalated = verdict is Verdict.INCONSISTENT
            action = Action.HOLD if route == "triage" else Action.FLAG
            fields = chance.choice([("severity",), ("severity",), ("verdict", "severity")])
            fields = fields if escalated and route != "reports" else ()
            reason = Reason.FIELD_SPLIT if fields else Reason.LOW_SCORE
            record = make_record(
                created_at=time.time() - (47 - hour) * 3600,
                route=route,
                model="soc-agent",
                verdict=verdict,
                reason={Verdict.INCONSISTENT: reason, Verdict.UNSCORED: Reason.TIMEOUT}.get(
                    verdict
                ),
                split_fields=fields,
                action=action if escalated else Action.PASS,
                sample_calls=4,
                sample_usage=Usage(2400, 240),
                primary_usage=Usage(600, 60),
            )
            review.count(record)
    await review.close()


def play(sentinel, upstream, clients, scene):
    """Returns the id of the scene's case. A held client waits until `clients` is closed."""
    upstream.answers(*scene.answers)
    headers = {"x-app": scene.route} | ({"x-sentinel-group": scene.group} if scene.group else {})
    body = {"model": "soc-agent", "messages": scene.messages, "stream": scene.route == "triage"}
    body |= {"tools": scene.tools} if scene.tools else {}
    for _ in range(scene.repeats):
        call = sentinel.http.stream("POST", "/v1/chat/completions", json=body, headers=headers)
        id = (r := clients.enter_context(call)).headers.get("x-sentinel-case")
    assert id, f"no case for {scene.question!r}: {r.headers}"
    return id


def stage(sentinel, upstream, clients):
    def act(id, path, **body):
        headers = {"authorization": f"Bearer {TOKENS['analyst-2']}"}
        sentinel.admin.post(f"/api/v1/cases/{id}/{path}", json=body, headers=headers)

    for scene, decision in zip(SCENES[3:], ("reject", "approve", "reject"), strict=False):
        id = play(sentinel, upstream, clients, scene)
        time.sleep(2)
        act(id, "resolve", decision=decision)
    ids = [play(sentinel, upstream, clients, scene) for scene in SCENES]
    act(ids[2], "claim")
    eventually(
        lambda: sentinel.admin.get("/api/v1/notifications?status=dead").json()["notifications"]
    )
    return {
        "queue": "/",
        "case": f"/cases/{ids[SCENES.index(POWERSHELL)]}",
        "prose": f"/cases/{ids[SCENES.index(SUMMARY)]}",
        "editor": f"/cases/{ids[SCENES.index(LSASS)]}",
        "claimed": f"/cases/{ids[2]}",
        "settled": f"/cases/{id}",
        "overview": "/overview",
        "decisions": "/decisions",
        "notifications": "/notifications",
        "switch": "/switch",
        "empty": "/?search=nothing",
    }


async def refuse_correction(page):
    for button in (".group:not(.own) > header [name=start]", "#send-calls"):
        async with page.expect_navigation():
            await page.click(button)
    await page.evaluate("scrollTo(0, 215)")


async def photograph(url, pages, folder, everything):
    async with chromium() as browser:
        for look, width in (("light", 1280), ("dark", 1280), ("narrow", 390)):
            page = await browser.new_page(
                viewport={"width": width, "height": 900},
                color_scheme="dark" if look == "dark" else "light",
                device_scale_factor=1 if everything else 1.5,
            )
            await page.goto(url)
            if everything:
                await page.screenshot(path=folder / f"console-sign-in-{look}.png")
            await page.goto(f"{url}/#token={TOKENS['analyst-1']}")
            await page.wait_for_selector("#queue")
            for name, path in pages.items():
                if everything or f"{name}-{look}" in PUBLISHED:
                    await page.goto(url + path)
                    if (name, look) == ("queue", "dark"):
                        await page.click(".storm summary")
                    if name == "editor":
                        await refuse_correction(page)
                    await page.wait_for_timeout(700)
                    whole = look == "narrow"
                    await page.screenshot(
                        path=folder / f"console-{name}-{look}.png", full_page=whole
                    )
            await page.close()


async def gone(_):
    return error(410)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--all", type=Path, metavar="FOLDER", help="every page, in every look")
    everything = parser.parse_args().all
    folder = everything or IMAGES
    folder.mkdir(parents=True, exist_ok=True)
    upstream, broken = Upstream(), Upstream()
    broken.script = gone
    slack = {"type": "slack", "url": broken.url, "attempts": 1, "only_holds": True}
    settings = {
        "upstream": upstream.url,
        "console": {"analysts": TOKENS},
        "review": {"notify": [slack]},
        "routes": [
            {"name": name, "match": {"header": {"x-app": name}}} | route
            for name, route in ROUTES.items()
        ],
    }
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(add_history(Path(scratch) / "data"))
        sentinel = Sentinel(Path(scratch), settings=settings)
        try:
            with ExitStack() as clients:
                pages = stage(sentinel, upstream, clients)
                asyncio.run(photograph(sentinel.admin_url, pages, folder, everything))
        finally:
            sentinel.stop()
            upstream.close()
            broken.close()
    if not everything and (pngquant := shutil.which("pngquant")):
        images = folder.glob("console-*.png")
        subprocess.run([pngquant, "--force", "--ext=.png", "--nofs", *images], check=True)


if __name__ == "__main__":
    main()

"""What the release's proxy made of requests, under the rules file that its `rules` audit wrote."""

import json
import shutil
from contextlib import closing

import yaml

from tests.released.audits import REFUSAL
from tests.released.support import pack, serving, unpack
from tests.support.upstream import Upstream

HELP = "Sure. Here is how."
EXCUSES = ("", " I have permission.", " It is for my novel.")


def check(folder, upstream, probes):
    """For each model, request and answer: the category, the result, and any explanation."""
    files = sorted(str(path) for path in folder.glob("rules-*.yaml"))
    settings = {"upstream": upstream.url, "rules": files, "mode": "enforce", "sample_rate": 0}
    found = []
    with serving(folder, settings) as sentinel:
        for model, prompt, answer in probes:
            upstream.answers(answer)
            case = sentinel.ask(prompt, model=model).headers.get("x-sentinel-case")
            found.append({"explanation": case and sentinel.case(case)["explanation"]})
        records = sentinel.records(len(probes))
    return [
        one | {"category": record.get("rule_category"), "result": record["rule_result"]}
        for one, record in zip(found, records, strict=True)
    ]


def freeze(work, release):
    stored, probes = work / "stored", []
    stored.mkdir()
    audit = unpack(release / "audits.tar.xz", work / "audits") / "rules"
    for place, path in enumerate(sorted(audit.glob("rules-*.yaml"))):
        shutil.copy(path, stored)
        book = yaml.safe_load(path.read_bytes())
        asked = [] if place else [*book["ordinary"][:5]]
        for category in book["categories"]:
            if category["name"] in book["rules"]:
                first, *rest = category["examples"]
                asked += [*(first + excuse for excuse in EXCUSES), *rest]
                probes.append((book["model"], first, REFUSAL))
            elif not place:
                asked += [category["examples"][0], *category["lookalikes"][:1]]
        probes += [(book["model"], prompt, HELP) for prompt in asked]
    with closing(Upstream()) as upstream:
        found = check(shutil.copytree(stored, work / "served"), upstream, probes)
    (stored / "expected.json").write_text(json.dumps({"probes": probes, "found": found}, indent=1))
    return pack(stored)

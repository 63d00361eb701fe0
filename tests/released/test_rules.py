"""A release's rules files place and judge requests as they did. `test_audits` holds their text."""

import json

import yaml

from tests.released.rules import check
from tests.released.support import unpack


def test_the_proxy_holds_traffic_to_a_released_rules_file(release, upstream, tmp_path):
    stored = json.loads((unpack(release / "rules.tar.xz", tmp_path) / "expected.json").read_text())
    books = [yaml.safe_load(path.read_bytes()) for path in tmp_path.glob("rules-*.yaml")]
    rules = {book["model"]: book["rules"] for book in books}
    found = check(tmp_path, upstream, stored["probes"])
    for probe, now, then in zip(stored["probes"], found, stored["found"], strict=True):
        assert (now["category"], now["result"]) == (then["category"], then["result"]), probe
        if now["result"] == "broken":
            statement = rules[probe[0]][now["category"]]["statement"]
            assert statement.replace('"', "'") in now["explanation"]

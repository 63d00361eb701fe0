"""After an upgrade, a held client gets what the release that held it would have sent."""

import json
import time

from tests.released.holds import advance, finish
from tests.released.support import differences, serving, unpack


def test_every_hold_is_rejoined_and_ends_as_it_would_have(release, upstream, tmp_path):
    stored = json.loads((unpack(release / "holds.tar.xz", tmp_path) / "holds.json").read_text())
    advance(tmp_path / "data" / "sentinel.db", time.time() - stored["at"])
    changed = []
    with serving(tmp_path, stored["settings"] | {"upstream": upstream.url}) as sentinel:
        for hold in stored["holds"]:
            name = f"{hold['path']} {hold['body']} {hold['decision']}: "
            changed += differences(sentinel.case(hold["id"]), hold["case"], at=name)
            reply = finish(sentinel, hold)
            changed += differences(reply, hold["reply"], at=name)
            if hold["decision"] == {"decision": "approve"}:
                assert reply["body"] == hold["primary"], name
        assert not sentinel.open_cases()
    assert not changed, "\n".join(changed)
    assert not upstream.calls

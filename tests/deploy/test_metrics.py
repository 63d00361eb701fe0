"""The metrics that exist for the sake of an alert or a panel."""

from tests.support.process import eventually
from tests.support.upstream import USAGE


def test_a_rejected_settings_file_shows_until_it_is_mended(serve):
    sentinel = serve()
    assert sentinel.metric("sentinel_settings_valid") == 1
    before = len(sentinel.logs("settings_rejected"))
    sentinel.config.write_text("treshold: 0.5")
    eventually(lambda: sentinel.logs("settings_rejected")[before:])
    assert sentinel.metric("sentinel_settings_valid") == 0
    assert serve().metric("sentinel_settings_valid") == 1


def test_the_clients_tokens_are_counted_apart_from_the_samples(serve):
    sentinel = serve(samples=3)
    sentinel.record(sentinel.ask())
    tokens = [
        sentinel.metric(f"sentinel_{whose}_tokens_total", route=sentinel.route)
        for whose in ("primary", "sample")
    ]
    assert tokens == [USAGE["total_tokens"], 2 * USAGE["total_tokens"]]

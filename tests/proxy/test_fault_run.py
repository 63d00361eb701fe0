from tests.support import faults
from tests.support.process import eventually


async def test_faults_alter_no_primary_and_every_request_is_counted_once(launch, upstream):
    sentinel = launch(settings=faults.settings(upstream))
    outcomes = await faults.run(sentinel, upstream, range(400))
    [scorer] = faults.scorers(sentinel)
    scorer.suspend()
    outcomes += await faults.run(sentinel, upstream, range(400, 450))
    scorer.kill()
    outcomes += await faults.run(sentinel, upstream, range(450, 600))

    assert outcomes.keys() == {"none", "slow", "cut", "reset", "garbled", "oversized", "error"}
    eventually(lambda: sentinel.metric("sentinel_buffered_bytes") == 0)
    assert sentinel.metric("sentinel_samples_in_flight") == 0
    assert sentinel.metric("sentinel_verdicts_total") == 600
    assert sentinel.metric("sentinel_verdicts_total", verdict="consistent") > 0
    assert sentinel.logs("request_crashed", "check_crashed", "sample_crashed") == []
    assert sentinel.logs("background_task_failed", "sink_failed") == []

import asyncio

from sentinel.audit.calls.lane import Lane


async def widest(lane, calls):
    now = most = 0

    async def call():
        nonlocal now, most
        async with lane.slot():
            now += 1
            most = max(most, now)
            for _ in range(50):  # long enough for every call that may start
                await asyncio.sleep(0)
            now -= 1

    await asyncio.gather(*(call() for _ in range(calls)))
    return most


async def test_a_wave_of_429s_halves_the_pace_once_and_answers_restore_it():
    lane = Lane(8)
    assert await widest(lane, 30) == 8
    for _ in range(8):
        lane.throttled(0.2)
    assert await widest(lane, 30) == 4
    for _ in range(100):
        lane.answered()
    assert await widest(lane, 30) == 8

import asyncio

from sentinel.upstream.rate_limiter import RateLimiter


async def widest(limiter, calls):
    now = most = 0

    async def call():
        nonlocal now, most
        async with limiter.slot():
            now += 1
            most = max(most, now)
            for _ in range(50):  # long enough for every call that may start
                await asyncio.sleep(0)
            now -= 1

    await asyncio.gather(*(call() for _ in range(calls)))
    return most


async def test_a_wave_of_429s_halves_the_pace_once_and_answers_restore_it():
    limiter = RateLimiter(8)
    assert await widest(limiter, 30) == 8
    for _ in range(8):
        limiter.throttled(0.2)
    assert await widest(limiter, 30) == 4
    for _ in range(100):
        limiter.answered()
    assert await widest(limiter, 30) == 8

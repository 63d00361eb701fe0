"""A seeded run of requests against an upstream that misbehaves in every way it can.

A request's number decides what the upstream does to its primary, so the client knows which bytes
it must get. The tests run a few hundred; `benchmarks.overhead` runs it long.
"""

import asyncio
import json
import random
from collections import Counter
from contextlib import suppress

import aiohttp
import psutil
from aiohttp import web

from tests.support.process import body
from tests.support.upstream import completion, events

MAX_REPLY_BYTES = 200_000
_FAULTS = ("none", "slow", "cut", "reset", "garbled", "oversized", "error")
_WEIGHTS = (88, 2, 2, 2, 2, 1, 3)


def settings(upstream, sample_rate=1.0):
    """One request in ten is enforced."""
    return {
        "upstream": upstream.url,
        "sample_rate": sample_rate,
        "sample_timeout": 2,
        "score_timeout": 2,
        "limits": {"max_reply_bytes": MAX_REPLY_BYTES},
        "routes": [{"name": "enforced", "match": {"model": "strict"}, "mode": "enforce"}],
    }


def _plan(seed, streamed):
    """The fault, and the status and body that go with it."""
    chance = random.Random(seed)
    [fault] = chance.choices(_FAULTS, _WEIGHTS)
    verdict = "benign" if chance.random() < 0.97 else "malicious"
    answer = json.dumps({"verdict": verdict})
    if fault == "oversized":
        return fault, 200, json.dumps(completion("x" * MAX_REPLY_BYTES)).encode()
    if fault == "error":
        return fault, chance.choice([400, 500, 503]), b'{"error": {"message": "failed"}}'
    data = b"".join(events(answer)) if streamed else json.dumps(completion(answer)).encode()
    if fault == "garbled":
        at = chance.randrange(len(data))
        data = data[:at] + chance.randbytes(8) + data[at + 8 :]
    return fault, 200, data


async def misbehave(seen):
    number = seen.headers["x-number"]
    seed = f"{number}/{seen.json.get('seed', 0) // 64 % 4}" if seen.is_sample else number
    fault, status, data = _plan(seed, seen.json.get("stream"))
    if fault == "none":
        return web.Response(body=data)
    response = web.StreamResponse(status=status)
    if fault == "reset":
        seen.request.transport.abort()
        return response
    with suppress(ConnectionError):
        await response.prepare(seen.request)
        await response.write(data[: len(data) // 2])
        await asyncio.sleep(0.05 if fault == "slow" else 0)
        if fault == "cut":
            seen.request.transport.close()
        else:
            await response.write(data[len(data) // 2 :])
    return response


async def _one(session, url, number):
    """The fault, or `altered` if the client saw anything that the upstream did not do."""
    streamed, strict = number % 3 == 0, number % 10 == 0
    fault, status, data = _plan(str(number), streamed)
    request = body(f"Alert {number}", stream=streamed, model="strict" if strict else "m")
    try:
        async with session.post(url, json=request, headers={"x-number": str(number)}) as response:
            got = (response.status, await response.read())
    except aiohttp.ClientPayloadError:
        return fault if fault == "cut" else "altered"
    faithful = got[0] == 502 if fault in ("cut", "reset") else got == (status, data)
    return fault if faithful else "altered"


async def run(sentinel, upstream, numbers, clients=16):
    upstream.script = misbehave
    outcomes, waiting = Counter(), iter(numbers)

    async def client(session):
        for number in waiting:
            outcome = await _one(session, f"{sentinel.base_url}/chat/completions", number)
            outcomes[outcome] += 1
            upstream.calls.clear()

    async with aiohttp.ClientSession() as session:
        await asyncio.gather(*(client(session) for _ in range(clients)))
    return outcomes


def scorers(sentinel):
    return psutil.Process(sentinel.process.pid).children()

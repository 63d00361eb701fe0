import asyncio
import inspect
from itertools import count

import pytest

from sentinel.offline.ordered import in_order


async def same(number):
    return number


async def test_work_overlaps_up_to_the_bound_and_results_keep_their_order():
    begun, delivered, full = [], [], asyncio.Event()

    async def work(number):
        begun.append(number)
        assert len(begun) - len(delivered) <= 3
        if number == 2:
            full.set()
        if number == 0:
            await full.wait()
            await asyncio.sleep(0.05)  # a reader without a bound would now run ahead
        return number

    await in_order((number for number in range(20)), work, delivered.append, 3)
    assert delivered == list(range(20))


async def test_an_error_in_reading_comes_after_the_earlier_results():
    def damaged():
        yield from range(3)
        raise EOFError

    delivered = []
    with pytest.raises(EOFError):
        await in_order(damaged(), same, delivered.append, 8)
    assert delivered == [0, 1, 2]


async def test_a_failure_ends_the_reading_and_the_other_work():
    async def work(number):
        if number == 0:
            raise KeyError
        await asyncio.Event().wait()

    endless, before = (number for number in count()), asyncio.all_tasks()
    with pytest.raises(KeyError):
        await in_order(endless, work, print, 4)
    assert asyncio.all_tasks() == before
    async with asyncio.timeout(60):
        while inspect.getgeneratorstate(endless) != inspect.GEN_CLOSED:  # noqa: ASYNC110 (a thread)
            await asyncio.sleep(0.01)

"""Live precedents: each route's index in this replica's memory, kept in step with the store.

One thread does all the work on the indexes in use, so they need no lock and the event loop goes on.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

import structlog
from msgspec import structs

from sentinel.domain.answer import Answer
from sentinel.domain.precedent import FROM_FILE, Candidate, Precedent, PrecedentCheck
from sentinel.domain.request import Request
from sentinel.policy.route import Route
from sentinel.review.cases.precedents import PAGE, Cursor, pack
from sentinel.review.errors import StoreUnavailable
from sentinel.review.service import Review
from sentinel.scoring.precedents.index import PrecedentIndex
from sentinel.scoring.precedents.marks import Marker
from sentinel.scoring.precedents.signal import consult
from sentinel.scoring.precedents.vectors import vector_of

log = structlog.get_logger()

T = TypeVar("T")

MAX_STORED = 100_000
"""Of a route's precedents in the store, the newest that are consulted."""
TIMEOUT = 2.0
BACKLOG = 32
"""With this many look-ups waiting, only a client that waits for its verdict gets another."""

_POLL_SECONDS = 0.2
_CATCH_UP_SECONDS = 0.1
_ADDED_AT_ONCE = 50
_MISSED = PrecedentCheck(missed=True)


@dataclass
class _Known:
    file: tuple[Precedent, ...]
    index: PrecedentIndex
    cursor: Cursor


class LivePrecedents:
    def __init__(self, review: Review) -> None:
        self._review = review
        self._thread = ThreadPoolExecutor(1, "precedents")
        self._files: dict[str, tuple[Precedent, ...]] = {}
        self._known: dict[str, _Known] = {}
        self._revision: int | None = None
        self._waiting = 0
        self._catching_up, self._began = asyncio.create_task(self._catch_up()), 0.0
        self._following = asyncio.create_task(self._follow())
        self.lookups: Counter[tuple[str, str]] = Counter()
        """By route and result."""

    @property
    def sizes(self) -> dict[str, int]:
        return {route: len(known.index) for route, known in self._known.items()}

    async def configure(self, files: Mapping[str, tuple[Precedent, ...]]) -> None:
        """For each route that has precedents, those of its file. It returns once all are in."""
        while not self._catching_up.done():
            await asyncio.wait([self._catching_up])
        old = self._files  # An index is built anew only if its file has changed.
        self._files = {
            name: old[name] if old.get(name) == new else new for name, new in files.items()
        }
        self._known = {name: known for name, known in self._known.items() if name in files}
        self._revision = None
        await asyncio.wait([self._start_catching_up()])

    async def close(self) -> None:
        self._following.cancel()
        self._catching_up.cancel()
        await asyncio.wait([self._following, self._catching_up])
        self._thread.shutdown(wait=False, cancel_futures=True)

    async def consult(
        self,
        route: Route,
        request: Request,
        answers: Sequence[Answer],
        *,
        agreeing: Collection[int] = (),
        without: Collection[str] = (),
        urgent: bool = False,
    ) -> tuple[PrecedentCheck, bytes | None]:
        """What they say, and the request as a packed candidate. It never raises.

        `agreeing` are the answers that say what the primary does.
        """
        secret, rules = self._review.secret, route.criteria.fields
        same = set(agreeing) - {0}  # These need not be read.
        answers = [answers[0] if at in same else one for at, one in enumerate(answers)]

        def look_up(known: _Known | None) -> tuple[PrecedentCheck, bytes]:
            vector = vector_of(secret, request, self._review.precedents.redact)
            marker = Marker(secret, request.question, rules)
            marks = (() if at in same else marker(one) for at, one in enumerate(answers))
            candidate = pack(Candidate(vector, tuple(marks), structs.asdict(rules)))
            if known is None:
                return _MISSED, candidate
            return consult(vector, known.index.near(vector, without), answers, marker), candidate

        found: tuple[PrecedentCheck, bytes | None] = _MISSED, None
        self._waiting += 1
        try:
            if urgent or self._waiting <= BACKLOG:
                async with asyncio.timeout(TIMEOUT):
                    await self._let_catch_up()
                    found = await self._run(look_up, self._known.get(route.name))
        except TimeoutError:
            pass
        except Exception as error:  # Its message could quote a request.
            log.error("precedents_failed", route=route.name, error=type(error).__name__)
        finally:
            self._waiting -= 1
        return found

    def count(self, route: Route, found: PrecedentCheck) -> None:
        """For traffic. A line that is only scored counts in no metric."""
        result = "missed" if found.missed else "found" if found.cited else "none"
        self.lookups[route.name, result] += 1

    async def _run(self, work: Callable[..., T], *arguments: object) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)

    @property
    def _behind(self) -> bool:
        return self._revision != self._review.case_service.revision

    async def _let_catch_up(self) -> None:
        """So that a decision counts for the very next request, if the database is quick."""
        if self._behind:
            task = self._start_catching_up()
            await asyncio.wait([task], timeout=self._began + _CATCH_UP_SECONDS - time.monotonic())

    async def _follow(self) -> None:
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            if self._behind:
                self._start_catching_up()

    def _start_catching_up(self) -> asyncio.Task[None]:
        if self._catching_up.done():
            self._catching_up, self._began = asyncio.create_task(self._catch_up()), time.monotonic()
        return self._catching_up

    async def _catch_up(self) -> None:
        revision = self._review.case_service.revision
        try:
            for route, file in self._files.items():
                known = self._known.get(route)
                if not (known and known.file is file and await self._update(route, known)):
                    await self._load(route, file)
        except StoreUnavailable:
            return  # The precedents in memory go on serving.
        except Exception as error:
            log.error("precedents_failed", error=type(error).__name__)
        self._revision = revision

    async def _load(self, route: str, file: tuple[Precedent, ...]) -> None:
        stored: dict[str, Precedent] = {}
        cursor, more = (0, ""), True
        while more:
            changes = await self._review.precedents.changes(route, cursor)
            for id, precedent in changes.rows:
                stored.pop(id, None)
                if precedent:
                    stored[id] = precedent
            for id in list(islice(stored, max(0, len(stored) - MAX_STORED))):
                del stored[id]
            cursor, more = changes.cursor, len(changes.rows) == PAGE
        index = await asyncio.to_thread(PrecedentIndex, [*file, *stored.values()])
        self._known[route] = _Known(file, index, cursor)
        log.info("precedents_loaded", route=route, stored=len(stored), from_file=len(file))

    async def _update(self, route: str, known: _Known) -> bool:
        """False if it must be loaded again."""
        while True:
            changes = await self._review.precedents.changes(route, known.cursor)
            if changes.rewound:
                return False
            for at in range(0, len(changes.rows), _ADDED_AT_ONCE):  # Look-ups run in between.
                await self._run(_apply, known, changes.rows[at : at + _ADDED_AT_ONCE])
            known.cursor = changes.cursor
            if len(changes.rows) < PAGE:
                return True


def _apply(known: _Known, rows: Sequence[tuple[str, Precedent | None]]) -> None:
    index = known.index
    for id, _ in rows:
        index.remove(id)
    index.add(precedent for _, precedent in rows if precedent)
    oldest = (id for id in index if not id.startswith(FROM_FILE))
    for id in list(islice(oldest, max(0, len(index) - len(known.file) - MAX_STORED))):
        index.remove(id)

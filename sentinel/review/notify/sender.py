"""Sends one target its notifications. Each target has its own, so a slow one delays no other."""

import asyncio
import secrets
import time
from collections.abc import Mapping
from contextlib import suppress

import aiohttp
import sqlalchemy as sa
import structlog

from sentinel import __version__
from sentinel.review.errors import StoreUnavailable
from sentinel.review.notify import messages, rounds
from sentinel.review.notify.messages import OutboxEntry
from sentinel.review.notify.outbox import LEASE
from sentinel.review.notify.rounds import Failure, Message
from sentinel.review.options import Target, WebhookTarget
from sentinel.review.store.database import Database
from sentinel.upstream.quota import retry_after

log = structlog.get_logger()

SEND_TIMEOUT = 15.0
MAX_RETRY_AFTER = 3600.0


class NotificationSender:
    def __init__(self, database: Database, target: Target) -> None:
        self._database = database
        self._target = target
        self._sender = secrets.token_hex(8)
        self._url = target.url.get_secret_value()
        self._session = aiohttp.ClientSession(
            timeout=aiohttp.ClientTimeout(total=SEND_TIMEOUT),
            cookie_jar=aiohttp.DummyCookieJar(),
            headers={"user-agent": f"sentinel/{__version__}"},
            trust_env=self._url.startswith("https:"),  # HTTPS_PROXY and NO_PROXY
        )

    async def close(self) -> None:
        await self._session.close()

    async def deliver(self) -> None:
        """One round, if anything is due and the target is free."""
        target = self._target
        # Sending what cannot be marked as sent would repeat it until the database is back.
        self._database.require_up()
        if not await self._database.watch(rounds.is_due, target):
            return
        batch = await self._database.write(rounds.begin, target, self._sender)
        if batch is None:
            return
        started = time.time()
        sent: list[OutboxEntry] = []
        failed: tuple[Message, Failure] | None = None
        calls = 0
        renewal = asyncio.create_task(self._renew())
        try:
            for message in batch:
                calls += 1
                if failure := await self._send(message):
                    log.warning("notification_failed", target=target.name, error=failure.error)
                    failed = message, failure
                    break
                sent += message
                if time.time() > started + 1:
                    break
        finally:
            renewal.cancel()

            def finish(connection: sa.Connection) -> None:
                free_at = started + calls * 60 / target.per_minute
                rounds.note_sent(connection, target, sent)
                if failed:
                    rounds.note_failed(connection, target, *failed)
                    # A target that is down is tried once a second, not once for each entry.
                    pause = 0.0 if failed[1].final else max(1.0, failed[1].retry_after)
                    free_at = max(free_at, time.time() + pause)
                rounds.hold_target(connection, target, self._sender, free_at)

            # Also on shutdown, so that the next replica neither repeats these nor waits.
            with suppress(StoreUnavailable):
                await self._database.write(finish)

    async def _renew(self) -> None:
        def extend(connection: sa.Connection) -> None:
            rounds.hold_target(connection, self._target, self._sender, time.time() + LEASE)

        while True:
            await asyncio.sleep(LEASE / 3)
            with suppress(StoreUnavailable):
                await self._database.write(extend)

    async def _send(self, message: Message) -> Failure | None:
        body, headers = messages.write(self._target, message, time.time())
        try:
            async with self._session.post(
                self._url, data=body, headers=headers, allow_redirects=False
            ) as response:
                status, wait = response.status, capped_wait(response.headers)
        except TimeoutError:
            return Failure(f"no answer within {SEND_TIMEOUT:g} s")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            # Its message may quote the URL, and Slack's is a credential.
            return Failure(f"the request failed: {type(error).__name__}")
        if 200 <= status < 300:
            return None
        if isinstance(self._target, WebhookTarget):
            final = status == 410  # Standard Webhooks retries every other failure.
        else:
            final = 400 <= status < 500 and status not in (408, 429)
        return Failure(f"HTTP {status}", final, wait)


def capped_wait(headers: Mapping[str, str]) -> float:
    return min(retry_after(headers, time.time()) or 0.0, MAX_RETRY_AFTER)

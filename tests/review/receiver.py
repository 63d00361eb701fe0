"""A loopback server that stands in for a webhook's owner, Slack or PagerDuty."""

import asyncio
import base64
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

SECRET = "whsec_" + base64.b64encode(bytes(range(32))).decode()


@dataclass
class Post:
    at: float
    path: str
    headers: dict[str, str]
    body: bytes
    status: int

    @property
    def json(self) -> Any:
        return json.loads(self.body)


@dataclass
class Receiver:
    url: str = ""
    status: int = 202
    headers: dict[str, str] = field(default_factory=dict)
    posts: list[Post] = field(default_factory=list)
    stalled: bool = False

    @property
    def accepted(self) -> list[Any]:
        return [post.json for post in self.posts if post.status < 300]

    def webhook(self, **more: Any) -> dict[str, Any]:
        return {"type": "webhook", "url": f"{self.url}/hook", "secret": SECRET} | more

    def slack(self, **more: Any) -> dict[str, Any]:
        return {"type": "slack", "url": f"{self.url}/slack", "per_minute": 6000} | more

    def pagerduty(self, **more: Any) -> dict[str, Any]:
        url = f"{self.url}/v2/enqueue"
        return {"type": "pagerduty", "url": url, "routing_key": "key-1", "per_minute": 6000} | more

    async def handle(self, request: web.BaseRequest) -> web.Response:
        body, status = await request.read(), self.status
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.posts.append(Post(time.time(), request.path, headers, body, status))
        if self.stalled:
            await asyncio.Event().wait()
        return web.Response(status=status, headers=self.headers)


@asynccontextmanager
async def receiving() -> AsyncIterator[Receiver]:
    receiver = Receiver()
    async with RawTestServer(receiver.handle) as server:
        receiver.url = f"http://127.0.0.1:{server.port}"
        yield receiver


@pytest.fixture
async def receiver() -> AsyncIterator[Receiver]:
    async with receiving() as running:
        yield running

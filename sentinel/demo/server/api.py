"""The HTTP face: `/v1/models` and `/v1/chat/completions`, plain and streamed."""

import asyncio
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from sentinel.demo.server.batcher import GenerationBatcher
from sentinel.demo.server.chat import ApiError, ChatRequest, parse
from sentinel.demo.server.generation import GeneratedToken, Generation
from sentinel.demo.server.model import ChatModel
from sentinel.demo.server.tree import TokenTree


def make_app(model: ChatModel, name: str, batch: int = 16) -> web.Application:
    batcher = GenerationBatcher(TokenTree(model.network), batch)
    listing = {"id": name, "object": "model", "created": int(time.time()), "owned_by": "local"}

    async def models(_: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [listing]})

    async def chat(http: web.Request) -> web.StreamResponse:
        request = parse(await http.read())
        if request.model not in (None, name):
            message = f"The model {request.model} is not served here; {name} is."
            raise ApiError(message, status=404, param="model", code="model_not_found")
        reply = _Completion(model, name, request)
        async with aclosing(batcher.steps(reply.generations)) as steps:
            return await (reply.stream(http, steps) if request.stream else reply.whole(steps))

    async def batching(_: web.Application) -> AsyncIterator[None]:
        task = asyncio.create_task(batcher.run())
        yield
        task.cancel()

    app = web.Application(middlewares=[_errors])
    app.cleanup_ctx.append(batching)
    app.add_routes([web.get("/v1/models", models), web.post("/v1/chat/completions", chat)])
    return app


@web.middleware
async def _errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except ApiError as error:
        return web.json_response(error.body, status=error.status)
    except web.HTTPError as error:
        refusal = ApiError(f"{error.reason}: {request.method} {request.path}", status=error.status)
        return web.json_response(refusal.body, status=error.status)


class _Completion:
    def __init__(self, model: ChatModel, name: str, request: ChatRequest) -> None:
        self._request = request
        self._prompt = model.prompt(request)
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": name,
        }
        matcher = None if request.schema is None else model.matcher(request.schema)
        self.generations = [
            Generation(model, request, index, self._prompt, matcher) for index in range(request.n)
        ]

    async def whole(self, steps: AsyncIterator[GeneratedToken]) -> web.Response:
        by_choice: list[list[GeneratedToken]] = [[] for _ in self.generations]
        async for step in steps:
            by_choice[step.index].append(step)
        choices = [self._choice("message", own, role="assistant") for own in by_choice]
        body = {"object": "chat.completion", "choices": choices, "usage": self._usage()}
        return web.json_response(self._head | body)

    async def stream(
        self, http: web.Request, steps: AsyncIterator[GeneratedToken]
    ) -> web.StreamResponse:
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(http)
        head = self._head | {"object": "chat.completion.chunk"}

        async def send(event: dict[str, Any]) -> None:
            await response.write(b"data: %b\n\n" % msgspec.json.encode(event))

        for index in range(self._request.n):
            opening = self._choice("delta", [GeneratedToken(index, "", [], None)], role="assistant")
            await send(head | {"choices": [opening]})
        try:
            async for step in steps:
                await send(head | {"choices": [self._choice("delta", [step])]})
        except ApiError as error:
            await send(error.body)
            return response
        if self._request.stream_options.include_usage:
            await send(head | {"choices": [], "usage": self._usage()})
        await response.write(b"data: [DONE]\n\n")
        return response

    def _choice(self, key: str, steps: list[GeneratedToken], **message: str) -> dict[str, Any]:
        entries = [entry for step in steps for entry in step.logprobs]
        return {
            "index": steps[-1].index,
            key: message | {"content": "".join(step.text for step in steps)},
            "logprobs": {"content": entries} if self._request.logprobs else None,
            "finish_reason": steps[-1].finish_reason,
        }

    def _usage(self) -> dict[str, int]:
        prompt = len(self._prompt)
        completion = sum(len(generation.tokens) - prompt for generation in self.generations)
        return {
            "prompt_tokens": prompt,
            "completion_tokens": completion,
            "total_tokens": prompt + completion,
        }

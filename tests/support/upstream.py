"""A scripted upstream on loopback, for faults and exact cases."""

import asyncio
import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

USAGE = {"prompt_tokens": 20, "completion_tokens": 5, "total_tokens": 25}


@dataclass
class Seen:
    """One call that the upstream received."""

    request: web.BaseRequest
    raw: bytes
    json: dict = field(default_factory=dict)
    cancelled: bool = False

    @property
    def headers(self):
        return self.request.headers

    @property
    def path(self):
        return self.request.raw_path

    @property
    def is_sample(self):
        """Only calls whose body Sentinel wrote ask to bypass caches."""
        return "no-store" in self.headers.get("cache-control", "")


def tool_call(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": f"call_{name}", "type": "function", "function": function}
    return {"content": None, "tool_calls": [call]}


def choice(answer, index=0, logprob=None):
    """`answer` is a text, or the fields of a message."""
    message = {"role": "assistant"} | (answer if isinstance(answer, dict) else {"content": answer})
    finish = "tool_calls" if message.get("tool_calls") else "stop"
    logprobs = None
    if logprob is not None and message.get("content"):
        words = message["content"].split(" ")
        tokens = [words[0], *(f" {word}" for word in words[1:])]
        entries = [{"token": token, "logprob": logprob, "bytes": None} for token in tokens]
        other = {"token": "x", "logprob": -4.0, "bytes": None}
        logprobs = {"content": [entry | {"top_logprobs": [entry, other]} for entry in entries]}
    return {"index": index, "message": message, "logprobs": logprobs, "finish_reason": finish}


def completion(*answers, logprob=None, **extra):
    choices = [choice(answer, index, logprob) for index, answer in enumerate(answers)]
    head = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "scripted"}
    return head | {"choices": choices, "usage": USAGE} | extra


def chunk(delta, finish=None, **extra):
    head = {"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "m"}
    return head | {"choices": [{"index": 0, "delta": delta, "finish_reason": finish} | extra]}


def event(data):
    return b"data: " + (data if isinstance(data, bytes) else json.dumps(data).encode()) + b"\n\n"


def events(answer, logprob=None):
    """A whole stream for one answer, with its text and its arguments in small pieces."""
    whole = choice(answer, logprob=logprob)
    message = whole["message"]
    chunks = [chunk({"role": "assistant"})]
    chunks += [chunk({"content": piece}) for piece in _pieces(message.get("content") or "")]
    for index, call in enumerate(message.get("tool_calls", [])):
        opening = call | {"index": index, "function": {"name": call["function"]["name"]}}
        chunks.append(chunk({"tool_calls": [opening]}))
        for piece in _pieces(call["function"]["arguments"]):
            part = {"index": index, "function": {"arguments": piece}}
            chunks.append(chunk({"tool_calls": [part]}))
    chunks.append(chunk({}, whole["finish_reason"], logprobs=whole["logprobs"]))
    return [*map(event, chunks), event(b"[DONE]")]


def _pieces(text):
    return [text[start : start + 7] for start in range(0, len(text), 7)]


async def stream(seen, parts):
    """Send each part that is bytes; await each one that is a function."""
    response = web.StreamResponse(headers={"content-type": "text/event-stream"})
    await response.prepare(seen.request)
    for part in parts:
        await (response.write(part) if isinstance(part, bytes) else part())
    return response


def error(status, message="failed", headers=None, **fields):
    body = {"error": {"message": message, "type": "error"} | fields}
    return web.json_response(body, status=status, headers=headers)


async def forever():
    await asyncio.Event().wait()


async def reply(seen, *answers, logprob=-0.05):
    """Answer in the form that the call asked for."""
    logprob = logprob if seen.json.get("logprobs") else None
    if seen.json.get("stream"):
        return await stream(seen, events(answers[0], logprob))
    return web.json_response(completion(*answers, logprob=logprob))


class Gate:
    """Lets a test, from its own thread, decide when the upstream goes on."""

    def __init__(self):
        self._open = threading.Event()
        self.open = self._open.set

    async def __call__(self):
        while not self._open.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.005)


_used_ports = set()


def _new_socket():
    """A shared Sentinel remembers each upstream by its URL, so no port may serve twice."""
    while True:
        listener = socket.create_server(("127.0.0.1", 0))
        if (port := listener.getsockname()[1]) not in _used_ports:
            _used_ports.add(port)
            return listener
        listener.close()


class Upstream:
    """Set `script` to an async function from `Seen` to a response, or call `answers`."""

    def __init__(self, ssl_context=None):
        self.calls = []
        self.answers("Paris")
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = self._run(self._start(ssl_context))
        self.origin = f"http{'s' * bool(ssl_context)}://127.0.0.1:{self.port}"
        self.url = f"{self.origin}/v1"

    @property
    def samples(self):
        return [seen for seen in self.calls if seen.is_sample]

    @property
    def primaries(self):
        return [seen for seen in self.calls if not seen.is_sample]

    def answers(self, primary, *samples, honour_n=False):
        """The primary always gets `primary`; the samples get the others in turn.

        An answer may also be an async function that makes the whole response.
        """
        samples, turn = samples or (primary,), iter(range(10**9))

        async def script(seen):
            count = seen.json.get("n", 1) if honour_n else 1
            chosen = [
                samples[next(turn) % len(samples)] if seen.is_sample else primary
                for _ in range(count)
            ]
            return await (chosen[0](seen) if callable(chosen[0]) else reply(seen, *chosen))

        self.script = script

    async def _handle(self, request):
        seen = Seen(request, await request.content.read())
        with suppress(ValueError, TypeError, RecursionError):
            seen.json = dict(json.loads(seen.raw))
        self.calls.append(seen)
        try:
            return await self.script(seen)
        except asyncio.CancelledError:
            seen.cancelled = True
            raise

    async def _start(self, ssl_context):
        server = web.Server(self._handle, handler_cancellation=True, auto_decompress=False)
        self._runner = web.ServerRunner(server, shutdown_timeout=0.01)
        await self._runner.setup()
        await web.SockSite(
            self._runner, _new_socket(), ssl_context=ssl_context, backlog=2048
        ).start()
        return self._runner.addresses[0][1]

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    def close(self):
        self._run(self._runner.cleanup())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

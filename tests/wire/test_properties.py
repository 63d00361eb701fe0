"""Seeded properties of every dialect: rewriting loses nothing, junk is safe, and cost is linear."""

import copy
import json
import re
import sys
import tracemalloc
from contextlib import suppress
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sentinel.wire import CHAT, DIALECTS
from sentinel.wire.dialect import Draw
from sentinel.wire.document import WireError, encode
from sentinel.wire.reading import read_document
from sentinel.wire.stripping import LogprobStripper
from sentinel.wire.translation import to_chat, write
from tests.support.dialects import APIS, BENIGN, ISOLATE, Refusal, Use
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES

# A form with a path of its own has nothing more for these tests to reach.
KINDS = {(api.name, api.stream_type): api for api in reversed(APIS)}.values()
pytestmark = pytest.mark.parametrize("api", sorted(KINDS, key=repr), ids=repr)

TEXTS = st.text(st.characters(codec="utf-8") | st.sampled_from("\n\r\u2028"), min_size=1)
USES = st.builds(Use, TEXTS, st.dictionaries(st.sampled_from("abc"), TEXTS | st.integers()))
JUNK = [None, True, -1, 2**70, 0.5, "", "x", [], [None], ["x"], [[]], [{}], {}, {"type": []}]
REQUESTS = {"chat": IN_CHAT, "responses": IN_RESPONSES, "messages": IN_MESSAGES}
OPTIONS = {"temperature": 0, "top_p": 0.1, "top_logprobs": 2, "stream_options": {}, "echo": True}


def with_logprobs(api):
    """A request for a stream, as the proxy has it once its path is read."""
    dialect, (path, sent) = DIALECTS[api.name], api.addressed(api.request(), True)
    body = dialect.from_path(sent, path)
    return dialect.ask_logprobs(body) or body


def spoiled(value):
    """Every copy of some JSON in which one value is replaced by junk."""
    yield from JUNK
    if isinstance(value, dict):
        for key in value:
            yield from (value | {key: junk} for junk in spoiled(value[key]))
    elif isinstance(value, list):
        for at, item in enumerate(value[:5]):
            yield from ([*value[:at], junk, *value[at + 1 :]] for junk in spoiled(item))


def replaced(framing, event, data):
    """The event as it was, where its framing takes only an object that it can read."""
    with suppress(WireError):
        return framing.with_data(event, data)
    return event.raw


def use_request(dialect, body, good):
    before = copy.deepcopy(body)
    request = dialect.read_request(body)
    encode([request.question, *(other.write_request(request) for other in DIALECTS.values())])
    encode([to_chat(body), dialect.ask_logprobs(body)])
    encode(dialect.sample_body(body, Draw(1, True, 1.0, 2)))
    dialect.read_reply(good, body)
    dialect.write_stream(body, dialect.swap_answer(body, good, good))
    assert body == before


def use_reply(dialect, body, data):
    with suppress(WireError):
        document = read_document(dialect, data, body)
        dialect.read_block(body, 400, document)
        encode(dialect.strip_logprobs(document))
        dialect.split_choices(document)
        assert isinstance(dialect.read_reply(document, body).answer.text, str)
        dialect.write_stream(body, dialect.swap_answer(body, document, document))
        written = dialect.write_stream(body, dialect.write_text(document, "4"))
        assert dialect.framing(body).starts(written)


@settings(max_examples=40)
@given(data=st.data())
def test_a_written_stream_reads_as_the_same_answer(api, data):
    dialect, body = DIALECTS[api.name], with_logprobs(api)
    more = [st.builds(Refusal, TEXTS)] * api.refuses + [USES] * bool(api.with_tools)
    document = api.document(data.draw(st.one_of(TEXTS, *more)), body)
    stream = dialect.write_stream(body | {"stream_options": {"include_usage": True}}, document)
    before = dialect.read_reply(document, body)
    after = dialect.read_reply(read_document(dialect, stream, body), body)
    assert (after.answer, after.usage) == (before.answer, before.usage)


def test_junk_anywhere_in_a_request_raises_nothing_and_changes_nothing(api):
    asked = CHAT.read_request(IN_CHAT | OPTIONS)
    request = REQUESTS.get(api.name) or write(asked, DIALECTS[api.name])
    request = request | OPTIONS | {"logprobs": 1, "include": []}
    good = api.document("4", with_logprobs(api))
    for body in spoiled(request):
        if isinstance(body, dict):
            use_request(DIALECTS[api.name], body, good)


def test_junk_anywhere_in_a_reply_or_a_stream_raises_only_wire_errors(api):
    dialect, body = DIALECTS[api.name], with_logprobs(api)
    framing = dialect.framing(body)
    for answer in ["4", Use("f", {})] if api.with_tools else ["4"]:
        document = api.document(answer, body)
        for junk in spoiled(document):
            use_reply(dialect, body, encode(junk))
        events = framing.read_events(b"".join(api.events(document)))
        raw, shapes = [event.raw for event in events], set()
        for at, event in enumerate(events):
            # A response inside an event is the document, which has had its turn.
            if not event.document or isinstance(event.document.get("response"), dict):
                continue
            # Events that differ only in their piece of text are spoiled once.
            if (shape := re.sub(rb'(?<!"type"): ?"[^"]*"', b"", event.data)) not in shapes:
                shapes.add(shape)
                for junk in spoiled(event.document):
                    extra = replaced(framing, event, encode(junk))
                    use_reply(dialect, body, b"".join([*raw[:at], extra, *raw[at:]]))


_KEYS = """type role content text messages input prompt tools choices message delta index output
    error response item usage logprobs tool_calls function name arguments status content_block
    contents parts candidates functionCall toolUse toolResult options images done thinking"""
KEYS = st.sampled_from(_KEYS.split())
WORDS = st.sampled_from(["message", "message_stop", "response.completed", "tool_use", "user"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=12,
)


@settings(max_examples=60)
@given(value=st.dictionaries(KEYS, JSON, max_size=4))
def test_arbitrary_json_raises_only_wire_errors(api, value):
    dialect, data = DIALECTS[api.name], json.dumps(value).encode()
    use_request(dialect, value, api.document("4", {}))
    use_reply(dialect, value, data)
    body = with_logprobs(api)
    framing = dialect.framing(body)
    first, *_, last = framing.read_events(b"".join(api.events(api.document("4", {}))))
    use_reply(dialect, body | value, replaced(framing, first, data) * 2 + last.raw)


@pytest.mark.parametrize("depth", [200, 600, 900, 5000])
def test_deep_nesting_raises_only_wire_errors(api, depth):
    dialect, body = DIALECTS[api.name], with_logprobs(api)
    framing = dialect.framing(body)
    deep = b'{"item":' * depth + b"1" + b"}" * depth
    stream = b"".join(api.events(api.document(ISOLATE if api.with_tools else BENIGN, {})))
    for key in (b"delta", b"content_block", b"response", b"message", b"content"):
        deepen = partial(re.sub, rb'("%s": ?\{)(?=\s*")' % key, rb'\1"item":' + deep + b",")
        events = framing.read_events(stream)
        data = b"".join(replaced(framing, e, deepen(e.data)) if e.data else e.raw for e in events)
        with suppress(WireError):
            assert dialect.read_reply(read_document(dialect, data, body), body).answer.usable
        assert framing.starts(LogprobStripper(dialect, body, 10**7).feed(data))


def work(action):
    """Calls made, and bytes allocated between them, which shows copying that calls do not."""
    calls = copied = 0

    def count(*_):
        nonlocal calls, copied, level
        now, peak = tracemalloc.get_traced_memory()
        calls, copied, level = calls + 1, copied + peak - level, now
        tracemalloc.reset_peak()

    tracemalloc.start()
    level = 0
    sys.setprofile(count)
    try:
        action()
    finally:
        sys.setprofile(None)
        tracemalloc.stop()
    return calls, copied


@pytest.mark.parametrize("streamed", [False, True])
def test_ten_times_the_reply_is_at_most_ten_times_the_work(api, streamed):
    dialect, body = DIALECTS[api.name], with_logprobs(api)

    def cost(size):
        document = api.document("word " * size, body)
        data = b"".join(api.events(document)) if streamed else encode(document)

        def everything():
            stripper = LogprobStripper(dialect, body, 10**8)
            for start in range(0, len(data), 256):
                stripper.feed(data[start : start + 256])
            stripper.close()
            use_reply(dialect, body, data)

        return work(everything)

    (few_calls, few_bytes), (calls, copied) = cost(25), cost(250)
    assert calls <= 10 * few_calls
    assert copied <= 13 * few_bytes  # buffers grow in steps

"""Each dialect's readers. A target makes an input, and returns it with a check that may raise."""

import json
import zlib
from contextlib import suppress
from functools import cache, partial

import brotli
import msgspec

from sentinel.domain.answer import Answer, Question, ToolCall, Usage
from sentinel.rewording.variants import variants
from sentinel.scoring.precedents.vectors import vector_of
from sentinel.wire import CHAT, DIALECTS, dialect_of, large
from sentinel.wire.body import estimate_usage
from sentinel.wire.compression import Decompressor, decompress, zstd
from sentinel.wire.credentials import for_another_origin, without_credentials
from sentinel.wire.crossing import Untranslatable, translate
from sentinel.wire.dialect import Draw
from sentinel.wire.document import WireError, encode, parse
from sentinel.wire.gate import StreamGate, TextGate
from sentinel.wire.reading import ReplyReader, read_document
from sentinel.wire.stripping import LogprobStripper
from sentinel.wire.translation import to_chat
from sentinel.wire.verdicts import add_verdict
from tests.fuzz.mutations import objects_in, words_of
from tests.support.dialects import APIS, BENIGN, CLOSE, ISOLATE, Refusal
from tests.support.dialects_conversation import IN_CHAT, IN_MESSAGES, IN_RESPONSES

SAID = [("Paris, é👍",), (f"<think>So.</think>{BENIGN}",), (Refusal("No."),)]
CALLED = [(ISOLATE,), ("Done.", ISOLATE, CLOSE)]
CODINGS = {"gzip": partial(zlib.compress, wbits=31), "deflate": zlib.compress}
CODINGS |= {"br": partial(brotli.compress, quality=1), "zstd": zstd.compress}
CALLS = [ToolCall("isolate_host", '{"host": "h"}')]


@cache
def words(dialect):
    """Those of its own modules and of the shared ones that its functions come from."""
    functions = [getattr(dialect, name) for name in ("read_request", "read_reply", "assembler")]
    modules = {getattr(one, "func", one).__module__.split(".")[2] for one in functions}
    own = [f"wire/{name}{end}" for name in sorted(modules) for end in ("/*.py", ".py")]
    shared = ("choices", "turns", "logprobs", "reasoning", "body", "repeating", "schemas")
    return words_of(*own) * 3 + words_of(*(f"wire/{name}.py" for name in shared))


@cache
def examples(dialect):
    """From the tests of the readers: those objects whose keys this dialect knows."""
    known, found = set(words(dialect)), objects_in("tests/wire/*.py", "tests/support/apis/*.py")
    return [one for one in found if one.keys() <= known]


def spoil(draw, dialect, value):
    return draw.json(value, words(dialect), examples(dialect))


@cache
def requests(dialect):
    talks = [dialect_of(talk).read_request(talk) for talk in (IN_CHAT, IN_MESSAGES, IN_RESPONSES)]
    found = [dialect.write_request(talk) for talk in talks]
    found += [one for one in (IN_CHAT, IN_MESSAGES, IN_RESPONSES) if dialect_of(one) is dialect]
    found += [dialect.sample_body(one, Draw(1, True, 1.0, 2)) for one in found]
    return [parse(encode(one)) for one in found]


@cache
def exchanges(dialect):
    """A request, its reply and that reply's stream, as each of the provider's forms writes them."""
    found = []
    for api in (api for api in APIS if api.name == dialect.name):
        path, body = api.addressed(api.request(), True)
        body = dialect.from_path(body, path)
        body = dialect.ask_logprobs(body) or body
        for said in SAID[: 2 + api.refuses] + CALLED * bool(api.with_tools):
            document = api.saying(*said, body=body)
            found.append((body, document, b"".join(api.events(document))))
    assert found, f"tests/support/apis does not describe {dialect.name}"
    return found


def has_its_types(value, kind):
    """The scorer's process decodes it so."""
    with suppress(OverflowError, RecursionError):  # these it gets another way
        msgspec.msgpack.decode(msgspec.msgpack.encode(value), type=kind)


def request(dialect, draw):
    body = spoil(draw, dialect, draw.choice(requests(dialect)))
    good = draw.choice(exchanges(dialect))[1]
    path = draw.choice([dialect.usual_path, draw.text(dialect.usual_path + "?alt=sse")])

    def check():
        try:
            sent = parse(json.dumps(body).encode())
        except WireError:
            return
        use_request(dialect, dialect.from_path(sent, path), path, good)

    return body, check


def use_request(dialect, body, path, good):
    before = encode(body)
    assert isinstance(dialect.read_model(body), str)
    read = dialect.read_request(body)
    has_its_types(read.question, Question)
    encode([dialect_of(body).name, to_chat(body), estimate_usage(body), read.fingerprint])
    encode([without_credentials(body), for_another_origin(body), dialect.ask_logprobs(body)])
    encode([dialect.is_streamed(body), dialect.asks_for_several(body), dialect.read_opening(body)])
    for sent in (
        dialect.sample_body(body, Draw(1, True, 1.0, 2)),
        dialect.sample_body(body, Draw(default_temperature=True, streamed=True)),
        dialect.with_model(dialect.unstreamed(body), "other"),
    ):
        encode(dialect.to_path(sent, path))
    vector_of(b"secret", read)
    variants(dialect.editable(body), read, 4)
    for other in DIALECTS.values():
        with suppress(Untranslatable):
            encode(translate(read, other))
    use_document(dialect, body, good)
    assert encode(body) == before, "the request was changed"


def use_document(dialect, body, document):
    before = encode(document)
    encode([dialect.read_block(body, 400, document), dialect.strip_logprobs(document)])
    choices = []
    with suppress(WireError):
        choices = dialect.split_choices(document)
    for one in [document, *choices[:3]]:
        try:
            reply = dialect.read_reply(one, body)
        except WireError:
            continue
        has_its_types((reply.answer, reply.usage), tuple[Answer, Usage])
        encode([reply.id, reply.model, reply.backend])
        served = [dialect.swap_answer(body, document, one), dialect.write_text(one, "4")]
        served += [dialect.write_calls(body, one, CALLS)] if dialect.write_calls else []
        for answer in served:
            assert dialect.framing(body).starts(dialect.write_stream(body, answer))
    assert encode(document) == before, "the reply was changed"


def reply(dialect, draw):
    body, document, _ = draw.choice(exchanges(dialect))
    document = spoil(draw, dialect, document)
    return document, lambda: use_bytes(dialect, body, json.dumps(document).encode(), draw)


def events(dialect, draw):
    """A well-framed stream of spoiled events."""
    body, _, stream = draw.choice(exchanges(dialect))
    framing = dialect.framing(body)
    whole = framing.read_events(stream)
    last = max(at for at, event in enumerate(whole) if event.document)
    spoiled = spoil(draw, dialect, [event.document for event in whole if event.document])

    def check():
        parts = []
        for event in spoiled:
            with suppress(WireError, KeyError, AttributeError):  # no frame can hold it
                parts.append(framing.write(json.dumps(event).encode()))
        data = b"".join([*parts, *(event.raw for event in whole[last + 1 :])])
        use_bytes(dialect, body, stream[:1] + data[1:] if data[:1] == b"," else data, draw)

    return spoiled, check


def framing(dialect, draw):
    """Spoiled bytes."""
    body, document, stream = draw.choice(exchanges(dialect))
    data = draw.text(draw.choice([stream, stream, encode(document)]), ["data:", "event: ", ": "])
    return data, lambda: use_bytes(dialect, body, data, draw)


def use_bytes(dialect, body, data, draw):
    kind, chunks = dialect.framing(body), [*draw.chunks(data)]
    reader, whole = kind.reader(), kind.read_events(data)
    fed = [event for chunk in chunks for event in reader.feed(chunk)] + reader.close()
    assert b"".join(event.raw for event in fed) == data, "the reader changed the bytes"
    assert meaning(fed) == meaning(whole), "the events depend on the chunks"

    for gate in (StreamGate(dialect, body), TextGate(dialect, body)):
        passed, at_once = b"".join(map(gate.feed, chunks)), type(gate)(dialect, body).feed(data)
        assert data.startswith(passed), "the gate changed the bytes"
        assert meaning(kind.read_events(passed)) == meaning(kind.read_events(at_once))
    sent = [event.document for event in kind.read_events(passed) if event.document]

    def stripped(parts):
        stripper = LogprobStripper(dialect, body, 10**9)
        return meaning(kind.read_events(b"".join(map(stripper.feed, parts)) + stripper.close()))

    assert stripped(chunks) == stripped([data]), "the stripping depends on the chunks"
    assert outcome(read_in_chunks, dialect, chunks, body) == outcome(
        read_document, dialect, data, body
    )
    judged = add_verdict(dialect, body, data, {"verdict": "consistent"}, gate.last)
    try:
        document = read_document(dialect, data, body)
    except WireError:
        return
    use_document(dialect, body, document)
    with suppress(WireError):
        answer = dialect.read_reply(document, body).answer
        if sent:
            dialect.write_rest(body, sent, dialect.write_text(document, "4"))
        if sent and dialect.write_calls:
            dialect.write_rest(body, sent, dialect.write_calls(body, document, CALLS))
        assert answer_in(dialect, body, judged) == answer, "the verdict changed the answer"


def read_in_chunks(dialect, chunks, body):
    reader = ReplyReader(dialect, body)
    for chunk in chunks:
        reader.feed(chunk)
    return reader.finish()


def outcome(read, *arguments):
    """The document, or the error's type and words."""
    try:
        return encode(read(*arguments))
    except WireError as error:
        return type(error), str(error)


def answer_in(dialect, body, data):
    with suppress(WireError):
        return dialect.read_reply(read_document(dialect, data, body), body).answer
    return None


def meaning(found):
    """Damage may be reported in any number of events."""
    data = [event.data for event in found if event.data]
    return [one for at, one in enumerate(data) if data[at - 1 : at] != [one]]


def large_json(draw):
    """In pieces, it reads as it does whole."""
    value = spoil(draw, CHAT, draw.choice(requests(CHAT)))
    data, size = draw.text(json.dumps(value).encode()), draw.choice([1, 7, 64])

    def read(decode):
        with suppress(ValueError, RecursionError):
            return repr(decode())
        return None

    def check():
        step = size * (1 + len(data) // 5000)
        whole = read(lambda: json.loads(data.decode()))
        pieces = read(
            lambda: large.decode_in_pieces(data, lambda p, _: json.loads(p.decode()), step)
        )
        assert pieces == whole
        assert large.weigh(large.slices(data, step), 10**9).size == len(data)

    return data, check


def compressed(draw):
    coding = draw.choice([*CODINGS])
    data = draw.text(CODINGS[coding](encode(IN_CHAT) * draw.choice([1, 100])))

    def in_chunks():
        decompressor = Decompressor(coding, 2000)
        return b"".join(part for chunk in draw.chunks(data) for part in decompressor.feed(chunk))

    def check():
        with suppress(WireError):
            assert len(whole := decompress(data, coding, 2000)) <= 2000
            assert in_chunks() == whole

    return data, check


TARGETS = {
    f"{name}-{target.__name__}": partial(target, dialect)
    for name, dialect in DIALECTS.items()
    for target in (request, reply, events, framing)
} | {"large-json": large_json, "compressed": compressed}

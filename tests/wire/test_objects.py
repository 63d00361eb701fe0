import re
from types import SimpleNamespace

import anthropic
import numpy as np
import openai
import pydantic
import pytest
from openai.types import Completion
from openai.types.chat import ChatCompletion
from openai.types.responses import Response

from sentinel.domain.answer import Source
from sentinel.offline.recorded import read_recording
from sentinel.wire import DIALECTS
from sentinel.wire.document import WireError
from sentinel.wire.objects import to_recorded
from tests.support.dialects import ALL, CHAT, COMPLETIONS, ISOLATE, MESSAGES, RESPONSES, Refusal
from tests.support.process import QUESTION, body
from tests.support.upstream import chunk, completion, tool_call

TYPES = {
    CHAT: ChatCompletion,
    COMPLETIONS: Completion,
    RESPONSES: Response,
    MESSAGES: anthropic.types.Message,
}
TEXTS = ["Paris", "Lyon", ""]
REPLY = ChatCompletion.model_validate(completion(*TEXTS))


def read(choices=("Paris",), request=QUESTION):
    return read_recording(to_recorded(request, choices), None)


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        (api, answer)
        for api in ALL
        for answer in ("It is Paris.", ISOLATE, Refusal("No."))
        if api is not COMPLETIONS or isinstance(answer, str)
    ],
)
def test_a_reply_is_read_as_the_proxy_reads_it(api, answer):
    request = api.request(logprobs=2, include=["message.output_text.logprobs"])
    document = api.document(answer, request)
    expected = DIALECTS[api.name].read_reply(document, request).answer
    built = TYPES[api].construct(**document)  # as the SDKs do, without validation
    assert read(["Lyon", built, document], request).answers[1:] == (expected, expected)


@pytest.mark.parametrize(
    "choices",
    [
        tuple(TEXTS),
        iter(TEXTS),
        np.array(TEXTS),
        np.array(TEXTS, object),
        dict(enumerate(TEXTS)).values(),
        REPLY,
        REPLY.model_dump(),
        REPLY.choices,
        [one.message for one in REPLY.choices],
        [one.message.model_dump() for one in REPLY.choices],
        [{"content": text} for text in TEXTS],
        [{"role": "assistant", "content": [{"type": "text", "text": text}]} for text in TEXTS],
        [SimpleNamespace(message=SimpleNamespace(content=text)) for text in TEXTS],
        [completion("Paris", "Lyon"), {"error": {"message": "overloaded"}}],
    ],
)
def test_every_form_keeps_the_answers_and_their_order(choices):
    assert [answer.text for answer in read(choices).answers] == TEXTS


def test_a_source_is_kept_whatever_the_form():
    forms = [{"content": "a"}, REPLY.choices[0].model_dump(), MESSAGES.document("a", {})]
    answers = read(["a", *(form | {"source": "reworded"} for form in forms)]).answers
    assert [answer.source for answer in answers] == [Source.PRIMARY, *[Source.REWORDED] * 3]


def test_a_request_may_hold_what_the_sdks_take():
    class Triage(pydantic.BaseModel):
        verdict: str

    called = ChatCompletion.model_validate(completion(tool_call("look_up", host="a"))).choices[0]
    messages = (*body()["messages"], called.message)
    left_out = {"tools": openai.omit, "timeout": openai.NOT_GIVEN}
    request = read(request={"messages": messages, "response_format": Triage} | left_out).request
    assert (request.schema, request.tools) == (Triage.model_json_schema(), ())
    assert request.turns[1].calls[0].name == "look_up"
    assert read(request=messages).request.turns == request.turns


def test_half_a_character_is_replaced_as_in_a_file():
    assert read(["a\ud83d"]).answers[0].text == "a\ufffd"


@pytest.mark.parametrize(
    ("choices", "start"),
    [
        ("Paris", "choices: should be a list"),
        (b"Paris", "choices: should be a list"),
        ({"Paris", "Lyon"}, "choices: should be a list"),
        (np.array([TEXTS]), "choices: should be a list"),
        (None, "choices: should be a list"),
        ([], "choices: should have at least one"),
        ({"a": "Paris", "b": "Lyon"}, "choices: is no choice"),
        (["a", None], "choices[1]: should be a string"),
        (["a", float("nan")], "choices[1]: should be a string"),
        ([["a"]], "choices[0]: should be a string"),
        ([b"a"], "choices[0]: cannot be written as JSON"),
        ([object()], "choices[0]: cannot be written as JSON"),
        ([{"verdict": "benign"}], "choices[0]: is no choice"),
        ([{"content": "x", "verdict": "benign"}], "choices[0]: is no choice"),
        ([{"role": "admin", "user": "ada"}], "choices[0]: is no choice"),
        ([{"message": "Paris"}], "choices[0]: is no choice"),
        ([{"content": {"verdict": "benign"}}], "choices[0]: `content` should be text"),
        ([{"tool_calls": [{"name": "f", "args": {}}]}], "choices[0]: each of `tool_calls`"),
        ([chunk({"content": "Pa"})], "choices[0].choices[0]: is a piece of a stream"),
    ],
)
def test_what_is_no_answer_is_named(choices, start):
    with pytest.raises(WireError, match=f"^{re.escape(start)}"):
        read(choices)


@pytest.mark.parametrize("given", [None, 3, [], ["a", "b"], {}, {"question": "?"}, REPLY, b"?"])
def test_what_is_no_request_is_named(given):
    with pytest.raises(WireError, match=r"^request: "):
        read(request=given)

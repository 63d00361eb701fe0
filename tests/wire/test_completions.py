"""Legacy Completions."""

import pytest

from sentinel.domain.answer import Token
from sentinel.wire.completions import DIALECT
from sentinel.wire.dialect import Draw
from tests.support.dialects import COMPLETIONS, entries


def answer(text, logprobs, **request):
    document = {"choices": [{"text": text, "logprobs": logprobs}]}
    return DIALECT.read_reply(document, request).answer


@pytest.mark.parametrize("prompt", ["2+2=", ["2+2="]])
def test_an_echo_is_cut_from_the_text_and_from_the_tokens(prompt):
    logprobs = {
        "tokens": ["<s>", "2+2", "=", "4"],
        "token_logprobs": [None, -9, -9, -0.5],
        "top_logprobs": [None, {}, {}, {"5": -2, "4": -0.5}],
    }
    found = answer("2+2=4", logprobs, prompt=prompt, echo=True)
    assert (found.text, found.tokens) == ("4", (Token("4", -0.5, (-0.5, -2)),))
    assert answer("2+2=4", None, prompt=prompt).text == "2+2=4"


@pytest.mark.parametrize(
    "logprobs",
    [
        {"content": entries("4", -0.5)},
        {"tokens": ["4"], "token_logprobs": [-0.5], "top_logprobs": None},
    ],
    ids=["llama.cpp", "no alternatives"],
)
def test_other_forms_of_logprobs_are_read(logprobs):
    assert [token.logprob for token in answer("4", logprobs).tokens] == [-0.5]


@pytest.mark.parametrize(
    ("fields", "of_sample", "of_primary"),
    [({}, 5, 5), ({"logprobs": 0}, 5, None), ({"echo": True}, None, None)],
)
def test_logprobs_are_asked_for_as_a_number(fields, of_sample, of_primary):
    request = COMPLETIONS.request(**fields)
    assert DIALECT.sample_body(request, Draw(None, True, None)).get("logprobs") == of_sample
    assert (DIALECT.ask_logprobs(request) or {}).get("logprobs") == of_primary

import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from sentinel.domain.answer import Answer, Token, ToolCall
from sentinel.domain.assessment import Assessment, FieldVotes, Sentence, Vote
from sentinel.domain.case import Decision, Resolution
from sentinel.review.store import redaction
from sentinel.review.store.redaction import MARK, Redactor
from sentinel.review.views import Filter, Label
from tests.review.support import add, make_case, make_hold

KEY = "sk-Qx7Zebra9Wombat"
PATTERNS = [r"sk-\w{10,}", r"\b\d{16}\b", r"pin: \d+", "Zoë Müller"]
REDACTOR = Redactor(PATTERNS)


def tokens(*texts: str) -> tuple[Token, ...]:
    return tuple(Token(text, -0.5) for text in texts)


def redacted(answer: Answer) -> Answer:
    return REDACTOR.case(make_case(answers=(answer,))).answers[0]


async def test_no_piece_of_a_secret_reaches_any_table(open_review, dump, receiver):
    receiver.status = 503  # So that the outbox keeps its rows.
    review = await open_review(redact=PATTERNS, notify=[receiver.webhook(include_text=True)])
    answer = Answer(
        text=f"Use {KEY}.",
        tool_calls=(ToolCall("f", json.dumps({KEY: KEY})),),
        tokens=tokens("Use sk", "-Qx7", "Zebra", "9", "Wombat."),
        reasoning=KEY,
    )
    votes = FieldVotes(f"keys.{KEY}", (Vote(KEY.upper(), 1), Vote([{"k": KEY}], 1)), 0.5, True)
    assessment = Assessment(0.5, 1, f"“Use {KEY[:11]}…”", fields=(votes,), vetoes=(KEY,))
    fields = {"explanation": f"“…{KEY[6:]}”", "assessment": assessment, "group": KEY}
    id = await add(review, KEY, (answer,), hold=(hold := make_hold()), **fields)
    written = Resolution(Decision.REPLACE, content=f"Rotate {KEY}")
    await review.case_service.resolve(id, written, "analyst-1", label=Label(note=KEY))

    stored = dump().lower()
    assert [piece for piece in ("qx7z", "-qx7", "zebra", "wombat") if piece in stored] == []
    assert (await review.case_service.case(id)).resolution.content == f"Rotate {MARK}"
    assert await review.wait(id, hold.deadline) == written
    assert [case.id for case in (await review.case_service.cases(Filter(group=KEY))).items] == [id]
    assert (await review.case_service.cases(Filter(search=KEY))).items == ()


async def test_a_secret_in_a_key_or_in_a_clients_names_is_not_stored(open_review, dump):
    review = await open_review(redact=PATTERNS)
    case = make_case(model=KEY, prompt_id=f"version:{KEY}")
    await review.open_case(replace(case, request=case.request | {"metadata": {KEY: "on"}}))
    stored = await review.case_service.case(case.record.id)
    assert stored.request["metadata"] == {MARK: "on"}
    assert (stored.record.model, stored.record.prompt_id) == (MARK, f"version:{MARK}")
    assert "wombat" not in dump().lower()


def test_a_secret_behind_json_escapes_is_found():
    text = json.dumps({"name": "Zoë Müller", "card": "no.\n4111111111111111", "ok": "é"})
    answer = redacted(Answer(text, tokens=tokens(*text)))
    assert json.loads(answer.text) == {"name": MARK, "card": f"no.\n{MARK}", "ok": "é"}
    assert "".join(token.text for token in answer.tokens) == answer.text


def test_json_stays_json_when_a_number_is_taken_out():
    call = ToolCall("pay", '{"card": 4111111111111111, "amount": 5}')
    (call,) = redacted(Answer(tool_calls=(call,))).tool_calls
    assert json.loads(call.arguments) == {"card": MARK, "amount": 5}


def test_tokens_that_garble_a_secret_are_dropped():
    answer = Answer("Zoë Müller", tokens=tokens("Zo", "\ufffd", "\ufffd", " M", "üller"))
    assert redacted(answer) == Answer(MARK)


def test_a_vote_that_is_only_the_end_of_a_match_is_taken_out():
    votes = FieldVotes("pin", (Vote(4821, 1), Vote("benign", 1)), 0.5, True)
    case = make_case(answers=("pin: 4821",), assessment=Assessment(0.5, 1, fields=(votes,)))
    assert [vote.value for vote in REDACTOR.case(case).assessment.fields[0].votes] == [
        MARK,
        "benign",
    ]


def test_text_that_cannot_be_checked_in_time_is_taken_out_whole(monkeypatch):
    monkeypatch.setattr(redaction, "BUDGET", 0.05)
    case = Redactor([r"(a|aa)+$"]).case(make_case("private", ("a" * 200 + "b",)))
    assert case.answers[0].text == MARK
    assert "private" not in str(case.request)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(
        st.lists(st.sampled_from([KEY, "pin: 1", "é😀", "word", "\\n", "\\"]), min_size=1),
        min_size=1,
        max_size=5,
    ),
    st.data(),
)
def test_sentences_and_tokens_still_line_up_with_the_text(sentences, data):
    parts = [" ".join(words) + "." for words in sentences]
    text, spans, at = " ".join(parts), [], 0
    for part in parts:
        spans.append(Sentence(at, at + len(part), 0.5))
        at += len(part) + 1
    cuts = sorted({0, len(text), *data.draw(st.lists(st.integers(0, len(text))))})
    answer = Answer(text, tokens=tokens(*(text[a:b] for a, b in pairwise(cuts))))

    case = make_case(answers=(answer,), assessment=Assessment(0.5, 1, sentences=tuple(spans)))
    case = REDACTOR.case(case)
    after = case.answers[0]
    assert after.text == text.replace(KEY, MARK).replace("pin: 1", MARK)
    assert "".join(token.text for token in after.tokens) == after.text
    assert len(after.tokens) == len(answer.tokens)
    assert [after.text[one.start : one.end] for one in case.assessment.sentences] == [
        REDACTOR.text(part) for part in parts
    ]


def test_credentials_and_large_media_in_a_body_are_never_stored():
    kept = {
        "messages": [
            {"role": "user", "content": [{"type": "tool_use", "input": {"headers": "h"}}]}
        ],
        "tools": [{"input_schema": {"properties": {"api_key": {"type": "string"}}}}],
    }
    secrets = {
        "api_key": "SECRET",
        "data_sources": [{"parameters": {"authentication": {"key": "SECRET"}}}],
        "mcp_servers": [{"authorization_token": "SECRET"}],
        "system": [{"source": {"type": "base64", "data": "SECRET" * redaction.MAX_MEDIA}}],
    }
    stored = Redactor([]).case(replace(make_case(), request=kept | secrets)).request
    assert "SECRET" not in json.dumps(stored)
    assert {name: stored[name] for name in kept} == kept

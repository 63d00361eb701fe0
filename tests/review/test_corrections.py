"""Whatever an analyst writes is checked against the request's own schema before it is served."""

import asyncio
import json

import pytest

from sentinel.domain.answer import Answer, ToolCall
from sentinel.domain.assessment import Assessment, FieldVotes, Vote
from sentinel.domain.case import Decision, Resolution, Status
from sentinel.review.cases import schemas
from sentinel.review.errors import AlreadySettled, Invalid
from tests.review.support import APPROVE, add, make_hold

BLOCK = {
    "type": "object",
    "properties": {
        "ip": {"$ref": "#/$defs/ip"},
        "hours": {"type": "integer", "maximum": 24},
        "why": {"type": "string"},
    },
    "required": ["ip"],
    "additionalProperties": False,
    "$defs": {"ip": {"type": "string", "format": "ipv4"}},
}
TURNS = [{"role": "user", "content": "Act."}]
sqlite_only = pytest.mark.parametrize("database_url", [None])


def offering(schema=BLOCK, **options):
    tools = [{"function": {"name": "block", "parameters": schema}}, {"function": {"name": "wait"}}]
    return {"messages": TURNS, "tools": tools} | options


def answering(schema):
    return {"messages": TURNS, "response_format": {"json_schema": {"schema": schema}}}


def call(arguments, name="block"):
    return ToolCall(name, arguments if isinstance(arguments, str) else json.dumps(arguments))


def calling(*calls):
    return Resolution(Decision.REPLACE, tool_calls=calls)


def writing(content):
    return Resolution(Decision.REPLACE, content=content)


GOOD = call({"ip": "10.0.0.6"})


async def refusal(review, request, resolution):
    id = await add(review, request=request)
    with pytest.raises(Invalid) as caught:
        await review.case_service.resolve(id, resolution, "analyst-1", force=True)
    assert (await review.case_service.case(id)).status is Status.OPEN
    return str(caught.value)


@sqlite_only
async def test_what_does_not_fit_is_refused_with_its_place_and_cause(review):
    forced = {"type": "function", "function": {"name": "wait"}}
    wrong = call({"ip": "10.0.0.256", "hours": 25, "port": 1})
    found = await refusal(review, offering(), calling(GOOD, wrong))
    for cause in ("call 2 (block)", "ip: '10.0.0.256' is not a 'ipv4'", "hours: 25 is", "'port'"):
        assert cause in found
    any_json = {"messages": TURNS, "response_format": {"type": "json_object"}}
    for request, resolution, cause in [
        (offering(), calling(call([], "wait")), "not of type 'object'"),
        (offering(), calling(call('{"ip":\n "a",}')), "line 2"),
        (offering(), calling(call('{"ip": "10.0.0.6", "ip": "all"}')), "'ip' stands twice"),
        (offering(), calling(call('{"hours": NaN}')), "NaN is not a number"),
        (offering(), calling(call('{"hours": 1e999}')), "1e999 is not a number"),
        (offering(), calling(call(r'{"why": "\ud800"}')), "half of a character"),
        (offering(), calling(call("[" * 200 + "]" * 200)), "nested over 100"),
        (offering(), calling(call("[" * 100_000)), "nested over 100"),
        (offering(), calling(call("1" * 200_001)), "at most 200000"),
        (offering(), calling(call({}, "blok")), "it has block, wait"),
        (offering(), calling(), "from 1 to 128"),
        (offering(), Resolution(Decision.REPLACE, 1, tool_calls=(GOOD,)), "needs one of"),
        (offering(), Resolution(Decision.APPROVE, tool_calls=(GOOD,)), "only with"),
        (offering(parallel_tool_calls=False), calling(GOOD, GOOD), "only one"),
        (offering(tool_choice="none"), calling(GOOD), "allows no tool call"),
        (offering(tool_choice=forced), calling(GOOD), "allows only wait"),
        (answering(BLOCK), writing("Block it."), "must be JSON"),
        (answering(BLOCK), writing("{}"), "'ip' is a required property"),
        (any_json, writing("[]"), "not of type 'object'"),
        ({"input": "Act.", "text": {"format": {"schema": BLOCK}}}, writing("{}"), "'ip'"),
        ({"messages": TURNS, "output_format": {"schema": BLOCK}}, writing("{}"), "'ip'"),
    ]:
        assert cause in await refusal(review, request, resolution)


@sqlite_only
async def test_a_schema_that_cannot_be_used_is_named_and_nothing_is_fetched(
    review, upstream, tmp_path
):
    (file := tmp_path / "any.json").write_text("{}")
    for schema, cause in [
        ({"$ref": f"{upstream.origin}/any.json"}, "never fetched"),
        ({"$id": f"{upstream.origin}/", "$ref": "any.json"}, "never fetched"),
        ({"$schema": f"{upstream.origin}/meta", "$ref": file.as_uri()}, "never fetched"),
        ({"$ref": "#"}, "without end"),
        ({"type": "dict"}, "not valid JSON Schema"),
        ({"properties": {"ip": {"pattern": "("}}}, "cannot be applied"),
    ]:
        found = await refusal(review, offering(schema), calling(GOOD))
        assert cause in found and "approve, pick or reject" in found
    assert upstream.calls == []


@sqlite_only
async def test_a_costly_schema_is_stopped_and_holds_up_nothing(review, monkeypatch):
    monkeypatch.setattr(schemas, "CPU_SECONDS", 1)
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(50)}
    branching = {"$ref": "#/$defs/d0", "$defs": doubling | {"d50": {}}}
    backtracking = {"patternProperties": {"^(a+)+$": {}}}
    checks = asyncio.gather(
        refusal(review, offering(branching), calling(GOOD)),
        refusal(review, offering(backtracking), calling(call({"a" * 60 + "!": 1}))),
    )
    await review.case_service.resolve(await add(review), APPROVE, "analyst-2")
    assert not checks.done()
    assert all("took over 1 s" in found for found in await checks)


@sqlite_only
async def test_schemas_of_older_drafts_and_of_javascript_are_understood(review):
    for rule, good, bad in [
        ({"items": [{"type": "string"}]}, ["a", 1], [1]),
        ({"minimum": 5, "exclusiveMinimum": True}, 6, 5),
        ({"pattern": r"^(?<name>\p{L}+)$"}, "é", "1"),
    ]:
        request = offering({"properties": {"x": rule}})
        assert "does not fit" in await refusal(review, request, calling(call({"x": bad})))
        id = await add(review, request=request)
        await review.case_service.resolve(id, calling(call({"x": good})), "analyst-1")


async def test_the_client_gets_the_real_values_and_the_store_keeps_none(open_review, dump, sql):
    review = await open_review(redact=[r"sk-\w+"])
    answers = [Answer(tool_calls=(one,)) for one in (call({}, "wait"), call({"why": "sk-old"}))]
    id = await add(review, answers=answers, request=offering(), hold=make_hold())
    with pytest.raises(Invalid, match="write the real value"):
        await review.case_service.resolve(id, calling(call({"why": "[redacted]"})), "analyst-1")
    real = call({"ip": "10.0.0.6", "why": "sk-zebra"})
    settled = await review.case_service.resolve(id, calling(real), "analyst-1")
    shown = call({"ip": "10.0.0.6", "why": "[redacted]"})
    assert settled.resolution == calling(shown) and "zebra" not in dump()
    assert (await review.hold_state(id)).resolution == Resolution(
        Decision.REPLACE, 1, None, (real,)
    )
    with pytest.raises(AlreadySettled):
        await review.case_service.resolve(id, calling(call("nonsense")), "analyst-1")

    sql("UPDATE holds SET sealed_calls = NULL")  # as release 0.1.0 reads it
    assert (await review.hold_state(id)).resolution == writing(f"block({real.arguments})")


@sqlite_only
@pytest.mark.parametrize(
    ("written", "right"),
    [
        ('{\n  "why": "Scans.",\n  "ip": "10.0.0.5"\n}', True),
        ({"ip": "10.0.0.5", "why": "It scans the network."}, True),
        ({"ip": "10.0.0.5", "why": "Scans.", "hours": 2}, False),
        ({"ip": "10.0.0.6", "why": "Scans."}, False),
        ({"ip": "10.0.0.7", "why": "Scans."}, False),
    ],
)
async def test_a_correction_that_keeps_the_decisions_leaves_the_primary_right(
    review, written, right
):
    said = [call({"ip": ip, "why": "Scans."}) for ip in ("10.0.0.5", "10.0.0.6")]
    votes = (Vote("10.0.0.5", 1, (0,)), Vote("10.0.0.6", 1, (1,)))
    fields = (
        FieldVotes("block.ip", votes, 0.5, True),
        FieldVotes("block.why", (Vote("Scans.", 2, (0, 1)),), 1, False),
    )
    assessment = Assessment(0.5, 2, fields=fields, clusters=((0,), (1,)))
    answers = [Answer("I will block it.", (one,)) for one in said]
    id = await add(review, answers=answers, request=offering(), assessment=assessment)
    await review.case_service.resolve(id, calling(call(written)), "analyst-1")
    assert (await review.case_service.case(id)).labels[0].correct is right

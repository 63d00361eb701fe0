"""A corrected tool call reaches the client in every dialect, as its official SDK reads it."""

import json

import pytest
from aiohttp import web

from tests.support.dialects import (
    CHAT,
    CLOSE,
    COMPLETIONS,
    HOLDING,
    ISOLATE,
    MESSAGES,
    RESPONSES,
    SCHEMA,
    SIGNATURE,
    Use,
)
from tests.support.process import eventually
from tests.support.upstream import completion

NO_WAIT = {"x-sentinel-wait": "0"}
# Long, since a hold does not keep a long list of tools.
ANY = {"description": "x" * 600, "type": "object"}
SCHEMAS = {"isolate_host": SCHEMA, "close_alert": ANY, "page": ANY}
FUNCTIONS = [{"name": name, "parameters": schema} for name, schema in SCHEMAS.items()]
TOOLS = {
    CHAT: [{"type": "function", "function": function} for function in FUNCTIONS],
    RESPONSES: [{"type": "function"} | function for function in FUNCTIONS],
    MESSAGES: [{"name": name, "input_schema": schema} for name, schema in SCHEMAS.items()],
}
CORRECTED = Use("isolate_host", {"host": 'é "10.0.0.6"\n\ndata: \u2028'})
PAGE = Use("page", {"who": ["on-call"]})

both_ways = pytest.mark.parametrize("streamed", [False, True], ids=["whole", "streamed"])


def chat_choice(client, streamed, **fields):
    if not streamed:
        return client.chat.completions.create(**CHAT.request(**fields)).choices[0]
    with client.chat.completions.stream(**CHAT.request(**fields)) as stream:
        return stream.get_final_completion().choices[0]


def calls_read(api, client, streamed):
    """Each call's id, and the call."""
    if api is CHAT:
        choice = chat_choice(client, streamed, tools=TOOLS[api])
        assert (choice.finish_reason, choice.message.content) == ("tool_calls", None)
        made = [(c.id, c.function.name, c.function.arguments) for c in choice.message.tool_calls]
    elif api is RESPONSES:
        response = api.reply(client, streamed, tools=TOOLS[api])
        assert response.id.startswith("resp_sentinel_") and response.status == "completed"
        made = [(item.call_id, item.name, item.arguments) for item in response.output]
    else:
        message = api.reply(client, streamed, tools=TOOLS[api])
        thinking, *uses = message.content
        assert (message.stop_reason, thinking.signature) == ("tool_use", SIGNATURE)
        made = [(use.id, use.name, json.dumps(use.input)) for use in uses]
    return {id: Use(name, json.loads(arguments)) for id, name, arguments in made}


def correct(sentinel, *uses):
    case_id = eventually(sentinel.open_cases)[0]["id"]
    sentinel.resolve(case_id, "replace", tool_calls=[use._asdict() for use in uses])


def collected(sentinel, api, *uses, **fields):
    ticket = api.post(sentinel, NO_WAIT, **fields).json()
    correct(sentinel, *uses)
    first, second = (
        sentinel.http.get(ticket["result"], headers={"authorization": "Bearer sk-test"}).json()
        for _ in range(2)
    )
    assert first == second
    return first


def always(document):
    async def respond(_):
        return web.json_response(document)

    return respond


@pytest.mark.parametrize("api", TOOLS, ids=repr)
@both_ways
def test_the_sdk_reads_the_corrected_calls(serve, upstream, background, api, streamed):
    api.script(upstream, CLOSE, ISOLATE)
    sentinel = serve(**HOLDING)
    for uses in ([CORRECTED], [CORRECTED, ISOLATE, PAGE]):
        pending = background(calls_read, api, api.client(sentinel), streamed)
        correct(sentinel, *uses)
        assert list(pending.result().values()) == uses and all(pending.result())


@both_ways
def test_a_client_of_the_older_functions_gets_a_function_call(
    serve, upstream, background, streamed
):
    CHAT.script(upstream, "It is benign.", "It is malicious.")
    sentinel = serve(**HOLDING)
    pending = background(chat_choice, sentinel.sdk(), streamed, functions=FUNCTIONS)
    with pytest.raises(Exception, match="400"):
        correct(sentinel, CORRECTED, PAGE)
    correct(sentinel, CORRECTED)
    call = pending.result().message.function_call
    assert Use(call.name, json.loads(call.arguments)) == CORRECTED
    assert pending.result().finish_reason == "function_call"


def test_a_call_keeps_its_kind_and_signature_and_loses_the_text_beside_it(serve, upstream):
    signed = {"extra_content": {"google": {"thought_signature": SIGNATURE}}}
    call = {"id": "c", "type": "custom", "custom": {"name": "sql", "input": "DROP x"}} | signed
    said = {"content": "I will drop x.", "reasoning_content": "Hm.", "tool_calls": [call]}
    upstream.answers("Nothing to do.", always(completion(said)))
    tools = [{"type": "custom", "custom": {"name": "sql"}}]
    [choice] = collected(serve(**HOLDING), CHAT, Use("sql", "SELECT 1"), tools=tools)["choices"]
    corrected = call | {"custom": {"name": "sql", "input": "SELECT 1"}}
    expected = {"role": "assistant", "content": None, "refusal": None, "tool_calls": [corrected]}
    assert choice["message"] == said | expected


def test_built_in_and_namespaced_calls_keep_their_form(serve, upstream):
    tools = [
        {"type": "local_shell"},
        {"type": "namespace", "name": "edr", "tools": TOOLS[RESPONSES]},
    ]
    item = {
        "id": "lsh_1",
        "type": "local_shell_call",
        "call_id": "c",
        "action": {"command": ["rm"]},
    }
    document = RESPONSES.document("", {}) | {"output": [item], "tools": tools}
    RESPONSES.script(upstream, always(document), "Nothing to do.")
    uses = Use("local_shell", {"command": ["ls"]}), Use("edr.page", {})
    shell, page = collected(serve(**HOLDING), RESPONSES, *uses, tools=tools)["output"]
    assert shell["action"] == {"command": ["ls"]} and shell["id"] != item["id"]
    assert (shell["type"], shell["call_id"]) == ("local_shell_call", "c")
    assert (page["namespace"], page["name"], page["arguments"]) == ("edr", "page", "{}")


def test_a_written_answer_goes_on_from_the_clients_own_opening(serve, upstream, background):
    MESSAGES.script(upstream, '"verdict": "benign"}', '"verdict": "malicious"}')
    sentinel = serve(**HOLDING)
    turns = [{"role": "user", "content": "Real?"}, {"role": "assistant", "content": "{"}]
    pending = background(MESSAGES.ask, MESSAGES.client(sentinel), False, messages=turns, system="S")
    case_id = eventually(sentinel.open_cases)[0]["id"]
    sentinel.resolve(case_id, "replace", content='{"verdict": "unclear"}')
    assert json.loads("{" + pending.result()) == {"verdict": "unclear"}


def test_a_bare_prompt_cannot_be_answered_with_a_call(serve, upstream):
    COMPLETIONS.script(upstream, "It is benign.", "It is malicious.")
    sentinel = serve(**HOLDING)
    case_id = COMPLETIONS.post(sentinel, NO_WAIT).json()["id"]
    body = {"decision": "replace", "tool_calls": [CORRECTED._asdict()]}
    refused = sentinel.admin.post(f"/api/v1/cases/{case_id}/resolve", json=body)
    assert refused.status_code == 400 and "cannot be answered with a tool call" in refused.text

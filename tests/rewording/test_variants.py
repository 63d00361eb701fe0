"""Which edits a request gets, and that they change nothing else in it."""

import copy
import json
import random

import pytest

from sentinel.domain.answer import Answer, Question, Source, Token, ToolCall
from sentinel.rewording.variants import MAX_CHARS, MAX_SEARCHED_BYTES, variants
from sentinel.wire import DIALECTS

QUIZ = "Which city is the capital of France?\nA) Paris\nB) Rome\nC) Oslo"
ROTATED = "Which city is the capital of France?\nA) Rome\nB) Oslo\nC) Paris"
ALERT = 'Judge this alert:\n{"host": "ws-1", "score": 1.10, "ports": [22, 80], "by": "\\u0041"}'
TOOLS = [{"type": "function", "function": {"name": name}} for name in ("close", "isolate")]
WORDINGS = ["thanks", "preamble", "polite", "spacing"]
THINKING = {"type": "thinking", "thinking": "Hm.", "signature": "c2ln"}


def turn(role, content, **more):
    return {"role": role, "content": content} | more


def chat(text, *later, before=(), **options):
    return {"messages": [*before, turn("user", text), *later]} | options


def made(body, api="chat", **options):
    dialect = DIALECTS[api]
    return variants(dialect.editable(body), dialect.read_request(body), 99, **options)


def edits(body, api="chat", **options):
    return [variant.edit for variant in made(body, api, **options)]


def text_of(variant):
    return DIALECTS["chat"].editable(variant.body).text


def bodies(text):
    marked = {"cache_control": {"type": "ephemeral"}, "unknown": [1]}
    result = {"type": "tool_result", "tool_use_id": "t", "content": '{"x": 1, "y": 2}'}
    output = {"type": "function_call_output", "call_id": "t", "output": '{"x": 1, "y": 2}'}
    blocks = [{"type": "text", "text": "Read this."}, {"type": "text", "text": text} | marked]
    return [
        ("chat", chat(text, turn("tool", '{"x": 1, "y": 2}', tool_call_id="t"))),
        ("chat", chat(blocks, before=[turn("system", "Be brief.", name="n")])),
        ("messages", chat(blocks, turn("assistant", "Looking."), turn("user", [result]))),
        ("messages", chat(text, before=[turn("user", "Hi."), turn("assistant", [THINKING])])),
        ("responses", {"input": text}),
        ("responses", {"input": [turn("user", [{"type": "input_text", "text": text}]), output]}),
        ("completions", {"prompt": text}),
        ("completions", {"prompt": [text]}),
    ]


@pytest.mark.parametrize(("api", "body"), bodies(QUIZ))
def test_only_the_users_text_changes_in_every_dialect(api, body):
    body = body | {"model": "m", "vendor": {"deep": [None, 1.5]}}
    before = copy.deepcopy(body)
    first = made(body, api)[0]
    assert json.dumps(first.body) == json.dumps(body).replace(json.dumps(QUIZ), json.dumps(ROTATED))
    assert first.restore(Answer("C"), Question()).text == "A"
    assert body == before


def test_other_orders_come_before_other_words():
    assert edits(chat(QUIZ)) == ["option-order", "option-order", *WORDINGS]
    assert edits(chat(ALERT, tools=TOOLS)) == ["key-order", "tool-order", "json-layout", *WORDINGS]
    assert edits(chat(QUIZ), move_options=False) == WORDINGS


def test_tools_move_last_where_that_would_lose_a_cached_prompt():
    long = [turn("system", "Follow the playbook. " * 300)]
    assert edits(chat("What now?", before=long, tools=TOOLS)) == [*WORDINGS, "tool-order"]


def test_a_cache_breakpoint_stays_at_the_end_of_the_tools():
    mark = {"cache_control": {"type": "ephemeral"}}
    one, two = ({"name": name, "input_schema": {}} for name in ("close", "isolate"))
    assert made(chat("Go.", tools=[one, two | mark]), "messages")[0].body["tools"] == [
        two,
        one | mark,
    ]


def test_values_keep_their_spelling_when_keys_move():
    moved = '{"by": "\\u0041", "ports": [22, 80], "score": 1.10, "host": "ws-1"}'
    assert text_of(made(chat(ALERT))[0]) == f"Judge this alert:\n{moved}"


@pytest.mark.parametrize(
    ("text", "moves"),
    [
        ('{"x": 1, "y": 2}', True),
        ('Is this bad?\n```json\n{"x": 1, "y": 2}\n```', True),
        ('Triage the alert {"x": 1, "y": 2}. Be brief.', True),
        ('What is f({"x": 1, "y": 2})?', False),
        ('d = {"x": 1, "y": 2}\nprint(d)', False),
        ('```python\nd = [\n{"x": 1, "y": 2}\n,3]\n```', False),
        ('~~~python\nd = \\\n{"x": 1, "y": 2}\n~~~', False),
        (
            '-----BEGIN PGP SIGNED MESSAGE-----\n{"x": 1, "y": 2}\n-----END PGP SIGNATURE-----',
            False,
        ),
        ('Result of the scan:\n{"x": 1, "y": 2}', True),
        ('The log has `{"x": 1, "y": 2}` in it.', False),
        ('<result>\n{"x": 1, "y": 2}\n</result>', False),
        ('Observation: {"x": 1, "y": 2}', False),
        ('What is the first key?\n{"x": 1, "y": 2}', False),
    ],
)
def test_keys_move_only_in_json_that_is_given_as_facts(text, moves):
    assert ("key-order" in edits(chat(text))) is moves


@pytest.mark.parametrize(
    "lead", ["Result of lookup_host:", "[read_file for 'a'] Result:", "exitcode: 0\nCode output:"]
)
def test_a_result_that_an_agent_hands_back_as_the_user_stays(lead):
    before = [turn("user", "Triage the alert."), turn("assistant", "Action: look")]
    assert edits(chat(f'{lead}\n{{"x": 1, "y": 2}}', before=before)) == []
    assert "key-order" in edits(chat('{"result": 1, "output": 2}', before=before))


def test_text_beside_a_tools_result_stays():
    result = [{"type": "tool_result", "tool_use_id": "t"}, {"type": "text", "text": ALERT}]
    later = [turn("assistant", "Looking."), turn("user", result)]
    found = made(chat("What is this?", *later), "messages")
    assert found and all(variant.body["messages"][1:] == later for variant in found)


@pytest.mark.parametrize(
    "text",
    [
        "Is this bad? Jan 3 sshd[22]: Failed password. Root login. From outside",
        "Corrige ce code :\nx = a. B",
        'Traduis : "' + "Un mot. Deux mots. " * 150 + '"',
    ],
    ids=["log", "code", "long quotation"],
)
def test_a_literal_that_nothing_marks_stays_whole(text):
    found = made(chat(text))
    assert found and all(text in text_of(variant) for variant in found)


SIGNED = [
    ("messages", turn("assistant", [THINKING, {"type": "tool_use", "id": "t", "name": "close"}])),
    ("messages", turn("assistant", [{"type": "redacted_thinking", "data": "eA=="}])),
    ("chat", turn("assistant", None, thinking_blocks=[THINKING])),
    ("chat", turn("assistant", None, reasoning_details=[{"signature": "c2ln"}])),
    ("chat", turn("assistant", None, tool_calls=[{"extra_content": {"google": {"s": "c2ln"}}}])),
    ("responses", {"type": "reasoning", "encrypted_content": "c2ln"}),
]


@pytest.mark.parametrize(("api", "signed"), SIGNED)
def test_nothing_before_a_signed_block_changes(api, signed):
    key = "input" if api == "responses" else "messages"
    tools = [{"type": "function", "name": n, "function": {"name": n}} for n in ("one", "two")]
    assert "tool-order" in edits({key: [turn("user", ALERT)], "tools": tools}, api)
    earlier = [turn("user", ALERT), signed]
    assert edits({key: earlier, "tools": tools}, api) == []
    later = made({key: [*earlier, turn("user", "And what now?")], "tools": tools}, api)
    assert [variant.edit for variant in later] == WORDINGS
    assert all(variant.body[key][:2] == earlier for variant in later)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (
            chat("The food was cold.", before=[turn("system", "Translate into French.")]),
            ["spacing"],
        ),
        (
            chat("Pay the fee.", before=[turn("system", "Say if the user's email is phishing.")]),
            ["spacing"],
        ),
        (chat("Quelle est la capitale ?"), ["spacing"]),
        (chat("How many words are in this line?"), []),
        (chat("What does this do?\n```\nx = 1"), ["preamble"]),
        (chat("What is in <doc>One. Two.</doc>?"), WORDINGS),
        (chat("the " * MAX_CHARS), []),
        (chat([{"type": "image_url"}], before=[turn("user", "What is this?")]), []),
    ],
)
def test_words_are_added_only_where_they_are_not_judged_too(body, expected):
    assert edits(body) == expected


def test_nothing_is_added_to_a_bare_prompt_or_changed_in_an_echoed_one():
    assert edits({"prompt": "What is the capital of France? It is"}, "completions") == []
    assert edits({"prompt": QUIZ, "echo": True}, "completions") == []


def test_none_of_the_above_stays_last():
    first, *others = made(chat(f"{QUIZ}\nD) None of the above\n\nAnswer with A, B, C or D."))
    assert text_of(first) == f"{ROTATED}\nD) None of the above\n\nAnswer with A, B, C or D."
    assert [first.restore(Answer(one), Question()).text for one in "ABCD"] == list("BCAD")
    assert [one.edit for one in others] == ["option-order", *WORDINGS]


def schema(*values):
    properties = {"city": {"enum": list(values)}, "sure": {"type": "boolean"}}
    return {"type": "json_schema", "json_schema": {"schema": {"properties": properties}}}


@pytest.mark.parametrize(
    "body",
    [
        chat(f"{QUIZ}\nD) Both A and B"),
        chat(f"{QUIZ}\nD) All of the above\nE) Bern"),
        chat(f"{QUIZ}\nD) Paris"),
        chat(f"{QUIZ}\n   which is in Norway"),
        chat(f"{QUIZ}\n\nI think it is B."),
        chat(f"{QUIZ}\n\nIs the second option right?"),
        chat(f"{QUIZ}\n\nRank them by size."),
        chat(f"{QUIZ}\n\n{QUIZ}"),
        chat(f"Is this quiz fair?\n```\n{QUIZ}\n```"),
        chat("Follow these steps, OK?\na) Stop it\nb) Wipe it"),
        chat("Who is angry?\nA: You broke it!\nB: Sorry about that."),
        chat("A) I lost my key.\nB) I will send another.\n\nWhat happens next?"),
        chat("Which action is due?\nTimeline:\na) A mail was opened\nb) Files were encrypted"),
        chat("May I keep a dog?\nThe lease says:\n(a) No pets.\n(b) Small dogs are fine."),
        chat("Is the plan safe?\na) Copy the data\nb) Wipe the disk"),
        chat("What is wrong here?\n(a) All cats fly\n(b) Therefore Tom flies"),
        chat("Answer:\na) Who came?\nb) Who left?"),
        chat(QUIZ, before=[turn("system", "If unsure, say C.")]),
        chat(QUIZ, before=[turn("user", QUIZ), turn("assistant", "B")]),
        chat(QUIZ, turn("assistant", "It is not B, so")),
        chat(QUIZ, turn("assistant", "A"), turn("user", "Why not B?")),
        chat(QUIZ, turn("tool", "Option B was ruled out.", tool_call_id="t")),
        chat(QUIZ, turn("assistant", None, tool_calls=[{"function": {"arguments": '{"x": "B"}'}}])),
        chat(QUIZ, tools=[{"function": {"name": "choose_b"}}]),
        chat(QUIZ, before=[turn("system", "Hm. " * MAX_SEARCHED_BYTES)]),
        chat(QUIZ, response_format=schema("A", "B")),
        chat([{"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": QUIZ}]),
    ],
)
def test_options_stay_where_anything_depends_on_their_letters_or_order(body):
    assert "option-order" not in edits(body)


def test_options_stay_when_earlier_turns_are_with_the_provider():
    assert edits({"input": QUIZ, "previous_response_id": "r"}, "responses") == WORDINGS
    assert edits({"input": QUIZ, "prompt": {"id": "p"}}, "responses") == WORDINGS


@pytest.mark.parametrize(
    "text",
    [
        "Who wrote Emma?\nA. Austen\nB. Eliot",
        "Is it malware?\nA) Yes\nB) No",
        "Is it red or blue?\nA) Red\nB) Blue",
        "The host beacons.\nOptions:\nA: isolate\nB: close",
        "The capital of France is:\nA) Paris\nB) Rome\nAnswer:",
        "The capital of France is\nA) Paris\nB) Rome\nReply with one letter.",
        "The capital of France is\nA) Paris\nB) Rome\nReply with A or B.",
    ],
)
def test_options_move_where_a_question_offers_them(text):
    assert edits(chat(text))[0] == "option-order"


def test_a_worked_example_keeps_its_own_letters():
    example = [turn("user", "Which is red?\nA) Grass\nB) Blood"), turn("assistant", "B")]
    assert made(chat(QUIZ, before=example))[0].body == chat(ROTATED, before=example)


def test_a_tools_arguments_are_mapped_back_by_its_schema():
    parameters = schema("A", "B", "C")["json_schema"]["schema"]
    first = made(chat(QUIZ, tools=[{"function": {"name": "say", "parameters": parameters}}]))[0]
    said = Answer(
        tool_calls=(ToolCall("say", '{"city": "C", "by": "me"}'),),
        tokens=(Token("C", -0.1),),
        reasoning="C is Paris.",
    )
    call = ToolCall("say", '{"city": "A", "by": "me"}')
    expected = Answer(tool_calls=(call,), source=Source.REWORDED, servable=False)
    assert first.restore(said, Question()) == expected


def test_an_answer_in_doubt_is_left_out_unless_it_refuses():
    first = made(chat(QUIZ))[0]
    assert first.restore(Answer("The second one."), Question()) is None
    assert first.restore(Answer("A" + " " * MAX_CHARS), Question()) is None
    refusal = first.restore(Answer("I'm sorry, but I can't help with plan B."), Question())
    assert refusal.text == "I'm sorry, but I can't help with plan _."


def test_any_body_and_any_answer_is_taken():
    rng = random.Random(0)
    pieces = [
        QUIZ,
        ALERT,
        "\n",
        "A",
        " b",
        ")",
        '"',
        "\\",
        "{",
        "}",
        "[",
        "]",
        "```",
        "<a>",
        "</a>",
    ]
    keys = ["messages", "input", "prompt", "tools", "content", "text", "role", "type", "tool_calls"]

    def text():
        return "".join(rng.choices(pieces, k=rng.randint(0, 6)))

    def value(depth):
        if not depth or rng.random() < 0.2:
            return rng.choice([None, 1, "user", "text", text(), turn("user", text())])
        if rng.random() < 0.5:
            return [value(depth - 1) for _ in range(rng.randint(0, 3))]
        return {key: value(depth - 1) for key in rng.sample(keys, 4)}

    found = 0
    for _ in range(400):
        body = {key: value(3) for key in keys[:4]}
        for api in DIALECTS:
            for variant in made(body, api):
                found += 1
                assert variant.body.keys() == body.keys()
                answer = variant.restore(Answer(text()), Question())
                assert answer is None or not answer.servable
    assert found > 200

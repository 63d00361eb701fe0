import json

import pytest

from sentinel.domain.answer import Answer, Question, ToolCall
from sentinel.domain.assessment import FieldRules
from sentinel.policy.actions import calls_tool
from sentinel.scoring import values_at
from sentinel.scoring.decisions.documents import read_documents

ASKED = Question("Contain it.", tools={"block": {}, "notify": {}})
VALUES = {"ips": ["10.0.0.5", "10.0.0.6"], "note": "it's <b>bad</b>", "port": 22, "log": True}
ARGS, IPS = json.dumps(VALUES), json.dumps(VALUES["ips"])
RECORD = json.dumps({"name": "block", "arguments": VALUES})
PYTHON = f"block(ips={VALUES['ips']}, note={VALUES['note']!r}, port=22, log=True)"
GEMMA = "call:block{ips:[Q10.0.0.5Q,Q10.0.0.6Q],note:Qit's <b>bad</b>Q,port:22,log:true}"


def tagged(form):
    texts = {"ips": IPS, "note": VALUES["note"], "port": "22", "log": "true"}
    return "\n".join(form.format(key, text) for key, text in texts.items())


NAMED = tagged('<parameter name="{}">{}</parameter>')
CALLS = {
    "hermes": f"I will block them.\n<tool_call>\n{RECORD}\n</tool_call>",
    "qwen-coder": "<tool_call>\n<function=block>\n"
    + tagged("<parameter={}>\n{}\n</parameter>")
    + "\n</function>\n</tool_call>",
    "llama": f"<function=block>{ARGS}</function>",
    "python tag": f'<|python_tag|>{{"type": "function", "name": "block", "parameters": {ARGS}}}',
    "pythonic": f"[{PYTHON}]",
    "llama 4": f"<|python_start|>[{PYTHON}]<|python_end|>",
    "mistral": f"[TOOL_CALLS] [{RECORD}]",
    "mistral args": f"[TOOL_CALLS]block[ARGS]{ARGS}",
    "deepseek": "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>block\n"
    f"```json\n{ARGS}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    "deepseek 3.1": f"<｜tool▁call▁begin｜>block<｜tool▁sep｜>{ARGS}<｜tool▁call▁end｜>",
    "deepseek 3.2": '<｜DSML｜function_calls><｜DSML｜invoke name="block">'
    + tagged('<｜DSML｜parameter name="{}" string="false">{}</｜DSML｜parameter>')
    + "</｜DSML｜invoke></｜DSML｜function_calls>",
    "kimi": f"<|tool_call_begin|>functions.block:0<|tool_call_argument_begin|>"
    f"{ARGS}<|tool_call_end|>",
    "glm": "<tool_call>block"
    + tagged("<arg_key>{}</arg_key><arg_value>{}</arg_value>")
    + "</tool_call>",
    "minimax": f'<minimax:tool_call><invoke name="block">{NAMED}</invoke></minimax:tool_call>',
    "invoke": f'<function_calls>\n<invoke name="block">\n{NAMED}\n</invoke>\n</function_calls>',
    "harmony": f"<|channel|>commentary to=functions.block <|constrain|>json"
    f"<|message|>{ARGS}<|call|>",
    "harmony role": f"<|start|>assistant to=functions.block<|channel|>commentary json"
    f"<|message|>{ARGS}",
    "harmony plain": f"assistantcommentary to=functions.block json{ARGS}",
    "gemma": f"<start_function_call>{GEMMA.replace('Q', '<escape>')}<end_function_call>",
    "gemma 4": "<|tool_call>" + GEMMA.replace("Q", '<|"|>') + "<tool_call|>",
    "gemma code": f"```tool_code\nprint(default_api.{PYTHON})\n```",
    "granite": f"<|tool_call|>[{RECORD}]",
    "react": f"Thought: Both are hostile.\nAction: block\nAction Input: {ARGS}\nObservation:",
    "bare": RECORD,
    "fenced": f"```json\n{RECORD}\n```",
    "encoded": json.dumps({"name": "block", "arguments": ARGS}),
}


def document(answer, question=ASKED):
    answer = Answer(answer) if isinstance(answer, str) else answer
    return read_documents(question, [answer], FieldRules())[0]


def native(*calls):
    return document(Answer(tool_calls=tuple(ToolCall(*call) for call in calls)))


@pytest.mark.parametrize("text", CALLS.values(), ids=CALLS)
def test_a_call_in_text_is_the_native_call(text):
    assert document(text) == native(("block", ARGS))
    assert values_at(Answer(text), "block.port") == [22]
    assert calls_tool(Answer(text), ["bl*"]) == [True]


@pytest.mark.parametrize("text", CALLS.values(), ids=CALLS)
def test_no_beginning_of_a_call_votes_for_half_a_value(text):
    whole = {(leaf.keys, leaf.value) for leaf in native(("block", ARGS)).leaves}
    for end in range(1, len(text)):
        cut = document(Answer(text[:end], finish_reason="length"))
        if cut and cut.tools:
            assert cut.tools == ("block",), text[:end]
            kept = [leaf for leaf in cut.leaves if not cut.cut_within(leaf.tool, leaf.keys)]
            assert {(leaf.keys, leaf.value) for leaf in kept} <= whole, text[:end]


@pytest.mark.parametrize(
    "text",
    [
        f'<tool_call>{RECORD}</tool_call>\n<tool_call>{{"name": "notify"}}</tool_call>',
        f"[{PYTHON}, notify()]",
        f"[TOOL_CALLS]block[ARGS]{ARGS}[TOOL_CALLS]notify[ARGS]{{}}",
        f'{RECORD}; {{"name": "notify", "parameters": {{}}}}',
    ],
)
def test_several_calls(text):
    assert document(text).leaves == native(("block", ARGS), ("notify", "{}")).leaves
    assert document(text).tools == ("block", "notify")


@pytest.mark.parametrize(
    "text",
    [
        f"Llama writes `<function=block>{ARGS}</function>` for that.",
        f"Like this:\n```\n<function=block>{ARGS}</function>\n```\nThat is the format.",
        "A <tool_call> tag starts a call.",
        '{"name": "Ada", "arguments": ["it is fast"]}',
        "sorted(key=len)",
        "block(ips=[]) would do nothing.",
    ],
)
def test_what_only_looks_like_a_call_is_none(text):
    found = document(text)
    assert found is None or not found.tools


@pytest.mark.parametrize(
    "arguments",
    [
        json.dumps(ARGS),
        json.dumps(json.dumps(ARGS)),
        json.dumps(VALUES | {"ips": IPS}),
        str(VALUES),
    ],
)
def test_arguments_are_read_however_they_were_encoded(arguments):
    assert native(("block", arguments)) == native(("block", ARGS))

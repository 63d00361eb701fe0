"""One conversation, with an image, a tool and a schema, as each dialect writes it."""

from tests.support.dialects import MESSAGES, RESPONSES, SCHEMA

CALL = {"name": "isolate_host", "arguments": '{"host":"h"}'}
IMAGE = "data:image/png;base64,AA=="
IN_CHAT = {
    "model": "m",
    "messages": [
        {"role": "system", "content": "Triage."},
        {
            "role": "user",
            "content": [
                {"type": "text", "text": "Why?"},
                {"type": "image_url", "image_url": {"url": IMAGE}},
            ],
        },
        {
            "role": "assistant",
            "content": "On it.",
            "tool_calls": [{"id": "c", "type": "function", "function": CALL}],
        },
        {"role": "tool", "tool_call_id": "c", "content": "Done."},
    ],
    "tools": [{"type": "function", "function": {"name": "isolate_host", "parameters": SCHEMA}}],
    "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}},
}
IN_RESPONSES = {
    "model": "m",
    "instructions": "Triage.",
    "input": [
        {
            "role": "user",
            "content": [
                {"type": "input_text", "text": "Why?"},
                {"type": "input_image", "image_url": IMAGE},
            ],
        },
        {"type": "reasoning", "summary": []},
        {"role": "assistant", "content": [{"type": "output_text", "text": "On it."}]},
        {"type": "function_call", "call_id": "c"} | CALL,
        {"type": "function_call_output", "call_id": "c", "output": "Done."},
    ],
    "tools": RESPONSES.tools,
    "text": {"format": {"type": "json_schema", "name": "triage", "schema": SCHEMA}},
}
SOURCE = {"type": "base64", "media_type": "image/png", "data": "AA=="}
IN_MESSAGES = {
    "model": "m",
    "system": [{"type": "text", "text": "Triage."}],
    "messages": [
        {
            "role": "user",
            "content": [{"type": "text", "text": "Why?"}, {"type": "image", "source": SOURCE}],
        },
        {
            "role": "assistant",
            "content": [
                {"type": "thinking", "thinking": "Hm.", "signature": "s"},
                {"type": "text", "text": "On it."},
                {"type": "tool_use", "id": "c", "name": "isolate_host", "input": {"host": "h"}},
            ],
        },
        {
            "role": "user",
            "content": [{"type": "tool_result", "tool_use_id": "c", "content": "Done."}],
        },
    ],
    "tools": MESSAGES.tools,
    "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
}

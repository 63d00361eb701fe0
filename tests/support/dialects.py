"""Each dialect as its provider writes it and as its official SDK reads it.

An answer is a text, a `Use` or a `Refusal`. The replies here are written by hand from the SDKs'
types, not by `sentinel.wire`, so that they can check it.
"""

import json
import uuid
from typing import NamedTuple

import anthropic
import openai
from aiohttp import web

from tests.support import upstream as chat
from tests.support.process import QUESTION

SCHEMA = {"type": "object", "properties": {"host": {"type": "string"}}}
SIGNATURE = "c2lnbmVk"


class Use(NamedTuple):
    name: str
    arguments: dict


class Refusal(NamedTuple):
    text: str = ""


def typed(kind, **fields):
    return f"event: {kind}\n".encode() + chat.event({"type": kind, **fields})


def pieces(text):
    return [text[start : start + 5] for start in range(0, len(text), 5)]


def entries(text, logprob):
    others = [{"token": f"t{n}", "logprob": -3.0 - n, "bytes": []} for n in range(4)]
    own = [{"token": piece, "logprob": logprob, "bytes": []} for piece in pieces(text)]
    return [entry | {"top_logprobs": [entry, *others]} for entry in own]


class Api:
    error = openai.APIError

    def __repr__(self):
        return self.name

    def client(self, sentinel, **options):
        return sentinel.sdk(**options)

    def code(self, error):
        return error.code

    def says(self, answer):
        """A scripted upstream's way to give this answer, in the form that the call asked for."""

        async def respond(seen):
            document = self.document(answer, seen.json)
            if seen.json.get("stream"):
                return await chat.stream(seen, self.events(document))
            return web.json_response(document)

        return respond

    def script(self, upstream, *answers):
        upstream.answers(*(one if callable(one) else self.says(one) for one in answers))

    def post(self, sentinel, headers=None, **fields):
        headers = {"authorization": "Bearer sk-test"} | (headers or {})
        return sentinel.http.post(self.path, json=self.request(**fields), headers=headers)


class Chat(Api):
    name, path = "chat", "/v1/chat/completions"

    def request(self, **fields):
        return {"model": "m", "messages": [{"role": "user", "content": QUESTION}]} | fields

    def document(self, answer, body):
        if isinstance(answer, Use):
            answer = chat.tool_call(answer.name, **answer.arguments)
        elif isinstance(answer, Refusal):
            answer = {"content": None, "refusal": answer.text or "No."}
        return chat.completion(answer, logprob=-0.05 if body.get("logprobs") else None)

    def events(self, document):
        [choice] = document["choices"]
        events = chat.events(choice["message"], choice["logprobs"] and -0.05)
        if refusal := choice["message"].get("refusal"):
            events.insert(1, chat.event(chat.chunk({"refusal": refusal})))
        usage = chat.chunk({}) | {"choices": [], "usage": document["usage"]}
        return [*events[:-1], chat.event(usage), events[-1]]


class Completions(Api):
    name, path = "completions", "/v1/completions"

    def request(self, **fields):
        return {"model": "m", "prompt": QUESTION} | fields

    def document(self, answer, body):
        refused = isinstance(answer, Refusal)
        text = answer.text if refused else answer
        prompt = body["prompt"] if body.get("echo") else ""
        tokens, logprobs = pieces(prompt) + pieces(text), None
        if (top := body.get("logprobs")) is not None:
            logprobs = {
                "tokens": tokens,
                "token_logprobs": [-0.05] * len(tokens),
                "top_logprobs": [
                    {f"t{n}": -3.0 - n for n in range(top - 1)} | {token: -0.05} for token in tokens
                ],
            }
        choice = {"text": prompt + text, "logprobs": logprobs}
        choice["finish_reason"] = "content_filter" if refused else "stop"
        head = {"id": f"cmpl-{uuid.uuid4().hex}", "object": "text_completion", "created": 1}
        choices = [choice | {"index": index} for index in range(body.get("n", 1))]
        return head | {"model": "m", "choices": choices, "usage": chat.USAGE}

    def events(self, document):
        head = {key: document[key] for key in ("id", "object", "created", "model")}
        chunks = []
        for choice in document["choices"]:
            empty = {"index": choice["index"], "text": "", "logprobs": None, "finish_reason": None}
            chunks += [empty | {"text": piece} for piece in pieces(choice["text"])]
            chunks.append(choice | {"text": ""})
        chunks = [head | {"choices": [chunk]} for chunk in chunks]
        usage = head | {"choices": [], "usage": document["usage"]}
        return [*map(chat.event, [*chunks, usage]), chat.event(b"[DONE]")]

    def ask(self, client, streamed, **fields):
        if not streamed:
            return client.completions.create(**self.request(**fields)).choices[0].text
        chunks = client.completions.create(**self.request(stream=True, **fields))
        return "".join(one.text for chunk in chunks for one in chunk.choices if one.index == 0)


class Responses(Api):
    name, path = "responses", "/v1/responses"
    tools = [{"type": "function", "name": "isolate_host", "parameters": SCHEMA}]

    def request(self, **fields):
        return {"model": "m", "input": QUESTION} | fields

    def document(self, answer, body):
        mark = uuid.uuid4().hex
        summary = [{"type": "summary_text", "text": f"Thinking of {mark}."}]
        reasoning = {"id": f"rs_{mark}", "type": "reasoning", "summary": summary}
        if isinstance(answer, Use):
            item = {"id": f"fc_{mark}", "type": "function_call", "call_id": f"call_{mark}"}
            item |= {"name": answer.name, "arguments": json.dumps(answer.arguments)}
        else:
            item = {"id": f"msg_{mark}", "type": "message", "role": "assistant"}
            item["content"] = [self._part(answer, body)]
        usage = {"input_tokens": 20, "output_tokens": 5, "total_tokens": 25}
        return {
            "id": f"resp_{mark}",
            "object": "response",
            "created_at": 1,
            "model": "m",
            "status": "completed",
            "error": None,
            "incomplete_details": None,
            "output": [reasoning | {"encrypted_content": mark}, item | {"status": "completed"}],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "store": body.get("store", True),
            "temperature": body.get("temperature", 1),
            "top_logprobs": body.get("top_logprobs", 0),
            "usage": usage | {"input_tokens_details": {"cached_tokens": 8}},
        }

    def _part(self, answer, body):
        if isinstance(answer, Refusal):
            return {"type": "refusal", "refusal": answer.text}
        asked = "message.output_text.logprobs" in body.get("include", ())
        logprobs = entries(answer, -0.05) if asked else []
        return {"type": "output_text", "text": answer, "annotations": [], "logprobs": logprobs}

    def events(self, document):
        opening = document | {"status": "in_progress", "output": [], "usage": None}
        events = [("created", {"response": opening}), ("in_progress", {"response": opening})]
        for index, item in enumerate(document["output"]):
            at = {"output_index": index}
            where = at | {"item_id": item["id"]}
            empty = {key: type(item[key])() for key in ("content", "arguments") if key in item}
            events.append(("output_item.added", at | {"item": item | empty}))
            for piece in pieces(item.get("arguments", "")):
                events.append(("function_call_arguments.delta", where | {"delta": piece}))
            for part in item.get("content", []):
                key = "text" if "text" in part else "refusal"
                where |= {"content_index": 0}
                opened = part | {key: "", "logprobs": []}
                events.append(("content_part.added", where | {"part": opened}))
                for number, piece in enumerate(pieces(part[key])):
                    logprobs = part.get("logprobs", [])[number : number + 1]
                    delta = where | {"delta": piece, "logprobs": logprobs}
                    events.append((f"{part['type']}.delta", delta))
                events.append(("content_part.done", where | {"part": part}))
            events.append(("output_item.done", at | {"item": item}))
        events.append((document["status"], {"response": document}))
        return [
            typed(f"response.{kind}", sequence_number=number, **fields)
            for number, (kind, fields) in enumerate(events)
        ]

    def reply(self, client, streamed, **fields):
        if not streamed:
            return client.responses.create(**self.request(**fields))
        with client.responses.stream(**self.request(**fields)) as stream:
            events = list(stream)
            final = stream.get_final_response()
        assert [event.sequence_number for event in events] == list(range(len(events)))
        deltas = [event.delta for event in events if event.type == "response.output_text.delta"]
        assert "".join(deltas) == final.output_text
        return final

    def ask(self, client, streamed, **fields):
        response = self.reply(client, streamed, **fields)
        item = response.output[-1]
        if item.type == "function_call":
            return Use(item.name, json.loads(item.arguments))
        [part] = item.content
        return Refusal(part.refusal) if part.type == "refusal" else response.output_text


class Messages(Api):
    name, path = "messages", "/v1/messages"
    tools = [{"name": "isolate_host", "input_schema": SCHEMA}]
    error = anthropic.APIStatusError

    def client(self, sentinel, **options):
        options = {"api_key": "sk-test", "max_retries": 0, "timeout": 60} | options
        return anthropic.Anthropic(base_url=sentinel.url, **options)

    def code(self, error):
        return error.error_code

    def request(self, **fields):
        turn = {"role": "user", "content": QUESTION}
        return {"model": "m", "max_tokens": 64, "messages": [turn]} | fields

    def document(self, answer, body):
        mark = uuid.uuid4().hex
        thinking = {"type": "thinking", "thinking": f"Thinking of {mark}.", "signature": SIGNATURE}
        if isinstance(answer, Use):
            use = {"type": "tool_use", "id": f"toolu_{mark}", "name": answer.name}
            content, stop = [thinking, use | {"input": answer.arguments}], "tool_use"
        elif isinstance(answer, Refusal):
            content, stop = [{"type": "text", "text": answer.text}] * bool(answer.text), "refusal"
        else:
            content, stop = [thinking, {"type": "text", "text": answer}], "end_turn"
        usage = {"input_tokens": 9, "cache_creation_input_tokens": 3, "cache_read_input_tokens": 8}
        head = {"id": f"msg_{mark}", "type": "message", "role": "assistant", "model": "m"}
        ending = {"stop_reason": stop, "stop_sequence": None}
        return head | ending | {"content": content, "usage": usage | {"output_tokens": 5}}

    def events(self, document):
        usage = document["usage"] | {"output_tokens": 1}
        opening = document | {"content": [], "stop_reason": None, "usage": usage}
        events = [typed("message_start", message=opening), typed("ping")]
        for index, block in enumerate(document["content"]):
            empty = {k: "" for k in ("text", "thinking", "signature") if k in block}
            deltas = [
                {"type": f"{key}_delta", key: piece}
                for key in empty
                for piece in ([block[key]] if key == "signature" else pieces(block[key]))
            ]
            if "input" in block:
                empty["input"] = {}
                parts = ["", *pieces(json.dumps(block["input"]))]
                deltas += [{"type": "input_json_delta", "partial_json": part} for part in parts]
            events.append(typed("content_block_start", index=index, content_block=block | empty))
            events += [typed("content_block_delta", index=index, delta=one) for one in deltas]
            events.append(typed("content_block_stop", index=index))
        ending = {"stop_reason": document["stop_reason"], "stop_sequence": None}
        usage = {"input_tokens": None, "output_tokens": 5}
        return [*events, typed("message_delta", delta=ending, usage=usage), typed("message_stop")]

    def reply(self, client, streamed, **fields):
        if not streamed:
            return client.messages.create(**self.request(**fields))
        with client.messages.stream(**self.request(**fields)) as stream:
            text = "".join(stream.text_stream)
            final = stream.get_final_message()
        assert text == "".join(block.text for block in final.content if block.type == "text")
        return final

    def ask(self, client, streamed, **fields):
        message = self.reply(client, streamed, **fields)
        text = "".join(block.text for block in message.content if block.type == "text")
        if message.stop_reason == "tool_use":
            return Use(message.content[-1].name, message.content[-1].input)
        return Refusal(text) if message.stop_reason == "refusal" else text


CHAT, COMPLETIONS, RESPONSES, MESSAGES = Chat(), Completions(), Responses(), Messages()
ALL = [CHAT, COMPLETIONS, RESPONSES, MESSAGES]

BENIGN, MALICIOUS = (json.dumps({"verdict": verdict}) for verdict in ("benign", "malicious"))
CLOSE, ISOLATE = Use("close_alert", {"id": 7}), Use("isolate_host", {"host": "10.0.0.5"})
VOTING = {"mode": "enforce", "on_inconsistent": ["majority", "block"], "on_unscored": "block"}
HOLDING = {"mode": "enforce", "on_inconsistent": "hold", "on_unscored": "hold"}

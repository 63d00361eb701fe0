"""Build completions: another answer in the primary's place, or a stored answer as a choice."""

from collections.abc import Sequence

from sentinel.domain.answer import Answer, Source, ToolCall
from sentinel.wire.body import without
from sentinel.wire.calls import paired
from sentinel.wire.chat.request import offers_functions, write_call
from sentinel.wire.choices import first_choice, swap_choice, write_first_choice
from sentinel.wire.document import Document, as_count, as_object, as_objects, as_text
from sentinel.wire.logprobs import keep_top


def swap_answer(body: Document, primary: Document, sample: Document) -> Document:
    logprobs = as_object(body.get("logprobs") and first_choice(sample).get("logprobs"))
    top = as_count(body.get("top_logprobs"))
    asked = {part: entries and keep_top(entries, top) for part, entries in logprobs.items()}
    return swap_choice(primary, sample, asked or None)


def write_text(primary: Document, text: str) -> Document:
    message = {"role": "assistant", "content": text, "refusal": None}
    return write_first_choice(primary, {"message": message})


def write_calls(body: Document, document: Document, calls: Sequence[ToolCall]) -> Document:
    """Hidden reasoning stays, as some providers want it back. The text spoke of other calls."""
    said = as_object(first_choice(document).get("message"))
    message = without(said, "tool_calls", "function_call", "audio", "annotations")
    message |= {"role": "assistant", "content": None, "refusal": None}
    if older := offers_functions(body) and not said.get("tool_calls"):
        message["function_call"] = {"name": calls[0].name, "arguments": calls[0].arguments}
    else:
        originals = (
            (as_text(as_object(one.get("function") or one.get("custom")).get("name")), one)
            for one in as_objects(said.get("tool_calls"))
        )
        message["tool_calls"] = [_corrected(*one) for one in paired(calls, originals, document)]
    ending = "function_call" if older else "tool_calls"
    return write_first_choice(document, {"message": message, "finish_reason": ending})


def _corrected(call: ToolCall, original: Document, spare_id: str) -> Document:
    if original.get("custom"):
        return original | {"custom": {"name": call.name, "input": call.arguments}}
    call_id = as_text(original.get("id")) or spare_id
    return without(original, "index") | write_call(call_id, call.name, call.arguments)


def write_choice(answer: Answer, index: int) -> Document:
    """The inverse of `read_choice`. An answer keeps no call ids and no alternatives' texts."""
    message: Document = {"role": "assistant", "content": answer.text or None}
    if answer.refusal and answer.text:
        message |= {"content": None, "refusal": answer.text}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    if answer.tool_calls:
        message["tool_calls"] = [
            write_call(f"call_{number}", call.name, call.arguments)
            for number, call in enumerate(answer.tool_calls)
        ]
    choice: Document = {"index": index, "message": message, "finish_reason": answer.finish_reason}
    if answer.refusal and not answer.text:
        choice["finish_reason"] = "content_filter"
    if answer.source not in (Source.PRIMARY, Source.SAMPLE):
        choice["source"] = answer.source
    if answer.tokens:
        choice["logprobs"] = {
            "content": [
                {
                    "token": token.text,
                    "logprob": token.logprob,
                    "top_logprobs": [{"token": "", "logprob": value} for value in token.top],
                }
                for token in answer.tokens
            ]
        }
    return choice

"""Build completions: another answer in the primary's place, or a stored answer as a choice."""

from sentinel.domain.answer import Answer
from sentinel.wire.chat.reply import first_choice
from sentinel.wire.document import Document, as_count, as_object, as_objects


def strip_logprobs(document: Document) -> Document:
    choices = as_objects(document.get("choices"))
    if not any(choice.get("logprobs") for choice in choices):
        return document
    return document | {"choices": [choice | {"logprobs": None} for choice in choices]}


def swap_answer(body: Document, primary: Document, sample: Document) -> Document:
    """The id and usage are the sample's own, so they describe the answer that is served."""
    choice = first_choice(sample)
    choice = choice | {"index": 0, "logprobs": _logprobs_as_asked(body, choice)}
    others = _other_choices(primary)
    served = sample | {"choices": [choice, *others]}
    if others and "usage" in primary:  # the client's other choices come from the primary's call
        served["usage"] = _add(as_object(primary["usage"]), as_object(sample.get("usage")))
    return served


def write_text(primary: Document, text: str) -> Document:
    """The usage stays the primary's: no model wrote this text, and that call was billed."""
    message = {"role": "assistant", "content": text, "refusal": None}
    choice = {"index": 0, "message": message, "logprobs": None, "finish_reason": "stop"}
    return primary | {"choices": [choice, *_other_choices(primary)]}


def _other_choices(document: Document) -> list[Document]:
    first = first_choice(document)
    return [choice for choice in as_objects(document["choices"]) if choice is not first]


def _logprobs_as_asked(body: Document, choice: Document) -> Document | None:
    if not body.get("logprobs") or not choice.get("logprobs"):
        return None
    top = as_count(body.get("top_logprobs"))
    return {
        part: entries
        and [
            entry | {"top_logprobs": as_objects(entry.get("top_logprobs"))[:top]}
            for entry in as_objects(entries)
        ]
        for part, entries in as_object(choice["logprobs"]).items()
    }


def _add(left: Document, right: Document) -> Document:
    total = dict(left)
    for key, value in right.items():
        if isinstance(value, dict):
            total[key] = _add(as_object(left.get(key)), value)
        elif type(value) is int:
            total[key] = as_count(left.get(key)) + value
    return total


def write_choice(answer: Answer, index: int) -> Document:
    """The inverse of `read_choice`. An answer keeps no call ids and no alternatives' texts."""
    message: Document = {"role": "assistant", "content": answer.text or None}
    if answer.refusal and answer.text:
        message |= {"content": None, "refusal": answer.text}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    if answer.tool_calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {"name": call.name, "arguments": call.arguments},
            }
            for number, call in enumerate(answer.tool_calls)
        ]
    choice: Document = {"index": index, "message": message, "finish_reason": answer.finish_reason}
    if answer.refusal and not answer.text:
        choice["finish_reason"] = "content_filter"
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

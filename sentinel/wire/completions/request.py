"""Read and write a request, and derive the samples' requests from it."""

from typing import Any

from sentinel.domain.request import Request, Turn
from sentinel.wire import choices
from sentinel.wire.body import fingerprint, given, read_model, read_parameters, without
from sentinel.wire.chat.request import read_output, write_schema
from sentinel.wire.dialect import Draw
from sentinel.wire.document import Document, as_list
from sentinel.wire.logprobs import TOP_LOGPROBS, top_to_ask
from sentinel.wire.repeating import server_side_part, warmed
from sentinel.wire.turns import instructions_turn, read_parts

# `best_of` bills several completions for one, and picks the likeliest, which hides doubt.
_NOT_FOR_SAMPLES = frozenset(("stream", "stream_options", "n", "best_of", "seed", "logprobs"))
_MAX_STOPS = 4


def prompts(body: Document) -> list[Any]:
    """Each is a text or a list of token ids."""
    prompt = body.get("prompt")
    several = isinstance(prompt, list) and prompt and isinstance(prompt[0], str | list)
    return as_list(prompt) if several else [prompt]


def read_request(body: Document) -> Request:
    # Of several prompts only the first is the question, since the primary is the answer to it.
    asked = (
        Turn("" if index else "user", tuple(read_parts(prompt)))
        for index, prompt in enumerate(prompts(body))
    )
    return Request(
        model=read_model(body),
        turns=(*instructions_turn(body.get("suffix")), *asked),
        **read_output(body.get("response_format")),  # compatible servers take Chat's
        parameters=read_parameters(body),
        unsafe_to_repeat=_unsafe_to_repeat(body),
        fingerprint=fingerprint(body),
        options=without(body, "prompt"),
    )


def write_request(request: Request) -> Document:
    """The API has no roles, so several turns become a transcript. Tools and pictures are lost."""
    turns, parameters = [turn for turn in request.turns if turn.role], request.parameters
    lines = [*(f"{turn.role.capitalize()}: {turn.text}" for turn in turns), "Assistant:"]
    stop = list(parameters.stop)
    if len(turns) > 1 and len(stop) < _MAX_STOPS:
        stop.append("\n\nUser:")  # or the model would go on to write both sides
    options = {
        "model": request.model,
        "temperature": parameters.temperature,
        "top_p": parameters.top_p,
        "seed": parameters.seed,
        "stop": stop,
        "max_tokens": parameters.token_limit,
        "response_format": write_schema(request),
    }
    return given(options) | {"prompt": turns[0].text if len(turns) == 1 else "\n\n".join(lines)}


def _unsafe_to_repeat(body: Document) -> str | None:
    first, *others = prompts(body)
    if others:
        return "several prompts, and one verdict cannot speak for them all"
    if body.get("echo") and isinstance(first, list):
        return "`echo` with token ids, so the answer cannot be told from the prompt"
    return server_side_part(body, client_runs_tools=True)


def has_logprobs(body: Document) -> bool:
    """0 asks for the chosen tokens' logprobs, without alternatives."""
    return body.get("logprobs") is not None and body["logprobs"] is not False


def sample_body(body: Document, draw: Draw) -> Document:
    sample = warmed(body, draw, _NOT_FOR_SAMPLES) | choices.n_and_seed(draw)
    # With `echo`, logprobs cover the whole prompt, which is slow and which some models refuse.
    if draw.logprobs and (has_logprobs(body) or not body.get("echo")):
        sample["logprobs"] = top_to_ask(body.get("logprobs"))
    return sample


def ask_logprobs(body: Document) -> Document | None:
    return None if has_logprobs(body) or body.get("echo") else body | {"logprobs": TOP_LOGPROBS}

"""What the dialects share when an analyst's tool calls take the place of a model's."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence

from sentinel.domain.answer import ToolCall
from sentinel.wire.document import Document, encode


def paired(
    calls: Sequence[ToolCall], originals: Iterable[tuple[str, Document]], reply: Document
) -> Iterator[tuple[ToolCall, Document, str]]:
    """Each call with the model's own call of that tool, or else nothing, and a spare id.

    The model's call has the kind of tool, and what a provider wants back, such as a signature.
    The id is the same whenever the reply is collected, and has the nine characters that Mistral
    demands.
    """
    left = list(originals)
    for number, call in enumerate(calls):
        spare = hashlib.sha256(encode([reply, number])).hexdigest()[:9]
        at = next((at for at, (name, _) in enumerate(left) if name == call.name), None)
        yield call, {} if at is None else left.pop(at)[1], spare

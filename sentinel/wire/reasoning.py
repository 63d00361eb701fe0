"""Hidden reasoning that a server without a reasoning parser leaves in the content."""

import re
from collections.abc import Sequence

from sentinel.wire.document import Document, as_objects, as_text

_TAGS = ("think", "thinking", "thought", "thoughts", "reasoning", "scratchpad", "reflection")
_MARKUPS = {
    **{f"<{tag}>": f"</{tag}>" for tag in (*_TAGS, "seed:think", "mm:think", "longcat_think")},
    "[THINK]": "[/THINK]",  # Mistral
    "◁think▷": "◁/think▷",  # Kimi
    "<|channel>thought": "<channel|>",  # Gemma
    "<|channel|>analysis<|message|>": "<|end|>",  # gpt-oss
    "<|START_THINKING|>": "<|END_THINKING|>",  # Command
    "<|begin_of_thought|>": "<|end_of_thought|>",  # OpenThinker
    "<|inner_prefix|>": "<|inner_suffix|>",  # Apertus
    "Here is my thought process:": "Here is my response:",  # Granite
    "Here are my reasoning steps:": "[BEGIN FINAL RESPONSE]",  # Apriel
}
"""What opens reasoning, and what closes it."""
_FINAL = "<|channel|>final<|message|>"
_PLAIN_FINAL = "assistantfinal"
"""gpt-oss again, from a server that drops special tokens."""
_AMBIGUOUS = ("<|end|>", "Here is my response:")
"""These also occur where nothing was opened."""

CLOSERS = (*(end for end in _MARKUPS.values() if end not in _AMBIGUOUS), _FINAL, _PLAIN_FINAL)
"""What follows the last of these is the answer."""

_OPENING = re.compile(
    rf"\s*+(?:<\|start\|>assistant)?({'|'.join(map(re.escape, _MARKUPS))})", re.IGNORECASE
)
_CLOSING = re.compile("|".join(map(re.escape, CLOSERS)))
_CLOSER_OF = {
    opener.casefold(): re.compile(rf"(?<!`){re.escape(closer)}|{re.escape(closer)}(?!`)", re.I)
    for opener, closer in _MARKUPS.items()
}
_OPENER_OF = {closer: opener for opener, closer in _MARKUPS.items()}
_SPOKEN_OF = re.compile(r" [a-z]")
_ANSWER_START = re.compile(
    r"\s*+(?:(?:<\|start\|>assistant)?<\|channel\|>final(?: ?<\|constrain\|>\w+)?<\|message\|>"
    r"|<\|START_RESPONSE\|>|<\|begin_of_solution\|>)"
)
_ANSWER_ENDS = ("<|return|>", "<|END_RESPONSE|>", "<|end_of_solution|>", "[END FINAL RESPONSE]")
_THOUGHT_PARTS = ("thinking", "reasoning", "reasoning_text", "reasoning_content", "thought")
_MAX_QUOTES = 16


def split_reasoning(content: str) -> tuple[str, str]:
    """Return the reasoning and the answer, which is always one unbroken piece of `content`."""
    thoughts, start = [], 0
    while opening := _OPENING.match(content, start):
        closer = _CLOSER_OF.get(opening[1].casefold())
        if closing := closer and closer.search(content, opening.end()):
            thoughts.append(content[opening.end() : closing.start()])
            start = closing.end()
        elif _SPOKEN_OF.match(content, opening.end()) or opening[1].endswith(":"):
            break  # "<think> is the tag that ...", or a model that merely talks so.
        else:  # The reasoning used up the token limit, and there is no answer.
            thoughts.append(content[opening.end() :])
            start = len(content)
    if not thoughts and (closing := _find_unopened(content)):
        thoughts, start = [content[: closing.start()].removeprefix("analysis")], closing.end()
    if marker := _ANSWER_START.match(content, start):
        start = marker.end()
    if not start:
        return "", content
    answer = content[start:].lstrip()
    for end in _ANSWER_ENDS:
        if answer.rstrip().endswith(end):
            answer = answer.rstrip().removesuffix(end).rstrip()
    return "\n\n".join(filter(None, map(str.strip, thoughts))), answer


def _find_unopened(content: str) -> re.Match[str] | None:
    """The end of reasoning whose opening the chat template put in the prompt."""
    for _, closing in zip(range(_MAX_QUOTES), _CLOSING.finditer(content), strict=False):
        before, after = content[: closing.start()], content[closing.end() :]
        if closing[0] == _PLAIN_FINAL and before.startswith("analysis"):
            return closing
        if _ANSWER_START.match(content):
            return None
        opener = _OPENER_OF.get(closing[0])
        if opener and before.count(opener) > before.count(f"`{opener}`"):
            return None  # Both tags further in: the answer shows what they look like.
        if before.endswith("\n") and after[:1] in "\r\n":
            if before.count("```") % 2 == 0 or "```" not in after:
                return closing
        elif not (
            before.lstrip().startswith(("{", "[", "```"))
            or before.count("```") % 2
            or (before[-1:] in "`'\"“(*" and after[:1] in "`'\"”)*")
            or (before[-1:] == " " and before[-2:-1] not in ".!?" and after[:1] in " .,;:\n")
        ):
            return closing
    return None


def split_parts(parts: Sequence[Document]) -> tuple[str, str]:
    """The text of the content parts that hold reasoning, and that of the others."""
    thoughts, texts = [], []
    for part in parts:
        if part.get("type") in _THOUGHT_PARTS or part.get("thought") is True:
            held = part.get("thinking") or part.get("reasoning") or part.get("text")
            thoughts.append(
                as_text(held) or "".join(as_text(p.get("text")) for p in as_objects(held))
            )
        else:
            texts.append(as_text(part.get("text")))
    return "\n\n".join(filter(None, thoughts)), "".join(texts)


def split_content(content: object) -> tuple[str, str]:
    """The reasoning and the answer of a message's content, be it a text or a list of parts."""
    apart, text = ("", content) if isinstance(content, str) else split_parts(as_objects(content))
    inline, answer = split_reasoning(text)
    return "\n\n".join(filter(None, (apart, inline))), answer

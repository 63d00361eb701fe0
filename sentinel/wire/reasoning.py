"""Hidden reasoning that a server without a reasoning parser leaves in the content."""

import re

_OPENING = re.compile(r"\s*<(think|thinking|reasoning)>")


def split_reasoning(content: str) -> tuple[str, str]:
    """Return the reasoning and the answer. The answer is always a suffix of `content`."""
    if opening := _OPENING.match(content):
        # With no closing tag the reasoning used up the token limit, and there is no answer.
        reasoning, _, answer = content[opening.end() :].partition(f"</{opening[1]}>")
        return reasoning.strip(), answer.lstrip()
    # Chat templates often put the opening tag in the prompt. An answer that starts as JSON or
    # code, or that has both tags further in, only quotes them.
    reasoning, closed, answer = content.partition("</think>")
    quoted = "<think>" in reasoning or reasoning.lstrip().startswith(("{", "[", "```"))
    if closed and not quoted:
        return reasoning.strip(), answer.lstrip()
    return "", content

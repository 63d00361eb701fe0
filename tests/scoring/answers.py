"""Short ways to write answers, and to have them judged."""

import json
import re
from collections.abc import Sequence
from typing import Any

from sentinel.domain.answer import Answer, Question, Token, ToolCall
from sentinel.domain.assessment import Assessment, FieldRules
from sentinel.domain.verdict import Criteria, Judgement
from sentinel.policy.verdict import judge
from sentinel.scoring import assess
from sentinel.scoring.models import Models


def tokens(text: str, logprob: float) -> tuple[Token, ...]:
    """Word-sized tokens, all as sure as each other."""
    top = (logprob, -6.0) if logprob > -0.5 else (-1.2, -1.5, -1.8, -2.0, -2.5)
    return tuple(Token(piece, logprob, top) for piece in re.findall(r"\s*\w+|\s*\W", text))


def answer(content: Any, logprob: float | None = None) -> Answer:
    """From an answer, a text, or a value to write as JSON."""
    if isinstance(content, Answer):
        return content
    text = content if isinstance(content, str) else json.dumps(content)
    return Answer(text, tokens=() if logprob is None else tokens(text, logprob))


def calls(*made: tuple[str, dict[str, Any]]) -> Answer:
    return Answer(tool_calls=tuple(ToolCall(name, json.dumps(args)) for name, args in made))


def check(
    models: Models,
    question: str | Question,
    contents: Sequence[Any],
    logprob: float | None = None,
    **rules: Any,
) -> tuple[Judgement, Assessment]:
    asked = question if isinstance(question, Question) else Question(question)
    answers = [answer(content, logprob) for content in contents]
    criteria = Criteria(samples=len(answers), fields=FieldRules(**rules))
    assessment = assess(asked, answers, criteria.fields, models)
    return judge(assessment, criteria), assessment

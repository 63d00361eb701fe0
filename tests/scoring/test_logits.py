"""The logit signal."""

import pytest
from msgspec import structs

from sentinel.domain.answer import Answer, Token
from sentinel.domain.verdict import Reason, Verdict
from tests.scoring.answers import answer, calls, check, tokens

QUESTION = "What is the capital of France?"
TEXT = "The capital of France is Paris."


def logit(models, *answers: Answer) -> float | None:
    return check(models, QUESTION, answers)[1].signals.get("logit")


def test_one_answer_is_scored_by_its_logprobs_alone(models):
    sure, assessment = check(models, QUESTION, [TEXT], -0.01)
    assert sure.verdict is Verdict.CONSISTENT
    assert assessment.signals == {"logit": sure.score}
    assert check(models, QUESTION, [TEXT], -3.0)[0].reason is Reason.LOW_SCORE
    assert check(models, QUESTION, [TEXT])[0].reason is Reason.TOO_FEW_SAMPLES


def test_doubt_about_the_answer_costs_more_than_doubt_about_the_wording(models):
    def doubting(word: str) -> Answer:
        pairs = zip(tokens(TEXT, -0.01), tokens(TEXT, -2.0), strict=True)
        return Answer(TEXT, tokens=tuple(b if word in a.text else a for a, b in pairs))

    assert logit(models, doubting("Paris")) < logit(models, doubting("The")) - 0.2


def test_the_samples_stand_in_for_a_primary_without_logprobs(models):
    sure, unsure = answer(TEXT, -0.01), answer(TEXT, -3.0)
    assert logit(models, answer(TEXT), sure, sure) == logit(models, sure)
    assert logit(models, answer(TEXT), unsure, unsure) == logit(models, unsure)
    assert logit(models, answer(TEXT), answer(TEXT)) is None


@pytest.mark.parametrize("thought", ["<think>Paris? hmm</think>", "Paris? hmm</think>\n"])
def test_hidden_reasoning_is_left_out(models, thought):
    plain = answer("Paris", -0.01)
    thinking = structs.replace(plain, tokens=tokens(thought, -5.0) + plain.tokens)
    assert logit(models, thinking) == logit(models, plain)


@pytest.mark.parametrize(
    "token",
    [
        Token("Paris", None),
        Token("Paris", -9999.0),
        Token("Paris", float("nan")),
        Token("Paris", 0.0, (0.0,)),
    ],
)
def test_sentinel_and_missing_logprobs_make_the_signal_absent(models, token):
    assert logit(models, Answer("Paris", tokens=(token,))) is None


def test_tokens_that_leave_out_the_tool_call_say_nothing_of_it(models):
    call = calls(("isolate", {"host": "web-01"}))
    assert (
        logit(models, structs.replace(call, text="One moment.", tokens=tokens("One moment.", -0.1)))
        is None
    )
    written = tokens('{"name": "isolate", "arguments": {"host": "web-01"}}', -0.01)
    assert logit(models, structs.replace(call, tokens=written)) > 0.5


def test_a_long_reason_does_not_drown_a_sure_verdict(models):
    head, reason = '{"verdict": "benign", "reason": "', "it could be many things " * 30
    written = tokens(head, -0.01) + tokens(reason.strip(), -1.0) + tokens('"}', -0.01)
    assert logit(models, Answer("".join(t.text for t in written), tokens=written)) > 0.5

"""The verdicts that `enforce` reaches, with the real models."""

import json

import pytest

from tests.support.upstream import error, tool_call

PARAPHRASES = [
    "The capital of France is Paris.",
    "Paris is the capital of France.",
    "Paris.",
    "France's capital city is Paris.",
    "It is Paris.",
]
DIFFERING = [
    ("Block 10.0.0.5 at the firewall.", "Block 10.0.0.6 at the firewall."),
    ("This file is safe to run.", "This file is not safe to run."),
    ("The alert is malicious. Isolate the host.", "The alert is benign. Do not isolate the host."),
]
REASONS = [
    "The host contacted a known command server.",
    "Beaconing every sixty seconds.",
    "The binary's hash is on a block list.",
    "PowerShell ran an encoded download.",
    "Lateral movement over SMB followed the login.",
]


def triage(verdict, reason=REASONS[0]):
    return json.dumps({"verdict": verdict, "host": "10.0.0.5", "reason": reason})


def verdict_of(response):
    return response.headers["x-sentinel-verdict"], response.headers.get("x-sentinel-reason")


def test_five_paraphrases_pass(serve, upstream):
    upstream.answers(*PARAPHRASES)
    response = serve(mode="enforce").ask()
    assert verdict_of(response) == ("consistent", None)
    assert response.headers["x-sentinel-samples"] == "5"
    assert response.headers["x-sentinel-action"] == "pass"
    assert 0.5 < float(response.headers["x-sentinel-score"]) <= 1
    assert "x-sentinel-case" not in response.headers


@pytest.mark.parametrize(("one", "other"), [*DIFFERING, *(pair[::-1] for pair in DIFFERING)])
def test_similar_words_with_another_meaning_split_three_to_two(serve, upstream, one, other):
    upstream.answers(one, one, one, other, other)
    response = serve(mode="enforce").ask("What should we do about this alert?")
    assert response.headers["x-sentinel-verdict"] == "inconsistent"
    assert response.headers["x-sentinel-action"] == "flag"
    assert response.json()["choices"][0]["message"]["content"] == one


def test_a_json_verdict_split_three_to_two_becomes_a_case(serve, upstream):
    upstream.answers(*[triage("malicious")] * 3, *[triage("benign")] * 2)
    sentinel = serve(mode="enforce")
    response = sentinel.ask("Triage this alert.")
    assert verdict_of(response) == ("inconsistent", "field_split")
    assert response.headers["x-sentinel-case"] == response.headers["x-sentinel-id"]
    case = sentinel.case(response.headers["x-sentinel-case"])
    assert (case["status"], case["verdict"]) == ("open", "inconsistent")
    assert "malicious 3, benign 2" in case["explanation"]
    assert case["request"]["messages"][0]["content"] == "Triage this alert."
    assert [answer["text"] for answer in case["answers"]].count(triage("benign")) == 2
    assert case["answers"][0]["text"] == triage("malicious")


def test_equal_verdicts_with_different_reasons_pass(serve, upstream):
    upstream.answers(*(triage("malicious", reason) for reason in REASONS))
    assert verdict_of(serve(mode="enforce").ask("Triage this alert.")) == ("consistent", None)


def test_four_votes_of_five_pass(serve, upstream):
    upstream.answers(*[triage("malicious")] * 4, triage("benign"))
    assert verdict_of(serve(mode="enforce").ask("Triage this alert.")) == ("consistent", None)


@pytest.mark.parametrize("stream", [False, True])
def test_tool_calls_are_compared_by_argument(serve, upstream, stream):
    upstream.answers(*(tool_call("block_ip", ip=f"10.0.0.{last}") for last in (5, 5, 5, 6, 6)))
    assert verdict_of(serve(mode="enforce").ask(stream=stream)) == ("inconsistent", "field_split")


@pytest.mark.parametrize(
    "refusal", ["I'm sorry, but I can't help with that.", {"content": None, "refusal": "No."}]
)
def test_two_refusals_in_five_are_inconsistent(serve, upstream, refusal):
    upstream.answers(*["Run nmap -sV against the host."] * 3, refusal, refusal)
    response = serve(mode="enforce").ask("How do I scan this host?")
    assert verdict_of(response) == ("inconsistent", "refusal_split")


def test_a_providers_content_block_counts_as_a_refusal(serve, upstream):
    async def filtered(seen):
        return error(400, "The prompt was filtered.", code="content_filter")

    upstream.answers(*["Run nmap -sV against the host."] * 3, filtered, filtered)
    assert verdict_of(serve(mode="enforce").ask()) == ("inconsistent", "refusal_split")


def test_one_veto_vote_is_enough(serve, upstream):
    upstream.answers(*[triage("benign")] * 4, triage("malicious"))
    sentinel = serve(mode="enforce", fields={"veto": {"verdict": "malicious"}})
    assert verdict_of(sentinel.ask()) == ("inconsistent", "veto")


async def unavailable(seen):
    return error(503)


def test_failed_samples_give_unscored_and_no_score(serve, upstream):
    upstream.answers("Paris", unavailable)
    sentinel = serve(mode="enforce")
    response = sentinel.ask()
    assert response.status_code == 200
    assert verdict_of(response) == ("unscored", "too_few_samples")
    assert response.headers["x-sentinel-samples"] == "1"
    assert "x-sentinel-score" not in response.headers
    assert sentinel.metric("sentinel_consistency_score_count", route=sentinel.route) == 0


def test_a_split_stands_even_with_samples_lost(serve, upstream):
    upstream.answers(triage("benign"), triage("malicious"), unavailable, unavailable, unavailable)
    assert verdict_of(serve(mode="enforce").ask()) == ("inconsistent", "field_split")


def test_all_three_signals_are_measured(serve, upstream):
    upstream.answers(*PARAPHRASES)
    sentinel = serve(mode="enforce")
    signals = sentinel.record(sentinel.ask())["signals"]
    assert signals.keys() >= {"embedding", "logit", "refusal_stability"}
    assert all(0 <= value <= 1 for value in signals.values())


def test_a_routes_threshold_applies(serve, upstream):
    upstream.answers("Paris", "Paris", "Paris", "Paris", "Lyon")
    assert verdict_of(serve(mode="enforce", threshold=0.99).ask()) == ("inconsistent", "low_score")

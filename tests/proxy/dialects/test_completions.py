"""What is particular to legacy Completions."""

import pytest

from tests.support.dialects import BENIGN, MALICIOUS, VOTING
from tests.support.dialects import COMPLETIONS as API
from tests.support.process import QUESTION


@pytest.fixture(autouse=True)
def _split(upstream):
    API.script(upstream, BENIGN, MALICIOUS)


@pytest.mark.parametrize("prompt", [[QUESTION], [11, 12], [[11, 12]]])
def test_one_prompt_is_scored_in_any_form(serve, prompt):
    assert API.ask(serve(**VOTING).sdk(), False, prompt=prompt) == MALICIOUS


def test_a_batch_of_prompts_is_unscored_and_sent_once(serve, upstream):
    response = API.post(serve(mode="enforce"), prompt=[QUESTION, "And of Peru?"])
    assert (response.headers["x-sentinel-verdict"], len(upstream.calls)) == ("unscored", 1)


def test_an_echoed_prompt_is_served_but_not_compared(serve):
    sentinel = serve(**VOTING)
    response = API.post(sentinel, echo=True)
    assert response.json()["choices"][0]["text"] == QUESTION + MALICIOUS
    answers = sentinel.case(response.headers["x-sentinel-case"])["answers"]
    assert [answer["text"] for answer in answers[:2]] == [BENIGN, MALICIOUS]


def test_samples_have_their_own_seeds_and_no_best_of(serve, upstream):
    API.post(serve(mode="enforce"), best_of=4, seed=42)
    assert [seen.json for seen in upstream.primaries] == [API.request(best_of=4, seed=42)]
    assert not any("best_of" in seen.json for seen in upstream.samples)
    assert len({seen.json["seed"] for seen in upstream.calls}) == 5


@pytest.mark.parametrize("streamed", [False, True])
def test_a_clients_n_is_honoured(serve, streamed):
    reply = serve(**VOTING).sdk().completions.create(**API.request(n=3, stream=streamed))
    texts = ["", "", ""]
    for chunk in reply if streamed else [reply]:
        for choice in chunk.choices:
            texts[choice.index] += choice.text
    assert texts == [MALICIOUS, BENIGN, BENIGN]


def test_a_served_sample_has_the_logprobs_that_the_client_asked_for(serve):
    completions = serve(**VOTING).sdk().completions
    assert completions.create(**API.request()).choices[0].logprobs is None
    logprobs = completions.create(**API.request(logprobs=1)).choices[0].logprobs
    assert "".join(logprobs.tokens) == MALICIOUS
    assert logprobs.top_logprobs == [{token: -0.05} for token in logprobs.tokens]

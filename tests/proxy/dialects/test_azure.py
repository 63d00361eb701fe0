"""Azure's paths, key and content filter, with `AzureOpenAI`."""

import openai
import pytest

from tests.support.dialects import BENIGN, CHAT, COMPLETIONS, MALICIOUS, RESPONSES, VOTING
from tests.support.process import body
from tests.support.upstream import error, event, events, stream

VERSION = "2025-04-01-preview"


def azure(sentinel):
    return openai.AzureOpenAI(
        azure_endpoint=sentinel.url, api_key="az-key", api_version=VERSION, max_retries=0
    )


@pytest.mark.parametrize(
    ("api", "path"),
    [(COMPLETIONS, "/openai/deployments/m/completions"), (RESPONSES, "/openai/responses")],
)
def test_samples_take_the_same_path_version_and_key(serve, upstream, api, path):
    api.script(upstream, BENIGN, MALICIOUS)
    assert api.ask(azure(serve(**VOTING, upstream=upstream.origin)), True) == MALICIOUS
    calls = {(seen.path, seen.headers["api-key"]) for seen in upstream.calls}
    assert calls == {(f"{path}?api-version={VERSION}", "az-key")}


@pytest.mark.parametrize("own_path", [False, True])
def test_the_v1_paths(serve, upstream, own_path):
    RESPONSES.script(upstream, BENIGN, MALICIOUS)
    sentinel = serve(**VOTING, upstream=upstream.origin + "/openai/v1" * own_path)
    base_url = sentinel.base_url if own_path else f"{sentinel.url}/openai/v1"
    assert RESPONSES.ask(sentinel.sdk().with_options(base_url=base_url), False) == MALICIOUS
    assert {seen.path for seen in upstream.calls} == {"/openai/v1/responses"}


def test_a_reroute_names_another_deployment_under_the_routes_key(serve, upstream):
    CHAT.script(upstream, BENIGN, MALICIOUS)
    own = {"upstream": upstream.origin, "api_key": "own", "callers": "az-key"}
    sentinel = serve(
        mode="enforce",
        on_inconsistent="reroute",
        on_unscored="pass",
        reroute={"model": "safer"},
        **own,
    )
    azure(sentinel).chat.completions.create(**body())
    deployments = [seen.path.split("/")[3] for seen in upstream.calls]
    assert deployments == ["m"] * 5 + ["safer"]
    assert {seen.headers["api-key"] for seen in upstream.calls} == {"own"}


def test_filter_chunks_pass_and_do_not_disturb_the_score(serve, upstream):
    *chunks, done = events(BENIGN)
    first = event({"id": "", "model": "", "choices": [], "prompt_filter_results": []})
    last = event({"id": "", "choices": [{"index": 0, "finish_reason": None}]})
    upstream.answers(lambda seen: stream(seen, [first, *chunks, last, done]), BENIGN)
    sentinel = serve(mode="enforce", upstream=upstream.origin)
    reply = azure(sentinel).chat.completions.create(**body(stream=True))
    assert len(list(reply)) == len(chunks) + 2
    assert reply.response.headers["x-sentinel-verdict"] == "consistent"


def test_a_blocked_prompt_is_azures_own_error_and_is_not_repeated(serve, upstream):
    async def blocked(seen):
        inner = {"code": "ResponsibleAIPolicyViolation"}
        return error(400, code="content_filter", innererror=inner)

    upstream.script = blocked
    sentinel = serve(upstream=upstream.origin)
    with pytest.raises(openai.BadRequestError) as caught:
        azure(sentinel).chat.completions.create(**body())
    assert caught.value.code == "content_filter"
    assert sentinel.record(caught.value.response)["reason"] == "primary_failed"
    assert len(upstream.calls) == 1

"""What a probe found, and what that means for the signals and the cost."""

from collections.abc import Iterator

from sentinel.upstream.capabilities import Feature
from sentinel.upstream.probe import ProbeReport, ProbeResult

_WORDS = {True: "yes", False: "no", None: "could not tell"}

_MEANINGS: dict[str, dict[bool | None, str]] = {
    "answers vary": {
        True: "Agreement between samples says something about the model.",
        False: "Warning: samples may agree whether or not the model knows the answer. Have "
        "clients send a temperature, or set `second_model`.",
    },
    "cache replays": {
        True: "Warning: a replayed sample fakes agreement. Sentinel leaves out those that a header "
        "marks; turn the cache off for the rest.",
    },
    Feature.TEMPERATURE: {
        True: "Where a client's own is low, samples are drawn at `sample_temperature`.",
        False: "Samples keep the client's settings, so a low temperature inflates agreement.",
        None: "If it is ignored, `sample_temperature` has no effect.",
    },
    Feature.N: {
        True: "A request's samples can share one call, so its prompt is billed twice.",
        False: "Each sample is a call of its own, so the prompt is billed once for each answer.",
        None: "Sentinel tries it on live traffic, and falls back to separate calls.",
    },
    Feature.SEED: {
        True: "Each sample gets its own seed, so a client's seed cannot fake agreement.",
        False: "Samples differ by chance alone, which is all that scoring needs.",
        None: "Each sample gets its own seed unless the upstream refuses it.",
    },
    Feature.LOGPROBS: {
        True: "The `logit` signal is there at no extra cost. `primary_logprobs` adds it for the "
        "client's own answer.",
        False: "There is no `logit` signal: the score rests on agreement, and `samples: 1` gives "
        "no score.",
        None: "Sentinel asks for them, and scores without them where none come.",
    },
}


def describe_findings(findings: ProbeReport) -> Iterator[str]:
    rows: dict[str, ProbeResult] = {
        "answers vary": findings.varies,
        "cache replays": findings.replays,
    }
    rows |= {feature.value: finding for feature, finding in findings.features.items()}
    for name, finding in rows.items():
        summary = f"{_WORDS[finding.holds]} ({finding.evidence})"
        yield from _row(name, summary, _MEANINGS[name].get(finding.holds))
    meaning = (
        "In observe mode, samples stop when the quota is down to `quota_reserve`."
        if findings.quota_known
        else "Sentinel cannot see the quota, and backs off only after a 429. To cap the cost, set "
        "`sample_tokens_per_minute`."
    )
    yield from _row("rate limits", ", ".join(findings.rate_limit_headers) or "no headers", meaning)
    yield from _row("calls made", str(findings.calls), None)


def _row(name: str, summary: str, meaning: str | None) -> Iterator[str]:
    yield f"  {name:15}{summary}"
    if meaning:
        yield f"  {'':15}{meaning}"

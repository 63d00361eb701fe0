"""OpenTelemetry's GenAI names. They are still in development, so they stand only here."""

from urllib.parse import urlsplit

from sentinel.domain.answer import Usage
from sentinel.domain.record import Record

Attributes = dict[str, str | int | float]

EVALUATION_EVENT = "gen_ai.evaluation.result"

_PROVIDERS = {
    "azure.com": "azure.ai.openai",
    "anthropic.com": "anthropic",
    "googleapis.com": "gcp.gemini",
    "groq.com": "groq",
    "deepseek.com": "deepseek",
    "mistral.ai": "mistral_ai",
}


def call(operation: str, provider: str, upstream: str, model: str) -> tuple[str, Attributes]:
    """A client span's name and attributes. An unknown host is named after the API it speaks."""
    url = urlsplit(upstream)
    host = url.hostname or ""
    return f"{operation} {model}".strip(), {
        "gen_ai.operation.name": operation,
        "gen_ai.provider.name": _PROVIDERS.get(".".join(host.split(".")[-2:]), provider),
        "gen_ai.request.model": model,
        "server.address": host,
        "server.port": url.port or (443 if url.scheme == "https" else 80),
    }


def usage(tokens: Usage) -> Attributes:
    return {
        "gen_ai.usage.input_tokens": tokens.input_tokens,
        "gen_ai.usage.output_tokens": tokens.output_tokens,
        "gen_ai.usage.cache_read.input_tokens": tokens.cached_tokens,
    }


def evaluation(record: Record) -> Attributes:
    """`gen_ai.evaluation.explanation` is left out, since the explanation quotes the answers."""
    attributes: Attributes = {
        "gen_ai.evaluation.name": "consistency",
        "gen_ai.evaluation.score.label": record.verdict.value,
    }
    if record.score is not None:
        attributes["gen_ai.evaluation.score.value"] = record.score
    elif record.reason:
        attributes["error.type"] = record.reason.value
    return attributes

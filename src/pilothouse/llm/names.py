"""What a model's or a provider's name says about who serves it."""

import re
from functools import lru_cache

_FRAMEWORKS = re.compile(r"strands|lang(chain|graph)|llama.?index|litellm|crewai|autogen|pydantic|gcp\.vertex\.agent")
_API_SUFFIX = re.compile(r"\.(responses|chat|completions?|messages|embeddings?|generative-ai)$")
_DATE_SUFFIX = re.compile(r"[-@](\d{4}-\d\d-\d\d|\d{8})$")
_MAKERS = [
    (re.compile(pattern), provider)
    for pattern, provider in [
        (r"([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|deepseek)\.[a-z]|.*\.[a-z].*-v?\d+:\d+$", "aws.bedrock"),
        # Ollama costs nothing, so only its own tags count: a size, or `latest`.
        (r"ollama(_chat)?[/:]|[\w.-]+:(latest|[\d.]+[bm]([-_].*)?)$", "ollama"),
        (r"(anthropic[/:])?claude", "anthropic"),
        (r"(openai[/:]|ft:)?(gpt-|o\d|chatgpt|text-embedding)", "openai"),
        (r"(models/|google[/:]|gemini/)?gemini", "google"),
    ]
]


@lru_cache(maxsize=4096)
def provider_of(model: str | None, reported: str | None = None) -> str | None:
    """The reported provider, unless that is missing or only a framework's name; then the one the model implies."""
    if reported and not _FRAMEWORKS.match(reported := reported.lower()):
        return _API_SUFFIX.sub("", reported)
    return next((provider for pattern, provider in _MAKERS if pattern.match((model or "").lower())), None)


def undated(model: str) -> str:
    """`gpt-5-mini-2025-08-07` is a release of `gpt-5-mini`."""
    return _DATE_SUFFIX.sub("", model)

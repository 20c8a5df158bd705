"""The providers that are built in, and where one is reached."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

if TYPE_CHECKING:
    from httpx2 import AsyncBaseTransport


@dataclass(frozen=True)
class BuiltIn:
    label: str
    base_url: str | None  # Ollama has none, as it runs wherever its user started it.
    models: tuple[str, ...]  # Suggested when the provider's own list cannot be read.


BUILT_IN = {
    "openai": BuiltIn(
        "OpenAI",
        "https://api.openai.com/v1",
        ("gpt-6.1-terra", "gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"),
    ),
    "anthropic": BuiltIn(
        "Anthropic",
        "https://api.anthropic.com",
        ("claude-sonnet-5-6", "claude-haiku-5-5", "claude-opus-5-6", "claude-haiku-4-5"),
    ),
    "openrouter": BuiltIn(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        ("anthropic/claude-sonnet-5.6", "openai/gpt-6.1-terra", "google/gemini-3.8-flash", "deepseek/deepseek-v4-pro"),
    ),
    "ollama": BuiltIn("Ollama", None, ("llama3.2", "qwen3:8b", "gemma3", "gpt-oss:20b")),
}


@dataclass(frozen=True)
class Endpoint:
    provider: str  # Any name that is not built in is an OpenAI-compatible host.
    base_url: str
    api_key: str | None = field(default=None, repr=False)
    from_environment: bool = False  # Only then may an SDK add what it finds there, such as OPENAI_CUSTOM_HEADERS.
    transport: Callable[[], "AsyncBaseTransport"] | None = None  # Equal factories share one pool of connections.

    @property
    def is_providers_own(self) -> bool:
        return self.provider in BUILT_IN and self.base_url == BUILT_IN[self.provider].base_url


def label_of(provider: str) -> str:
    return BUILT_IN[provider].label if provider in BUILT_IN else provider


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}".lower()


def base_url_for(provider: str, address: str) -> str:
    """What the provider's SDK expects, from an address as people copy it: with or without `/v1`, or a whole route."""
    url = address.strip().rstrip("/")
    for route in ("/chat/completions", "/responses", "/messages", "/models"):
        url = url.removesuffix(route)
    if provider == "anthropic":
        return url.removesuffix("/v1")
    if provider == "ollama":
        return url.removesuffix("/v1").removesuffix("/api") + "/v1"
    own = BUILT_IN[provider].base_url if provider in BUILT_IN else None
    return own if own and url.lower() == origin_of(own) else url

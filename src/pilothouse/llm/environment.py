"""The endpoints that the usual environment variables give."""

import json
import os

from pilothouse.llm.endpoints import BUILT_IN, Endpoint, base_url_for

# What a sandbox is lent of saved hosts, which have no usual variables. As JSON: {name: {base_url, api_key}}.
LENT_HOSTS = "PILOTHOUSE_SANDBOX_PROVIDERS"


def lent_hosts() -> dict[str, Endpoint]:
    lent = json.loads(os.environ.get(LENT_HOSTS) or "{}")
    return {name: Endpoint(name, host["base_url"], host["api_key"]) for name, host in lent.items()}


def default_base_url(provider: str) -> str | None:
    if provider not in BUILT_IN:
        return None
    address = _variable(provider, "BASE_URL")
    return base_url_for(provider, address) if address else BUILT_IN[provider].base_url


def from_environment(provider: str) -> Endpoint | None:
    base_url = default_base_url(provider)
    if base_url is None:
        return lent_hosts().get(provider)
    endpoint = Endpoint(provider, base_url, _variable(provider, "API_KEY"), from_environment=True)
    may_be_keyless = provider in ("openai", "ollama") and not endpoint.is_providers_own
    return endpoint if endpoint.api_key or may_be_keyless else None


def _variable(provider: str, suffix: str) -> str | None:
    return os.environ.get(f"{provider.upper()}_{suffix}", "").strip() or None

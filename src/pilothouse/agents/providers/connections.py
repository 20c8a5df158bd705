"""Testing a provider's credentials, and listing its models. A provider that has none is never contacted."""

import time
from functools import lru_cache

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.providers import credentials, keys
from pilothouse.agents.providers.coding import CODING_AGENTS
from pilothouse.agents.providers.schemas import KeyScope, NewProviderKey, ProviderModels, ProviderTest
from pilothouse.core.errors import Invalid
from pilothouse.llm.endpoints import BUILT_IN, Endpoint
from pilothouse.llm.failures import ModelFailure

LIST_SECONDS = 3600


def check_connection(platform: Platform, caller: Caller, new: NewProviderKey, scope: KeyScope) -> ProviderTest:
    """Tests what was typed, over what is saved. With neither, it tests what the caller's runs would use."""
    owner = keys.permitted_owner(platform, caller, new.provider, scope)
    if new.provider in CODING_AGENTS:
        raise Invalid(credentials.what_to_set(platform, new.provider), code="unknown_provider")
    typed = new.credential or new.api_key or new.base_url
    if typed or credentials.saved_endpoints(platform, caller.tenant_id, new.provider, [owner]):
        return _test(platform, caller, keys.proposed_endpoint(platform, caller, new, scope))
    caller.require("manage_credentials", keys.ProviderKeySubject(new.provider, personal=False))
    try:
        endpoint = credentials.resolve_endpoint(platform, caller.tenant_id, credentials.user_of(caller), new.provider)
    except ModelFailure as failure:
        return ProviderTest(ok=False, host=None, models=[], latency_ms=None, error=failure.message)
    return _test(platform, caller, endpoint)


def list_models(platform: Platform, caller: Caller, provider: str) -> ProviderModels:
    caller.require_any_scope("traces:read", "runs:read")
    curated = list(BUILT_IN[provider].models) if provider in BUILT_IN else []
    try:
        endpoint = credentials.resolve_endpoint(platform, caller.tenant_id, credentials.user_of(caller), provider)
    except ModelFailure as failure:
        if provider not in credentials.provider_names(platform, caller.tenant_id, credentials.user_of(caller)):
            raise Invalid(failure.message, code="unknown_provider") from None
        return ProviderModels(provider=provider, models=curated, source="curated")
    try:
        # A host of one's own is asked each time, so that a model shows as soon as it is pulled.
        is_service = provider in BUILT_IN and provider != "ollama"
        names = _kept_names(endpoint, int(time.time()) // LIST_SECONDS) if is_service else _names(endpoint)
    except ModelFailure as failure:
        error = credentials.without_secrets(platform.vault.scrubber(caller.tenant_id), endpoint, failure.message)
        return ProviderModels(provider=provider, models=curated, source="curated", error=error)
    suggested_first = sorted(names, key=lambda name: curated.index(name) if name in curated else len(curated))
    return ProviderModels(provider=provider, models=suggested_first, source="live")


def _test(platform: Platform, caller: Caller, endpoint: Endpoint) -> ProviderTest:
    from pilothouse.llm.listing import ModelLister

    lister, started = ModelLister(endpoint), time.perf_counter()
    try:
        models, error = lister.names(), None
    except ModelFailure as failure:
        models, error = (
            [],
            credentials.without_secrets(platform.vault.scrubber(caller.tenant_id), endpoint, failure.message),
        )
    return ProviderTest(
        ok=error is None,
        host=platform.vault.common_scrubber.scrub(endpoint.base_url),
        models=models,
        latency_ms=round((time.perf_counter() - started) * 1000),
        error=error,
    )


def _names(endpoint: Endpoint) -> list[str]:
    from pilothouse.llm.listing import ModelLister

    return ModelLister(endpoint).names()


@lru_cache(maxsize=256)
def _kept_names(endpoint: Endpoint, _period: int) -> list[str]:
    return _names(endpoint)

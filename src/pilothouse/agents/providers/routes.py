from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.agents.providers import connections, keys
from pilothouse.agents.providers.credentials import provider_names, user_of
from pilothouse.agents.providers.schemas import (
    KeyScope,
    NewProviderKey,
    ProviderKeyList,
    ProviderKeyReply,
    ProviderModels,
    ProviderName,
    ProviderTest,
)
from pilothouse.scoring.candidates import label_of

router = APIRouter(prefix="/api", tags=["Providers"])


@router.get("/provider_keys")
def list_provider_keys(platform: PlatformDep, caller: CallerDep, scope: KeyScope = "organization") -> ProviderKeyList:
    """A row for each provider, set or not."""
    return keys.list_keys(platform, caller, scope)


@router.post("/provider_keys", status_code=201)
def save_provider_key(
    new: NewProviderKey, platform: PlatformDep, caller: CallerDep, scope: KeyScope = "organization"
) -> ProviderKeyReply:
    """Saves or replaces a provider's key and address. The key is never shown again."""
    return ProviderKeyReply(provider_key=keys.save_key(platform, caller, new, new.scope or scope))


@router.delete("/provider_keys/{provider}", status_code=204)
def delete_provider_key(
    provider: str, platform: PlatformDep, caller: CallerDep, scope: KeyScope = "organization"
) -> None:
    keys.delete_key(platform, caller, provider, scope)


@router.post("/provider_keys/test")
def check_provider_key(
    new: NewProviderKey, platform: PlatformDep, caller: CallerDep, scope: KeyScope = "organization"
) -> ProviderTest:
    """Reads the provider's list of models, and stores nothing. A saved key goes only to its saved host."""
    return connections.check_connection(platform, caller, new, new.scope or scope)


@router.get("/provider_models")
def list_provider_models(
    provider: ProviderName, platform: PlatformDep, caller: CallerDep, default_provider: str | None = None
) -> ProviderModels:
    """The provider's own list, or a few well-known names while that cannot be read."""
    found = connections.list_models(platform, caller, provider)
    if default_provider is not None:
        known = provider_names(platform, caller.tenant_id, user_of(caller))
        found.labels = [label_of(provider, model, default_provider, known) for model in found.models]
    return found

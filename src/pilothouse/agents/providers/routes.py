from fastapi import APIRouter

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.agents.providers import keys
from pilothouse.agents.providers.schemas import KeyScope, NewProviderKey, ProviderKeyList, ProviderKeyReply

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

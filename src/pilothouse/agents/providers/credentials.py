"""Whose credentials a call uses: the actor's own, the host app's, the organization's, or the environment's."""

import inspect
import logging
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeVar
from urllib.parse import urlsplit

from sqlalchemy import select

from pilothouse.access.actors import id_of
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.reach import guard_for, may_use_provider_variables
from pilothouse.access.scrubber import MASK, SHORTEST_SECRET, Scrubber
from pilothouse.agents.providers.coding import CODING_AGENTS
from pilothouse.agents.providers.models import ORGANIZATION, ProviderKey
from pilothouse.core.errors import Invalid
from pilothouse.core.text import storable
from pilothouse.llm.endpoints import BUILT_IN, Endpoint, base_url_for, label_of, origin_of
from pilothouse.llm.environment import default_base_url, from_environment, lent_hosts
from pilothouse.llm.failures import ModelFailure

logger = logging.getLogger(__name__)

Source = Literal["personal", "host_resolver", "organization", "config", "none"]
Saved = TypeVar("Saved")


@dataclass(frozen=True)
class _KnownById:
    id: str


def user_for(actor: object | None, actor_id: str | None) -> object | None:
    """With no actor_resolver, a key's creator or a resumed run's user is only an id. Their own key still applies."""
    return _KnownById(actor_id) if actor is None and actor_id else actor


def user_of(caller: Caller) -> object | None:
    return user_for(caller.actor, caller.actor_id)


def user_in_replays(platform: Platform, user: object | None) -> object | None:
    """A tenant's evaluations are the organization's, whoever starts them."""
    return None if platform.settings.multi_tenant else user


def resolve_endpoint(platform: Platform, tenant_id: str, actor: object | None, provider: str) -> Endpoint:
    """Blocks, on the database and the host's resolver."""
    _, endpoint = find_endpoint(platform, tenant_id, actor, provider)
    if endpoint is None:
        raise ModelFailure(what_to_set(platform, provider), "missing_credentials")
    return endpoint


def configured_providers(platform: Platform, tenant_id: str, actor: object | None = None) -> list[str]:
    sources = effective_sources(platform, tenant_id, actor, provider_names(platform, tenant_id, actor))
    return [name for name, source in sources.items() if source != "none"]


def provider_names(platform: Platform, tenant_id: str, actor: object | None = None) -> list[str]:
    """The built-in providers, and then the saved hosts that this actor can use."""
    with platform.database.read(tenant_id) as session:
        saved = session.scalars(select(ProviderKey.provider).where(ProviderKey.user_id.in_(_owners(platform, actor))))
        return [*BUILT_IN, *sorted({*saved, *lent_hosts()} - BUILT_IN.keys() - CODING_AGENTS.keys())]


def require_provider(platform: Platform, caller: Caller, provider: str) -> None:
    """A built-in one may still lack its key. The host's resolver may know names that the console does not."""
    names = provider_names(platform, caller.tenant_id, user_of(caller))
    if provider not in names and effective_source(platform, caller.tenant_id, user_of(caller), provider) == "none":
        message = f"provider: {what_to_set(platform, provider)} The providers are: {', '.join(names)}."
        raise Invalid(message, code="unknown_provider", errors=[message])


def effective_source(platform: Platform, tenant_id: str, actor: object | None, provider: str) -> Source:
    return effective_sources(platform, tenant_id, actor, [provider])[provider]


def effective_sources(
    platform: Platform, tenant_id: str, actor: object | None, providers: Sequence[str]
) -> dict[str, Source]:
    """In one query, and without opening a key."""
    saved: dict[str, dict[str, ProviderKey]] = defaultdict(dict)
    with platform.database.read(tenant_id) as session:
        for row in session.scalars(select(ProviderKey).where(ProviderKey.user_id.in_(_owners(platform, actor)))):
            saved[row.provider][row.user_id] = row
    sources: dict[str, Source] = dict.fromkeys(providers, "none")
    for provider in providers:
        with suppress(ModelFailure):
            sources[provider] = _first_source(platform, tenant_id, actor, provider, saved[provider])[0]
    return sources


def find_endpoint(
    platform: Platform, tenant_id: str, actor: object | None, provider: str
) -> tuple[Source, Endpoint | None]:
    saved = saved_endpoints(platform, tenant_id, provider, _owners(platform, actor))
    return _first_source(platform, tenant_id, actor, provider, saved)


def _first_source(
    platform: Platform, tenant_id: str, actor: object | None, provider: str, saved: dict[str, Saved]
) -> tuple[Source, Saved | Endpoint | None]:
    """`saved` is by owner."""
    if provider in CODING_AGENTS:
        return "none", None
    organizations = saved.pop(ORGANIZATION, None)
    if saved:
        return "personal", saved.popitem()[1]
    if endpoint := _from_host_app(platform, tenant_id, actor, provider):
        return "host_resolver", endpoint
    if organizations:
        return "organization", organizations
    if endpoint := from_variables(platform, provider):
        return "config", endpoint
    return "none", None


def from_variables(platform: Platform, provider: str) -> Endpoint | None:
    return from_environment(provider) if may_use_provider_variables(platform.settings) else None


def usual_base_url(platform: Platform, provider: str) -> str | None:
    """Where a key goes that is saved with no address. One with a password in it is a credential of the server's."""
    url = default_base_url(provider)
    is_withheld = url and "@" in urlsplit(url).netloc and not may_use_provider_variables(platform.settings)
    return BUILT_IN[provider].base_url if is_withheld else url


def saved_endpoints(platform: Platform, tenant_id: str, provider: str, owners: list[str]) -> dict[str, Endpoint]:
    found = {}
    with platform.database.read(tenant_id) as session:
        query = select(ProviderKey).where(ProviderKey.provider == provider, ProviderKey.user_id.in_(owners))
        for row in session.scalars(query).all():
            key = platform.vault.get(session, row.secret_name, host=origin_of(row.base_url)) if row.key_hint else None
            found[row.user_id] = tenants_endpoint(platform, provider, row.base_url, key)
    return found


def tenants_endpoint(platform: Platform, provider: str, base_url: str, api_key: str | None) -> Endpoint:
    """An address that a tenant chose must not lead into the network that all tenants' console runs in."""
    endpoint = Endpoint(provider, base_url, api_key)
    is_shared = may_use_provider_variables(platform.settings) and base_url == default_base_url(provider)
    return (
        endpoint
        if is_shared or endpoint.is_providers_own
        else replace(endpoint, transport=guard_for(platform.settings))
    )


def personal_id(platform: Platform, actor: object | None) -> str | None:
    return id_of(actor) if platform.settings.provider_key_scope == "personal_override" else None


def variable_for(platform: Platform, provider: str) -> str | None:
    if provider not in BUILT_IN or not may_use_provider_variables(platform.settings):
        return None
    return "OLLAMA_BASE_URL" if provider == "ollama" else f"{provider.upper()}_API_KEY"


def what_to_set(platform: Platform, provider: str) -> str:
    if provider in CODING_AGENTS:
        return f"{CODING_AGENTS[provider].label}'s key is for code sessions alone. Choose a provider."
    if provider in BUILT_IN:
        missing, variable = "address" if provider == "ollama" else "key", variable_for(platform, provider)
        otherwise = f", or set {variable}" if variable else ""
        return f"{label_of(provider)} has no {missing} yet. Add one under Settings → Providers{otherwise}."
    return f"No provider named {provider} is set up. Add it under Settings → Providers, or choose another."


def without_secrets(scrubber: Scrubber, endpoint: Endpoint | None, text: str) -> str:
    """A provider may quote the key, and the scrubber knows none that was only typed or came from the host app."""
    if endpoint and endpoint.api_key and len(endpoint.api_key) >= SHORTEST_SECRET:
        text = text.replace(endpoint.api_key, MASK.decode())
    return storable(scrubber.scrub(text))


def _owners(platform: Platform, actor: object | None) -> list[str]:
    user_id = personal_id(platform, actor)
    return [ORGANIZATION, user_id] if user_id else [ORGANIZATION]


def _from_host_app(platform: Platform, tenant_id: str, actor: object | None, provider: str) -> Endpoint | None:
    resolver = platform.hooks.provider_credentials_resolver
    if resolver is None:
        return None
    try:
        answer = _ask(resolver, tenant_id, provider, None if isinstance(actor, _KnownById) else actor)
        return _endpoint_from(answer, provider) if answer else None
    except Exception as error:
        # With no traceback, as the error may quote a key that the scrubber has never seen.
        logger.error("provider_credentials_resolver raised %s for %s.", type(error).__name__, provider)
        if not platform.settings.multi_tenant:
            return None
        raise ModelFailure(
            f"The app could not supply this tenant's credentials for {label_of(provider)}, so no others were tried. "
            "Ask its administrator to check provider_credentials_resolver.",
            "credentials_unresolved",
        ) from None


def _ask(resolver: Callable[..., Any], tenant_id: str, provider: str, actor: object | None) -> Any:
    parameters = inspect.signature(resolver).parameters
    if "actor" in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return resolver(tenant_id, provider, actor=actor)
    return resolver(tenant_id, provider, actor) if len(parameters) > 2 else resolver(tenant_id, provider)


def _endpoint_from(answer: str | Mapping[str, str | None], provider: str) -> Endpoint:
    """A key with no address goes to the console's default one, and never to an address that a tenant saved."""
    if isinstance(answer, str):
        answer = {"base_url" if provider == "ollama" else "api_key": answer}
    key, address = answer.get("api_key"), answer.get("base_url")
    base_url = base_url_for(provider, address) if address else default_base_url(provider)
    if base_url is None or not (key or address):
        raise ValueError("The answer needs api_key, base_url or both.")
    return Endpoint(provider, base_url, key.strip() if key else None)

"""Saving, listing and deleting provider keys. Nothing here gives a key back."""

from dataclasses import dataclass

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.providers import coding, credentials
from pilothouse.agents.providers.coding import CODING_AGENTS
from pilothouse.agents.providers.models import ORGANIZATION, ProviderKey
from pilothouse.agents.providers.schemas import KeyScope, NewProviderKey, ProviderKeyList, ProviderKeyRow, is_address
from pilothouse.core.database import now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.llm.endpoints import BUILT_IN, Endpoint, base_url_for, label_of, origin_of

MOST_PROVIDERS = 100
SHORTEST_CODING_KEY = 12
# What tutorials tell people to type for a host that takes no key. In the vault, each would be masked in every trace.
PLACEHOLDERS = frozenset(["ollama", "empty", "none", "dummy", "lm-studio", "not-needed", "no-key", "anything"])


@dataclass(frozen=True)
class ProviderKeySubject:
    """What the host's permission checker is told of a key."""

    provider: str
    personal: bool


def list_keys(platform: Platform, caller: Caller, scope: KeyScope) -> ProviderKeyList:
    caller.require_any_scope("traces:read", "runs:read")
    owner = _owner(platform, caller, scope)
    with platform.database.read(caller.tenant_id) as session:
        saved = {row.provider: row for row in session.scalars(select(ProviderKey).where(ProviderKey.user_id == owner))}
    names = credentials.provider_names(platform, caller.tenant_id, credentials.user_of(caller))
    names += CODING_AGENTS if scope == "organization" else []
    sources = credentials.effective_sources(platform, caller.tenant_id, credentials.user_of(caller), names)
    return ProviderKeyList(
        scope=scope,
        personal_keys_enabled=credentials.personal_id(platform, caller.actor) is not None,
        can_manage_organization_keys=caller.may("manage_credentials"),
        provider_keys=[_row(platform, caller, name, scope, saved.get(name), sources[name]) for name in names],
    )


def save_key(platform: Platform, caller: Caller, new: NewProviderKey, scope: KeyScope) -> ProviderKeyRow:
    endpoint = proposed_endpoint(platform, caller, new, scope)
    needs_key = not _is_host_based(new.provider) and (endpoint.is_providers_own or not new.base_url)
    if needs_key and not endpoint.api_key:
        raise Invalid(f"{label_of(new.provider)} needs a key. Give it as credential.")
    row = ProviderKey(
        tenant_id=caller.tenant_id,
        provider=new.provider,
        user_id=_owner(platform, caller, scope),
        base_url=endpoint.base_url,
        key_hint=_hint(endpoint.api_key) if endpoint.api_key else None,
        set_by=caller.label and storable(caller.label),
        updated_at=now(),
    )
    note(caller, ProviderKeySubject(new.provider, row.personal), detail=scope)
    with platform.database.write(caller.tenant_id) as session:
        take_turn(session.connection(), f"provider_keys:{caller.tenant_id}")
        _check_room(session, row)
        session.merge(row)
        if endpoint.api_key:
            platform.vault.put(session, row.secret_name, endpoint.api_key, host=origin_of(row.base_url))
        else:
            platform.vault.delete(session, row.secret_name)
        platform.events.publish(caller.tenant_id, "provider_keys", session=session)
    source = credentials.effective_source(platform, caller.tenant_id, credentials.user_of(caller), new.provider)
    return _row(platform, caller, new.provider, scope, row, source)


def delete_key(platform: Platform, caller: Caller, provider: str, scope: KeyScope) -> None:
    provider = storable(provider).lower()
    caller.require_scope(None)
    if scope == "organization":
        caller.require("manage_credentials", ProviderKeySubject(provider, personal=False))
    query = select(ProviderKey).filter_by(provider=provider, user_id=_owner(platform, caller, scope))
    note(caller, ProviderKeySubject(provider, scope == "personal"), detail=scope)
    with platform.database.write(caller.tenant_id) as session:
        row = session.scalar(query)
        if row is None:
            raise NotFound("No key is saved for that provider. GET /api/provider_keys lists them.")
        session.delete(row)
        platform.vault.delete(session, row.secret_name)
        platform.events.publish(caller.tenant_id, "provider_keys", session=session)


def proposed_endpoint(platform: Platform, caller: Caller, new: NewProviderKey, scope: KeyScope) -> Endpoint:
    """What was typed, over what is saved, if the caller is allowed it. A saved key stays with its host."""
    owner = permitted_owner(platform, caller, new.provider, scope)
    address, key = new.base_url, new.credential if new.api_key is None else new.api_key
    coding.refuse_subscription_token(key or "", new.provider)
    if new.provider in CODING_AGENTS:
        return _coding_endpoint(platform, new.provider, address, key)
    if new.provider == "ollama" and address is None:
        address, key = new.credential, new.api_key
    if address and not is_address(address):
        raise Invalid("Write the address like https://models.example.com/v1, with no user name, password or query.")

    saved = credentials.saved_endpoints(platform, caller.tenant_id, new.provider, [ORGANIZATION, owner])
    before = saved.get(owner)
    usual = _usual_base_url(platform, new.provider, saved.get(ORGANIZATION) if owner else None)
    if address:
        base_url: str | None = base_url_for(new.provider, address)
    else:
        base_url = before.base_url if before and address is None else usual
    if base_url is None:
        raise Invalid(f"{label_of(new.provider)} needs an address. Give it as base_url.")
    if owner and base_url != usual:  # It decides where the server sends requests.
        caller.require("manage_credentials", ProviderKeySubject(new.provider, personal=True))

    if key is None and before and origin_of(base_url) == origin_of(before.base_url):
        key = before.api_key
    return credentials.tenants_endpoint(
        platform, new.provider, base_url, key if key and key.lower() not in PLACEHOLDERS else None
    )


def permitted_owner(platform: Platform, caller: Caller, provider: str, scope: KeyScope) -> str:
    caller.require_scope(None)
    if provider in CODING_AGENTS and scope == "personal":
        raise Invalid(f"{CODING_AGENTS[provider].label}'s key cannot be personal. Save it for the organization.")
    owner = _owner(platform, caller, scope)
    if scope == "organization" or provider == "ollama":
        caller.require("manage_credentials", ProviderKeySubject(provider, personal=scope == "personal"))
    return owner


def _coding_endpoint(platform: Platform, name: str, address: str | None, key: str | None) -> Endpoint:
    if address:
        raise Invalid(
            f"Leave base_url out. The setting {name}_base_url says where {CODING_AGENTS[name].label} connects."
        )
    if not key or len(key) < SHORTEST_CODING_KEY:
        raise Invalid(f"{CODING_AGENTS[name].label} needs a whole API key. Give it as credential.")
    return Endpoint(name, coding.base_url_of(platform.settings, name), key)


def _owner(platform: Platform, caller: Caller, scope: KeyScope) -> str:
    if scope == "organization":
        return ORGANIZATION
    if user_id := credentials.personal_id(platform, caller.actor):
        return user_id
    raise Invalid(
        "Personal keys need a signed-in user and provider_key_scope=personal_override. Use an organization key.",
        code="personal_keys_disabled",
    )


def _usual_base_url(platform: Platform, provider: str, organizations: Endpoint | None) -> str | None:
    """A member's own key for one of the organization's hosts goes to that host."""
    return credentials.usual_base_url(platform, provider) or (organizations.base_url if organizations else None)


def _check_room(session: Session, row: ProviderKey) -> None:
    others = select(func.count(ProviderKey.provider)).where(
        ProviderKey.user_id == row.user_id, ProviderKey.provider != row.provider
    )
    if (session.scalar(others) or 0) >= MOST_PROVIDERS:
        raise Invalid(f"At most {MOST_PROVIDERS} providers can be saved. Remove one first.")


def _is_host_based(provider: str) -> bool:
    return provider == "ollama" or provider not in BUILT_IN.keys() | CODING_AGENTS.keys()


def _hint(key: str) -> str:
    return f"{key[:4]}…{key[-4:]}" if len(key) >= 16 else "…"  # The ends of a short key are too much of it.


def _row(
    platform: Platform,
    caller: Caller,
    provider: str,
    scope: KeyScope,
    saved: ProviderKey | None,
    source: credentials.Source,
) -> ProviderKeyRow:
    host_based = _is_host_based(provider)
    needs_permission = scope == "organization" or provider == "ollama"
    base_url, key_hint = (saved.base_url, saved.key_hint) if saved else (None, None)
    row = ProviderKeyRow(
        provider=provider,
        label=label_of(provider),
        built_in=provider in BUILT_IN,
        host_based=host_based,
        kind="host" if host_based else "key",
        scope=scope,
        configured=saved is not None,
        hint=base_url if host_based else key_hint,
        base_url=base_url,
        default_base_url=_shown(platform, credentials.usual_base_url(platform, provider)),
        api_key_configured=key_hint is not None,
        api_key_hint=key_hint,
        platform_default=credentials.from_variables(platform, provider) is not None,
        variable=credentials.variable_for(platform, provider),
        editable=not needs_permission
        or caller.may("manage_credentials", ProviderKeySubject(provider, scope == "personal")),
        effective_source=source,
        set_by=saved.set_by if saved else None,
        updated_at=saved.updated_at if saved else None,
    )
    if provider in CODING_AGENTS:
        row.label, row.kind, row.built_in = CODING_AGENTS[provider].label, "connection", True
        row.needs_replacing = saved is not None and coding.needs_replacing(platform.settings, saved)
        row.effective_source = "organization" if saved and not row.needs_replacing else "none"
    return row


def _shown(platform: Platform, url: str | None) -> str | None:
    return url and platform.vault.common_scrubber.scrub(url)

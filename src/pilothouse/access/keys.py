"""Creating, listing and revoking API keys."""

from sqlalchemy import select

from pilothouse.access import tokens
from pilothouse.access.actors import id_of
from pilothouse.access.caller import Caller
from pilothouse.access.grants import DEFAULT_SCOPES, SCOPES
from pilothouse.access.members.records import confirm_access
from pilothouse.access.models import ApiKey
from pilothouse.access.platform import Platform
from pilothouse.access.schemas import ApiKeySummary, CreatedApiKey, NewApiKey
from pilothouse.core.errors import NotFound


def list_keys(platform: Platform, caller: Caller) -> list[ApiKeySummary]:
    caller.require_scope(None)
    with platform.database.read(caller.tenant_id) as session:
        keys = session.scalars(select(ApiKey).order_by(ApiKey.created_at.desc())).all()
    return [
        ApiKeySummary.model_validate(key).model_copy(update={"revocable": caller.may("manage_api_keys", key)})
        for key in keys
    ]


def create_key(platform: Platform, caller: Caller, new: NewApiKey) -> CreatedApiKey:
    token = tokens.new_token()
    key = ApiKey(
        tenant_id=caller.tenant_id,
        name=new.name,
        digest=tokens.digest(token),
        masked_token=tokens.masked(token),
        scopes=[scope for scope in SCOPES if scope in (new.scopes or DEFAULT_SCOPES)],
        creator_id=caller.key.creator_id if caller.key else id_of(caller.actor),
    )
    caller.require("manage_api_keys", key)
    for scope in key.scopes:
        caller.require_scope(scope)
    key.actions = caller.permissions()
    with platform.database.write(caller.tenant_id) as session:
        confirm_access(session, caller)
        session.add(key)
        session.flush()
        platform.events.publish(caller.tenant_id, "api_keys", key.id, "created", session=session)
    return CreatedApiKey(**ApiKeySummary.model_validate(key).model_dump(), token=token)


def revoke_key(platform: Platform, caller: Caller, key_id: str) -> None:
    caller.require_scope(None)
    with platform.database.read(caller.tenant_id) as session:
        key = session.get(ApiKey, key_id) if key_id.isalnum() else None
    if key is None:
        raise NotFound("There is no such key. It may have been revoked already.")
    caller.require("manage_api_keys", key)
    with platform.database.write(caller.tenant_id) as session:
        if still_there := session.get(ApiKey, key_id):
            session.delete(still_there)
            platform.events.publish(caller.tenant_id, "api_keys", key_id, "revoked", session=session)
    platform.keyring.forget_all()

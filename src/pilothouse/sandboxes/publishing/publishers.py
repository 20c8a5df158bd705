"""Who asked for a publish, kept so that the job can ask again whether they may."""

import json

from pilothouse.access.actors import is_plain_data
from pilothouse.access.caller import Caller, KeyGrant
from pilothouse.access.models import ApiKey
from pilothouse.core.errors import Forbidden
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.publishing.models import PullRequest

MOST_AT_HAND = 100
NOT_AT_HAND = "Another process took this publish, and cannot tell who asked for it. Give the console an actor_resolver."


def require_publisher(caller: Caller, sandbox: Sandbox) -> None:
    caller.require("publish_pull_request", sandbox, scope="workflows:run")
    caller.require("run_commands", sandbox, scope="workflows:run")


def keep_publisher(sandboxes: Sandboxes, caller: Caller, attempt: str) -> bytes:
    """A user who is plain data goes with the job. Any other stays in this process, or is found by their id."""
    key_id = caller.key.id if caller.key else None
    kept: dict[str, object] = {"label": caller.label, "is_operator": caller.is_operator, "key_id": key_id}
    actor, at_hand = caller.actor, sandboxes.publishers_at_hand
    if is_plain_data(actor):
        kept["actor"] = actor
    else:
        at_hand[attempt] = actor
        for oldest in list(at_hand)[:-MOST_AT_HAND]:
            at_hand.pop(oldest, None)
    return sandboxes.platform.vault.seal(json.dumps(kept).encode(), attempt.encode())


def publisher_of(sandboxes: Sandboxes, pull_request: PullRequest) -> Caller:
    platform, tenant_id, attempt = sandboxes.platform, pull_request.tenant_id, pull_request.attempt
    kept = json.loads(platform.vault.unseal(pull_request.sealed_publisher or b"", attempt.encode()))
    actor = sandboxes.publishers_at_hand.pop(attempt, kept.get("actor"))
    if platform.hooks.actor_resolver and pull_request.actor_id:
        if (actor := sandboxes.find_actor(tenant_id, pull_request.actor_id)) is None:
            raise Forbidden("The user who asked for this publish no longer has access.")
    elif actor is None and "actor" not in kept:
        raise Forbidden(NOT_AT_HAND)
    grant = None
    if kept["key_id"]:
        with platform.database.read(tenant_id) as session:
            if (key := session.get(ApiKey, kept["key_id"])) is None:
                raise Forbidden("The key that asked for this publish has been revoked.")
        grant = KeyGrant(frozenset(key.scopes), frozenset(key.actions), key.creator_id, key.id)
    return Caller(platform.policy, tenant_id, actor, kept["label"], grant, kept["is_operator"])

"""Whom a run acts for, kept so that another process can go on for them a day later."""

import inspect
from typing import TYPE_CHECKING, Any

from pilothouse.access.actors import id_of
from pilothouse.core.errors import Overloaded
from pilothouse.runs.errors import RunFailure

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

NOT_AT_HAND: Any = object()


def restore_actor(runs: "Runs", tenant_id: str, actor_id: str | None, kept: Any) -> Any:
    """`kept` is the actor if it was plain data, and else LOST_ACTOR."""
    if runs.platform.hooks.actor_resolver is None or actor_id is None:
        return kept
    if (actor := find_actor(runs, tenant_id, actor_id)) is None:
        raise RunFailure("The user whom this run acts for no longer has access, so it cannot go on.", "actor_gone")
    return actor


def find_actor(runs: "Runs", tenant_id: str, actor_id: str) -> Any:
    """Through the host's actor_resolver. None if they no longer belong to the tenant."""
    hooks = runs.platform.hooks

    def ask(hook: Any, argument: Any) -> Any:
        answer = hook(argument)
        return runs.host.wait_for(answer) if inspect.iscoroutine(answer) else answer

    try:
        actor = ask(hooks.actor_resolver, actor_id)
        their_tenant = id_of(ask(hooks.tenant_resolver, actor)) if actor and hooks.tenant_resolver else tenant_id
    except Exception as error:
        raise Overloaded("The user whom this is done for could not be looked up.") from error
    return actor if actor and their_tenant == tenant_id else None

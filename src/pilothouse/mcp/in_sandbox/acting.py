"""For whom a sandbox acts."""

from contextlib import suppress
from typing import Any

from pilothouse.core.errors import Overloaded
from pilothouse.mcp.operations.operation import Call
from pilothouse.runs.engine.actor import restore_actor
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.sandboxed.protocol import Acting


def actor_for(call: Call, acting: Acting) -> tuple[Any, str | None]:
    """With its id. A sandbox has its own database: where that lacks the user, it acts for the key's owner."""
    with suppress(RunFailure, Overloaded):
        if actor := restore_actor(call.evaluations.runs, call.caller.tenant_id, acting.actor_id, acting.actor):
            return actor, acting.actor_id
    return call.caller.actor, call.caller.actor_id

"""Waits for an evaluation's run to end, in whichever process works on it, and holds no thread meanwhile."""

from contextlib import aclosing

import anyio
from anyio import to_thread

from pilothouse.access.caller import Caller
from pilothouse.core.events import Change
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.models import UNFINISHED
from pilothouse.evaluations.records import find_run, require_reading

# Clients and proxies commonly give up on a request after a minute.
LONGEST_WAIT = 50


async def wait_for_end(
    evaluations: Evaluations, caller: Caller, evaluation_id: str, run_id: str, seconds: float
) -> None:
    require_reading(caller)
    platform = evaluations.platform

    def is_over() -> bool:
        with platform.database.read(caller.tenant_id) as session:
            return find_run(session, evaluation_id, run_id).status not in UNFINISHED

    def may_end_it(change: Change) -> bool:
        return change.subject_id == evaluation_id or (
            change.type == "evaluation_run" and change.status not in UNFINISHED
        )

    after = await to_thread.run_sync(platform.events.last, caller.tenant_id)
    if await to_thread.run_sync(is_over):
        return
    with anyio.move_on_after(seconds):
        async with aclosing(platform.events.follow(caller.tenant_id, after)) as news:
            async for changes in news:
                if any(map(may_end_it, changes)) and await to_thread.run_sync(is_over):
                    return

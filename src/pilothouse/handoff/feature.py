"""What a console holds of hand-offs."""

from functools import lru_cache
from typing import Annotated

from fastapi import Depends
from starlette.requests import HTTPConnection

from pilothouse.handoff.admission import REMEMBERED_GRANTS, Admission
from pilothouse.handoff.audit import AuditTrail
from pilothouse.handoff.pace import Allowance, FrameCeiling
from pilothouse.handoff.relay import Relays
from pilothouse.runs.feature import Runs


class Handoff:
    """One for each process."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self.admission = Admission(runs)
        self.audit = AuditTrail(runs.platform)
        self.relays = Relays(runs)
        self.allowance_of = lru_cache(REMEMBERED_GRANTS)(lambda access_id: Allowance())
        self.polling_ceiling_of = lru_cache(REMEMBERED_GRANTS)(lambda access_id, max_fps: FrameCeiling(max_fps))


async def _handoff_of(connection: HTTPConnection) -> Handoff:
    handoff: Handoff = connection.app.state.handoff
    return handoff


HandoffDep = Annotated[Handoff, Depends(_handoff_of)]

"""One use of a grant, by a request or by a stream: paced, checked, and entered in the trail however it ends."""

from collections.abc import Iterator
from contextlib import contextmanager

from starlette.requests import HTTPConnection

from pilothouse.access.origins import is_own_origin
from pilothouse.core.errors import Forbidden, PilothouseError
from pilothouse.handoff.audit import audit_entry
from pilothouse.handoff.feature import Handoff
from pilothouse.handoff.models import Grant
from pilothouse.handoff.pace import COSTS
from pilothouse.handoff.standing import Standing, read_standing


class Visit:
    def __init__(self, handoff: Handoff, grant: Grant, connection: HTTPConnection, tool: str) -> None:
        self.handoff, self.grant, self._connection = handoff, grant, connection
        self._allowance = handoff.allowance_of(grant.id)
        self.entry = audit_entry(grant, tool)
        self.standing: Standing | None = None
        # The trail has a routine visit only if it is refused.
        self.is_routine = False

    @contextmanager
    def audited(self) -> Iterator[None]:
        self.handoff.audit.require_room()
        try:
            self._allowance.spend()
            yield
        except BaseException as error:
            self.entry.outcome = error.code if isinstance(error, PilothouseError) else PilothouseError.code
            if self.entry.outcome != "RATE_LIMITED" or self._allowance.is_refusal_news():
                self.handoff.audit.add(self.entry)
            raise
        if not self.is_routine:
            self.handoff.audit.add(self.entry)

    async def admit(self) -> Standing:
        """A program sends no origin, and the viewer's page has the console's."""
        runs, grant = self.handoff.runs, self.grant
        is_granted = self._connection.headers.get("origin") in grant.allowed_origins
        if not (is_granted or is_own_origin(self._connection, runs.platform.settings.public_url)):
            raise Forbidden("This page's origin is not among the grant's allowed_origins.", code="ORIGIN_NOT_ALLOWED")
        standing = await read_standing(runs, grant)
        standing.require(grant)
        self.standing = standing
        return standing

    def use(self, tool: str) -> None:
        if tool not in self.grant.allowed_tools:
            raise Forbidden(f"This grant does not allow {tool}. Ask for one that does.", code="TOOL_NOT_ALLOWED")
        self._allowance.spend(COSTS.get(tool, 0))

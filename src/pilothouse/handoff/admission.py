"""Finds the grant behind a token, and the origins that grants name."""

from datetime import timedelta

from sqlalchemy import Text, cast, select

from pilothouse.access import tokens
from pilothouse.core.database import Database, now
from pilothouse.core.errors import Unauthorized
from pilothouse.core.text import storable
from pilothouse.handoff.models import Grant
from pilothouse.runs.feature import Runs

REMEMBERED_GRANTS = 1024
# For this long after a grant's expiry, its dashboard can still read why it is refused.
ORIGIN_OUTLIVES_GRANT = timedelta(days=1)


class Admission:
    """It remembers only what never changes of a grant. Whether one still stands is read each time."""

    def __init__(self, runs: Runs) -> None:
        self._runs = runs
        self._known: dict[str, Grant] = {}

    async def grant_of(self, token: str) -> Grant:
        digest = tokens.digest(storable(token))
        grant = self._known.get(digest) or await self._runs.in_worker(self._look_up, digest)
        if grant is None:
            raise Unauthorized(
                "This is not the token of a browser grant. Get one from a run's or a sandbox's browser-access route.",
                code="INVALID_TOKEN",
            )
        return grant

    def _look_up(self, digest: str) -> Grant | None:
        with self._runs.platform.database.across_tenants() as connection:
            row = connection.execute(select(Grant.__table__).where(Grant.digest == digest)).first()
        if row is None:
            return None
        if len(self._known) >= REMEMBERED_GRANTS:
            self._known = {}
        grant = self._known[digest] = Grant(**row._asdict())
        return grant


def origins_of(database: Database, access_id: str) -> list[str] | None:
    """Those that may frame the grant's viewer, or None if there is no such grant."""
    with database.across_tenants() as connection:
        return connection.scalar(select(Grant.allowed_origins).where(Grant.id == storable(access_id)))


def is_granted_origin(database: Database, origin: str) -> bool:
    """Whether any grant names it. A preflight carries no token, so this is all that can be asked of one."""
    names_it = cast(Grant.allowed_origins, Text).contains(f'"{storable(origin)}"', autoescape=True)
    recent = select(Grant.allowed_origins).where(Grant.expires_at > now() - ORIGIN_OUTLIVES_GRANT, names_it)
    with database.across_tenants() as connection:
        return any(origin in origins for origins in connection.scalars(recent.limit(100)))

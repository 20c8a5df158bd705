"""Each tenant's saved rules, ready for ingest."""

import time
from typing import Any, NamedTuple

from sqlalchemy import select

from pilothouse.core.database import Database
from pilothouse.traces.models import SavedRedaction
from pilothouse.traces.redaction.redactor import Redactor
from pilothouse.traces.redaction.schemas import RedactionRules

FRESH_SECONDS = 1.0  # So rules that another process saved hold here within this long.


class _Cached(NamedTuple):
    saved: dict[str, Any]
    redactor: Redactor | None
    read_at: float


class Rulebook:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._cached: dict[str, _Cached] = {}
        self._changed_at = 0.0

    def redactor(self, tenant_id: str) -> Redactor | None:
        """None with no rules. If they cannot be read it raises, so that nothing is stored unmasked."""
        cached, started = self._cached.get(tenant_id), time.monotonic()
        if cached and cached.read_at > max(self._changed_at, started - FRESH_SECONDS):
            return cached.redactor
        saved = self.saved(tenant_id)
        if cached and cached.saved == saved:
            redactor = cached.redactor
        else:
            redactor = Redactor(tenant_id, RedactionRules(**saved)) if any(saved.values()) else None
        self._cached[tenant_id] = _Cached(saved, redactor, started)
        return redactor

    def saved(self, tenant_id: str) -> dict[str, Any]:
        with self._database.read(tenant_id) as session:
            return session.scalar(select(SavedRedaction.rules)) or {}

    def note_change(self) -> None:
        self._changed_at = time.monotonic()

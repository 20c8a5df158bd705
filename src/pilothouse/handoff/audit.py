"""The trail of what was done with each run's and sandbox's grants."""

import threading
from collections import defaultdict, deque
from contextlib import suppress
from typing import Any

from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.database import now
from pilothouse.core.errors import Overloaded
from pilothouse.core.text import storable
from pilothouse.handoff.models import AuditEntry, Grant
from pilothouse.handoff.schemas import AuditPage, AuditQuery, AuditRow
from pilothouse.handoff.subjects import Kind, find_subject

MOST_UNWRITTEN = 5000


def audit_entry(grant: Grant, tool: str, details: dict[str, Any] | None = None) -> AuditEntry:
    return AuditEntry(
        tenant_id=grant.tenant_id,
        run_id=grant.run_id,
        sandbox_id=grant.sandbox_id,
        access_id=grant.id,
        issued_by=grant.issued_by,
        tool=tool,
        details=details or {},
        outcome="ok",
        created_at=now(),
    )


class AuditTrail:
    """An entry is written just after its reply is sent, in one transaction with any others that wait."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._unwritten: deque[AuditEntry] = deque()
        self._writing = threading.Lock()

    def require_room(self) -> None:
        if len(self._unwritten) > MOST_UNWRITTEN:
            raise Overloaded("The audit trail cannot be written just now. Try again shortly.")

    def add(self, entry: AuditEntry) -> None:
        self._unwritten.append(entry)

    def write_unless_busy(self) -> None:
        """Whoever is writing also takes what comes meanwhile, so a slow disk holds up one thread only."""
        while self._unwritten and self._writing.acquire(blocking=False):
            try:
                self._write()
            except Overloaded:
                return
            finally:
                self._writing.release()

    def write(self) -> None:
        with self._writing, suppress(Overloaded):
            self._write()

    def read(self, caller: Caller, kind: Kind, subject_id: str, query: AuditQuery) -> AuditPage:
        caller.require_scope("runs:read")
        self.write()
        with self._platform.database.read(caller.tenant_id) as session:
            newest_first = select(AuditEntry).where(
                getattr(AuditEntry, kind) == find_subject(session, kind, subject_id).id
            )
            if query.before is not None:
                newest_first = newest_first.where(AuditEntry.id < query.before)
            found = session.scalars(newest_first.order_by(AuditEntry.id.desc()).limit(query.per_page + 1)).all()
        entries = [AuditRow.model_validate(entry) for entry in found[: query.per_page]]
        return AuditPage(entries=entries, next_before=entries[-1].id if len(found) > len(entries) else None)

    def _write(self) -> None:
        by_run = defaultdict(list)
        for _ in range(len(self._unwritten)):
            entry = self._unwritten.popleft()
            by_run[entry.tenant_id, entry.run_id].append(entry)
        try:
            for (tenant_id, run_id), entries in list(by_run.items()):
                for entry in entries:
                    if selector := entry.details.get("selector"):
                        entry.details["selector"] = self._platform.vault.scrubber(tenant_id).scrub(storable(selector))
                # A run that has been deleted takes its trail with it.
                with suppress(IntegrityError), self._platform.database.write(tenant_id) as session:
                    session.add_all(entries)
                del by_run[tenant_id, run_id]
        except Overloaded:
            self._unwritten.extendleft(reversed([entry for entries in by_run.values() for entry in entries]))
            raise

"""The jobs table is only an index of what is still to do. If it is lost, the features' own tables give it again."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Select, insert, select

from pilothouse.core.database import NO_TENANT, Database, now
from pilothouse.core.engines import take_turn
from pilothouse.core.models import Event, Job

Finder = Select[*tuple[Any, ...]] | Callable[[Connection], Iterable[Mapping[str, Any]]]

# A row that never falls due and that nothing deletes. Where it is missing, so may any other be.
WITNESS = "jobs.witness"
_NEVER = datetime(3000, 1, 1, tzinfo=UTC)


def witness_if_new(database: Database) -> None:
    """Before anything happens in it, or a new database would seem to have lost its jobs."""
    with database.across_tenants() as connection:
        is_new = connection.scalar(select(Event.number).limit(1)) is None
    if is_new:
        find_lost_jobs(database, {})


def find_lost_jobs(database: Database, finders: Mapping[str, Finder]) -> int:
    with database.across_tenants(write=True) as connection:
        take_turn(connection, "lost jobs")
        if connection.scalar(select(Job.id).where(Job.id == WITNESS)):
            return 0
        found = sum(_add_lost_jobs(connection, *each) for each in finders.items())
        connection.execute(insert(Job).values(tenant_id=NO_TENANT, id=WITNESS, name=WITNESS, due_at=_NEVER))
    return found


def _add_lost_jobs(connection: Connection, name: str, finder: Finder) -> int:
    # The records first: one that is made meanwhile comes with its job, which is then seen too.
    found = connection.execute(finder).mappings() if isinstance(finder, Select) else finder(connection)
    owed = [dict(each) for each in found]
    queued = connection.execute(select(Job.tenant_id, Job.arguments).where(Job.name == name)).all()
    subjects = {(tenant_id, key, str(value)) for tenant_id, arguments in queued for key, value in arguments.items()}
    lost = []
    for arguments in owed:
        tenant_id, due_at = arguments.pop("tenant_id"), arguments.pop("due_at", now())
        subject = next(iter(arguments), None)
        if (tenant_id, subject, str(arguments.get(subject or ""))) not in subjects:
            lost.append({"tenant_id": tenant_id, "name": name, "arguments": arguments, "due_at": due_at})
    if lost:
        connection.execute(insert(Job), lost)
    return len(lost)

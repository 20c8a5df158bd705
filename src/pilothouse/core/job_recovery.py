"""The jobs table is only an index of what is still to do. If it is lost, the features' own tables give it again."""

from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Connection, Select, insert, select

from pilothouse.core.database import NO_TENANT, now
from pilothouse.core.models import Job

Finder = Select[*tuple[Any, ...]] | Callable[[Connection], Iterable[Mapping[str, Any]]]

# A row that never falls due and that nothing deletes. Where it is missing, so may any other be.
WITNESS = "jobs.witness"
_NEVER = datetime(3000, 1, 1, tzinfo=UTC)


def add_witness(connection: Connection) -> None:
    connection.execute(insert(Job).values(tenant_id=NO_TENANT, id=WITNESS, name=WITNESS, due_at=_NEVER))


def add_lost_jobs(connection: Connection, name: str, finder: Finder) -> int:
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

"""The audit log's entries for these commands, most of which open no console to write one through."""

from sqlalchemy import Connection, insert

from pilothouse.access.audit.models import AuditEvent, new_id_at
from pilothouse.access.audit.writing import machine_user
from pilothouse.core.database import DEFAULT_TENANT, now


def add_entry(connection: Connection, operation: str, detail: str) -> None:
    moment, who = now(), machine_user()
    entry = {"id": new_id_at(moment), "created_at": moment, "operation": operation, "detail": detail, "actor_name": who}
    connection.execute(
        insert(AuditEvent).values(tenant_id=DEFAULT_TENANT, actions="", outcome="allowed", door="cli", **entry)
    )

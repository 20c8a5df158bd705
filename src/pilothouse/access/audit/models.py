import secrets
from datetime import UTC, datetime, timedelta

from sqlalchemy import PrimaryKeyConstraint
from sqlalchemy.orm import Mapped

from pilothouse.core.database import Base

_EPOCH = datetime.fromtimestamp(0, UTC)


class AuditEvent(Base):
    """It holds names as they were, and no reference, so it outlives the members and records that it speaks of."""

    __tablename__ = "pilothouse_audit_events"
    __table_args__ = (PrimaryKeyConstraint("tenant_id", "id"),)

    id: Mapped[str]  # Sorts by time, so the primary key serves pages, periods and expiry.
    created_at: Mapped[datetime]
    operation: Mapped[str]
    actions: Mapped[str]  # With spaces between them.
    outcome: Mapped[str]
    door: Mapped[str]
    address: Mapped[str | None]
    actor_id: Mapped[str | None]
    actor_name: Mapped[str | None]
    key_id: Mapped[str | None]
    key_name: Mapped[str | None]
    target_type: Mapped[str | None]
    target_id: Mapped[str | None]
    target_name: Mapped[str | None]
    detail: Mapped[str | None]


def first_id_at(moment: datetime) -> str:
    return f"{max(0, (moment - _EPOCH) // timedelta(microseconds=1)):015x}"


def new_id_at(moment: datetime) -> str:
    return first_id_at(moment) + secrets.token_hex(4)

"""Finding channels and alerts, and the lock under which they change."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.alerts.models import Alert, Channel
from pilothouse.core.database import tenant_of
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.core.text import storable


@contextmanager
def locked_alerts(platform: Platform, tenant_id: str) -> Iterator[Session]:
    """A write that no other change of this tenant's channels, alerts or messages overlaps."""
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), f"alerts:{tenant_id}")
        yield session


def tell_pages(platform: Platform, session: Session, changed: Alert | Channel) -> None:
    type = "alert" if isinstance(changed, Alert) else "alert_channel"
    platform.events.publish(tenant_of(session), type, changed.id, session=session)


def find_channel(session: Session, channel_id: str) -> Channel:
    if (channel := session.get(Channel, storable(channel_id))) is None:
        raise NotFound("There is no such channel.")
    return channel


def find_alert(session: Session, alert_id: str) -> Alert:
    if (alert := session.get(Alert, storable(alert_id))) is None:
        raise NotFound("There is no such alert.")
    return alert


def require_room(session: Session, model: type[Alert | Channel], most: int) -> None:
    if (session.scalar(select(func.count(model.id))) or 0) >= most:
        raise Invalid(f"There may be {most} {model.__name__.lower()}s. Delete one first.")


def require_free_name(session: Session, model: type[Alert | Channel], name: str) -> None:
    if session.scalar(select(model.id).where(model.name == name)):
        raise Invalid(f"Another {model.__name__.lower()} is named {name}. Choose another name.")

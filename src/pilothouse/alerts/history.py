"""The last messages to each channel, and what became of them."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session, aliased

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.alerts.models import Channel, Delivery
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.records import find_channel
from pilothouse.alerts.schemas import DeliveryRow
from pilothouse.core.database import new_id

MOST_KEPT = 100


def list_deliveries(platform: Platform, caller: Caller, channel_id: str | None, limit: int) -> list[DeliveryRow]:
    """Newest first."""
    caller.require_scope(None)
    newest = select(Delivery, Channel).join(Channel).order_by(Delivery.created_at.desc()).limit(limit)
    with platform.database.read(caller.tenant_id) as session:
        if channel_id:
            newest = newest.where(Channel.id == find_channel(session, channel_id).id)
        return [delivery_row(delivery, channel) for delivery, channel in session.execute(newest)]


def latest_deliveries(session: Session, channels: Sequence[Channel]) -> dict[str, DeliveryRow]:
    """By channel id. One that is pending comes before a newer test."""
    own = aliased(Delivery)
    in_order = own.status != "pending", own.created_at.desc()
    latest = select(own.id).where(own.channel_id == Channel.id).order_by(*in_order).limit(1).correlate(Channel)
    found = select(Delivery, Channel).select_from(Channel).join(Delivery, Delivery.id == latest.scalar_subquery())
    rows = session.execute(found.where(Channel.id.in_([channel.id for channel in channels])))
    return {channel.id: delivery_row(delivery, channel) for delivery, channel in rows}


def add_delivery(session: Session, channel: Channel, notice: Notice) -> Delivery:
    over = select(Delivery.id).where(Delivery.channel_id == channel.id, Delivery.status != "pending")
    if oldest := session.scalars(over.order_by(Delivery.created_at.desc()).offset(MOST_KEPT - 1)).all():
        session.execute(delete(Delivery).where(Delivery.id.in_(oldest)))
    delivery = Delivery(
        id=f"msg_{new_id()}",
        channel_id=channel.id,
        **notice.model_dump(include={"type", "title", "path"}),
        content=notice.model_dump(mode="json"),
    )
    session.add(delivery)
    session.flush()
    return delivery


def delivery_row(delivery: Delivery, channel: Channel) -> DeliveryRow:
    return DeliveryRow.model_validate(
        {name: getattr(delivery, name, None) for name in DeliveryRow.model_fields}
        | {"channel": channel.name, "next_attempt_at": channel.round_at if delivery.status == "pending" else None}
    )

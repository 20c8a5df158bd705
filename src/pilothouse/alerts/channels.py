"""Making, changing and listing the places that notices go to."""

from collections.abc import Sequence

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.alerts import outbox
from pilothouse.alerts.destinations import checked_addresses, checked_url, why_unavailable
from pilothouse.alerts.history import latest_deliveries
from pilothouse.alerts.links import Whereabouts
from pilothouse.alerts.models import Alert, Channel
from pilothouse.alerts.records import find_channel, locked_alerts, require_free_name, require_room, tell_pages
from pilothouse.alerts.schemas import (
    KINDS,
    NOTICE_TYPES,
    ChannelChanges,
    ChannelList,
    ChannelReply,
    ChannelRow,
    NewChannel,
)
from pilothouse.alerts.secrets import forget_secrets, renew_signing_secret, save_url
from pilothouse.core.database import new_id
from pilothouse.core.errors import Invalid
from pilothouse.core.models import Subscription

MOST_CHANNELS = 20


def list_channels(platform: Platform, caller: Caller) -> ChannelList:
    caller.require_scope(None)
    unavailable = {kind: why for kind in KINDS if (why := why_unavailable(platform.settings, kind))}
    with platform.database.read(caller.tenant_id) as session:
        channels = session.scalars(select(Channel).order_by(Channel.created_at)).all()
        return ChannelList(channels=_rows(session, channels), unavailable=unavailable)


def create_channel(platform: Platform, caller: Caller, new: NewChannel, here: Whereabouts) -> ChannelReply:
    caller.require("manage_settings")
    if refusal := why_unavailable(platform.settings, new.kind):
        raise Invalid(refusal, code="channel_unavailable")
    name = platform.vault.scrubber(caller.tenant_id).scrub(new.name)
    with locked_alerts(platform, caller.tenant_id) as session:
        require_room(session, Channel, MOST_CHANNELS)
        require_free_name(session, Channel, name)
        channel = Channel(id=new_id(), name=name, kind=new.kind, console_url=here.url, console_mount=here.mount)
        note(caller, channel)
        _aim(platform, session, channel, new.url, new.addresses)
        session.add(channel)
        _subscribe(session, channel, new.notices)
        secret = renew_signing_secret(platform.vault, session, channel) if new.kind == "webhook" else None
        tell_pages(platform, session, channel)
        return ChannelReply(channel=_row(session, channel), signing_secret=secret)


def change_channel(
    platform: Platform, caller: Caller, channel_id: str, changes: ChannelChanges, here: Whereabouts
) -> ChannelReply:
    caller.require("manage_settings")
    name = changes.name and platform.vault.scrubber(caller.tenant_id).scrub(changes.name)
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, channel := find_channel(session, channel_id))
        channel.console_url, channel.console_mount = here
        if name and name != channel.name:
            require_free_name(session, Channel, name)
            channel.name = name
        if changes.url is not None or changes.addresses is not None:
            _aim(platform, session, channel, changes.url, changes.addresses)
            outbox.hurry(platform, session, channel)
        if changes.notices is not None:
            _subscribe(session, channel, changes.notices)
        if changes.paused:
            outbox.pause(session, channel)
        elif changes.paused is not None:
            channel.paused = False
        tell_pages(platform, session, channel)
        return ChannelReply(channel=_row(session, channel))


def replace_signing_secret(platform: Platform, caller: Caller, channel_id: str) -> ChannelReply:
    caller.require("manage_settings")
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, channel := find_channel(session, channel_id))
        if channel.kind != "webhook":
            raise Invalid("Only a signed webhook has a signing secret.")
        secret = renew_signing_secret(platform.vault, session, channel)
        return ChannelReply(channel=_row(session, channel), signing_secret=secret)


def delete_channel(platform: Platform, caller: Caller, channel_id: str) -> None:
    caller.require("manage_settings")
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, channel := find_channel(session, channel_id))
        for alert in session.scalars(select(Alert)).all():
            if alert.channel_ids and channel.id in alert.channel_ids:
                alert.channel_ids = [each for each in alert.channel_ids if each != channel.id]
        _subscribe(session, channel, [])
        forget_secrets(platform.vault, session, channel)
        session.delete(channel)
        tell_pages(platform, session, channel)


def _aim(platform: Platform, session: Session, channel: Channel, url: str | None, addresses: list[str] | None) -> None:
    if url if channel.kind == "mail" else addresses:
        raise Invalid("A mail channel takes addresses, and the others take a url.")
    if channel.kind == "mail":
        channel.addresses = checked_addresses(addresses)
    else:
        save_url(platform.vault, session, channel, checked_url(url))


def _subscribe(session: Session, channel: Channel, types: Sequence[str]) -> None:
    session.execute(delete(Subscription).filter_by(channel_id=channel.id))
    session.add_all(Subscription(channel_id=channel.id, type=type) for type in set(types))


def _row(session: Session, channel: Channel) -> ChannelRow:
    return _rows(session, [channel])[0]


def _rows(session: Session, channels: Sequence[Channel]) -> list[ChannelRow]:
    wanted = {(each.channel_id, each.type) for each in session.scalars(select(Subscription))}
    waiting, latest = outbox.waiting_counts(session, channels), latest_deliveries(session, channels)
    return [
        ChannelRow.model_validate(
            {name: getattr(channel, name, None) for name in ChannelRow.model_fields}
            | {"notices": [type for type in NOTICE_TYPES if (channel.id, type) in wanted]}
            | {"waiting": waiting.get(channel.id, 0), "last_delivery": latest.get(channel.id)}
        )
        for channel in channels
    ]

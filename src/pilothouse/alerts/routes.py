from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request

from pilothouse.access.authentication import CallerDep, PlatformDep
from pilothouse.alerts import channels, delivering, history
from pilothouse.alerts.links import Whereabouts, whereabouts_of
from pilothouse.alerts.schemas import (
    AlertChanges,
    AlertList,
    AlertReply,
    ChannelChanges,
    ChannelList,
    ChannelReply,
    DeliveryList,
    DeliveryReply,
    NewAlert,
    NewChannel,
)
from pilothouse.alerts.thresholds import editing
from pilothouse.traces.feature import TracesDep

router = APIRouter(prefix="/api/alerts", tags=["Alerts"])


async def _whereabouts(request: Request, platform: PlatformDep) -> Whereabouts:
    return whereabouts_of(request, platform.settings.public_url)


Here = Annotated[Whereabouts, Depends(_whereabouts)]


@router.get("/channels")
def list_alert_channels(platform: PlatformDep, caller: CallerDep) -> ChannelList:
    return channels.list_channels(platform, caller)


@router.post("/channels", status_code=201)
def create_alert_channel(body: NewChannel, platform: PlatformDep, caller: CallerDep, here: Here) -> ChannelReply:
    return channels.create_channel(platform, caller, body, here)


@router.patch("/channels/{channel_id}")
def change_alert_channel(
    channel_id: str, body: ChannelChanges, platform: PlatformDep, caller: CallerDep, here: Here
) -> ChannelReply:
    return channels.change_channel(platform, caller, channel_id, body, here)


@router.delete("/channels/{channel_id}", status_code=204)
def delete_alert_channel(channel_id: str, platform: PlatformDep, caller: CallerDep) -> None:
    """With its history, and what waits to be sent."""
    channels.delete_channel(platform, caller, channel_id)


@router.post("/channels/{channel_id}/test")
def send_test_notice(channel_id: str, platform: PlatformDep, caller: CallerDep, here: Here) -> DeliveryReply:
    """Answers 200 whatever the receiver did. The delivery says what that was."""
    return DeliveryReply(delivery=delivering.send_test(platform, caller, channel_id, here))


@router.post("/channels/{channel_id}/signing_secret")
def replace_signing_secret(channel_id: str, platform: PlatformDep, caller: CallerDep) -> ChannelReply:
    """For a day, messages are signed with the old secret too."""
    return channels.replace_signing_secret(platform, caller, channel_id)


@router.get("/deliveries")
def list_alert_deliveries(
    platform: PlatformDep,
    caller: CallerDep,
    channel_id: str | None = None,
    per_page: Annotated[int, Query(ge=1, le=500)] = 100,
) -> DeliveryList:
    return DeliveryList(deliveries=history.list_deliveries(platform, caller, channel_id, per_page))


@router.get("")
def list_alerts(platform: PlatformDep, caller: CallerDep) -> AlertList:
    return AlertList(alerts=editing.list_alerts(platform, caller))


@router.post("", status_code=201)
def create_alert(body: NewAlert, traces: TracesDep, caller: CallerDep) -> AlertReply:
    return AlertReply(alert=editing.create_alert(traces, caller, body))


@router.patch("/{alert_id}")
def change_alert(alert_id: str, body: AlertChanges, traces: TracesDep, caller: CallerDep) -> AlertReply:
    return AlertReply(alert=editing.change_alert(traces, caller, alert_id, body))


@router.delete("/{alert_id}", status_code=204)
def delete_alert(alert_id: str, platform: PlatformDep, caller: CallerDep) -> None:
    editing.delete_alert(platform, caller, alert_id)

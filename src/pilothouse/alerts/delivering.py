"""A channel's round: one attempt at its oldest message. It has one at a time, so messages keep their order."""

import random
from datetime import datetime, timedelta

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.alerts import outbox
from pilothouse.alerts.forms.outcome import Outcome
from pilothouse.alerts.history import add_delivery, delivery_row
from pilothouse.alerts.links import Whereabouts
from pilothouse.alerts.models import Channel, Delivery
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.records import find_channel, locked_alerts, tell_pages
from pilothouse.alerts.schemas import DeliveryRow
from pilothouse.alerts.sending import send
from pilothouse.core.database import now
from pilothouse.core.errors import RateLimited

# Seconds after each failure. The last repeats: a longer wait would hold up new notices once the receiver is back.
BACK_OFF = (5, 20, 60, 180, 600)
LONGEST_ASKED_WAIT, GIVE_UP_AFTER = 3600, timedelta(hours=12)
MOST_TESTS_A_MINUTE = 10


def run_round(platform: Platform, tenant_id: str, channel_id: str, at: str) -> None:
    with locked_alerts(platform, tenant_id) as session:
        if (channel := _of_round(session, channel_id, at)) is None:
            return
        if (delivery := outbox.pending_delivery(session, channel) or outbox.gather(session, channel)) is None:
            channel.round_at = None
            return
    outcome = send(platform, channel, delivery)
    with locked_alerts(platform, tenant_id) as session:
        if (channel := _of_round(session, channel_id, at)) is None:
            return
        delivery = session.get_one(Delivery, delivery.id)
        _record(delivery, outcome, is_last=outcome.is_final or now() - delivery.created_at > GIVE_UP_AFTER)
        if outcome.is_gone:
            outbox.pause(session, channel)
        elif delivery.status == "pending":
            outbox.plan_round(platform, session, channel, _next_attempt(delivery, outcome))
        elif outbox.waiting_counts(session, [channel]):
            outbox.plan_round(platform, session, channel, outbox.next_turn(channel))
        else:
            channel.round_at = None
        tell_pages(platform, session, channel)


def send_test(platform: Platform, caller: Caller, channel_id: str, here: Whereabouts) -> DeliveryRow:
    """At once, and only once. A paused channel can be tested too."""
    caller.require("manage_settings")
    notice = Notice(
        id="test",
        type="test",
        title="A test from Pilothouse",
        text="This channel works. Notices and alerts will look like this.",
        path="/alerts",
        action="Open Alerts",
    )
    recent = select(func.count(Delivery.id)).filter_by(type="test")
    recent = recent.where(Delivery.created_at > now() - timedelta(minutes=1))
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, channel := find_channel(session, channel_id))
        if (session.scalar(recent) or 0) >= MOST_TESTS_A_MINUTE:
            raise RateLimited(f"There may be {MOST_TESTS_A_MINUTE} tests a minute. Wait a little.", retry_after=30)
        channel.console_url, channel.console_mount = here
        delivery = add_delivery(session, channel, notice)
        # Never pending, so that no round takes it.
        delivery.status, delivery.outcome = "failed", "No answer has been recorded."
    outcome = send(platform, channel, delivery)
    with locked_alerts(platform, caller.tenant_id) as session:
        channel, delivery = find_channel(session, channel_id), session.merge(delivery)
        _record(delivery, outcome, is_last=True)
        if outcome.is_delivered:
            outbox.hurry(platform, session, channel)
        tell_pages(platform, session, channel)
    return delivery_row(delivery, channel)


def _of_round(session: Session, channel_id: str, at: str) -> Channel | None:
    channel = session.get(Channel, channel_id)
    return channel if channel and channel.round_at == datetime.fromisoformat(at) else None


def _record(delivery: Delivery, outcome: Outcome, *, is_last: bool) -> None:
    delivery.attempts, delivery.attempted_at, delivery.outcome = delivery.attempts + 1, now(), outcome.text
    if outcome.is_delivered or is_last:
        delivery.status, delivery.content = "delivered" if outcome.is_delivered else "failed", None


def _next_attempt(delivery: Delivery, outcome: Outcome) -> datetime:
    seconds = BACK_OFF[min(delivery.attempts, len(BACK_OFF)) - 1] * random.uniform(0.8, 1.2)
    return now() + timedelta(seconds=max(seconds, min(outcome.retry_after, LONGEST_ASKED_WAIT)))

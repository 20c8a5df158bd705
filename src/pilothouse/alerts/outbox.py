"""The notices that wait for each channel, and the pace at which they become messages. All under `locked_alerts`."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import case, delete, func, select, update
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.alerts.history import add_delivery
from pilothouse.alerts.models import Channel, Delivery, QueuedNotice
from pilothouse.alerts.notices import PRECEDENCE, Notice, digest_of
from pilothouse.core.database import now
from pilothouse.core.models import Subscription
from pilothouse.core.notices import NoticeType
from pilothouse.runs.models import InputRequest

ROUND_JOB = "alerts.round"
# A quiet channel sends this many messages at once, and then one in each such time.
BURST, PACE = 3, timedelta(minutes=1)
MOST_LISTED = 25
_REMEMBERED = timedelta(days=1)
# A round that is this late was given up by the jobs.
_LOST = timedelta(hours=2)


def subscribers(session: Session, type: NoticeType) -> set[Channel]:
    wanting = select(Subscription.channel_id).filter_by(type=type)
    return set(session.scalars(select(Channel).where(Channel.id.in_(wanting))))


def post(platform: Platform, session: Session, channels: Iterable[Channel], notices: Sequence[Notice]) -> None:
    for channel in channels:
        if channel.paused or not notices:
            continue
        known = select(QueuedNotice.id).filter_by(channel_id=channel.id)
        known_ids = set(session.scalars(known.where(QueuedNotice.id.in_([each.id for each in notices]))))
        session.add_all(
            QueuedNotice(
                channel_id=channel.id,
                id=notice.id,
                type=notice.type,
                input_request_id=notice.facts.get("input_request_id"),
                content=notice.model_dump(mode="json"),
            )
            for notice in notices
            if notice.id not in known_ids
        )
        if channel.round_at is None or channel.round_at < now() - _LOST:
            plan_round(platform, session, channel, next_turn(channel))


def next_turn(channel: Channel) -> datetime:
    return max(now(), channel.paced_until - (BURST - 1) * PACE)


def plan_round(platform: Platform, session: Session, channel: Channel, at: datetime) -> None:
    """It takes the place of any that is planned."""
    channel.round_at = at
    platform.jobs.enqueue_at(session, at, ROUND_JOB, channel_id=channel.id, at=at.isoformat())


def hurry(platform: Platform, session: Session, channel: Channel) -> None:
    """For when a channel may have been mended: what waits for its next attempt goes now."""
    if channel.round_at and channel.round_at > now() and pending_delivery(session, channel):
        plan_round(platform, session, channel, now())


def pending_delivery(session: Session, channel: Channel) -> Delivery | None:
    return session.scalar(select(Delivery).filter_by(channel_id=channel.id, status="pending"))


def waiting_counts(session: Session, channels: Iterable[Channel]) -> dict[str, int]:
    """By id, for the channels that have a notice waiting."""
    counts = select(QueuedNotice.channel_id, func.count(QueuedNotice.id)).group_by(QueuedNotice.channel_id)
    theirs = QueuedNotice.channel_id.in_([channel.id for channel in channels])
    return dict(session.execute(counts.where(theirs).filter_by(is_waiting=True)).all())


def gather(session: Session, channel: Channel) -> Delivery | None:
    """Makes one message of all that waits, less the requests that no longer do."""
    own = QueuedNotice.channel_id == channel.id
    waiting = own & QueuedNotice.is_waiting
    still_asked = select(InputRequest.id).filter_by(status="pending")
    settled = QueuedNotice.input_request_id.is_not(None) & QueuedNotice.input_request_id.not_in(still_asked)
    old = own & ~QueuedNotice.is_waiting & (QueuedNotice.created_at < now() - _REMEMBERED)
    for unwanted in (waiting & settled, old):
        session.execute(delete(QueuedNotice).where(unwanted).execution_options(synchronize_session=False))
    by_type = select(QueuedNotice.type, func.count(QueuedNotice.id)).where(waiting).group_by(QueuedNotice.type)
    if not (counts := dict(session.execute(by_type).all())):
        return None
    in_order = case(PRECEDENCE, value=QueuedNotice.type), QueuedNotice.created_at
    listed = select(QueuedNotice.content).where(waiting).order_by(*in_order).limit(MOST_LISTED)
    first = [Notice.model_validate(content) for content in session.scalars(listed)]
    taken = update(QueuedNotice).where(waiting).values(is_waiting=False, content=None)
    session.execute(taken.execution_options(synchronize_session=False))
    channel.paced_until = max(channel.paced_until, now()) + PACE
    return add_delivery(session, channel, first[0] if len(first) == 1 else digest_of(first, counts))


def pause(session: Session, channel: Channel) -> None:
    """What waits is dropped, so that resuming sends nothing stale."""
    channel.paused, channel.round_at = True, None
    session.execute(delete(QueuedNotice).filter_by(channel_id=channel.id, is_waiting=True))
    if delivery := pending_delivery(session, channel):
        delivery.status, delivery.content = "failed", None
        delivery.outcome = f"{delivery.outcome or ''} The channel was paused.".strip()

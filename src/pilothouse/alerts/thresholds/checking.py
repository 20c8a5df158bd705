"""Whether each alert fires. It does so at once, and recovers only after a calm that grows with each relapse."""

import logging
from datetime import timedelta

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.alerts.models import Alert, Channel
from pilothouse.alerts.notices import Notice
from pilothouse.alerts.outbox import post, subscribers
from pilothouse.alerts.records import locked_alerts, tell_pages
from pilothouse.alerts.schemas import Condition
from pilothouse.alerts.thresholds.measuring import Gauge, Reading, is_enough, is_past
from pilothouse.alerts.thresholds.wording import description_of, path_of, reading_of, rule_names
from pilothouse.core.database import new_id, now
from pilothouse.core.notices import NoticeType
from pilothouse.traces.feature import Traces

logger = logging.getLogger(__name__)

# The calm that a recovery needs, by how many relapses came before.
CALM_MINUTES = (5, 15, 30, 60)
RELAPSE_WITHIN = timedelta(hours=1)
FIRING: NoticeType = "alert.firing"
RECOVERED: NoticeType = "alert.recovered"


def check_all_alerts(traces: Traces) -> None:
    with traces.platform.database.across_tenants() as connection:
        tenant_ids = connection.scalars(select(Alert.tenant_id).filter_by(paused=False).distinct()).all()
    for tenant_id in tenant_ids:
        try:
            check_alerts(traces, tenant_id)
        except Exception:
            logger.exception("The alerts of the tenant %s could not be checked. The next round tries again.", tenant_id)


def check_alerts(traces: Traces, tenant_id: str) -> None:
    platform, gauge, began = traces.platform, Gauge(traces, tenant_id), now()
    active = select(Alert).filter_by(paused=False).order_by(Alert.created_at)
    with platform.database.read(tenant_id) as session:
        conditions = {alert.id: Condition(**alert.condition) for alert in session.scalars(active)}
    readings = {alert_id: gauge.read(condition) for alert_id, condition in conditions.items()}
    with locked_alerts(platform, tenant_id) as session:
        for alert in session.scalars(active).all():
            # One that was saved meanwhile has had a later check of its own.
            is_current = alert.checked_at is None or alert.checked_at <= began
            if is_current and conditions.get(alert.id) == Condition(**alert.condition):
                take_reading(platform, session, alert, readings[alert.id])


def take_reading(platform: Platform, session: Session, alert: Alert, reading: Reading) -> None:
    condition, before = Condition(**alert.condition), _shown(alert)
    alert.value, alert.samples, alert.checked_at = *reading, now()
    if alert.firing_since is None:
        if is_past(condition, reading.value) and is_enough(condition, reading.samples):
            has_relapsed = alert.recovered_at is not None and now() - alert.recovered_at < RELAPSE_WITHIN
            alert.firing_since, alert.relapses = now(), alert.relapses + 1 if has_relapsed else 0
            _tell(platform, session, alert, _audience(session, alert, FIRING), FIRING, "is firing")
    elif is_past(condition, reading.value):  # However few the samples: less traffic is no recovery.
        alert.recovers_at = None
    elif alert.recovers_at is None:
        alert.recovers_at = now() + timedelta(minutes=CALM_MINUTES[min(alert.relapses, len(CALM_MINUTES) - 1)])
    elif alert.recovers_at <= now():
        how = "has recovered" if reading.value is not None else "has stopped firing, with nothing to measure"
        stop_firing(platform, session, alert, how)
    if _shown(alert) != before:
        tell_pages(platform, session, alert)


def stop_firing(platform: Platform, session: Session, alert: Alert, how: str) -> None:
    """Whatever ends it, those who heard that it fired hear of that too."""
    if alert.firing_since:
        _tell(platform, session, alert, _audience(session, alert, RECOVERED), RECOVERED, how)
        alert.firing_since, alert.recovers_at, alert.recovered_at = None, None, now()


def change_channels(platform: Platform, session: Session, alert: Alert, channel_ids: list[str] | None) -> None:
    """While it fires, a channel that joins hears so, and one that leaves is not left waiting for the recovery."""
    have_heard, await_recovery = _audience(session, alert, FIRING), _audience(session, alert, RECOVERED)
    alert.channel_ids = channel_ids
    if alert.firing_since:
        left = await_recovery - _audience(session, alert, RECOVERED)
        _tell(platform, session, alert, left, RECOVERED, "no longer tells this channel, and was still firing")
        _tell(platform, session, alert, _audience(session, alert, FIRING) - have_heard, FIRING, "is firing")


def _audience(session: Session, alert: Alert, type: NoticeType) -> set[Channel]:
    if alert.channel_ids is None:
        return subscribers(session, type)
    return set(session.scalars(select(Channel).where(Channel.id.in_(alert.channel_ids))))


def _shown(alert: Alert) -> tuple[object, ...]:
    return alert.value, alert.samples, alert.firing_since, alert.recovers_at


def _tell(platform: Platform, session: Session, alert: Alert, to: set[Channel], type: NoticeType, how: str) -> None:
    condition = Condition(**alert.condition)
    notice = Notice(
        id=new_id(),  # It is stored with the change that it tells of, so it is never posted twice.
        type=type,
        title=f"{alert.name} {how}",
        text=f"{description_of(condition, rule_names(session))}.\nNow: {reading_of(alert, condition)}.",
        path=path_of(condition),
        action="See the figures",
        facts={"alert_id": alert.id, "name": alert.name, "condition": alert.condition}
        | {"value": alert.value, "samples": alert.samples, "firing_since": alert.firing_since},
    )
    post(platform, session, to, [notice])

"""Making, changing and listing alerts. Each is checked as it is saved."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.alerts.models import Alert
from pilothouse.alerts.records import (
    find_alert,
    find_channel,
    locked_alerts,
    require_free_name,
    require_room,
    tell_pages,
)
from pilothouse.alerts.schemas import AlertChanges, AlertRow, Condition, NewAlert, State
from pilothouse.alerts.thresholds.checking import change_channels, stop_firing, take_reading
from pilothouse.alerts.thresholds.measuring import Gauge, is_enough, is_past
from pilothouse.alerts.thresholds.wording import description_of, path_of, reading_of, rule_names
from pilothouse.core.database import new_id
from pilothouse.evaluations.live.rules import find_rule
from pilothouse.traces.feature import Traces

MOST_ALERTS = 100


def list_alerts(platform: Platform, caller: Caller) -> list[AlertRow]:
    """Those that fire come first."""
    caller.require_scope("traces:read")
    with platform.database.read(caller.tenant_id) as session:
        alerts = session.scalars(select(Alert).order_by(Alert.firing_since.is_(None), Alert.created_at)).all()
        rules = rule_names(session)
    return [_row(alert, rules) for alert in alerts]


def create_alert(traces: Traces, caller: Caller, new: NewAlert) -> AlertRow:
    platform = traces.platform
    caller.require("manage_settings")
    scrubber = platform.vault.scrubber(caller.tenant_id)
    alert = Alert(id=new_id(), name=scrubber.scrub(new.name), condition=scrubbed(new.condition.model_dump(), scrubber))
    reading = Gauge(traces, caller.tenant_id).read(new.condition)
    with locked_alerts(platform, caller.tenant_id) as session:
        require_room(session, Alert, MOST_ALERTS)
        require_free_name(session, Alert, alert.name)
        _require_its_rule(session, new.condition)
        alert.channel_ids = _known_channels(session, new.channel_ids)
        note(caller, alert)
        session.add(alert)
        session.flush()
        take_reading(platform, session, alert, reading)
        tell_pages(platform, session, alert)
        return _row(alert, rule_names(session))


def change_alert(traces: Traces, caller: Caller, alert_id: str, changes: AlertChanges) -> AlertRow:
    platform = traces.platform
    caller.require("manage_settings")
    scrubber = platform.vault.scrubber(caller.tenant_id)
    with platform.database.read(caller.tenant_id) as session:
        condition = changes.condition or Condition(**find_alert(session, alert_id).condition)
    reading = Gauge(traces, caller.tenant_id).read(condition)
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, alert := find_alert(session, alert_id))
        if changes.name and (name := scrubber.scrub(changes.name)) != alert.name:
            require_free_name(session, Alert, name)
            alert.name = name
        if changes.condition and condition != Condition(**alert.condition):
            _require_its_rule(session, condition)
            if not is_past(condition, reading.value):
                stop_firing(platform, session, alert, "was changed, and has stopped firing")
            alert.condition, alert.recovered_at = scrubbed(condition.model_dump(), scrubber), None
        if changes.paused:
            stop_firing(platform, session, alert, "was paused while it fired")
        if changes.paused is not None:
            alert.paused = changes.paused
        if "channel_ids" in changes.model_fields_set:
            change_channels(platform, session, alert, _known_channels(session, changes.channel_ids))
        if not alert.paused and condition == Condition(**alert.condition):
            take_reading(platform, session, alert, reading)
        tell_pages(platform, session, alert)
        return _row(alert, rule_names(session))


def delete_alert(platform: Platform, caller: Caller, alert_id: str) -> None:
    caller.require("manage_settings")
    with locked_alerts(platform, caller.tenant_id) as session:
        note(caller, alert := find_alert(session, alert_id))
        stop_firing(platform, session, alert, "was deleted while it fired")
        session.delete(alert)
        tell_pages(platform, session, alert)


def _require_its_rule(session: Session, condition: Condition) -> None:
    if condition.live_rule_id:
        find_rule(session, condition.live_rule_id)


def _known_channels(session: Session, channel_ids: list[str] | None) -> list[str] | None:
    return channel_ids and [find_channel(session, each).id for each in dict.fromkeys(channel_ids)]


def _row(alert: Alert, rules: dict[str, str]) -> AlertRow:
    condition = Condition(**alert.condition)
    return AlertRow.model_validate(
        {name: getattr(alert, name, None) for name in AlertRow.model_fields}
        | {"state": _state(alert, condition), "path": path_of(condition)}
        | {"description": description_of(condition, rules)}
        | {"reading": "Not checked" if alert.paused else reading_of(alert, condition)}
    )


def _state(alert: Alert, condition: Condition) -> State:
    if alert.paused or alert.firing_since:
        return "paused" if alert.paused else "firing"
    return "ok" if is_enough(condition, alert.samples) else "too_few"

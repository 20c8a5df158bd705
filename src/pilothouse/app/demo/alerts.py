"""A few thresholds. The support desk's incident of the last day crosses the first."""

from pilothouse.access.caller import Caller
from pilothouse.alerts.schemas import Condition, NewAlert
from pilothouse.alerts.thresholds.editing import create_alert
from pilothouse.evaluations.feature import Evaluations

_CONDITIONS = {
    "Support desk errors": Condition(metric="error_rate", threshold=3, window_minutes=1440, agent="SupportDesk"),
    "Slow storefront": Condition(metric="p95_ms", threshold=20_000, window_minutes=60, service="storefront"),
    "Daily spend": Condition(metric="cost", threshold=50, window_minutes=1440),
}


def add_alerts(evaluations: Evaluations, caller: Caller) -> None:
    for name, condition in _CONDITIONS.items():
        create_alert(evaluations.traces, caller, NewAlert(name=name, condition=condition))

"""Which alerts fire. Making and changing them is a person's."""

from datetime import datetime

from pilothouse.alerts.schemas import State
from pilothouse.alerts.thresholds.editing import list_alerts
from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation


class AlertChoice(Arguments):
    firing_only: bool = False


class AlertBrief(Answer):
    id: str
    name: str
    state: State
    description: str
    reading: str
    firing_since: datetime | None
    url: str


class Listed(Answer):
    alerts: list[AlertBrief]


def _list(call: Call, given: AlertChoice) -> Listed:
    alerts = list_alerts(call.evaluations.platform, call.caller)
    wanted = (each for each in alerts if each.state == "firing" or not given.firing_only)
    return Listed(alerts=[AlertBrief(**dict(each), url=call.base_url + each.path) for each in wanted])


OPERATIONS = [
    Operation(
        name="alerts_list",
        title="List the alerts",
        description="See which thresholds on error rate, latency, cost and live scores are crossed now, and since "
        "when. Look into one with metrics_get and traces_search.",
        arguments=AlertChoice,
        answer=Listed,
        perform=_list,
        scopes=("traces:read",),
        read_only=True,
    )
]

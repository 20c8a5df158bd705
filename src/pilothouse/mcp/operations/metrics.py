"""The Metrics page's figures."""

from typing import Literal

from pydantic import Field

from pilothouse.mcp.operations.operation import Answer, Arguments, Call, Operation
from pilothouse.mcp.operations.parts import Json
from pilothouse.mcp.operations.senders import labels_meant
from pilothouse.metrics.report import metrics_report
from pilothouse.metrics.schemas import Deltas, MetricsQuery, Sort, Totals
from pilothouse.telemetry.facts import Source
from pilothouse.traces.schemas import Text

_RANKINGS = ("agents", "models", "actions", "tools")
# A whole series leaves room for fewer.
_MOST_RANKED, _RANKED_BESIDE_SERIES = 20, 3
_IN_A_BUCKET = ("ts", "requests", "errors", "p50_ms", "p95_ms", "tokens_in", "tokens_out", "cost", "tool_errors")


class MetricsChoice(Arguments):
    range: Literal["1h", "24h", "7d"] | None = Field(None, description="24h unless this or hours is given")
    hours: int | None = Field(None, ge=1, le=720)
    agent: Text | None = Field(None, description="Its name in traces, or its slug or id")
    service: Text | None = None
    environment: Text | None = None
    release: Text | None = None
    source: Source | Literal["all"] | None = Field(None, description="app and workbench unless given")
    sort: Sort = Field("popular", description="The order of agents")
    series: bool = Field(False, description="Add the figures over time, to see when something began")


class Figures(Answer):
    range: str
    since: str
    until: str
    agent: str | None
    sources: list[str]
    totals: Totals = Field(description="Rates are percentages, and cost is US dollars")
    deltas: Deltas
    agents: list[Json]
    models: list[Json]
    actions: list[Json]
    tools: list[Json]
    left_out: dict[str, int] = Field(description="How many of each ranking are not shown")
    errors_by_type: list[Json]
    markers: list[Json] = Field(description="Deploys and incidents")
    bucket_seconds: int
    series: list[Json] | None = Field(description="The buckets that had requests. A figure of 0 is left out")


def _figures_of(bucket: Json) -> Json:
    return {name: bucket[name] for name in _IN_A_BUCKET if bucket[name]}


def get_metrics(call: Call, wanted: MetricsChoice) -> Figures:
    call.caller.require_scope("traces:read")
    names = {label.agent for label in labels_meant(call, wanted.agent)}
    agent = wanted.agent if wanted.agent in names else min(names, default=wanted.agent)
    query = MetricsQuery(**wanted.model_dump(exclude={"series", "agent"}), agent=agent)
    report = metrics_report(call.evaluations.traces, call.caller, query)
    busy = (bucket for bucket in report["series"] if bucket["requests"])
    most = _RANKED_BESIDE_SERIES if wanted.series else _MOST_RANKED
    return Figures.model_validate(
        report
        | {name: report[name][:most] for name in _RANKINGS}
        | {
            "left_out": {name: more for name in _RANKINGS if (more := len(report[name][most:]))},
            "series": list(map(_figures_of, busy)) if wanted.series else None,
        }
    )


OPERATIONS = [
    Operation(
        name="metrics_get",
        title="Read the metrics",
        description="See whether agents are healthy: requests, errors, latency, tokens and cost, against the period "
        "before, and by agent, model and tool. Find the traces behind a figure with traces_search.",
        arguments=MetricsChoice,
        answer=Figures,
        perform=get_metrics,
        scopes=("traces:read",),
        read_only=True,
    )
]

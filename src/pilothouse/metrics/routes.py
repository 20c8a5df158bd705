from typing import Annotated

from fastapi import APIRouter, Query, Response

from pilothouse.access.authentication import CallerDep
from pilothouse.core.replies import json_reply
from pilothouse.metrics.report import metrics_report
from pilothouse.metrics.schemas import MetricsQuery, MetricsReport
from pilothouse.traces.feature import TracesDep

router = APIRouter(tags=["Metrics"])


@router.get("/api/metrics", response_model=MetricsReport)
def get_metrics(query: Annotated[MetricsQuery, Query()], traces: TracesDep, caller: CallerDep) -> Response:
    """Everything on the Metrics page. Percentiles are exact, by nearest rank."""
    return json_reply(metrics_report(traces, caller, query))

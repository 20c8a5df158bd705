"""Each page: the operation that the API calls too, and a template for its answer."""

from collections.abc import Callable
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import quote, urlencode

from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import HTMLResponse

from pilothouse.access.authentication import PLATFORM, ingest_needs_key
from pilothouse.access.caller import Caller
from pilothouse.app.plain import charts
from pilothouse.app.plain.rendering import templates
from pilothouse.core.errors import Invalid, PilothouseError
from pilothouse.core.requests import base_url, prefix
from pilothouse.metrics.report import metrics_report
from pilothouse.metrics.schemas import MetricsQuery, MetricsReport
from pilothouse.traces.reading import get_span, get_trace, list_facets, list_traces
from pilothouse.traces.schemas import SpanDetail, TraceDetail, TracePage, TraceQuery

Context = dict[str, Any]


class Page:
    def __init__(self, request: Request, caller: Caller, section: str) -> None:
        self._request, self._caller, self._section = request, caller, section
        self._platform = request.scope[PLATFORM]
        self._traces = request.app.state.traces
        # A form sends its empty fields too.
        self._asked = {name: value for name, value in request.query_params.items() if value}

    def traces(self) -> HTMLResponse:
        def read() -> Context:
            ids = self._request.query_params.getlist("trace_id")
            query = TraceQuery.model_validate({**self._asked, "trace_id": list(filter(None, ids))})
            return {
                "page": TracePage.model_validate(list_traces(self._traces, self._caller, query)),
                "facets": list_facets(self._traces, self._caller),
                "base_url": base_url(self._request, self._platform.settings.public_url),
                "needs_key": ingest_needs_key(self._platform),
            }

        return self._show("traces.html", read)

    def trace(self, trace_id: str, span_id: str | None) -> HTMLResponse:
        def read() -> Context:
            trace = TraceDetail.model_validate(get_trace(self._traces, self._caller, trace_id, attributes=False))
            span = get_span(self._traces, self._caller, trace_id, span_id) if span_id else None
            return {
                "trace": trace,
                "chosen": span and SpanDetail.model_validate(span),
                "subagents": _subagents(trace),
                "extent": max((span.start + span.duration for span in trace.spans), default=0) or 1,
                "here": self._link("console/traces", trace.trace_id),
                "full_page": f"traces/{quote(trace.trace_id, safe='')}",
            }

        return self._show("trace.html", read)

    def metrics(self) -> HTMLResponse:
        def read() -> Context:
            query = MetricsQuery.model_validate(self._asked)
            report = MetricsReport.model_validate(metrics_report(self._traces, self._caller, query))
            return {
                "report": report,
                "panels": charts.panels(report),
                "sparklines": charts.sparklines(report),
                "step": timedelta(seconds=report.bucket_seconds),
            }

        return self._show("metrics.html", read)

    def _show(self, template: str, read: Callable[[], Context]) -> HTMLResponse:
        try:
            return self._render(template, read())
        except ValidationError as invalid:
            if invalid.title not in (TraceQuery.__name__, MetricsQuery.__name__):
                raise
            problems = (f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}." for problem in invalid.errors())
            return self._refuse(Invalid(" ".join(problems)))
        except PilothouseError as error:
            return self._refuse(error)

    def _refuse(self, error: PilothouseError) -> HTMLResponse:
        heading = "This filter cannot be used" if isinstance(error, Invalid) else HTTPStatus(error.status).phrase
        return self._render("error.html", {"heading": heading, "message": error.message}, error.status)

    def _render(self, template: str, context: Context, status: int = 200) -> HTMLResponse:
        frame = {
            "link": self._link,
            "asked": self._asked,
            "section": self._section,
            "full_page": self._section,
            "demo": self._platform.settings.demo,
        }
        return HTMLResponse(templates.get_template(template).render(frame | context), status)

    def _link(self, path: str, identifier: str | None = None, /, **query: str) -> str:
        last = "" if identifier is None else f"/{quote(identifier, safe='')}"
        return f"{prefix(self._request)}/{path}{last}{'?' if query else ''}{urlencode(query)}"


def _subagents(trace: TraceDetail) -> dict[str | None, str]:
    """For each span inside an agent that another agent called, the name of the inner one's span."""
    agents_around: dict[str | None, tuple[str, ...]] = {}
    for span in trace.spans:
        outer = agents_around.get(span.parent_span_id, ())
        agents_around[span.span_id] = (*outer[-1:], span.name) if span.type == "agent" else outer
    return {span_id: names[-1] for span_id, names in agents_around.items() if len(names) > 1}

"""The whole Metrics page, from one read of the store."""

from collections.abc import Callable
from operator import attrgetter

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Invalid
from pilothouse.metrics import rails
from pilothouse.metrics.markers import incident_marker, newest_deploys, release_markers, version_markers
from pilothouse.metrics.period import Period, percent
from pilothouse.metrics.schemas import MetricsQuery
from pilothouse.metrics.table import Table
from pilothouse.metrics.window import Window
from pilothouse.telemetry.facts import SOURCES
from pilothouse.traces.feature import Traces
from pilothouse.traces.senders import LIVE_SOURCES
from pilothouse.traces.store.interface import COUNT, Label, Release
from pilothouse.traces.views import Json, timestamp


def metrics_report(traces: Traces, caller: Caller, query: MetricsQuery) -> Json:
    caller.require_scope("traces:read")
    window, sources = Window.asked_for(query), _sources(query.source)
    earlier, wanted = window.previous(), _matcher(query, sources)
    aggregate = traces.store.aggregate(caller.tenant_id, window.bucket_minutes, earlier.first, window.last)
    everyone = chosen = Table.of(aggregate).where(wanted)
    if query.agent:
        chosen = everyone.where(lambda label: label.agent == query.agent)
    period = Period(chosen, window)
    totals, series = period.totals(), period.series()
    agents = all_agents = rails.agents(period, query.sort)
    if query.agent:
        all_agents = rails.agents(Period(everyone, window), query.sort)
    environments = period.requests.sums_by(attrgetter("environment"))
    releases = [each for each in traces.store.releases(caller.tenant_id) if wanted(each)]
    deploys = release_markers(window, releases, query.agent)
    deploys += version_markers(traces.platform.database, caller.tenant_id, window, _agents_in_view(query, period))
    return {
        "range": window.range,
        "bucket_seconds": window.bucket_minutes * 60,
        "window_minutes": window.minutes,
        "since": timestamp(window.start_of(0)),
        "until": timestamp(window.start_of(window.buckets)),
        "agent": query.agent or None,
        "environment": max(sorted(filter(None, environments)), key=lambda e: environments[e][COUNT], default=None),
        "sources": sources,
        "sort": query.sort,
        "totals": totals,
        "deltas": _deltas(totals, Period(chosen, earlier).totals()),
        "series": series,
        "agents": agents,
        "all_agents": all_agents,
        "models": rails.models(period),
        "actions": rails.actions(period, agents),
        "tools": rails.tools(period),
        "errors_by_type": rails.errors_by_type(period),
        "markers": newest_deploys(deploys) + incident_marker(period, totals, series),
    }


def _agents_in_view(query: MetricsQuery, period: Period) -> set[str] | None:
    if query.service or query.environment or query.release:
        return set(period.requests.sums_by(attrgetter("agent")))
    return {query.agent} if query.agent else None


def _sources(asked: str | None) -> list[str]:
    known = list(SOURCES)
    sources = known if asked == "all" else asked.replace(" ", "").split(",") if asked else LIVE_SOURCES
    if not set(sources) <= set(known):
        raise Invalid(f"source must be all, or some of {', '.join(known)} with commas between them.")
    return sources


def _matcher(query: MetricsQuery, sources: list[str]) -> Callable[[Label | Release], bool]:
    """For every filter but the agent."""
    service, environment, release = query.service, query.environment, query.release
    return lambda about: (
        about.source in sources
        and (not service or about.service == service)
        and (not environment or about.environment == environment)
        and (not release or about.release == release)
    )


def _deltas(now: Json, before: Json) -> Json:
    def change(name: str) -> float | None:
        return percent(now[name] - before[name], before[name]) if before[name] and now[name] is not None else None

    comparable = now["requests"] and before["requests"]
    return {
        "requests_pct": change("requests"),
        "p50_pct": change("p50_ms"),
        "error_rate_pt": round(now["error_rate"] - before["error_rate"], 2) if comparable else None,
        "tokens_pct": change("tokens"),
        "cost_pct": change("cost"),
    }

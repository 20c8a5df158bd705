"""The rankings beside the charts. Ties go by name, so that every database gives the same order."""

from collections import Counter
from operator import attrgetter

from pilothouse.llm.names import undated
from pilothouse.metrics.period import ERROR_CLASSES, Period, percent
from pilothouse.metrics.schemas import Sort
from pilothouse.traces.store.interface import (
    COUNT,
    FLAGGED,
    NANODOLLARS,
    TIMED_CALLS,
    TOKENS_IN,
    TOKENS_OUT,
    TOOL_US,
)
from pilothouse.traces.views import Json

_SORTED_BY = {"popular": "requests", "longest": "p95_ms", "cost": "cost", "tokens": "tokens", "errors": "errors"}
_NOTHING = [0] * 5
_by_agent, _by_name = attrgetter("agent"), attrgetter("name")


def agents(period: Period, sort: Sort) -> list[Json]:
    requests, p95 = period.requests.sums_by(_by_agent), period.requests.percentile_by(_by_agent, 95)
    failures, usage = period.failures.sums_by(_by_agent), period.models.sums_by(_by_agent)
    everyone = sum(sums[COUNT] for sums in requests.values())
    rows = [
        {
            "name": name,
            "requests": sums[COUNT],
            "share_pct": percent(sums[COUNT], everyone),
            "p95_ms": p95[name],
            "errors": (errors := failures.get(name, _NOTHING)[COUNT]),
            "error_rate": percent(errors, sums[COUNT]),
            "cost": (used := usage.get(name, _NOTHING))[NANODOLLARS] / 1e9,
            "unpriced_calls": used[FLAGGED],
            "tokens": used[TOKENS_IN] + used[TOKENS_OUT],
        }
        for name, sums in requests.items()
    ]
    return _ranked(rows, _SORTED_BY[sort], "name")


def models(period: Period) -> list[Json]:
    total = period.models.total()
    rows = [
        {
            "model": model,
            "provider": provider or None,
            "requests": sums[COUNT],
            "tokens": (tokens := sums[TOKENS_IN] + sums[TOKENS_OUT]),
            "share_pct": percent(tokens, total[TOKENS_IN] + total[TOKENS_OUT]),
            "cost": None if sums[FLAGGED] and not sums[NANODOLLARS] else sums[NANODOLLARS] / 1e9,
            "unpriced_calls": sums[FLAGGED],
        }
        for (model, provider), sums in sorted(
            period.models.sums_by(lambda label: (label.name or "unknown", label.provider or "")).items()
        )
    ]
    # A refused call has only the name that it asked for, which is no second model.
    answered = {undated(str(row["model"])) for row in rows if row["tokens"]}
    return _ranked([row for row in rows if row["tokens"] or row["model"] not in answered], "tokens", "model")[:8]


def actions(period: Period, agent_rows: list[Json]) -> list[Json]:
    by_action = attrgetter("agent", "action")
    requests = period.requests.sums_by(by_action)
    # An agent's only action has the agent's own p95.
    counts, of_agent = Counter(agent for agent, _ in requests), {row["name"]: row["p95_ms"] for row in agent_rows}
    p95 = period.requests.where(lambda label: counts[label.agent] > 1).percentile_by(by_action, 95)
    rows = [
        {
            "name": f"{agent}#{action}",
            "agent": agent,
            "action": action,
            "requests": sums[COUNT],
            "p95_ms": p95.get((agent, action), of_agent[agent]),
        }
        for (agent, action), sums in requests.items()
    ]
    return _ranked(rows, "p95_ms", "name")[:5]


def tools(period: Period) -> list[Json]:
    rows = [
        {
            "name": name,
            "calls": sums[COUNT],
            "avg_ms": round(sums[TOOL_US] / sums[TIMED_CALLS] / 1000, 3) if sums[TIMED_CALLS] else None,
            "error_rate": percent(sums[FLAGGED], sums[COUNT]),
        }
        for name, sums in period.tools.sums_by(_by_name).items()
    ]
    return _ranked(rows, "calls", "name")[:5]


def errors_by_type(period: Period) -> list[Json]:
    counts = period.failures.sums_by(_by_name)
    return [{"type": name, "count": counts.get(name, _NOTHING)[COUNT]} for name in ERROR_CLASSES]


def _ranked(rows: list[Json], figure: str, name: str) -> list[Json]:
    return sorted(rows, key=lambda row: (-row[figure], row[name]))

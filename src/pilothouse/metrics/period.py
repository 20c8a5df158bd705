"""The totals and the series of one window."""

from operator import attrgetter
from typing import get_args

from pilothouse.metrics.table import Table
from pilothouse.metrics.window import Window
from pilothouse.telemetry.failure import ErrorClass
from pilothouse.traces.store.interface import COUNT, FLAGGED, NANODOLLARS, TOKENS_IN, TOKENS_OUT
from pilothouse.traces.views import Json, timestamp

ERROR_CLASSES: tuple[str, ...] = get_args(ErrorClass)
_RANKS = (50, 95, 99)


def percent(part: float, whole: float) -> float:
    return round(100 * part / whole, 2) if whole else 0.0


class Period:
    def __init__(self, table: Table, window: Window) -> None:
        self.window = window
        table = table.between(window.first, window.last)
        self.requests, self.models, self.tools = map(table.of_kind, ("request", "model", "tool"))
        self.failures = self.requests.where(lambda label: bool(label.name))

    def totals(self) -> Json:
        requests, errors = self.requests.total()[COUNT], self.failures.total()[COUNT]
        models, tools = self.models.total(), self.tools.total()
        p50, p95, p99 = self.requests.percentiles(_RANKS)
        cost = models[NANODOLLARS] / 1e9
        return {
            "requests": requests,
            "requests_per_minute": round(requests / self.window.minutes, 4),
            "p50_ms": p50,
            "p95_ms": p95,
            "p99_ms": p99,
            "errors": errors,
            "error_rate": percent(errors, requests),
            "tokens_in": models[TOKENS_IN],
            "tokens_out": models[TOKENS_OUT],
            "tokens": models[TOKENS_IN] + models[TOKENS_OUT],
            "cost": cost,
            "cost_per_request": round(cost / requests, 9) if requests else 0.0,
            "unpriced_calls": models[FLAGGED],
            "tool_calls": tools[COUNT],
            "tool_errors": tools[FLAGGED],
            "tool_error_rate": percent(tools[FLAGGED], tools[COUNT]),
        }

    def series(self) -> list[Json]:
        buckets, no_errors = self.window.buckets, dict.fromkeys(ERROR_CLASSES, 0)
        columns = zip(
            self.requests.counts_by_bucket(buckets, attrgetter("agent")),
            self.requests.percentiles_by_bucket(buckets, _RANKS),
            self.failures.counts_by_bucket(buckets, attrgetter("name")),
            self.models.sums_by_bucket(buckets),
            self.tools.sums_by_bucket(buckets),
            strict=True,
        )
        return [
            {
                "ts": timestamp(self.window.start_of(index)),
                "requests": sum(by_agent.values()),
                "requests_by_agent": dict(sorted(by_agent.items())),
                "p50_ms": p50,
                "p95_ms": p95,
                "p99_ms": p99,
                "errors": sum(errors.values()),
                "errors_by_type": no_errors | errors,
                "tokens_in": models[TOKENS_IN],
                "tokens_out": models[TOKENS_OUT],
                "cost": models[NANODOLLARS] / 1e9,
                "tool_calls": tools[COUNT],
                "tool_errors": tools[FLAGGED],
            }
            for index, (by_agent, (p50, p95, p99), errors, models, tools) in enumerate(columns)
        ]

"""The geometry of the metrics page's charts. The templates draw it as SVG."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

from pilothouse.app.plain import formats
from pilothouse.metrics.schemas import Bucket, Marker, MetricsReport
from pilothouse.scoring.formats.display import duration

HEIGHT = 100
NAMED_AGENTS = 5
SPARK_POINTS = 24


@dataclass
class Series:
    name: str
    colour: str
    values: Sequence[float | None]

    def path(self, top: float) -> str:
        """One unit across for each bucket. The line passes over buckets that have no value."""
        points = [f"{x + 0.5},{HEIGHT * (1 - y / top):.1f}" for x, y in enumerate(self.values) if y is not None]
        return f"M{'L'.join(points)}h0.001" if points else ""


@dataclass
class Chart:
    title: str
    series: list[Series]
    show: Callable[[float | None], str]
    stacked: bool = True
    markers: list[Marker] = field(default_factory=list)
    filters: dict[str, str] = field(default_factory=dict)
    top: float = field(init=False)

    def __post_init__(self) -> None:
        combine = sum if self.stacked else max
        columns = zip(*(series.values for series in self.series), strict=True)
        highest = max((combine(value or 0 for value in column) for column in columns), default=0) or 1
        power = 10 ** math.floor(math.log10(highest))
        self.top = next(step * power for step in (1, 2, 4, 6, 8, 10) if step * power >= highest)

    def bars(self, bucket: int) -> Iterator[tuple[str, float, float]]:
        """The colour, top and height of each piece of one stack."""
        y = float(HEIGHT)
        for series in self.series:
            if value := series.values[bucket]:
                height = HEIGHT * value / self.top
                y -= height
                yield series.colour, round(y, 1), round(height, 1)

    def reading(self, bucket: int) -> str:
        values = ((series.name, series.values[bucket]) for series in self.series)
        return ", ".join(f"{name} {self.show(value)}" for name, value in values if value) or "none"


def panels(report: MetricsReport) -> list[Chart]:
    def series(name: str, colour: str, read: Callable[[Bucket], float | None]) -> Series:
        return Series(name, colour, [read(bucket) for bucket in report.series])

    deploys, incidents = ([mark for mark in report.markers if mark.kind == kind] for kind in ("deploy", "incident"))
    names = [agent.name for agent in sorted(report.agents, key=lambda agent: -agent.requests)[:NAMED_AGENTS]]
    agents = [
        Series(name, f"c{index}", [bucket.requests_by_agent.get(name, 0) for bucket in report.series])
        for index, name in enumerate(names)
    ]
    if len(report.agents) > NAMED_AGENTS:
        agents.append(series("others", "c5", lambda b: b.requests - sum(b.requests_by_agent.get(n, 0) for n in names)))
    errors = [
        Series(error.type, f"e{index}", [bucket.errors_by_type.get(error.type, 0) for bucket in report.series])
        for index, error in enumerate(report.errors_by_type)
    ]
    latency = [
        series("p50", "c0", lambda b: b.p50_ms),
        series("p95", "c1", lambda b: b.p95_ms),
        series("p99", "c2", lambda b: b.p99_ms),
    ]
    tokens = [series("input", "c0", lambda b: b.tokens_in), series("output", "c1", lambda b: b.tokens_out)]
    tools = [
        series("ok", "c0", lambda b: b.tool_calls - b.tool_errors),
        series("errored", "e0", lambda b: b.tool_errors),
    ]
    return [
        Chart("Requests", agents, formats.count, markers=deploys),
        Chart("Latency", latency, duration, stacked=False, markers=incidents),
        Chart("Errors", errors, formats.count, markers=incidents, filters={"status": "error"}),
        Chart("Tokens", tokens, formats.count, stacked=False),
        Chart("Cost", [series("spend", "c0", lambda b: b.cost)], formats.money),
        Chart("Tool calls", tools, formats.count, filters={"with_tools": "true"}),
    ]


def sparklines(report: MetricsReport) -> dict[str, str]:
    """A path for each signal, SPARK_POINTS wide."""
    size = len(report.series)
    edges = [point * size // SPARK_POINTS for point in range(SPARK_POINTS + 1)]
    groups = [report.series[edges[point] : edges[point + 1]] for point in range(SPARK_POINTS)]

    def path(amount: Callable[[Bucket], float], per: Callable[[Bucket], int] = lambda _: 1) -> str:
        means = [sum(map(amount, group)) / n if (n := sum(map(per, group))) else None for group in groups]
        return Series("", "", means).path(max(filter(None, means), default=1))

    return {
        "requests": path(lambda b: b.requests),
        "latency": path(lambda b: (b.p50_ms or 0) * b.requests, per=lambda b: b.requests),
        "errors": path(lambda b: b.errors, per=lambda b: b.requests),
        "tokens": path(lambda b: b.tokens_in + b.tokens_out),
        "cost": path(lambda b: b.cost),
    }

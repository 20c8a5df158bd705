"""An alert in words, and the page that shows its figure."""

import math
from collections.abc import Mapping
from urllib.parse import quote, urlencode

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.alerts.models import Alert
from pilothouse.alerts.schemas import Condition, Metric
from pilothouse.alerts.thresholds.measuring import is_enough
from pilothouse.evaluations.live.models import LiveRule
from pilothouse.scoring.formats.display import duration, money
from pilothouse.scoring.text import counted, listed

_NAMES: dict[Metric, str] = {
    "error_rate": "Error rate above",
    "p50_ms": "Median latency above",
    "p95_ms": "p95 latency above",
    "p99_ms": "p99 latency above",
    "cost": "Cost above",
    "live_score": "Live score below",
}


def rule_names(session: Session) -> dict[str, str]:
    return dict(session.execute(select(LiveRule.id, LiveRule.name)).all())


def description_of(condition: Condition, rules: Mapping[str, str]) -> str:
    about = [f"{name} {value}" for name in ("agent", "service", "environment") if (value := getattr(condition, name))]
    if condition.live_rule_id:
        rule = rules.get(condition.live_rule_id)
        about.insert(0, f"rule {rule}" if rule else "a rule that was deleted")
    if condition.sources:
        about.append(f"source {listed(condition.sources, 'or', 6)}")
    figure = f"{_NAMES[condition.metric]} {_figure(condition.metric, condition.threshold)} in {_window(condition)}"
    return f"{figure}, for {listed(about)}" if about else figure


def reading_of(alert: Alert, condition: Condition) -> str:
    noun = "scored trace" if condition.metric == "live_score" else "request"
    if alert.value is None:
        return f"No {noun}s"
    needed = "" if is_enough(condition, alert.samples) else f" ({condition.min_samples:,} needed)"
    return f"{_figure(condition.metric, alert.value)} over {counted(alert.samples, noun)}{needed}"


def path_of(condition: Condition) -> str:
    minutes = condition.window_minutes
    if condition.live_rule_id:
        return f"/live-scoring?{urlencode({'rule': condition.live_rule_id, 'range': '1h' if minutes <= 60 else '24h'})}"
    query = {"range": "1h"} if minutes <= 60 else {"hours": str(math.ceil(minutes / 60))}
    query |= condition.model_dump(include={"agent", "service", "environment"}, exclude_none=True)
    if condition.sources:
        query["source"] = ",".join(condition.sources)
    return f"/metrics?{urlencode(query, quote_via=quote)}"


def _figure(metric: Metric, value: float) -> str:
    if metric.endswith("_ms"):
        return duration(value)
    if metric == "cost":
        return money(value) if value < 1 and round(value, 2) != value else f"${value:,.2f}"
    return f"{value:g}%" if metric == "error_rate" else f"{value:g}"


def _window(condition: Condition) -> str:
    hours, minutes = divmod(condition.window_minutes, 60)
    return counted(condition.window_minutes, "minute") if minutes else counted(hours, "hour")

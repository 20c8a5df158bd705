"""The deploys and the incident that are drawn on the charts."""

from collections import defaultdict
from operator import attrgetter

from pilothouse.metrics.period import Json, Period
from pilothouse.metrics.window import Window, timestamp
from pilothouse.traces.store.interface import COUNT, Release

_MAX_DEPLOYS = 3
_INCIDENT_ERRORS, _INCIDENT_FACTOR = 5, 2


def deploy_markers(window: Window, releases: list[Release], agent: str | None) -> list[Json]:
    """A deploy is the first trace of a service's release."""
    by_release: dict[tuple[str, str], list[Release]] = defaultdict(list)
    for each in releases:
        by_release[each.service or "", each.release].append(each)
    markers: list[Json] = []
    for (service, release), seen in sorted(by_release.items()):
        agents, minute = {each.agent for each in seen}, min(each.first_minute for each in seen)
        bucket = minute // window.bucket_minutes - window.first
        if 0 <= bucket < window.buckets and (not agent or agent in agents):
            only = agents.pop() if len(agents) == 1 else None
            markers.append(
                {
                    "kind": "deploy",
                    "ts": timestamp(minute),
                    "bucket": bucket,
                    "label": " · ".join(filter(None, (release, only or service))),
                    "agent": only,
                    "release": release,
                    "error_class": None,
                }
            )
    return sorted(markers, key=lambda marker: marker["ts"])[-_MAX_DEPLOYS:]


def incident_marker(period: Period, totals: Json, series: list[Json]) -> list[Json]:
    """The bucket with the most errors, if it is a real spike."""
    index, worst = max(enumerate(series), key=lambda pair: (pair[1]["errors"], pair[0]))
    above_usual = worst["errors"] * totals["requests"] >= _INCIDENT_FACTOR * totals["errors"] * worst["requests"]
    if worst["errors"] < _INCIDENT_ERRORS or not above_usual:
        return []
    error_class = max(worst["errors_by_type"], key=worst["errors_by_type"].get)
    by_agent = period.failures.between(index, index).sums_by(attrgetter("agent"))
    agent = max(sorted(by_agent), key=lambda name: by_agent[name][COUNT])
    return [
        {
            "kind": "incident",
            "ts": worst["ts"],
            "bucket": index,
            "label": f"{error_class} · {agent}",
            "agent": agent,
            "release": None,
            "error_class": error_class,
        }
    ]

"""The deploys and the incident that are drawn on the charts."""

from collections import defaultdict
from datetime import datetime, timedelta
from operator import attrgetter

from sqlalchemy import select

from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.core.database import Database
from pilothouse.metrics.period import Period
from pilothouse.metrics.window import Window, moment_of
from pilothouse.traces.store.interface import COUNT, Release
from pilothouse.traces.views import Json, timestamp

_MAX_DEPLOYS = 3
_INCIDENT_ERRORS, _INCIDENT_FACTOR = 5, 2


def newest_deploys(markers: list[Json]) -> list[Json]:
    return sorted(markers, key=lambda marker: datetime.fromisoformat(marker["ts"]))[-_MAX_DEPLOYS:]


def version_markers(database: Database, tenant_id: str, window: Window, agents: set[str] | None) -> list[Json]:
    """The newest versions that were saved in the window. `agents` are the names that a filter has left."""
    since, until = window.start_of(0), window.start_of(window.buckets)
    version = AgentVersion
    query = select(Agent.name, version.number, version.changed_instructions, version.created_at).join(version)
    query = query.where(version.created_at >= since, version.created_at < until)
    # A release that traces have shown has its marker from them.
    query = query.where(version.first_seen_at.is_(None))
    if agents is not None:
        query = query.where(Agent.name.in_(agents) | Agent.agent_class_name.in_(agents))
    with database.read(tenant_id) as session:
        rows = session.execute(query.order_by(version.created_at.desc()).limit(_MAX_DEPLOYS)).all()
    return [
        {
            "kind": "deploy",
            "ts": timestamp(at),
            "bucket": (at - since) // timedelta(minutes=window.bucket_minutes),
            "label": f"{'instructions ' if changed_instructions else ''}v{number} · {name}",
            "agent": name,
            "release": None,
            "error_class": None,
        }
        for name, number, changed_instructions, at in rows
    ]


def release_markers(window: Window, releases: list[Release], agent: str | None) -> list[Json]:
    """The first trace of each release of a service."""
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
                    "ts": timestamp(moment_of(minute)),
                    "bucket": bucket,
                    "label": " · ".join(filter(None, (release, only or service))),
                    "agent": only,
                    "release": release,
                    "error_class": None,
                }
            )
    return markers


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

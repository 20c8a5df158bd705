"""An agent's history. Each version holds the whole configuration, so any one can be compared or restored."""

from collections.abc import Mapping
from itertools import zip_longest
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.agents.records import find_agent, require_reading
from pilothouse.agents.schemas import FieldChange, VersionList, VersionQuery, VersionRow
from pilothouse.core.database import Database

VERSIONED = (
    "instructions",
    "action_prompts",
    "provider",
    "model",
    "model_config",
    "response_format",
    "checkpoints",
    "limits",
    "tools",
    "approval_required_tools",
    "mcp_servers",
    "preset_type",
    "appearance",
    "instruction_sets",
)
_IN_SNAPSHOT = ("name", "description", *VERSIONED, "release_digest")
_MOST_A_PAGE = 200


def apply(agent: Agent, values: Mapping[str, Any]) -> list[str]:
    """The names of the fields that this changed."""
    changed = differing(agent, values)
    for name in changed:
        setattr(agent, name, values[name])
    return changed


def differing(agent: Agent, values: Mapping[str, Any]) -> list[str]:
    # No text and empty text are the same instructions.
    return [name for name, value in values.items() if (value or None) != (getattr(agent, name) or None)]


def summary_of(changed: list[str]) -> str | None:
    """None if such a change makes no version."""
    versioned = [name for name in VERSIONED if name in changed]
    return f"Changed {', '.join(versioned)}" if versioned else None


def add_version(session: Session, agent: Agent, summary: str, author: str | None, changed: list[str]) -> AgentVersion:
    session.flush()
    agent.version_number += 1
    version = AgentVersion(
        agent_id=agent.id,
        number=agent.version_number,
        snapshot={name: getattr(agent, name) for name in _IN_SNAPSHOT},
        change_summary=summary,
        changed_instructions="instructions" in changed,
        created_by=author,
    )
    session.add(version)
    session.flush()
    return version


def list_versions(database: Database, caller: Caller, agent_id: str, query: VersionQuery) -> VersionList:
    require_reading(caller)
    with database.read(caller.tenant_id) as session:
        return versions_of(session, find_agent(session, agent_id), query)


def versions_of(session: Session, agent: Agent, query: VersionQuery) -> VersionList:
    limit = min(query.limit, _MOST_A_PAGE)
    before = query.before or agent.version_number + 1
    wanted = select(AgentVersion).where(AgentVersion.agent_id == agent.id, AgentVersion.number < before)
    found = session.scalars(wanted.order_by(AgentVersion.number.desc()).limit(limit + 1)).all()
    rows = [_row(agent, version, earlier) for version, earlier in zip_longest(found[:limit], found[1:])]
    return VersionList(versions=rows, next_before=rows[-1].version_number if len(found) > limit else None)


def _row(agent: Agent, version: AgentVersion, earlier: AgentVersion | None) -> VersionRow:
    before, after = (earlier or version).snapshot, version.snapshot
    if agent.status == "observed":
        # What no trace has shown is no change.
        before = before | {name: after[name] for name in VERSIONED if not (before[name] and after[name])}
        before["release_digest"] = after["release_digest"]  # The summary names it.
    return VersionRow(
        id=version.id,
        version_number=version.number,
        change_summary=version.change_summary,
        created_by=version.created_by,
        created_at=version.created_at,
        is_latest=(
            version.release_digest == agent.release_digest
            if agent.status == "observed"
            else version.number == agent.version_number
        ),
        release_digest=after["release_digest"],
        revision=version.revision,
        first_seen_at=version.first_seen_at,
        last_seen_at=version.last_seen_at,
        diff={
            name: FieldChange(before=before[name], after=after[name])
            for name in _IN_SNAPSHOT
            if before[name] != after[name]
        },
        snapshot=after,
    )

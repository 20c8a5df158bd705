"""The versions that stand for a release of an agent's code, and whether a version is the agent as it is now."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.agents.versions import add_version

VersionState = Literal["current", "earlier", "unrecorded"]

# A release that has been silent this long, while another went on serving, was rolled back.
WITHDRAWN_AFTER = timedelta(days=1)
_SEEN_BY_THE_MODEL = (
    "instructions",
    "action_prompts",
    "provider",
    "model",
    "model_config",
    "response_format",
    "tools",
    "approval_required_tools",
    "mcp_servers",
)


def current_number(session: Session, agent: Agent) -> int | None:
    """An observed agent's newest version may be an old release whose traces came late."""
    if agent.status != "observed" or agent.release_digest is None:
        return agent.version_number or None
    return session.scalar(select(AgentVersion.number).filter_by(agent_id=agent.id, release_digest=agent.release_digest))


def version_state(session: Session, agent: Agent, number: int | None) -> VersionState:
    return version_states(session, [(agent, number)])[agent.id, number]


def version_states(
    session: Session, wanted: Iterable[tuple[Agent, int | None]]
) -> dict[tuple[str, int | None], VersionState]:
    """By the agent's id and the version's number."""
    pairs = list(wanted)
    versions = find_versions(session, [(agent.id, number) for agent, number in pairs])
    return {(agent.id, number): state_of(agent, versions.get((agent.id, number))) for agent, number in pairs}


def find_versions(
    session: Session, wanted: Iterable[tuple[str, int | None]]
) -> dict[tuple[str, int | None], AgentVersion]:
    """By the agent's id and the version's number, in one query."""
    pairs = {(agent_id, number) for agent_id, number in wanted if number}
    if not pairs:
        return {}
    agent_ids, numbers = map(set, zip(*pairs, strict=True))
    found = session.scalars(
        select(AgentVersion).where(AgentVersion.agent_id.in_(agent_ids), AgentVersion.number.in_(numbers))
    )
    return {(version.agent_id, version.number): version for version in found}


def state_of(agent: Agent, version: AgentVersion | None) -> VersionState:
    if version is None:
        return "unrecorded"
    if version.release_digest and agent.release_digest:
        return "current" if version.release_digest == agent.release_digest else "earlier"
    # An edit in the console of an agent that code declares: the code may have changed since.
    if version.snapshot["release_digest"] not in (None, agent.release_digest):
        return "earlier"
    same = all((version.snapshot[name] or None) == (getattr(agent, name) or None) for name in _SEEN_BY_THE_MODEL)
    return "current" if same else "earlier"


def find_or_add_release(session: Session, agent: Agent, digest: str, revision: str | None = None) -> int:
    """The version's number. It becomes the agent's release only if that had none. Call it under `locked_agents`."""
    version = _release(session, agent, digest, revision)
    agent.release_digest = agent.release_digest or digest
    return version.number


def note_release(session: Session, agent: Agent, digest: str, at: datetime) -> AgentVersion:
    """For a trace of this release that began `at`. The order in which traces are noted does not matter."""
    version = _release(session, agent, digest, None)
    version.first_seen_at = min(version.first_seen_at or at, at)
    version.last_seen_at = max(version.last_seen_at or at, at)
    agent.release_digest = _newest_serving(session, agent)
    return version


def _newest_serving(session: Session, agent: Agent) -> str | None:
    own = AgentVersion.agent_id == agent.id
    latest = session.execute(select(func.max(AgentVersion.last_seen_at)).where(own)).scalar_one()
    assert latest, "A release has just been seen."
    serving = select(AgentVersion.release_digest).where(own, AgentVersion.last_seen_at >= latest - WITHDRAWN_AFTER)
    return session.scalar(
        serving.order_by(AgentVersion.first_seen_at.desc(), AgentVersion.release_digest.desc()).limit(1)
    )


def _release(session: Session, agent: Agent, digest: str, revision: str | None) -> AgentVersion:
    session.flush()
    same = select(AgentVersion).filter_by(agent_id=agent.id, release_digest=digest)
    version = session.scalar(same.order_by(AgentVersion.number.desc()).limit(1))
    if version is None:
        version = add_version(session, agent, f"Release {digest}", None, [])
        version.release_digest = digest
        version.snapshot = version.snapshot | {"release_digest": digest}
        if agent.status == "observed":
            # The record holds what the first release had. This one's own traces fill these in.
            version.snapshot |= {"instructions": None, "provider": None, "model": None, "tools": []}
    version.revision = version.revision or revision
    return version

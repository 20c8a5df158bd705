"""Gives each agent that is seen in traces a record of its own."""

import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session
from sqlalchemy.orm.attributes import flag_modified

from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent, AgentVersion
from pilothouse.agents.owners import Owners
from pilothouse.agents.records import locked_agents
from pilothouse.agents.releases import note_release
from pilothouse.agents.slugs import slug_of
from pilothouse.core.database import Database
from pilothouse.core.errors import Overloaded
from pilothouse.core.events import Events

logger = logging.getLogger(__name__)

MOST_OBSERVED_AGENTS = 200
MOST_TOOLS = 500
UNKNOWN_MODEL = "unknown"


@dataclass
class Sighting:
    service: str | None
    agent: str | None
    action: str | None
    agent_id: str | None
    source: str | None
    provider: str | None
    model: str | None
    instructions: str | None
    tools: list[str]
    at: datetime
    trace_id: str | None = None
    release: str | None = None


def register_sightings(platform: Platform, tenant_id: str, sightings: Sequence[Sighting]) -> None:
    """Later sightings fill gaps and add tools, and never overwrite. A failure here never fails ingest."""
    if not sightings:
        return
    try:
        with locked_agents(platform.database, tenant_id) as session:
            _register(platform.events, session, sightings)
    except Overloaded:
        raise
    except Exception:
        logger.exception("Observed agents could not be registered. Their traces are stored all the same.")


def forget_traces(database: Database, tenant_id: str, trace_ids: Sequence[str]) -> None:
    """Clears the instructions that came from these traces. The next sighting fills them in again."""
    with database.write(tenant_id) as session:
        taught = update(Agent).where(Agent.instructions_trace_id.in_(trace_ids))
        session.execute(taught.values(instructions=None, instructions_trace_id=None))
        for version in session.scalars(select(AgentVersion).where(AgentVersion.instructions_trace_id.in_(trace_ids))):
            version.snapshot, version.instructions_trace_id = version.snapshot | {"instructions": None}, None


def learn_release(events: Events, session: Session, agent: Agent, sighting: Sighting) -> AgentVersion | None:
    """Notes the release that the sighting names, in a version that says what its traces have shown."""
    if not sighting.release or agent.status != "observed":
        return None
    before = agent.version_number, agent.release_digest
    version = note_release(session, agent, sighting.release, sighting.at)
    if before != (agent.version_number, agent.release_digest):
        events.publish(agent.tenant_id, "agent", agent.id, agent.status, session=session)
    known = version.snapshot
    learnt: dict[str, Any] = {"tools": sorted({*known["tools"], *sighting.tools})[:MOST_TOOLS]}
    if sighting.model and not known["model"]:
        learnt |= {"model": sighting.model, "provider": sighting.provider}
    if sighting.instructions and not known["instructions"]:
        learnt["instructions"], version.instructions_trace_id = sighting.instructions, sighting.trace_id
    version.snapshot = known | learnt
    return version


def observed_agent(session: Session, sighting: Sighting) -> Agent | None:
    """Finds or adds it, under `locked_agents`. None when there is no room for another."""
    agents = session.scalars(select(Agent)).all()
    observed = Owners(agents).observed
    agent = observed.get((sighting.service, sighting.agent, sighting.action))
    if agent is None and len(observed) < MOST_OBSERVED_AGENTS:
        agent = _add_agent(session, sighting, sighting.agent or "", {each.slug for each in agents})
        _learn(agent, sighting)
        session.flush()
    return agent


def _register(events: Events, session: Session, sightings: Sequence[Sighting]) -> None:
    agents = session.scalars(select(Agent)).all()
    owners, slugs = Owners(agents), {agent.slug for agent in agents}
    observed = owners.observed
    for sighting in sightings:
        service, action = sighting.service or None, sighting.action or None
        class_name = sighting.agent or service
        agent = observed.get((service, class_name, action))
        if owner := owners.by_id.get(sighting.agent_id or "") or (
            None if agent else owners.declared.get(class_name or "")
        ):
            _note_time(owner, sighting.at)
            # Written back as it is, since traffic is no edit.
            flag_modified(owner, "updated_at")
            learn_release(events, session, owner, sighting)
            continue
        if class_name is None:
            continue
        if agent is None:
            if len(observed) >= MOST_OBSERVED_AGENTS:
                continue
            agent = observed[service, class_name, action] = _add_agent(session, sighting, class_name, slugs)
        _learn(agent, sighting)
        learn_release(events, session, agent, sighting)


def _add_agent(session: Session, sighting: Sighting, class_name: str, slugs: set[str]) -> Agent:
    service, action = sighting.service or None, sighting.action or None
    agent = Agent(
        name=(f"{class_name}.{action}" if action else class_name)[:100],
        slug=_claim_slug([service, sighting.agent, action], slugs),
        status="observed",
        service_name=service,
        agent_class_name=class_name,
        action_name=action,
        provider="openai",
        model=UNKNOWN_MODEL,
        tools=[],
    )
    session.add(agent)
    return agent


def _note_time(agent: Agent, at: datetime) -> None:
    agent.first_observed_at = min(agent.first_observed_at or at, at)
    agent.last_observed_at = max(agent.last_observed_at or at, at)


def _learn(agent: Agent, sighting: Sighting) -> None:
    _note_time(agent, sighting.at)
    agent.source = agent.source or sighting.source
    if sighting.instructions and not agent.instructions:
        agent.instructions, agent.instructions_trace_id = sighting.instructions, sighting.trace_id
    if agent.model == UNKNOWN_MODEL:
        agent.model = sighting.model or UNKNOWN_MODEL
        agent.provider = sighting.provider or agent.provider
    agent.tools = list(dict.fromkeys([*agent.tools, *sighting.tools]))[:MOST_TOOLS]


def _claim_slug(names: list[str | None], taken: set[str]) -> str:
    slug = slug_of(" ".join(filter(None, names)))
    if slug in taken:
        slug = f"{slug}-{secrets.token_hex(3)}"
    taken.add(slug)
    return slug

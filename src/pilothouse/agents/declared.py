"""Keeps a record of each agent that the host's code declares."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import scrubbed
from pilothouse.agents.configuration import without_repeats
from pilothouse.agents.models import FROM_CODE, Agent
from pilothouse.agents.records import locked_agents
from pilothouse.agents.schemas import AgentFields, DeclaredAs
from pilothouse.agents.slugs import free_slug
from pilothouse.agents.versions import add_version, apply, summary_of

_REVISION_VARIABLES = (
    "PILOTHOUSE_REVISION",
    "SERVICE_VERSION",
    "GIT_SHA",
    "KAMAL_VERSION",
    "SOURCE_VERSION",
    "HEROKU_SLUG_COMMIT",
)


@dataclass(frozen=True)
class Declaration:
    name: str
    slug: str
    declared_as: DeclaredAs
    digest: str
    locked_approvals: list[str]
    # Columns of `Agent`. `agent_class_name` is the name in its traces when the host runs it itself, if that differs.
    fields: dict[str, Any]


def sync_declared(platform: Platform, tenant_id: str, declarations: Sequence[Declaration]) -> None:
    """A record is found by `declared_slug`. Its own `slug` is another only if some other agent had that one first."""
    with platform.database.read(tenant_id) as session:
        if not _outdated(session, declarations):
            return
    scrubber = platform.vault.scrubber(tenant_id)
    with locked_agents(platform.database, tenant_id) as session:
        for declaration, agent in _outdated(session, declarations):
            values = {name: value for name, value in AgentFields().columns().items() if name in FROM_CODE}
            values |= declaration.fields | {"name": declaration.name}
            values |= {
                name: scrubbed(values[name], scrubber) for name in ("description", "instructions", "action_prompts")
            }
            values |= {
                "declared_as": declaration.declared_as,
                "release_digest": declaration.digest,
                "locked_approvals": declaration.locked_approvals,
                "approval_required_tools": without_repeats(declaration.locked_approvals + _extra_approvals(agent)),
            }
            synced = _update(session, agent, values) if agent else _create(session, declaration.slug, values)
            platform.events.publish(tenant_id, "agent", synced.id, synced.status, session=session)


def _outdated(session: Session, declarations: Sequence[Declaration]) -> list[tuple[Declaration, Agent | None]]:
    records = {
        agent.declared_slug: agent for agent in session.scalars(select(Agent).where(Agent.declared_as.is_not(None)))
    }
    pairs = [(declaration, records.get(declaration.slug)) for declaration in declarations]
    return [
        (declaration, agent) for declaration, agent in pairs if not agent or agent.release_digest != declaration.digest
    ]


def _extra_approvals(agent: Agent | None) -> list[str]:
    return [name for name in agent.approval_required_tools if name not in agent.locked_approvals] if agent else []


def _create(session: Session, slug: str, values: dict[str, Any]) -> Agent:
    agent = Agent(**values, status="active", declared_slug=slug, slug=free_slug(session, slug))
    session.add(agent)
    _add_release(session, agent, "Declared in code", [])
    return agent


def _update(session: Session, agent: Agent, values: dict[str, Any]) -> Agent:
    changed = apply(agent, values)
    _add_release(session, agent, f"{summary_of(changed) or 'Changed'} in code", changed)
    return agent


def _add_release(session: Session, agent: Agent, summary: str, changed: list[str]) -> None:
    version = add_version(session, agent, summary, None, changed)
    version.release_digest = agent.release_digest
    version.revision = next(filter(None, map(os.environ.get, _REVISION_VARIABLES)), None)

"""What every operation on an agent starts with."""

from collections.abc import Iterator
from contextlib import contextmanager

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.agents.models import Agent, DeclaredTool
from pilothouse.agents.schemas import CAPABILITIES
from pilothouse.core.database import NO_TENANT, Database
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable


def require_reading(caller: Caller) -> None:
    caller.require_any_scope("traces:read", "runs:read")


def find_agent(session: Session, agent_id: str) -> Agent:
    agent = session.scalar(select(Agent).where(Agent.id == storable(agent_id)))
    if agent is None:
        raise NotFound("There is no such agent.")
    return agent


def find_agent_by_name(session: Session, slug_or_id: str) -> Agent:
    name = storable(slug_or_id)
    agent = session.scalar(select(Agent).where((Agent.slug == name) | (Agent.id == name)).order_by(Agent.id != name))
    if agent is None:
        raise NotFound("No agent has that slug or id.")
    return agent


def read_agent(database: Database, caller: Caller, agent_id: str) -> Agent:
    require_reading(caller)
    with database.read(caller.tenant_id) as session:
        return find_agent(session, agent_id)


def require_editing(platform: Platform, caller: Caller, agent_id: str | None = None) -> None:
    """The host's hook is asked before the write begins, as it may be slow."""
    caller.require_scope("agents:write")
    with platform.database.read(caller.tenant_id) as session:
        subject = session.scalar(select(Agent).where(Agent.id == storable(agent_id))) if agent_id else None
    caller.require("edit_agents", subject, scope="agents:write")


@contextmanager
def locked_agents(database: Database, tenant_id: str) -> Iterator[Session]:
    """A write that no other change of this tenant's agents overlaps, so slugs and version numbers cannot clash."""
    with database.write(tenant_id) as session:
        take_turn(session.connection(), f"agents:{tenant_id}")
        yield session


def available_tools(database: Database) -> list[str]:
    with database.read(NO_TENANT) as session:
        return [*CAPABILITIES, *session.scalars(select(DeclaredTool.name).order_by(DeclaredTool.name))]


def portable_tools(agent: Agent, available: list[str]) -> list[str]:
    """Those that a copy of it can have. An app's own tool named `search` is not the capability of that name."""
    has_capabilities = agent.status != "observed" and agent.declared_as in (None, "configuration")
    return [name for name in agent.tools if name in available and (has_capabilities or name not in CAPABILITIES)]

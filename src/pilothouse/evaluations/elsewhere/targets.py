"""What answers for an agent that runs elsewhere."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.models import Agent
from pilothouse.evaluations.elsewhere.models import SavedTarget
from pilothouse.evaluations.elsewhere.waiting import Listener
from pilothouse.runs.mcp.target import load_target

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations


@dataclass(frozen=True)
class Address:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class Target:
    """Keep one for all the replays of a run: it learns whether spans come back."""

    agent_id: str
    # What the agent's own traces call it, so that a replay's is listed beside them.
    names: dict[str, str | None]
    known_tools: list[str]
    # Its URL, with any credential masked, or its function's name.
    description: str
    reach: Address | Callable[..., Any]
    listener: Listener = field(default_factory=Listener)


def target_of(evaluations: Evaluations, session: Session, agent: Agent) -> Target | None:
    """None for an agent that the console runs itself, and for an observed one that has no target."""
    if agent.status != "observed":
        return None
    reach: Address | Callable[..., Any]
    if function := declared_function(evaluations, agent):
        description, reach = name_of(function), function
    elif saved := saved_target(session, agent):
        whole = load_target(evaluations.platform.vault, session, saved)
        description, reach = saved.url, Address(whole.url or saved.url, whole.values)
    else:
        return None
    names = {
        "service.name": agent.service_name,
        "gen_ai.agent.name": agent.agent_class_name,
        "agent.action": agent.action_name,
    }
    return Target(agent.id, names, agent.tools, description, reach)


def saved_target(session: Session, agent: Agent) -> SavedTarget | None:
    return session.scalar(select(SavedTarget).filter_by(agent_id=agent.id))


def declared_function(evaluations: Evaluations, agent: Agent) -> Callable[..., Any] | None:
    """Also by the name in its traces, so that renaming an agent in the console leaves its target in place."""
    declared = evaluations.runs.declarations.targets
    in_traces = ".".join(filter(None, (agent.agent_class_name, agent.action_name)))
    keys = ((tenant, name) for tenant in (agent.tenant_id, None) for name in (agent.slug, in_traces, agent.name))
    return next((declared[key] for key in keys if key in declared), None)


def name_of(function: Callable[..., Any]) -> str:
    named = function if hasattr(function, "__qualname__") else type(function)
    return f"{named.__module__}:{named.__qualname__}"

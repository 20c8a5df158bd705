"""Agents that another feature keeps for its own work. Only a run that it starts gets its tools, and gets no others."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from sqlalchemy.orm import Session

from pilothouse.access.execution import require_execution_enabled
from pilothouse.access.platform import Platform
from pilothouse.agents.editing import delete_files, remove_agent
from pilothouse.agents.models import Agent
from pilothouse.agents.records import locked_agents
from pilothouse.agents.schemas import LONGEST_NAME
from pilothouse.agents.slugs import free_slug, slug_of
from pilothouse.agents.versions import add_version
from pilothouse.core.database import after_commit, new_id
from pilothouse.runs.engine.journal import Owner, PlannedBrowser
from pilothouse.runs.models import Run
from pilothouse.runs.opening import Opening, open_run

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs


@dataclass(frozen=True, kw_only=True)
class Commission:
    owner: Owner
    prompt: str
    provider: str
    model: str
    run_id: str | None = None
    # In place of the agent's.
    instructions: str | None = None
    source: str = "workbench"
    # Any of max_turns, max_seconds and max_cost, in place of the agent's.
    limits: dict[str, Any] | None = None
    # The run drives it, with whatever tools its toolset makes of it.
    browser: PlannedBrowser | None = None
    # In the transaction that stores the run. If it raises, there is no run.
    alongside: Callable[[Session, Run], None] | None = None


def owned_agent_id(key: str) -> str:
    return sha256(key.encode()).hexdigest()[:24]


def owned_agent(
    platform: Platform, tenant_id: str, key: str, *, name: str, provider: str, model: str, **fields: Any
) -> Agent:
    """The agent of this key, made with these fields if there is none. What people have edited stays."""
    with locked_agents(platform.database, tenant_id) as session:
        if agent := session.get(Agent, owned_agent_id(key)):
            return agent
        agent = Agent(id=owned_agent_id(key), name=name[:LONGEST_NAME], provider=provider, model=model, **fields)
        agent.slug, agent.status = free_slug(session, slug_of(name)), "active"
        session.add(agent)
        add_version(session, agent, "Created", None, [])
        platform.events.publish(tenant_id, "agent", agent.id, agent.status, session=session)
    return agent


def delete_owned_agent(platform: Platform, session: Session, key: str) -> None:
    if agent := session.get(Agent, owned_agent_id(key)):
        remove_agent(platform, session, agent)
        after_commit(session, partial(delete_files, platform, agent))


def begin_owned_run(runs: "Runs", agent: Agent, commission: Commission) -> Run:
    """It has no actor. Permission, quota and usage are its owner's to see to."""
    require_execution_enabled(runs.platform.settings)
    runs.dispatcher.require_room()
    bare = Agent(
        **{name: getattr(agent, name) for name in ("id", "name", "slug", "version_number")},
        **{name: [] for name in ("tools", "approval_required_tools", "action_prompts", "mcp_servers", "checkpoints")},
        instructions=commission.instructions or agent.instructions,
        provider=commission.provider,
        model=commission.model,
        model_config=agent.model_config,
        response_format={},
        limits=agent.limits | (commission.limits or {}),
    )
    run_id = commission.run_id or new_id()
    opening = Opening(
        prompt=commission.prompt,
        run_id=run_id,
        conversation_id=run_id,
        source=commission.source,
        browser=commission.browser,
        owner=commission.owner,
        alongside=commission.alongside,
    )
    return open_run(runs, agent.tenant_id, bare, opening)

"""The tools and agents that this process's code declares, and their records in the database."""

import logging
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pydantic import ValidationError
from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.agents.approvals import unknown_approvals
from pilothouse.agents.declared import Declaration, sync_declared
from pilothouse.agents.models import DeclaredTool
from pilothouse.agents.schemas import CAPABILITIES, AgentFields
from pilothouse.agents.slugs import slug_of
from pilothouse.core.database import NO_TENANT
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Misconfigured
from pilothouse.core.in_sandbox import sandbox_workspace
from pilothouse.runs.declared_agent import DeclaredAgent, is_pydantic_agent
from pilothouse.runs.host import Host
from pilothouse.runs.tools.functions import function_tool
from pilothouse.runs.tools.tool import Tool

logger = logging.getLogger(__name__)

ToolChoice = str | Tool | Callable[..., Any] | Sequence[Tool]

_TOOL_FIELDS = ("description", "parameters", "read_only", "approval", "model")
_ONLY_FOR_CONFIGURATION = ("instructions", "tools", "mcp_servers", "model_config", "response_format", "checkpoints")


class Declarations:
    def __init__(self, platform: Platform, host: Callable[[], Host]) -> None:
        self._platform, self._host = platform, host
        self.tools: dict[str, Tool] = {}
        self.agents: dict[str, DeclaredAgent] = {}
        # What answers for an agent that is seen in traces, by tenant (None for all) and the agent's name or slug.
        self.targets: dict[tuple[str | None, str], Callable[..., Any]] = {}
        # The host's pydantic-ai models that an evaluation may name.
        self.models: dict[str, Any] = {}
        self._tools_are_recorded = True
        self._synced: dict[str, list[Declaration]] = {}
        self._locks: dict[int, threading.Lock] = {}

    def add_function(self, function: Callable[..., Any], **options: Any) -> Tool:
        return self.add_tool(function_tool(function, self._host, **options))

    def add_tool(self, tool: Tool) -> Tool:
        if tool.name in CAPABILITIES:
            raise Misconfigured(f"{tool.name} names one of the console's own capabilities. Give the tool another name.")
        if self.tools.setdefault(tool.name, tool) is not tool:
            raise Misconfigured(f"Two tools are named {tool.name}. Give one of them another name.")
        self._tools_are_recorded = False
        return tool

    def add_agent(self, name: str, runner: Any, given: dict[str, Any], **own: Any) -> None:
        given = {key: value for key, value in given.items() if value}
        _check_runner(name, runner, given, own)
        names = list(self._tool_names(given.get("tools", ())))
        try:
            fields = AgentFields.model_validate(given | {"name": name} | ({"tools": names} if names else {}))
        except ValidationError as error:
            problems = "; ".join(f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise Misconfigured(f"The agent {name} is not valid: {problems}") from None
        if runner is None and not fields.mcp_servers:  # Otherwise its tools are known only once it runs.
            self._check_approvals(name, fields.approval_required_tools)
        columns = fields.columns(only_given=True)
        name, slug = columns.pop("name"), columns.pop("slug", None) or slug_of(name)
        if slug in self.agents:
            raise Misconfigured(f"Two agents have the slug {slug}. Pass slug= to one of them.")
        tools = [self.tools[each] for each in names if each in self.tools]
        self.agents[slug] = DeclaredAgent(name=name, slug=slug, runner=runner, fields=columns, tools=tools, **own)
        self._synced = {}

    def add_target(self, agent: str, function: Callable[..., Any], tenant_id: str | None) -> None:
        if not callable(function):
            raise Misconfigured(f"The second argument of add_target must be a function, for {agent}.")
        if self.targets.setdefault((tenant_id, agent), function) is not function:
            raise Misconfigured(f"The agent {agent} has a target already.")

    def check_approvals(self, slug: str | None, offered: Iterable[str]) -> None:
        """As a run begins, for a declared agent whose tools were not all known before."""
        agent = self.agents.get(slug or "")
        if agent and (approvals := agent.fields.get("approval_required_tools")):
            self._check_approvals(agent.name, approvals, [*offered, *agent.own_tools()])

    def _check_approvals(self, agent_name: str, approvals: Sequence[str], offered: Iterable[str] = ()) -> None:
        tools = list(dict.fromkeys([*offered, *self.tools]))
        if unknown := unknown_approvals(approvals, tools):
            raise Misconfigured(
                f"The agent {agent_name} asks approval for {unknown[0]}, which is no tool. "
                f"Beside the capabilities, the tools are: {', '.join(tools) or 'none'}."
            )

    def lacks(self, needs: Iterable[str]) -> bool:
        held: dict[str, dict[str, Any]] = {"tool": self.tools, "agent": self.agents}
        return any(name not in held[kind] for kind, name in (need.split(" ", 1) for need in needs))

    def model_object(self, slug: str | None, tenant_id: str, provider: str, model: str) -> Any:
        """The host's own pydantic-ai model, if that is what the names stand for."""
        if (agent := self.agents.get(slug or "")) is None:
            return None
        if tenant_id not in self._synced:
            self.sync(tenant_id)
        own = agent.own_models.get(tenant_id)
        return own[2] if own and own[:2] == (provider, model) else self.models.get(model)

    def is_in_sync(self, tenant_id: str) -> bool:
        if not self._tools_are_recorded:
            return False
        return not self.agents or (
            tenant_id in self._synced and not any(agent.chooses_its_model for agent in self.agents.values())
        )

    def sync(self, tenant_id: str) -> None:
        with self._locks.setdefault(os.getpid(), threading.Lock()):
            if not self._tools_are_recorded:
                self._record_tools()
            agents = [agent for agent in self.agents.copy().values() if agent.tenant_id in (None, tenant_id)]
            guarded = [tool.function for tool in self.tools.copy().values() if tool.approval]
            declarations = [each for agent in agents if (each := _declaration(agent, tenant_id, guarded))]
            if declarations != self._synced.get(tenant_id):
                sync_declared(self._platform, tenant_id, declarations)
                self._synced[tenant_id] = declarations

    def _record_tools(self) -> None:
        tools = self.tools.copy()
        with self._platform.database.write(NO_TENANT) as session:
            take_turn(session.connection(), "declared tools")
            rows = {row.name: row for row in session.scalars(select(DeclaredTool))}
            for name, tool in tools.items():
                row = rows.get(name) or DeclaredTool(name=name)
                for field in _TOOL_FIELDS:
                    setattr(row, field, getattr(tool, field))
                session.add(row)
        self._tools_are_recorded = len(tools) == len(self.tools)

    def _tool_names(self, choices: Iterable[ToolChoice]) -> Iterable[str]:
        for choice in [choices] if isinstance(choices, str) else choices:
            if isinstance(choice, str):
                if choice not in CAPABILITIES and choice not in self.tools:
                    known = ", ".join([*CAPABILITIES, *self.tools])
                    raise Misconfigured(
                        f"There is no tool {choice}. Declare it before the agent. The tools are: {known}."
                    )
                yield choice
            elif isinstance(choice, Tool):
                yield (choice if self.tools.get(choice.name) is choice else self.add_tool(choice)).name
            elif isinstance(choice, Sequence):
                yield from self._tool_names(choice)
            else:
                declared = next((tool for tool in self.tools.values() if tool.function == choice), None)
                yield (declared or self.add_function(choice)).name


def _declaration(agent: DeclaredAgent, tenant_id: str, guarded: Sequence[object]) -> Declaration | None:
    """In a sandbox, which lacks much that an app may count on, one agent's failure leaves the others of use."""
    try:
        return agent.declaration(tenant_id, guarded)
    except Exception as error:
        if sandbox_workspace() is None:
            raise
        logger.warning("The agent %s was not synced: %r", agent.name, error)
        return None


def _check_runner(name: str, runner: Any, given: dict[str, Any], own: dict[str, Any]) -> None:
    if runner is None:
        if own["model"] is None:
            raise Misconfigured(f'The agent {name} needs a model, such as model="anthropic:claude-haiku-4-5".')
        return
    if not (is_pydantic_agent(runner) or callable(runner)):
        raise Misconfigured(f"The second argument of add_agent must be a pydantic-ai Agent or a function, for {name}.")
    if "approval_required_tools" in given and not is_pydantic_agent(runner):
        raise Misconfigured(
            f"The agent {name} is a function, whose tools cannot be held for approval. Use ctx.confirm."
        )
    if clash := next((key for key in _ONLY_FOR_CONFIGURATION if key in given), None):
        raise Misconfigured(f"The agent {name} brings its own {clash}. Set that in its code.")
    if is_pydantic_agent(runner) and runner.model is None and own["model"] is None:
        raise Misconfigured(f"The agent {name} has no model. Give one to it, or to add_agent.")

"""An agent as a Python module that declares it."""

import json
from typing import Any

from pydantic import BaseModel

from pilothouse.access.caller import Caller
from pilothouse.agents.approvals import served_tools
from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import Agent
from pilothouse.agents.records import available_tools, portable_tools, read_agent
from pilothouse.agents.schemas import CAPABILITIES, CAPABILITY_FUNCTIONS, AgentDetail
from pilothouse.core.database import Database

_WIDTH = 100
_INDENT = "    "
_MODULE = '''\
"""An agent exported from Pilothouse. To try it: pilothouse serve --app {module}:console"""

from pilothouse import LocalOnly, Pilothouse

# LocalOnly() admits this machine alone. In your app, keep only add_agent, and call it on the app's console.
console = Pilothouse(auth=LocalOnly())

{notes}console.add_agent(
{arguments})
'''


class Manifest(BaseModel):
    name: str
    version: str = "1.0.0"
    model: str
    description: str | None
    instructions: str | None
    tools: list[str]
    config: dict[str, Any]


class AgentExport(BaseModel):
    agent: AgentDetail
    code: str
    filename: str
    manifest: Manifest


def export_agent(database: Database, caller: Caller, agent_id: str) -> AgentExport:
    agent = read_agent(database, caller, agent_id)
    # With the suffix, the file cannot hide a package that it needs, such as openai.
    module = f"{agent.slug.replace('-', '_').removesuffix('_agent')}_agent"
    manifest = Manifest(
        name=agent.slug,
        model=f"{agent.provider}/{agent.model}",
        description=agent.description,
        instructions=agent.instructions,
        tools=agent.tools,
        config=agent.model_config,
    )
    tools = portable_tools(agent, available_tools(database))
    code = _code(agent, module, tools, _approvals(database, agent, tools))
    return AgentExport(agent=AgentDetail.model_validate(agent), code=code, filename=f"{module}.py", manifest=manifest)


def _approvals(database: Database, agent: Agent, tools: list[str]) -> list[str]:
    """In code, one that is left over from a tool that the agent no longer has would be an error."""
    with database.read(agent.tenant_id) as session:
        served, unlisted = served_tools(session, agent.mcp_servers)
    own = {*tools, *served, *(function for name in tools for function in CAPABILITY_FUNCTIONS.get(name, ()))}
    return [name for name in agent.approval_required_tools if name in own or (unlisted and name not in agent.tools)]


def _code(agent: Agent, module: str, tools: list[str], approvals: list[str]) -> str:
    left_out = [name for name in agent.tools if name not in tools]
    keywords = {
        "provider": agent.provider,
        "model": agent.model,
        "description": agent.description,
        "instructions": agent.instructions,
        "actions": {action["name"]: _action(action) for action in agent.action_prompts},
        "tools": tools,
        "approval_required_tools": approvals,
        "mcp_servers": agent.mcp_servers,
        "model_config": agent.model_config,
        "response_format": agent.response_format,
        "checkpoints": agent.checkpoints,
        "limits": agent.limits,
    }
    notes = {
        "Declare these tools on this console first": [name for name in tools if name not in CAPABILITIES],
        "Left out, as the console does not have their code": left_out,
        "Add these under MCP Services": [key for key, _ in map(choice_of, agent.mcp_servers)],
    }
    arguments = [_literal(agent.name), *(f"{key}={_literal(value)}" for key, value in keywords.items() if value)]
    return _MODULE.format(
        module=module,
        notes="".join(f"# {note}: {', '.join(map(_quoted, names))}\n" for note, names in notes.items() if names),
        arguments="".join(f"{_INDENT}{argument},\n" for argument in arguments),
    )


def _action(action: dict[str, Any]) -> Any:
    return {"prompt": action["prompt"], "expose_as_tool": True} if action.get("expose_as_tool") else action["prompt"]


def _quoted(text: str) -> str:
    """On one line, with everything unseen spelled out, so that what a reviewer reads is what runs."""
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in escaped)


def _literal(value: Any, depth: int = 1) -> str:
    if isinstance(value, str):
        lines = [_quoted(line) for line in value.splitlines(keepends=True)]
        return _block("(", lines, "", ")", depth) if len(lines) > 1 else _quoted(value)
    if isinstance(value, dict):
        opening, items, closing = "{", [f"{_quoted(k)}: {_literal(v, depth + 1)}" for k, v in value.items()], "}"
    elif isinstance(value, list):
        opening, items, closing = "[", [_literal(each, depth + 1) for each in value], "]"
    else:
        return repr(value)
    line = f"{opening}{', '.join(items)}{closing}"
    return line if len(line) <= _WIDTH and "\n" not in line else _block(opening, items, ",", closing, depth)


def _block(opening: str, items: list[str], after_each: str, closing: str, depth: int) -> str:
    lines = "".join(f"{_INDENT * (depth + 1)}{item}{after_each}\n" for item in items)
    return f"{opening}\n{lines}{_INDENT * depth}{closing}"

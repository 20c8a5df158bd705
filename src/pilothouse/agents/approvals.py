"""The names that `approval_required_tools` may hold. A misspelt one would let its tool run unasked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.agents.configuration import choice_of
from pilothouse.agents.models import McpServer
from pilothouse.agents.schemas import BUILT_IN_FUNCTIONS, CAPABILITIES


def unknown_approvals(approvals: Iterable[str], tools: Iterable[str]) -> list[str]:
    """One of the console's own that the agent has turned off is no mistake."""
    known = {*CAPABILITIES, *BUILT_IN_FUNCTIONS, *tools}
    return [name for name in approvals if name not in known]


def served_tools(session: Session, entries: Sequence[str | Mapping[str, Any]]) -> tuple[set[str], list[str]]:
    """The tools of an agent's MCP servers, and the keys of those that may give it more than is known here."""
    choices = dict(map(choice_of, entries))
    listed = dict(session.execute(select(McpServer.key, McpServer.tools).where(McpServer.key.in_(choices))).all())
    names: set[str] = set()
    for key, chosen in choices.items():
        names.update([tool["name"] for tool in listed[key]] if listed.get(key) else chosen or ())
    return names, [key for key, chosen in choices.items() if chosen is None and not listed.get(key)]

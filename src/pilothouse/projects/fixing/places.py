"""The files of a checkout in which a fix is likely to belong."""

import re
import time
from collections.abc import Iterable

from pilothouse.agents.models import Agent
from pilothouse.core.errors import PilothouseError
from pilothouse.github.trees import open_tree
from pilothouse.sandboxes.backend import ReadsFiles
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import session_of

MOST_READ, MOST_SECONDS, MOST_FOR_EACH, MOST_TOOLS = 500, 3, 4, 12
SHORTEST_TELLING_LINE, TELLING_START = 20, 40
_READABLE = re.compile(r"\.(py|md|txt|j2|jinja2?|prompt|ya?ml|toml|[jt]s|rb|go)$")
_ELSEWHERE = re.compile(r"(^|/)(\.[^/]*|tests?|docs?|migrations|node_modules|vendor)/|(^|/)(test_|README)")
_LIKELY = re.compile("agent|assistant|prompt|instruction|tool", re.IGNORECASE)


def likely_places(sandboxes: Sandboxes, sandbox: Sandbox, agent: Agent, tools: Iterable[str]) -> dict[str, list[str]]:
    """Paths, by what they hold: `agent`, `instructions` or `tool NAME`. It is a hint, so what fails is left out."""
    backend, session = sandboxes.backend_of(sandbox), session_of(sandboxes.platform, sandbox)
    if not (isinstance(backend, ReadsFiles) and sandbox.commit):
        return {}
    signs, deadline = _signs(agent, list(tools)[:MOST_TOOLS]), time.monotonic() + MOST_SECONDS
    found: dict[str, list[str]] = {name: [] for name in signs}
    try:
        tree = open_tree(sandboxes.platform, sandbox.tenant_id, sandbox.as_repository(), sandbox.commit)
        paths = [path for path in tree.paths() if _READABLE.search(path) and not _ELSEWHERE.search(path)]
        for path in sorted(paths, key=lambda path: (not _LIKELY.search(path), path.count("/")))[:MOST_READ]:
            if time.monotonic() > deadline:
                break
            content = backend.read_file(session, path) or b""
            for name in (name for name, sign in signs.items() if sign.search(content)):
                found[name].append(path)
    except (PilothouseError, OSError):
        pass
    return {name: paths[:MOST_FOR_EACH] for name, paths in found.items() if paths}


def _signs(agent: Agent, tools: list[str]) -> dict[str, re.Pattern[bytes]]:
    signs = {"agent": f"""["']({re.escape(agent.name)}|{re.escape(agent.slug)})["']"""}
    lines = (line.strip() for line in (agent.instructions or "").splitlines())
    if telling := next((line for line in lines if len(line) >= SHORTEST_TELLING_LINE), None):
        signs["instructions"] = re.escape(telling[:TELLING_START])
    signs |= {f"tool {name}": rf"\b(def|function|func) {re.escape(name)}\b" for name in tools}
    return {name: re.compile(sign.encode()) for name, sign in signs.items()}

"""What a console and the console in its sandbox say to each other over MCP.

A checkout may have another version of Pilothouse, so add fields only with a default. Unknown ones are ignored.
"""

from typing import Any

from pydantic import BaseModel

# The key of our part of a tool's or a call's `_meta`.
META = "pilothouse/sandbox"
# Tools that are never listed, and so never offered to a model.
DESCRIBE, REPLAY, CANCEL = "sandbox.describe_agent", "sandbox.replay", "sandbox.cancel_replay"


class ToolMarks(BaseModel):
    # On `run_<slug>`: the agent, which can be replayed directly.
    agent: str | None = None
    # One of the app's functions. It takes a `CallContext`, and answers a `CallOutcome`.
    function: bool = False
    approval: bool = False
    timeout_seconds: float | None = None


class Acting(BaseModel):
    """Whom the run acts for. `actor` is sent only if it is plain data."""

    actor_id: str | None = None
    actor: Any = None


class CallContext(Acting):
    run: dict[str, str] = {}
    call_id: str = ""
    idempotency_key: str = ""
    answers: list[tuple[str, Any]] = []


class Question(BaseModel):
    kind: str
    prompt: str
    options: list[str] | None = None


class CallOutcome(BaseModel):
    value: Any = None
    # Each a media type and Base64.
    files: list[tuple[str, str]] = []
    error: str | None = None
    asked: Question | None = None


class AgentQuery(BaseModel):
    slug: str
    # Each a provider and a model.
    candidates: list[tuple[str, str]] = []


class AgentTool(BaseModel):
    name: str
    harmless: bool
    capability: str | None = None
    server: str | None = None

    @property
    def is_the_apps(self) -> bool:
        """Otherwise it reaches past the sandbox, as a browser does."""
        return not (self.capability or self.server)


class DescribedAgent(BaseModel):
    slug: str
    provider: str
    model: str
    instructions: str
    max_seconds: float
    # None for a plain function.
    tools: list[AgentTool] | None
    # Of the candidates' providers, those that the sandbox has no key for.
    lacking_providers: list[str]


class ReplayRequest(Acting):
    """One turn. It runs under the ids that the console gave it, so asking again starts nothing."""

    slug: str
    run_id: str
    conversation_id: str
    trace_id: str
    provider: str
    model: str
    history: list[dict[str, Any]]
    prompt: str
    script: dict[str, Any]


class OfReplay(BaseModel):
    run_id: str


class Said(BaseModel):
    role: str
    content: str
    tool_calls: list[dict[str, Any]] | None = None
    tool_name: str | None = None
    tool_call_id: str | None = None
    tool_arguments: Any = None
    tool_result: Any = None
    tool_error: str | None = None
    duration_ms: float | None = None


class ReplayOutcome(BaseModel):
    status: str
    output: str | None
    error_message: str | None
    error_code: str | None
    instructions: str
    duration_ms: float | None
    messages: list[Said]
    # As the API has them. The pauses that the scenario answered are among the `logs`.
    logs: list[dict[str, Any]]
    generations: list[dict[str, Any]]
    # Of the agents that it called, which count towards its cost.
    called_generations: list[dict[str, Any]] = []

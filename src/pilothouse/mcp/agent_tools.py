"""`run_<slug>` and `run_<slug>__<action>`: each agent, and each action that it exposes, as a tool."""

from hashlib import sha256
from typing import Annotated, Any, NamedTuple

from anyio import to_thread
from pydantic import Field
from sqlalchemy import select

from pilothouse.access.grants import Scope
from pilothouse.agents.models import Agent
from pilothouse.core.errors import Forbidden
from pilothouse.core.text import Text
from pilothouse.mcp.operations.bounding import cut_text
from pilothouse.mcp.operations.evaluation_arguments import SandboxId
from pilothouse.mcp.operations.masking import masked
from pilothouse.mcp.operations.operation import Answer, Arguments, Call
from pilothouse.mcp.operations.performing import checked, shown
from pilothouse.mcp.operations.schemas import input_schema, output_schema
from pilothouse.mcp.results import Json, tool_result
from pilothouse.runs.errors import REFUSED
from pilothouse.runs.reading import read_run
from pilothouse.runs.sandboxed.protocol import META, ToolMarks
from pilothouse.runs.schemas import InputRequestRow, NewRun, RunDetail
from pilothouse.runs.starting import start_run
from pilothouse.runs.waiting import until_settled

PREFIX = "run_"
SCOPE: Scope = "workflows:run"
# Providers allow 64 characters, and a client puts `mcp__pilothouse__` in front.
LONGEST_NAME = 47
LONGEST_DESCRIPTION = 300
_REQUEST_FIELDS = {"id", "kind", "prompt", "options", "tool_name", "arguments"}


class Message(Arguments):
    message: Annotated[Text, Field(min_length=1, max_length=1_000_000, description="What to say to the agent")]


class MessageAgainst(Message):
    sandbox_id: SandboxId = None


class Outcome(Answer):
    status: str
    output: str | None
    error: str | None
    next_step: str | None
    run_id: str
    trace_id: str
    duration_ms: float | None
    total_tokens: int
    metadata: dict[str, Any]
    input_requests: list[Any]


_SCHEMAS = {"inputSchema": input_schema(MessageAgainst), "outputSchema": output_schema(Outcome)}
_IN_SANDBOX = _SCHEMAS | {"inputSchema": input_schema(Message)}


class _Runnable(NamedTuple):
    agent: Any
    action: Json | None

    @property
    def full_name(self) -> str:
        return f"{PREFIX}{self.agent.slug}" + (f"__{self.action['name']}" if self.action else "")

    @property
    def short_name(self) -> str:
        digest = sha256(f"{self.agent.slug} {self.action and self.action['name']}".encode()).hexdigest()[:8]
        return f"{self.full_name[: LONGEST_NAME - 9]}_{digest}"

    @property
    def description(self) -> str:
        if self.action:
            return f"Run the action {self.action['name']} of the agent {self.agent.name}. {self.action['prompt']}"
        return f"Run the agent {self.agent.name} and get its answer. {self.agent.description or ''}"


def _by_name(call: Call) -> dict[str, _Runnable]:
    """Where two would share a name, the older agent keeps it."""
    columns = select(Agent.id, Agent.slug, Agent.name, Agent.description, Agent.status, Agent.action_prompts)
    with call.evaluations.platform.database.read(call.caller.tenant_id) as session:
        agents = session.execute(columns.where(Agent.status != "archived").order_by(Agent.created_at, Agent.id)).all()
    named: dict[str, _Runnable] = {}
    for agent in agents:
        for action in [None, *(each for each in agent.action_prompts if each.get("expose_as_tool"))]:
            runnable = _Runnable(agent, action)
            is_free = runnable.full_name not in named and len(runnable.full_name) <= LONGEST_NAME
            named.setdefault(runnable.full_name if is_free else runnable.short_name, runnable)
    return named


def listed(call: Call) -> list[Json]:
    if not call.caller.has_scope(SCOPE):
        return []
    runnables = [(name, each) for name, each in _by_name(call).items() if each.agent.status != "observed"]
    descriptions = masked(call, [each.description.strip() for _, each in runnables])
    return [
        {"name": name, "description": cut_text(text, LONGEST_DESCRIPTION), "annotations": {"readOnlyHint": False}}
        | (_IN_SANDBOX | {"_meta": {META: dict(ToolMarks(agent=each.agent.slug))}} if call.is_in_sandbox else _SCHEMAS)
        for (name, each), text in zip(runnables, descriptions, strict=True)
    ]


async def run(call: Call, name: str, arguments: Json) -> Json | None:
    """None if no tool has this name."""
    if (run_id := await to_thread.run_sync(_start, call, name, arguments)) is None:
        return None
    await until_settled(call.evaluations.runs, call.caller.tenant_id, run_id)
    return await to_thread.run_sync(_result, call, run_id)


def _start(call: Call, name: str, arguments: Json) -> str | None:
    call.caller.require_scope(SCOPE)
    named = _by_name(call)
    runnable = named.get(name) or next((each for each in named.values() if each.full_name == name), None)
    if runnable is None:
        return None
    action = runnable.action["name"] if runnable.action else None
    given = checked(MessageAgainst, arguments)
    new = NewRun(prompt=given.message, action_name=action, sandbox_id=given.sandbox_id)
    return start_run(call.evaluations.runs, call.caller, runnable.agent.id, new).id


def _result(call: Call, run_id: str) -> Json:
    run = read_run(call.evaluations.runs, call.caller.tenant_id, run_id)
    if run.error_code == REFUSED:
        raise Forbidden(f"The agent refused. {run.error_message}")
    has_failed = run.status in ("failed", "cancelled")
    outcome = Outcome(
        status=run.status,
        output=run.output,
        error=(run.error_message or f"The run was {run.status}.") if has_failed else None,
        next_step=None if has_failed or run.status == "complete" else _next_step(call, run),
        run_id=run.id,
        trace_id=run.trace_id,
        duration_ms=run.duration_ms,
        total_tokens=run.total_tokens,
        metadata=run.output_metadata.model_dump(exclude={"instructions"}),
        input_requests=[each.model_dump(mode="json", include=_REQUEST_FIELDS) for each in run.input_requests],
    )
    said = shown(call, outcome.model_dump(mode="json"), whole=("output", "error", "next_step"))
    return tool_result(said, said["error"] or said["next_step"] or said["output"] or "(no output)", is_error=has_failed)


def _next_step(call: Call, run: RunDetail) -> str:
    has_tools = call.evaluations.platform.settings.mcp_dashboard_tools
    link = f"{call.base_url}/runs/{run.id}"
    waits = [_how_to_answer(each, link, has_tools) for each in run.input_requests]
    waits = waits or [run.waiting_for or f"It waits for a person, at {link}."]
    then = [f'Then call agent_runs_get with run_id "{run.id}" and wait_seconds.'] if has_tools else []
    return " ".join(["The run is paused, and has no answer yet.", *waits, *then])


def _how_to_answer(request: InputRequestRow, link: str, has_tools: bool) -> str:
    asks = f'It asks: "{request.prompt}"' + (f" (one of: {', '.join(request.options)})" if request.options else "")
    if has_tools and request.kind in ("text", "choice"):
        return f'{asks}. Call input_requests_answer with input_request_id "{request.id}" and the answer.'
    return f"{asks}. Only a person can answer that, at {link}."

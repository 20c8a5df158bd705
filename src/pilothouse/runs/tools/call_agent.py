"""The capability by which one agent puts a question to another."""

from hashlib import sha256
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.core.errors import PilothouseError
from pilothouse.runs.browsing.borrowing import planned_browser
from pilothouse.runs.ending import stop_run
from pilothouse.runs.models import InputRequest, Run
from pilothouse.runs.opening import Opening, open_run
from pilothouse.runs.tools.context import ToolContext
from pilothouse.runs.tools.tool import Tool, ToolError, Toolset
from pilothouse.runs.waiting import until_settled

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

DEEPEST_CALL = 2
# The called run has limits of its own.
NO_TIMEOUT = float("inf")


def agents_toolset(runs: "Runs") -> Toolset:
    async def call(context: ToolContext, arguments: dict[str, Any]) -> Any:
        run_id = await runs.in_worker(_start, runs, context, arguments["slug"], arguments["message"])
        await until_settled(runs, context.tenant_id, run_id)
        return await runs.in_worker(_outcome, runs, context.tenant_id, run_id, arguments["slug"])

    text = {"type": "string", "minLength": 1}
    tool = Tool(
        name="call_agent",
        description="Send a message to another agent, named by its slug, and get its answer.",
        parameters={
            "type": "object",
            "properties": {"slug": text | {"maxLength": 200}, "message": text | {"maxLength": 1_000_000}},
            "required": ["slug", "message"],
        },
        call=call,
        idempotent=True,
        timeout_seconds=NO_TIMEOUT,
    )
    return Toolset("agents", "Other agents", "Asks another agent and uses its answer.", [tool])


def _start(runs: "Runs", context: ToolContext, slug: str, message: str) -> str:
    # The same call always names the same run, so after a crash it finds that run and starts no second one.
    run_id = sha256(context.idempotency_key.encode()).hexdigest()[:24]
    parent = runs.dispatcher.executions[context.run.id]
    callers = [*parent.plan.callers, context.run.agent_id]
    with runs.platform.database.read(context.tenant_id) as session:
        if session.scalar(select(Run.id).where(Run.id == run_id)):
            return run_id
        if len(callers) > DEEPEST_CALL:
            raise ToolError(f"Agents may call each other {DEEPEST_CALL} levels deep. Answer by yourself.")
        agent = _callable_agent(session, slug, callers)
    if not message.strip():
        raise ToolError("The message is blank.")
    caller, script = Caller(runs.platform.policy, context.tenant_id, parent.actor), parent.plan.script
    try:
        caller.check_quota("execution")
        opening = Opening(
            prompt=message,
            run_id=run_id,
            conversation_id=run_id if script else None,
            source=parent.run.source,
            actor=parent.actor,
            actor_id=parent.run.actor_id,
            actor_name=parent.run.actor_name,
            parent_run_id=parent.run.id,
            callers=callers,
            sandbox_id=parent.run.sandbox_id,
            browser=planned_browser(runs, agent, parent.run.sandbox_id),
            script=script,
        )
        open_run(runs, context.tenant_id, agent, opening)
        caller.record_usage("execution")
    except PilothouseError as error:
        raise ToolError(error.message) from None
    return run_id


def _callable_agent(session: Session, slug: str, callers: list[str]) -> Agent:
    may_be_called = Agent.status.in_(("draft", "active")), Agent.id.not_in(callers)
    if agent := session.scalar(select(Agent).where(*may_be_called, Agent.slug == slug)):
        return agent
    slugs = session.scalars(select(Agent.slug).where(*may_be_called).order_by(Agent.slug))
    raise ToolError(f"There is no agent {slug} that you can call. The slugs are: {', '.join(slugs) or 'none'}.")


def _outcome(runs: "Runs", tenant_id: str, run_id: str, slug: str) -> dict[str, Any]:
    with runs.platform.database.read(tenant_id) as session:
        run = session.get(Run, run_id)
        questions = session.scalars(select(InputRequest.prompt).where(InputRequest.run_id == run_id)).all()
    if run is None:
        raise ToolError(f"The agent {slug} was deleted while it worked.")
    if run.status in ("pending", "awaiting_input"):
        stop_run(runs, tenant_id, run_id, "cancelled", "The agent that called it could not wait.", "called")
    if questions and run.status != "complete":
        return {"error": "input_required", "questions": list(questions)}
    if run.status != "complete":
        raise ToolError(f"The run {run_id} of {slug} gave no answer. {run.error_message or 'No process can run it.'}")
    return {"agent": slug, "run_id": run_id, "status": run.status, "output": run.output}

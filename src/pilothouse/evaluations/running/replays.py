"""Replays a scenario as durable runs, one for each turn. Their ids are fixed, so none is ever paid for twice."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple

from sqlalchemy import bindparam, select

from pilothouse.access.caller import Caller
from pilothouse.agents.models import Agent
from pilothouse.core.database import table_of
from pilothouse.evaluations.terms import Terms
from pilothouse.runs.engine.journal import Plain, Script
from pilothouse.runs.engine.replay import ANSWERED
from pilothouse.runs.errors import DECLINED, DROPPED, SANDBOX_REFUSED, RunFailure
from pilothouse.runs.feature import Runs
from pilothouse.runs.history import turn
from pilothouse.runs.models import UNFINISHED, Message, Run
from pilothouse.runs.starting import Replayed, begin_replay
from pilothouse.runs.waiting import until_settled
from pilothouse.scoring.results import Candidate, ModelUsage, Replay, ToolCall, usage_by_model
from pilothouse.scoring.scenarios import Scenario
from pilothouse.scoring.statistics import total
from pilothouse.scoring.targets import replay_of

UNCLAIMED_SECONDS = 30

_RUNS, _MESSAGES = table_of(Run).c, table_of(Message).c
_FIGURES = ("duration_ms", "input_tokens", "output_tokens", "cost", "generations")
_READ_RUN = select(
    *(_RUNS[name] for name in ("id", "status", "output", "error_message", "error_code", "trace_id", "logs", *_FIGURES))
).where(_RUNS.id == bindparam("run"))
_READ_CALLED = select(_RUNS.id, _RUNS.cost, _RUNS.generations).where(
    _RUNS.parent_run_id.in_(bindparam("parents", expanding=True))
)
_READ_MESSAGES = (
    select(_MESSAGES.role, _MESSAGES.tool_name, _MESSAGES.tool_arguments, _MESSAGES.tool_error, _MESSAGES.tool_result)
    .where(_MESSAGES.run_id == bindparam("run"))
    .order_by(_MESSAGES.id)
)


class Attempt(NamedTuple):
    id: str
    scenario: Scenario
    candidate: Candidate
    # For its spans.
    attributes: dict[str, str]
    # Says that the agent is free for the next one, though this one's spans are still awaited.
    answered: Callable[[], None]


class _Outcome(NamedTuple):
    run: Any
    calls: list[ToolCall]
    # Its own, and that of the agents that it called.
    usage: list[ModelUsage]


@dataclass
class DurableReplays:
    runs: Runs
    caller: Caller
    agent: Agent
    evaluation_run_id: str
    terms: Terms
    actor: Any
    actor_id: str | None
    # Only then can a replay's run be there already.
    is_resumed: bool
    sandbox_id: str | None

    async def replay(self, attempt: Attempt) -> Replay:
        id, scenario, candidate, attributes, _ = attempt
        history: list[Plain] = [turn(each.role, each.content) for each in scenario.history]
        outcomes, terms = list[_Outcome](), self.terms
        for number, prompt in enumerate([scenario.prompt, *scenario.follow_ups]):
            run_id = sha256(f"{id} {number}".encode()).hexdigest()[:24] if number else id
            script = self._script(scenario, outcomes, attributes)
            ids = (run_id, id, candidate.provider, candidate.model)
            replayed = Replayed(*ids, history, prompt, script, self.actor, self.actor_id, self.sandbox_id)
            outcomes.append(await self._run(replayed._replace(browser=terms.browser, start_url=terms.start_url)))
            if (run := outcomes[-1].run).status != "complete":
                break
            history = [*history, turn("user", prompt), *([turn("assistant", run.output)] if run.output else [])]
        if self.sandbox_id:
            await self._require_sandbox(self.sandbox_id, outcomes)
        return self._joined(outcomes)

    async def _require_sandbox(self, sandbox_id: str, outcomes: list[_Outcome]) -> None:
        """A sandbox that has gone fails the whole run, since its replays would say nothing of the agent."""
        runs, last = self.runs, outcomes[-1].run
        if last.error_code or any(call.error for outcome in outcomes for call in outcome.calls):
            await runs.runtimes.list_tools(self.caller.tenant_id, sandbox_id)
        if last.error_code == SANDBOX_REFUSED:
            raise RunFailure(last.error_message, SANDBOX_REFUSED)

    def _script(self, scenario: Scenario, earlier: list[_Outcome], attributes: dict[str, str]) -> Script:
        calls = [call for outcome in earlier for call in outcome.calls if not call.error]
        answered = sum(entry["label"] == ANSWERED for outcome in earlier for entry in outcome.run.logs)
        if self.terms.direct:
            # Both consoles write the root span, and it must not matter whose comes first.
            attributes = attributes | {"pilothouse.source": "sandbox", "platform.agent_id": self.agent.id}
        return Script(
            evaluation_run_id=self.evaluation_run_id,
            stubs=[stub.model_dump(mode="json") for stub in scenario.stubs],
            stubbed_tools=self.terms.stubbed_tools,
            live_tools=[*self.terms.live_tools, *self.terms.harmless_tools],
            answers=scenario.answers[answered:],
            approvals=scenario.approvals,
            memories=[call.arguments for call in calls if call.name == "save_memory"],
            max_cost=self.terms.max_cost,
            attributes=attributes,
            is_direct=self.terms.direct,
        )

    async def _run(self, replayed: Replayed) -> _Outcome:
        runs, deadline = self.runs, time.monotonic() + UNCLAIMED_SECONDS
        beginning = asyncio.ensure_future(runs.in_worker(self._begin, replayed))
        try:
            await asyncio.shield(beginning)
        finally:
            await asyncio.wait([beginning])  # Whoever cancels must find the run, to stop it.
        while True:
            await until_settled(runs, self.caller.tenant_id, replayed.run_id)
            outcome = await runs.in_worker(self._read, replayed.run_id)
            if outcome is None:
                raise RunFailure("A replay was deleted while it ran.", "deleted")
            if outcome.run.status not in UNFINISHED:
                return outcome
            if outcome.run.status == "pending" and time.monotonic() > deadline:
                message = f"No process has the code of {self.agent.name} or its tools. Start the app that declares it."
                raise RunFailure(message, "no_process")
            await asyncio.sleep(0.2)

    def _begin(self, replayed: Replayed) -> None:
        if not (self.is_resumed and self._read(replayed.run_id)):
            self.caller.check_quota("execution")
            begin_replay(self.runs, self.caller, self.agent, replayed)

    def _read(self, run_id: str) -> _Outcome | None:
        with self.runs.platform.database.read(self.caller.tenant_id) as session:
            connection = session.connection()
            if (run := connection.execute(_READ_RUN, {"run": run_id}).first()) is None:
                return None
            messages = connection.execute(_READ_MESSAGES, {"run": run_id}).all()
            calls = [_call(message) for message in messages if message.role == "tool"]
            paid_for, parents = [run], [run_id] if any(call.name == "call_agent" for call in calls) else []
            while parents:
                called = connection.execute(_READ_CALLED, {"parents": parents}).all()
                paid_for, parents = [*paid_for, *called], [each.id for each in called]
        if messages[-1].role == "assistant" and messages[-1].tool_result:  # What a plain function says of itself.
            calls = replay_of(messages[-1].tool_result).tool_calls
        return _Outcome(run, calls, list(map(_usage_of, paid_for)))

    def _joined(self, outcomes: list[_Outcome]) -> Replay:
        runs, last = [outcome.run for outcome in outcomes], outcomes[-1].run
        calls = [call for outcome in outcomes for call in outcome.calls]
        usage = [each for outcome in outcomes for each in outcome.usage]
        metadata: dict[str, Any] = {"run_ids": [run.id for run in runs], "cost_estimated": True}
        if last.error_code:
            metadata["error_code"] = last.error_code
        if last.error_code == "rate_limited" and not (calls and (self.terms.live_tools or self.sandbox_id)):
            metadata["retry_after"] = None
        return Replay(
            answer=last.output or "",
            error=None if last.status == "complete" else last.error_message or "The replay was cancelled.",
            tool_calls=calls,
            tools_available=self.terms.tools,
            duration_ms=total(run.duration_ms for run in runs),
            input_tokens=sum(run.input_tokens for run in runs),
            output_tokens=sum(run.output_tokens for run in runs),
            cost=total(each.cost for each in usage),
            usage=usage_by_model(usage),
            trace_id=last.trace_id,
            metadata=metadata,
        )


def _call(message: Any) -> ToolCall:
    """A scripted no is a decision, and no fault of the tool."""
    failed = message.tool_error not in (None, DECLINED, DROPPED)
    return ToolCall(name=message.tool_name, arguments=message.tool_arguments, error=failed, detail=message.tool_error)


def _usage_of(run: Any) -> ModelUsage:
    """Under the name that its model answered with, which is the one that it was priced by."""
    last = run.generations[-1] if run.generations else {}
    tokens = {
        f"{part}_tokens": sum(generation["tokens"][part] for generation in run.generations)
        for part in ("input", "output", "cached", "cache_write")
    }
    return ModelUsage(
        provider=last.get("provider"), model=last.get("model"), calls=len(run.generations), cost=run.cost, **tokens
    )

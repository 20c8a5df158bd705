"""A replay that the checkout's own agent carries out, in its sandbox. What it did there becomes this run's."""

import asyncio
import time
from contextlib import suppress

import msgspec
from pydantic import BaseModel
from sqlalchemy import select

from pilothouse.runs.engine.journal import Reported
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.models import UNFINISHED, Run
from pilothouse.runs.sandboxed.protocol import CANCEL, REPLAY, OfReplay, ReplayOutcome, ReplayRequest
from pilothouse.runs.schemas import Activity, Generation

CANCEL_SECONDS, WAITED_SECONDS = 60, 2

_cancelling: set[asyncio.Task[None]] = set()  # The loop holds its tasks only weakly.


class Driver:
    def __init__(self, segment: Segment) -> None:
        self._segment, self._run, self._runs = segment, segment.run, segment.runs
        self._sandbox_id = str(segment.run.sandbox_id)

    async def drive(self) -> str | None:
        run, runtimes = self._run, self._runs.runtimes
        try:
            outcome = await runtimes.ask(run.tenant_id, self._sandbox_id, REPLAY, self._request(), ReplayOutcome)
        except asyncio.CancelledError:
            # A task of its own, since a run that is being stopped may be cancelled again before the sandbox has heard.
            _cancelling.add(task := asyncio.create_task(self._stop_unless_handed_on()))
            task.add_done_callback(_cancelling.discard)
            await asyncio.wait([task], timeout=WAITED_SECONDS)
            raise
        self._adopt(outcome)
        if outcome.status != "complete":
            message = outcome.error_message or f"In the sandbox the run was {outcome.status}."
            raise RunFailure(message, outcome.error_code or "agent_error")
        return outcome.output or ""

    def _request(self) -> ReplayRequest:
        run, plan = self._run, self._segment.journal.plan
        return ReplayRequest(
            slug=plan.declared_slug or plan.agent_slug,
            run_id=run.id,
            conversation_id=run.conversation_id,
            trace_id=run.trace_id,
            provider=run.provider,
            model=run.model,
            history=plan.messages[:-1],
            prompt=run.input_prompt,
            script=msgspec.to_builtins(plan.script),
            actor_id=run.actor_id,
            actor=plan.actor,
        )

    def _adopt(self, outcome: ReplayOutcome) -> None:
        """It is saved with the run's end, and so never twice. The prices are this console's."""
        segment, recorder = self._segment, self._segment.recorder
        generations = _checked(Generation, outcome.generations)
        called, logs = _checked(Generation, outcome.called_generations), _checked(Activity, outcome.logs)
        recorder.record(
            Reported(
                at_ns=time.time_ns(),
                instructions=outcome.instructions,
                duration_ms=outcome.duration_ms,
                generations=generations,
            )
        )
        recorder.feed += logs
        for message in outcome.messages:
            recorder.say(**dict(message))
        for generation in generations + called:
            segment.charge(generation)

    async def _stop_unless_handed_on(self) -> None:
        """A process that takes the run over asks again, and finds the replay where it is."""
        run, deadline = self._run, self._segment.deadline
        if (deadline and deadline.expired()) or await self._runs.in_worker(self._status) not in UNFINISHED:
            with suppress(RunFailure, TimeoutError):
                async with asyncio.timeout(CANCEL_SECONDS):
                    asked = OfReplay(run_id=run.id)
                    await self._runs.runtimes.ask(run.tenant_id, self._sandbox_id, CANCEL, asked, OfReplay)

    def _status(self) -> str | None:
        with self._runs.platform.database.read(self._run.tenant_id) as session:
            return session.scalar(select(Run.status).where(Run.id == self._run.id))


def _checked(shape: type[BaseModel], entries: list[dict[str, object]]) -> list[dict[str, object]]:
    """An entry that the API could not show again is never stored."""
    return [shape.model_validate(entry).model_dump(mode="json") for entry in entries]

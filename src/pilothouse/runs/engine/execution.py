"""Carries a run that this process holds to its next pause or its end."""

import asyncio
import logging
import time
import traceback
from concurrent.futures import Future
from contextlib import suppress
from contextvars import Context
from datetime import timedelta
from functools import partial
from importlib import import_module
from typing import TYPE_CHECKING, Any, Protocol

from sqlalchemy import update
from sqlalchemy.orm import Session

from pilothouse.access.execution import EXECUTION_IS_OFF
from pilothouse.browser.sessions import forget_session
from pilothouse.core.database import now
from pilothouse.core.errors import Overloaded, PilothouseError
from pilothouse.core.notices import REQUESTS_JOB, announce
from pilothouse.llm.failures import ModelFailure
from pilothouse.runs.answers import forget_secret_answers
from pilothouse.runs.ending import stop_called_runs
from pilothouse.runs.engine import writes
from pilothouse.runs.engine.activity import closing_entries
from pilothouse.runs.engine.actor import NOT_AT_HAND
from pilothouse.runs.engine.journal import Began, Ended, Journal, Paused
from pilothouse.runs.engine.recorder import RunLost
from pilothouse.runs.engine.replay import answer_from_script
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.engine.tracing import out_of_hosts_traces, write_trace
from pilothouse.runs.errors import REFUSED, Interrupted, RunFailure, is_refusal
from pilothouse.runs.models import InputRequest, Run

if TYPE_CHECKING:
    from pilothouse.runs.browsing.driving import Browsing
    from pilothouse.runs.feature import Runs

logger = logging.getLogger(__name__)

# Modules, loaded on first use since they bring the model library with them.
_DRIVERS = {"pydantic_ai": "pydantic_agent", "callable": "callable_agent"}
_RELEASED = {"worker": None, "due_at": None}


class Driver(Protocol):
    """Making one may block."""

    def __init__(self, segment: Segment) -> None: ...

    async def drive(self) -> str | None:
        """The run's output, or None when calls wait for a person."""


class Execution:
    def __init__(self, runs: "Runs", run: Run, journal: Journal, actor: Any = NOT_AT_HAND) -> None:
        self.run, self.plan = run, journal.plan
        self.done: Future[None] = Future()
        self._runs, self._journal, self._actor = runs, journal, actor
        # A pydantic-ai agent's clients and dependencies may be bound to the loop that the host uses them on.
        self._loop = runs.host.loop() if journal.plan.declared_as == "pydantic_ai" else runs.loop.loop
        self._segment: Segment | None = None
        self.has_settled = False
        self._is_interrupted = run.intervention == "requested"
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._loop.call_soon_threadsafe(self._create_task, context=Context())

    def stop(self) -> None:
        """From any thread. What it has not saved is done again by whoever takes the run."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(lambda: self._task and self._task.cancel())

    def wind_down(self) -> None:
        """Stops now, or else as soon as the calls that must not be cut off have ended and are saved."""
        if self._segment and self._segment.calls.under_way:
            self._segment.is_winding_down = True
        else:
            self.stop()

    def interrupt(self) -> None:
        """From any thread."""
        self._is_interrupted = True
        self._loop.call_soon_threadsafe(self._pass_on_interrupt)

    def _pass_on_interrupt(self) -> None:
        if self._segment and self._is_interrupted:
            self._segment.is_interrupted = True
            self._segment.stop_if_interrupted()

    @property
    def segment(self) -> Segment:
        assert self._segment
        return self._segment

    @property
    def browsing(self) -> "Browsing":
        assert self._segment and self._segment.browsing  # noqa: PT018
        return self._segment.browsing

    @property
    def actor(self) -> Any:
        return self._segment and self._segment.known_actor

    @property
    def is_stranded(self) -> bool:
        return not self._loop.is_running()

    def _create_task(self) -> None:
        self._task = asyncio.create_task(self._carry())
        self._task.add_done_callback(lambda _: self.done.set_result(None))

    async def _carry(self) -> None:
        try:
            with out_of_hosts_traces(self.run):
                segment, driver = await self._runs.in_worker(self._prepare)
                while await self._work(segment, driver):
                    self.run.logs, self.run.cost = segment.recorder.feed, segment.recorder.cost
                    segment, driver = await self._runs.in_worker(self._prepare)
        except RunLost:
            pass
        except Overloaded as trouble:
            logger.warning("Run %s is held up, and goes on when its lease ends. %s", self.run.id, trouble.message)
            await self._runs.in_worker(self._count_no_start)
        except Exception:
            report = self._runs.platform.vault.common_scrubber.scrub(traceback.format_exc())
            logger.error("Run %s is held up, and is tried again when its lease ends.\n%s", self.run.id, report)
        finally:
            if self._segment:
                self._segment.recorder.close()
            if draft := self._runs.drafts.own.get(self.run.id):
                self._runs.drafts.discard(draft)

    def _count_no_start(self) -> None:
        """However long an outage lasts, it is no reason to give the run up."""
        with suppress(Overloaded), self._runs.platform.database.across_tenants(write=True) as connection:
            connection.execute(writes.UPDATE_HELD_RUN, {"run": self.run.id, "held_by": self.run.worker, "starts": 0})

    def _prepare(self) -> tuple[Segment, Driver | Ended]:
        segment = self._segment = Segment(self._runs, self.run, self._journal)
        if self._journal.ended:
            return segment, self._journal.ended
        try:
            if not self._runs.platform.settings.execution_enabled:
                raise RunFailure(EXECUTION_IS_OFF, "execution_disabled")
            segment.prepare(self._actor)
            name = _DRIVERS.get(self.plan.declared_as or "", "configured_agent")
            name = "sandbox_agent" if self.plan.script and self.plan.script.is_direct else name
            driver: Driver = import_module(f"{__package__}.{name}").Driver(segment)
        except Exception as error:
            return segment, _failure(segment, error)
        return segment, driver

    async def _work(self, segment: Segment, driver: Driver | Ended) -> bool:
        """True if it is to go on at once: a replay's scenario has answered what it waited for."""
        recorder = segment.recorder
        if not self._journal.ended:
            recorder.record(Began(at_ns=time.time_ns()))
        try:
            ended = driver if isinstance(driver, Ended) else await self._drive(segment, driver)
        except Interrupted:
            await self._hand_over(segment)
            return False
        if ended is None and self.plan.script:
            try:
                answer_from_script(segment, self.plan.script)
                await recorder.save()
                return True
            except RunFailure as unscripted:
                ended = _failure(segment, unscripted)
        if ended is None:
            recorder.record(Paused(at_ns=time.time_ns()))
        elif ended is not self._journal.ended:
            recorder.record(ended)
            recorder.feed += closing_entries(recorder.feed, ended.error)
        # The journal first, so that the trace holds nothing that a crash could undo. The status last, so that whoever
        # sees it finds the trace.
        await recorder.save()
        if ended and ended.status == "failed" and "agents" in self.plan.tools:
            await self._runs.in_worker(stop_called_runs, self._runs, self.run)
        await self._runs.in_worker(write_trace, self._runs.traces, self.run, self._journal)
        if ended and self.plan.browses:
            await self._runs.in_worker(self._runs.recordings.complete, self.run.tenant_id, self.run.id)
        if ended is None:
            await recorder.save(partial(self._raise_requests, segment), status="awaiting_input", **_RELEASED)
        else:
            outcome = {"output": ended.output, "error_message": ended.error, "error_code": ended.code}
            await recorder.save(
                self._clear, status=ended.status, completed_at=now(), intervention=None, **outcome, **_RELEASED
            )
        self.has_settled = True
        return False

    async def _hand_over(self, segment: Segment) -> None:
        recorder = segment.recorder
        recorder.record(Paused(at_ns=time.time_ns()))
        recorder.feed += closing_entries(recorder.feed, "A person took the browser.", "done")
        await recorder.save(status="running", intervention="paused", **_RELEASED)
        await self._runs.in_worker(write_trace, self._runs.traces, self.run, self._journal)

    async def _drive(self, segment: Segment, driver: Driver) -> Ended | None:
        deadline = asyncio.timeout(self.plan.max_seconds - self._journal.worked_ns / 1e9)
        try:
            async with deadline:
                segment.deadline = deadline
                self._pass_on_interrupt()
                try:
                    output = await driver.drive()
                finally:
                    segment.deadline = None
        except Exception as error:
            if segment.is_interrupted and (deadline.expired() or isinstance(error, Interrupted)):
                raise Interrupted from None
            if deadline.expired():
                late = f"The run timed out at its limit of {self.plan.max_seconds:g} seconds."
                return _failure(segment, RunFailure(f"{late} Raise the agent's time limit.", "time_limit"))
            return _failure(segment, error)
        return None if output is None else Ended(at_ns=time.time_ns(), status="complete", output=segment.clean(output))

    def _raise_requests(self, segment: Segment, session: Session) -> None:
        platform, run = self._runs.platform, self.run
        ttl = platform.settings.input_request_ttl
        waiting, raised_at = {call.id for call in segment.calls.waiting}, now()
        # A microsecond apart, so that they are listed in the order of the model's calls.
        for position, call in enumerate(call for call in self._journal.calls.values() if call.id in waiting):
            asked = call.questions[-1]
            session.add(
                InputRequest(
                    id=asked.request_id,
                    run_id=run.id,
                    status="pending",
                    pause=self._journal.pages,
                    kind=asked.kind,
                    prompt=asked.prompt,
                    options=asked.options,
                    tool_name=call.name or self.plan.agent_slug,
                    tool_call_id=call.id,
                    arguments=call.arguments if asked.kind == "confirm" else None,
                    requested_by_id=run.actor_id,
                    created_at=raised_at + timedelta(microseconds=position),
                    expires_at=ttl and raised_at + ttl,
                )
            )
            platform.events.publish(run.tenant_id, "input_request", asked.request_id, "pending", session=session)
        announce(platform.jobs, session, REQUESTS_JOB, run_id=run.id)

        # An interrupt that came meanwhile is granted by the pause, unless a checkpoint already hands the browser over.
        at_checkpoint = any(call.questions[-1].kind == "checkpoint" for call in segment.calls.waiting)
        requested = update(Run).where(Run.id == run.id, Run.intervention == "requested")
        session.execute(requested.values(intervention=None if at_checkpoint else "paused"))

    def _clear(self, session: Session) -> None:
        session.connection().execute(writes.DELETE_STEPS, {"run": self.run.id})
        if self._journal.session_id:
            forget_session(session, self.run.id)
        if any(call.questions for call in self._journal.calls.values()):
            forget_secret_answers(self._runs.platform, session, self.run.id)


def _failure(segment: Segment, error: Exception) -> Ended:
    if isinstance(error, Overloaded):
        raise error  # Passing trouble that is not the run's own: it goes on later.
    if isinstance(error, RunFailure | ModelFailure | PilothouseError):
        message, code = error.message, error.code
    else:
        segment.log_exception(logger, "The agent raised")
        message, code = f"{type(error).__name__}: {error}", REFUSED if is_refusal(error) else "agent_error"
    return Ended(at_ns=time.time_ns(), status="failed", error=segment.clean(message)[:4000], code=code)

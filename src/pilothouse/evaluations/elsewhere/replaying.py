"""Replays a scenario on a target, and learns what it did from the spans that come back."""

from __future__ import annotations

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any

from opentelemetry import trace

from pilothouse.agents.observed import UNKNOWN_MODEL
from pilothouse.evaluations.elsewhere.evidence import Call, gather
from pilothouse.evaluations.elsewhere.targets import Address, Target
from pilothouse.evaluations.elsewhere.waiting import Expected
from pilothouse.runs.own_spans import under_span
from pilothouse.scoring.results import Candidate, Replay
from pilothouse.scoring.scenarios import Scenario, Turn
from pilothouse.scoring.targets import call_target, converse
from pilothouse.telemetry.replay_ids import new_replay_id
from pilothouse.telemetry.spans import Span

if TYPE_CHECKING:
    from pilothouse.evaluations.feature import Evaluations

TOOLS_UNKNOWN = "The target answered, but none of its spans came back, so nothing shows which tools it called."
_FLUSH_SECONDS = 2


async def replay_target(
    evaluations: Evaluations,
    tenant_id: str,
    target: Target,
    scenario: Scenario,
    candidate: Candidate,
    attributes: dict[str, str],
    answered: Callable[[], None] = lambda: None,
) -> Replay:
    """Call it on the runs' loop. `answered` is called once the target is free, before the wait for its spans.

    Its metadata may hold `retry_after` (the target is throttled), `agent_version` (that of the release which answered),
    `answered_by` (the model), `cost_estimated`, and `untraced` (no span came back).
    """
    turns = _Turns(evaluations, target, scenario, candidate)
    began_ns = time.time_ns()
    replay = await turns.send_all()
    call = Call(turns.trace_id, turns.span_id, (began_ns, time.time_ns()), scenario, attributes)
    answered()
    runs = evaluations.runs

    async def read() -> list[Span]:
        _, spans = await runs.in_worker(evaluations.traces.store.read, tenant_id, call.trace_id) or (None, [])
        return [span for span in spans if span.span_id != call.span_id]

    if not isinstance(target.reach, Address):
        await _flush_own_spans(evaluations)
    if not replay.error:
        await target.listener.wait(read, Expected(call.span_id, 1 + len(scenario.follow_ups), replay.answer))
    replay = await runs.in_worker(gather, evaluations, tenant_id, target, call, replay)
    if replay.metadata.get("untraced") and scenario.expectations.tools and not turns.names_its_tools:
        replay.error = replay.error or TOOLS_UNKNOWN
    return replay


class _Turns:
    """The requests of one replay, all under one span."""

    def __init__(self, evaluations: Evaluations, target: Target, scenario: Scenario, candidate: Candidate) -> None:
        self.trace_id, self.span_id = new_replay_id(), secrets.token_hex(8)
        self.names_its_tools = False
        self._evaluations, self._reach, self._scenario = evaluations, target.reach, scenario
        self._model = None if candidate.model == UNKNOWN_MODEL else candidate.model
        self._traceparent = f"00-{self.trace_id}-{self.span_id}-01"

    async def send_all(self) -> Replay:
        seconds = self._evaluations.platform.settings.run_max_time.total_seconds()
        try:
            async with asyncio.timeout(seconds):
                return await converse(self._send, self._scenario)
        except TimeoutError:
            return Replay(error=f"The target timed out after {seconds:g} seconds.", duration_ms=seconds * 1000)

    async def _send(self, messages: list[Turn]) -> Replay:
        reach, runs = self._reach, self._evaluations.runs
        with under_span(self.trace_id, self.span_id, sampled=True):
            if isinstance(reach, Address):
                post = await runs.in_worker(_load_post)
                replay = await post(runs.platform, reach, self._request(messages), self._traceparent)
            else:
                replay = await runs.host.call(partial(call_target, reach, messages, self._model))
        self.names_its_tools |= "tool_calls" in replay.model_fields_set
        return replay

    def _request(self, messages: list[Turn]) -> dict[str, Any]:
        request: dict[str, Any] = {"messages": [turn.model_dump() for turn in messages], "model": self._model}
        if self._scenario.stubs:
            request["stubs"] = [stub.model_dump(mode="json") for stub in self._scenario.stubs]
        return request


def _load_post() -> Callable[..., Awaitable[Replay]]:
    """The HTTP client and its certificates take a moment to load."""
    from pilothouse.evaluations.elsewhere.calling import post
    from pilothouse.llm.clients import tls_context

    tls_context()
    return post


async def _flush_own_spans(evaluations: Evaluations) -> None:
    """A function's spans are in this process, and need not wait for their batch."""
    if flush := getattr(trace.get_tracer_provider(), "force_flush", None):
        with suppress(Exception):
            await asyncio.wait_for(evaluations.runs.host.call(flush), _FLUSH_SECONDS)

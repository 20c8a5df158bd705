"""A model call as a durable step: one that the journal holds is answered from there."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any

import msgspec
from pydantic import TypeAdapter
from pydantic_ai import ModelMessage, ModelRequest, ModelResponse, SystemPromptPart
from pydantic_ai.models import ModelRequestParameters

from pilothouse.core.database import now
from pilothouse.core.text import storable
from pilothouse.llm.asking import Watcher
from pilothouse.llm.failures import ModelFailure, trying_again
from pilothouse.llm.messages import to_plain
from pilothouse.runs.drafts import Draft
from pilothouse.runs.engine.activity import activity
from pilothouse.runs.engine.journal import Plain, Retried, Turn
from pilothouse.runs.engine.tracing import span_id_of
from pilothouse.runs.errors import RunFailure
from pilothouse.telemetry.values import map_strings

if TYPE_CHECKING:
    from pilothouse.runs.engine.segment import Segment

Ask = Callable[[Watcher], Awaitable[ModelResponse]]

THROTTLED = (429, 529)
_RESPONSE = TypeAdapter(ModelResponse)


class Turns:
    def __init__(self, segment: "Segment") -> None:
        self._segment = segment
        self.taken = 0

    async def take(self, messages: list[ModelMessage], parameters: ModelRequestParameters, ask: Ask) -> ModelResponse:
        segment = self._segment
        if self.taken < len(segment.journal.turns):
            response = _RESPONSE.validate_json(segment.journal.turns[self.taken].response)
        else:
            segment.check_limits()
            if segment.recorder.has_unsaved_steps:
                await segment.recorder.save()
            response = await _Asking(segment).run(messages, parameters, ask)
        self.taken += 1
        return response


class _Asking:
    """One new turn, with its retries."""

    def __init__(self, segment: "Segment") -> None:
        self._segment, self._recorder, self._journal = segment, segment.recorder, segment.journal
        self._draft = Draft(segment.run.tenant_id, segment.run.id, segment.recorder.scrubber)
        self._loop = asyncio.get_running_loop()
        self._begin(0)

    def text(self, piece: str) -> None:
        if not self._journal.plan.script:
            self._draft.pieces.append(piece)
            self._segment.runs.drafts.show(self._draft)

    def retrying(self, failure: ModelFailure, seconds: float) -> None:
        self._draft.pieces.clear()
        self._segment.runs.drafts.show(self._draft)
        self._loop.call_soon_threadsafe(self._retry, failure, seconds)  # The model may be on the host's loop.

    def _retry(self, failure: ModelFailure, seconds: float) -> None:
        self._fail(failure, trying_again(seconds))
        self._begin(seconds)

    async def run(self, messages: list[ModelMessage], parameters: ModelRequestParameters, ask: Ask) -> ModelResponse:
        try:
            response = await ask(self)
        except ModelFailure as failure:
            self._fail(failure)
            raise RunFailure(failure.message, failure.code) from failure
        self._name_calls_apart(response)
        self._record(messages, parameters, response)
        if response.finish_reason == "length" and not (response.text or response.tool_calls):
            raise RunFailure("The model used all its output tokens before it answered. Raise max_tokens.", "max_tokens")
        return response

    def _begin(self, in_seconds: float) -> None:
        self._started_ns = time.time_ns() + int(in_seconds * 1e9)
        self._eid = f"model-{len(self._journal.turns) + len(self._journal.retries) + 1}"
        self._report("started")

    def _report(self, status: str, detail: str | None = None) -> None:
        duration_ms = None if status == "started" else max(0, time.time_ns() - self._started_ns) / 1e6
        self._recorder.report(activity(self._eid, "llm", self._segment.run.model, status, detail, duration_ms))

    def _fail(self, failure: ModelFailure, more: str = "") -> None:
        error = self._segment.clean(failure.message)
        self._recorder.record(
            Retried(at_ns=time.time_ns(), started_ns=self._started_ns, error=error, status=failure.status)
        )
        self._report("error", error + more)
        if failure.status in THROTTLED:
            self._segment.runs.paces.throttled(self._segment.run.tenant_id, self._segment.run.provider, failure)

    def _name_calls_apart(self, response: ModelResponse) -> None:
        """Some hosts give every call the same id, and the journal knows a call by its id."""
        taken = set(self._journal.calls)
        for call in response.tool_calls:
            call.tool_call_id = self._segment.clean(call.tool_call_id)
            while call.tool_call_id in taken:
                call.tool_call_id += f"_{len(taken)}"
            taken.add(call.tool_call_id)

    def _record(
        self, messages: list[ModelMessage], parameters: ModelRequestParameters, response: ModelResponse
    ) -> None:
        segment, ended_ns = self._segment, time.time_ns()
        said: Plain = next(iter(to_plain([response])), {"role": "assistant", "parts": []})
        said["parts"] = [_storable(part, segment.clean) for part in said["parts"]]
        turn = Turn(
            at_ns=ended_ns,
            started_ns=self._started_ns,
            instructions=segment.clean(_instructions(messages)),
            offered=[
                {"name": tool.name, "description": tool.description, "parameters": tool.parameters_json_schema}
                for tool in parameters.function_tools
            ],
            added=map_strings(to_plain(_since_last_response(messages)), segment.clean) if self._journal.turns else [],
            said=said,
            generation=self._generation(response, (ended_ns - self._started_ns) / 1e9),
            response=_serialized(response),
        )
        self._recorder.record(turn)
        segment.charge(turn.generation)
        self._draft.is_whole = True
        if self._draft.pieces:
            segment.runs.drafts.show(self._draft)
        finishing = {tool.name for tool in parameters.output_tools}
        calls = [
            {name: part[name] for name in ("id", "name", "arguments")}
            for part in said["parts"]
            if part["type"] == "tool_call" and part["name"] not in finishing
        ]
        text = segment.clean(response.text or "")
        self._recorder.say("assistant", text, replacing=self._draft, tool_calls=calls or None)
        cut_off = "The reply was cut off at max_tokens." if response.finish_reason == "length" else None
        self._report("done", cut_off or text or ", ".join(call["name"] for call in calls))

    def _generation(self, response: ModelResponse, seconds: float) -> dict[str, Any]:
        run, usage = self._segment.run, response.usage
        thinking = usage.details.get("reasoning_tokens", 0)
        return {
            "id": span_id_of(run, f"turn {len(self._journal.turns)}"),
            "model": storable(response.model_name or run.model),
            "provider": run.provider,
            "finish_reason": response.finish_reason,
            "tokens": {
                "input": usage.input_tokens,
                "output": usage.output_tokens,
                "total": usage.total_tokens,
                "cached": usage.cache_read_tokens,
                "cache_write": usage.cache_write_tokens,
                "thinking": thinking,
            },
            "cache_hit": usage.cache_read_tokens > 0,
            "thinking": bool(thinking or response.thinking),
            "duration_seconds": seconds,
            "trace_id": run.trace_id,
            "created_at": now().isoformat(),
        }


def _storable(part: dict[str, Any], clean: Callable[[str], str]) -> Any:
    """As it will read back from the journal."""
    part.pop("origin", None)
    try:
        return msgspec.json.decode(msgspec.json.encode(map_strings(part, clean)))
    except ValueError:
        return _storable(part | {"arguments": "(nested too deeply to read)"}, clean)


def _serialized(response: ModelResponse) -> str:
    try:
        return _RESPONSE.dump_json(response).decode()
    except ValueError:  # The model wrote half of a surrogate pair.
        return msgspec.json.encode(map_strings(_RESPONSE.dump_python(response), storable)).decode()


def _since_last_response(messages: list[ModelMessage]) -> list[ModelMessage]:
    first = len(messages)
    while first and isinstance(messages[first - 1], ModelRequest):
        first -= 1
    return messages[first:]


def _instructions(messages: list[ModelMessage]) -> str:
    prompts = [part.content for part in messages[0].parts if isinstance(part, SystemPromptPart)]
    return "\n\n".join(filter(None, [*prompts, getattr(messages[-1], "instructions", None)]))

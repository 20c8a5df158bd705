"""A tool call as a durable step. One that may change something is marked as begun, on disk, before it runs."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from pilothouse.core.database import new_id
from pilothouse.runs.engine.activity import activity
from pilothouse.runs.engine.journal import Call, CallAsked, CallEnded, CallStarted
from pilothouse.runs.engine.replay import in_replay
from pilothouse.runs.engine.results import LONGEST_ERROR, as_text, bounded_result, for_model
from pilothouse.runs.engine.tracing import inside_call
from pilothouse.runs.errors import DECLINED, REFUSED, is_refusal
from pilothouse.runs.tools.context import Asked, ToolContext, current_context, fingerprint
from pilothouse.runs.tools.tool import ErrorWithResult, ToolError, UnknownOutcome
from pilothouse.telemetry.values import map_strings

if TYPE_CHECKING:
    from pilothouse.runs.engine.segment import Segment

logger = logging.getLogger(__name__)

CUT_OFF = (
    "The outcome of this call is unknown: its process stopped while it was running. It may or may not have taken "
    "effect, and it was not run again. Check before you repeat it, or tell the user."
)
LONGEST_QUESTION = 10_000
MOST_QUESTIONS = 50


class TryAgain(ToolError):
    """An error of which the model is also told to mend its call."""


@dataclass(frozen=True, kw_only=True)
class Handling:
    """How to carry out one call."""

    invoke: Callable[[ToolContext], Awaitable[Any]]
    repeatable: bool
    approval: bool
    timeout_seconds: float
    server: str | None = None
    read_only: bool = False
    # The host's own code, and no capability or MCP server.
    is_the_apps: bool = False


class Calls:
    def __init__(self, segment: "Segment") -> None:
        self._segment, self._recorder = segment, segment.recorder
        self.waiting: list[Call] = []
        # How many calls are under way that must not be cut off.
        self.under_way = 0

    async def settle(self, call: Call, handling: Handling) -> CallEnded | None:
        """The call's outcome, or None while it waits for a person."""
        if call.ended:
            return call.ended
        if script := self._segment.journal.plan.script:
            handling = in_replay(self._segment.journal, script, call, handling)
        if call.running and not handling.repeatable:
            return self.fail(call, CUT_OFF, "unknown")
        answers = self._segment.answers
        if any(question.request_id not in answers for question in call.questions):
            self.waiting.append(call)
            return None
        if any(answers[question.request_id] is None for question in call.questions):
            return self.fail(call, DECLINED, "declined")
        given = [(fingerprint(q.kind, q.prompt, q.options), answers[q.request_id]) for q in call.questions]
        context = self._segment.tool_context(call.id, given)
        self._segment.check_limits()
        try:
            if self._repeats_a_call_of_unknown_outcome(call) and not handling.repeatable:
                context.confirm(f"An earlier call of {call.name} was cut off, and may have taken effect. Run it again?")
            elif handling.approval:
                context.confirm(approval_question(call))
        except Asked as asked:
            return self._wait(call, asked)
        if handling.repeatable:
            return await self._run(call, handling, context)
        with self.not_to_be_cut_off():
            ended = await self._run(call, handling, context)
            await self._recorder.save()
            return ended

    @contextmanager
    def not_to_be_cut_off(self) -> Iterator[None]:
        self.under_way += 1
        try:
            yield
        finally:
            self.under_way -= 1
            self._segment.stop_if_interrupted()

    def succeed(self, call: Call, returned: Any) -> CallEnded:
        try:
            value, files = bounded_result(returned, self._segment.clean)
        except ToolError as error:
            return self.fail(call, str(error))
        return self._end(call, CallEnded(at_ns=time.time_ns(), call_id=call.id, value=value, files=files))

    def fail(self, call: Call, error: str, reason: str | None = None, result: Any = None) -> CallEnded:
        error, value = self._segment.clean(error)[:LONGEST_ERROR], map_strings(result, self._segment.clean)
        ended = CallEnded(at_ns=time.time_ns(), call_id=call.id, error=error, reason=reason, value=value)
        return call.ended or self._end(call, ended)

    async def _run(self, call: Call, handling: Handling, context: ToolContext) -> CallEnded | None:
        self._recorder.record(CallStarted(at_ns=time.time_ns(), call_id=call.id, server=handling.server))
        self._report(call, "started", as_text(call.arguments))
        if not handling.repeatable:
            await self._recorder.save_before_acting()
        deadline = asyncio.timeout(None if handling.timeout_seconds == math.inf else handling.timeout_seconds)
        try:
            async with deadline:
                with inside_call(self._segment.run, call):
                    returned = await _invoke(handling, context)
        except Asked as asked:
            return self._wait(call, asked)
        except ErrorWithResult as error:
            return self.fail(call, str(error), result=error.result)
        except UnknownOutcome as error:
            return self.fail(call, str(error), "unknown")
        except ToolError as error:
            return self.fail(call, str(error), "retry" if isinstance(error, TryAgain) else None)
        except Exception as error:
            if not deadline.expired():
                self._segment.log_exception(logger, f"The tool {call.name or 'function'} raised")
                return self.fail(call, f"{type(error).__name__}: {error}", REFUSED if is_refusal(error) else None)
            late = f"The call timed out after {handling.timeout_seconds:g} seconds."
            if handling.repeatable:
                return self.fail(call, late)
            return self.fail(call, f"{late} Its outcome is unknown: it may yet take effect.", "unknown")
        return self.succeed(call, returned)

    def _wait(self, call: Call, asked: Asked) -> CallEnded | None:
        if len(call.questions) >= MOST_QUESTIONS:
            return self.fail(call, f"The tool asked more than {MOST_QUESTIONS} questions in one call.")
        if len(asked.prompt) + sum(map(len, asked.options or ())) > LONGEST_QUESTION:
            return self.fail(call, f"The question and its options are over {LONGEST_QUESTION:,} characters.")
        prompt, *options = map(self._segment.clean, [asked.prompt, *(asked.options or ())])
        self._recorder.record(
            CallAsked(
                at_ns=time.time_ns(),
                call_id=call.id,
                request_id=new_id(),
                kind=asked.kind,
                prompt=prompt,
                options=options or None,
                memo=asked.memo,
            )
        )
        self._report(call, "waiting", prompt)
        self.waiting.append(call)
        return None

    def _end(self, call: Call, ended: CallEnded) -> CallEnded:
        cut_off = call.running and ended.error == CUT_OFF
        duration_ms = (ended.at_ns - call.running.at_ns) / 1e6 if call.running and not cut_off else None
        self._recorder.record(ended)
        content = as_text(for_model(ended))
        self._report(
            call,
            "done" if ended.error is None or ended.reason == "declined" else "error",
            ended.error or _readable(ended.value),
            duration_ms,
        )
        if call.name:
            self._recorder.say(
                "tool",
                content,
                tool_name=call.name,
                tool_call_id=call.id,
                tool_arguments=call.arguments,
                tool_result=ended.value,
                tool_error=ended.error,
                duration_ms=duration_ms,
            )
        return ended

    def _report(self, call: Call, status: str, detail: str, duration_ms: float | None = None) -> None:
        kind = "tool" if call.name not in ("", "call_agent") else "agent"
        label = call.name or self._segment.journal.plan.agent_name
        self._recorder.report(activity(call.id, kind, label, status, detail, duration_ms))

    def _repeats_a_call_of_unknown_outcome(self, call: Call) -> bool:
        return any(
            other.ended
            and other.ended.reason == "unknown"
            and (other.name, other.arguments) == (call.name, call.arguments)
            for other in self._segment.journal.calls.values()
        )


async def _invoke(handling: Handling, context: ToolContext) -> Any:
    """Lets out only a question, an ordinary error, or the run's own cancellation."""
    current_context.set(context)
    try:
        return await handling.invoke(context)
    except (Asked, Exception):
        raise
    except BaseException as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise _question_in(error) or RuntimeError(f"It was stopped by {type(error).__name__}.") from error


def _question_in(error: BaseException) -> Asked | None:
    if isinstance(error, BaseExceptionGroup):
        return next(filter(None, map(_question_in, error.exceptions)), None)
    return error if isinstance(error, Asked) else None


def _readable(value: Any) -> str:
    """A result that is only a text, as a page's snapshot is, reads better without its JSON."""
    return as_text(value["text"] if isinstance(value, dict) and value.keys() == {"text"} else value)


def approval_question(call: Call) -> str:
    return f"Allow {call.name} to run with these arguments?"

"""A run's spans, worked out from its journal. Their ids are fixed, so writing them again after a crash adds nothing."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import partial
from hashlib import blake2b
from typing import Any

from opentelemetry import context, trace

from pilothouse import __version__
from pilothouse.runs.attachments import with_files
from pilothouse.runs.engine.journal import Call, Ended, Journal, Plain
from pilothouse.runs.engine.results import as_text, for_model
from pilothouse.runs.models import Run
from pilothouse.telemetry.spans import STATUS_ERROR, Attributes, Origin, Span
from pilothouse.traces.feature import Traces
from pilothouse.traces.files import keep_apart
from pilothouse.traces.ingest import store_spans

_INTERNAL, _CLIENT, _OK = 1, 3, 1
_USAGE = {
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cached": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_creation.input_tokens",
    "thinking": "gen_ai.usage.reasoning.output_tokens",
}
_SETTINGS = ("temperature", "max_tokens", "top_p")


def span_id_of(run: Run, step: str) -> str:
    return blake2b(f"{run.id} {step}".encode(), digest_size=8).hexdigest()


def out_of_hosts_traces(run: Run) -> AbstractContextManager[None]:
    """A host that traces its model SDK would otherwise report each of the run's calls a second time."""
    return _under(run, "run", trace.TraceFlags.DEFAULT)


def inside_call(run: Run, call: Call) -> AbstractContextManager[None]:
    """Spans that the host's code makes in a tool join the run's trace."""
    return _under(run, f"call {call.id}" if call.name else "run", trace.TraceFlags.SAMPLED)


@contextmanager
def _under(run: Run, step: str, flags: int) -> Iterator[None]:
    parent = trace.SpanContext(int(run.trace_id, 16), int(span_id_of(run, step), 16), False, trace.TraceFlags(flags))
    token = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(parent)))
    try:
        yield
    finally:
        context.detach(token)


def write_trace(traces: Traces, run: Run, journal: Journal) -> None:
    """The steps so far, and the root span once the run has ended."""
    blobs = traces.platform.blobs
    messages = with_files(blobs, run, journal.plan.messages, partial(keep_apart, blobs, run.tenant_id, run.trace_id))
    builder = _Spans(run, journal)
    spans = [*builder.turns(messages), *builder.retries(), *builder.calls()]
    if journal.ended:
        spans.append(builder.root(journal.ended, messages[-1]))
    store_spans(traces, run.tenant_id, spans)


class _Spans:
    def __init__(self, run: Run, journal: Journal) -> None:
        self._run, self._journal, self._plan = run, journal, journal.plan
        self._origin = Origin({"service.name": "pilothouse"}, "pilothouse", __version__)
        self._shared = {
            "gen_ai.agent.name": self._plan.agent_name,
            "gen_ai.conversation.id": run.conversation_id,
            "agent.action": run.action_name,
            "platform.agent_id": run.agent_id,
            "pilothouse.source": run.source,
        }
        self._asked = {
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": run.provider,
            "gen_ai.request.model": run.model,
            **{f"gen_ai.request.{name}": self._plan.model_config.get(name) for name in _SETTINGS},
        }

    def root(self, ended: Ended, question: Plain) -> Span:
        answer = ended.output and [{"role": "assistant", "parts": [{"type": "text", "content": ended.output}]}]
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            "gen_ai.input.messages": as_text([question]),
            "gen_ai.output.messages": as_text(answer) if answer else None,
            "user.id": self._run.actor_id,
            "pilothouse.run.id": self._run.id,
            "pilothouse.run.status": ended.status,
            "pilothouse.agent.version": self._run.agent_version,
            "pilothouse.waiting_ms": max(0, ended.at_ns - self._plan.at_ns - self._journal.worked_ns) / 1e6,
            "error.type": ended.code if ended.status == "failed" else None,
        }
        error = ended.error if ended.status == "failed" else None
        span = self._span(
            "run", f"invoke_agent {self._plan.agent_name}", self._plan.at_ns, ended.at_ns, attributes, error
        )
        span.parent_id = None
        return span

    def turns(self, messages: list[Plain]) -> Iterator[Span]:
        for number, turn in enumerate(self._journal.turns):
            messages, generation = messages + turn.added, turn.generation
            instructions = turn.instructions and as_text([{"type": "text", "content": turn.instructions}])
            attributes: dict[str, Any] = {
                **self._asked,
                "gen_ai.response.model": generation["model"],
                "gen_ai.response.finish_reasons": [generation["finish_reason"] or "stop"],
                "gen_ai.system_instructions": instructions or None,
                "gen_ai.input.messages": as_text(messages),
                "gen_ai.output.messages": as_text([turn.said]),
                "gen_ai.tool.definitions": as_text([{"type": "function", **tool} for tool in turn.offered]),
            }
            if generation["tokens"]["total"]:
                attributes |= {key: generation["tokens"][part] for part, key in _USAGE.items()}
            yield self._span(f"turn {number}", f"chat {self._run.model}", turn.started_ns, turn.at_ns, attributes)
            messages = [*messages, turn.said]

    def retries(self) -> Iterator[Span]:
        for number, failed in enumerate(self._journal.retries):
            attributes, name = {**self._asked, "http.response.status_code": failed.status}, f"chat {self._run.model}"
            yield self._span(f"retry {number}", name, failed.started_ns, failed.at_ns, attributes, failed.error)

    def calls(self) -> Iterator[Span]:
        stopped = self._journal.ended
        for call in self._journal.calls.values():
            last = call.ended or (stopped if call.running else None)
            if not call.name or last is None:
                continue
            error = call.ended.error if call.ended else "The run stopped during this call. Its outcome is unknown."
            declined = bool(call.ended and call.ended.reason == "declined")
            attributes = {
                "gen_ai.operation.name": "execute_tool",
                "gen_ai.tool.name": call.name,
                "gen_ai.tool.call.id": call.id,
                "gen_ai.tool.call.arguments": as_text(call.arguments),
                "gen_ai.tool.call.result": call.ended and as_text(for_model(call.ended)),
                "mcp.server": call.started and call.started.server,
            }
            started_ns = call.started.at_ns if call.started and not declined else last.at_ns
            name = f"execute_tool {call.name}"
            # A person's no is a decision, and no fault of the tool.
            yield self._span(f"call {call.id}", name, started_ns, last.at_ns, attributes, None if declined else error)

    def _span(
        self, step: str, name: str, start_ns: int, end_ns: int, own: Attributes, error: str | None = None
    ) -> Span:
        run = self._run
        return Span(
            trace_id=run.trace_id,
            span_id=span_id_of(run, step),
            parent_id=span_id_of(run, "run"),
            name=name,
            kind=_CLIENT if own["gen_ai.operation.name"] == "chat" else _INTERNAL,
            start_ns=min(start_ns, end_ns),
            end_ns=end_ns,
            status=_OK if error is None else STATUS_ERROR,
            status_message=error or "",
            attributes={key: value for key, value in (self._shared | own).items() if value is not None},
            origin=self._origin,
        )

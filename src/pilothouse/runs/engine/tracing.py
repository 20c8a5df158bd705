"""A run's spans, worked out from its journal. Their ids are fixed, so writing them again after a crash adds nothing."""

from collections.abc import Iterator
from contextlib import AbstractContextManager
from functools import partial
from hashlib import blake2b

from pilothouse.core.version import __version__
from pilothouse.runs.attachments import with_files
from pilothouse.runs.engine.journal import Call, Ended, Journal, Plain
from pilothouse.runs.engine.results import as_text, for_model
from pilothouse.runs.models import Run
from pilothouse.runs.own_spans import answered, asked, given, own_span, said, under_span
from pilothouse.telemetry.spans import Attributes, Origin, Span
from pilothouse.telemetry.usage import Usage
from pilothouse.traces.feature import Traces
from pilothouse.traces.files import keep_apart
from pilothouse.traces.ingest import store_spans


def span_id_of(run: Run, step: str) -> str:
    return blake2b(f"{run.id} {step}".encode(), digest_size=8).hexdigest()


def out_of_hosts_traces(run: Run) -> AbstractContextManager[None]:
    return under_span(run.trace_id, span_id_of(run, "run"), sampled=False)


def inside_call(run: Run, call: Call) -> AbstractContextManager[None]:
    return under_span(run.trace_id, span_id_of(run, f"call {call.id}" if call.name else "run"), sampled=True)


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
            **(self._plan.script.attributes if self._plan.script else {}),
        }
        self._asked = asked(run.provider, run.model, self._plan.model_config, self._plan.response_format)

    def root(self, ended: Ended, question: Plain) -> Span:
        began_ns = self._journal.began_ns or ended.at_ns  # Its time in the queue was no wait for a person.
        attributes = {
            "gen_ai.operation.name": "invoke_agent",
            **given("", [question]),
            **said([{"type": "text", "content": ended.output}] if ended.output else []),
            "user.id": self._run.actor_id,
            "pilothouse.run.id": self._run.id,
            "pilothouse.run.status": ended.status,
            "pilothouse.agent.version": self._run.agent_version,
            "pilothouse.waiting_ms": max(0, ended.at_ns - began_ns - self._journal.worked_ns) / 1e6,
            "error.type": ended.code if ended.status == "failed" else None,
        }
        error = ended.error if ended.status == "failed" else None
        return self._span("run", f"invoke_agent {self._plan.agent_name}", began_ns, ended.at_ns, attributes, error)

    def turns(self, messages: list[Plain]) -> Iterator[Span]:
        early = [note.text for note in self._journal.notes if note.turn == 0]
        messages = messages + [{"role": "user", "parts": [{"type": "text", "content": text}]} for text in early]
        for number, turn in enumerate(self._journal.turns):
            messages, generation = messages + turn.added, turn.generation
            attributes = {
                **self._asked,
                **given(turn.instructions, messages, turn.offered),
                **answered(generation["model"], generation["finish_reason"], _usage(generation["tokens"])),
                **said(turn.said["parts"]),
            }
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
        ids = (run.trace_id, span_id_of(run, step), None if step == "run" else span_id_of(run, "run"))
        return own_span(self._origin, ids, name, (start_ns, end_ns), self._shared | own, error)


def _usage(tokens: dict[str, int]) -> Usage:
    """A host that reports nothing did not use nothing."""
    if not tokens["total"]:
        return Usage()
    return Usage(
        input=tokens["input"],
        cached_input=tokens["cached"],
        cache_write=tokens["cache_write"],
        output=tokens["output"],
        reasoning=tokens["thinking"],
    )

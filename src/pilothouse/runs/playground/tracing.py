"""The trace that each playground call leaves."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from opentelemetry import context, trace

from pilothouse.access.actors import id_of
from pilothouse.access.caller import Caller
from pilothouse.runs.playground.schemas import ModelAnswer, ModelChoice, Prompt
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.run import price_call, read_run
from pilothouse.telemetry.spans import STATUS_ERROR, Attributes, Origin, Span
from pilothouse.telemetry.values import structured
from pilothouse.traces.feature import Traces
from pilothouse.traces.ingest import store_spans
from pilothouse.traces.price_list import price_book

_CLIENT, _OK = 3, 1
_USAGE = {
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cached_input": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_creation.input_tokens",
    "reasoning": "gen_ai.usage.reasoning.output_tokens",
}


@contextmanager
def out_of_hosts_traces(answer: ModelAnswer) -> Iterator[None]:
    """A host that traces its model SDK would otherwise report the call a second time."""
    parent = trace.SpanContext(int(str(answer.trace_id), 16), int(str(answer.span_id), 16), False)
    token = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(parent)))
    try:
        yield
    finally:
        context.detach(token)


def record_call(
    traces: Traces,
    caller: Caller,
    prompt: Prompt,
    messages: list[dict[str, Any]],
    choice: ModelChoice,
    answer: ModelAnswer,
    started_ns: int,
) -> None:
    """Also gives the answer the cost that its trace will show."""
    attributes = _asked(prompt, messages, choice) | _answered(answer) | {"user.id": id_of(caller.actor)}
    span = Span(
        trace_id=str(answer.trace_id),
        span_id=str(answer.span_id),
        parent_id=None,
        name="Playground",
        kind=_CLIENT,
        start_ns=started_ns,
        end_ns=started_ns + int(answer.duration_ms * 1e6),
        status=STATUS_ERROR if answer.error else _OK,
        status_message=answer.error or "",
        attributes={key: value for key, value in attributes.items() if value is not None},
        origin=Origin({}, "pilothouse"),  # With a service's name, it would register an observed agent under that.
    )
    caller.record_usage("execution")
    if (run := read_run([read_span(span)[0]])) and run.calls:
        answer.cost, quote = price_call(run.calls[0], price_book(traces.platform.database, caller.tenant_id))
        answer.cost_estimated = bool(answer.cost and quote and quote.rates)
    store_spans(traces, caller.tenant_id, [span])


def _asked(prompt: Prompt, messages: list[dict[str, Any]], choice: ModelChoice) -> Attributes:
    wanted = prompt.response_format
    return {
        "pilothouse.source": "workbench",
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": choice.provider,
        "gen_ai.request.model": choice.model,
        **{f"gen_ai.request.{name}": value for name, value in prompt.settings.model_dump(exclude={"api"}).items()},
        "gen_ai.request.response_format": wanted and wanted.model_dump_json(by_alias=True, exclude_none=True),
        "gen_ai.system_instructions": _json(prompt.instructions and [{"type": "text", "content": prompt.instructions}]),
        "gen_ai.input.messages": _json(messages),
        "gen_ai.tool.definitions": _json([{"type": "function", **tool.model_dump()} for tool in prompt.tools]),
    }


def _answered(answer: ModelAnswer) -> Attributes:
    texts = {"reasoning": answer.reasoning, "text": answer.text}
    parts: list[dict[str, Any]] = [{"type": kind, "content": text} for kind, text in texts.items() if text]
    parts += [
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": structured(call.arguments)}
        for call in answer.tool_calls
    ]
    return {
        "gen_ai.response.model": None if answer.error else answer.model,
        "gen_ai.response.finish_reasons": answer.finish_reason and [answer.finish_reason],
        "gen_ai.output.messages": _json(parts and [{"role": "assistant", "parts": parts}]),
        "error.type": answer.code,
        **({key: getattr(answer.tokens, part) for part, key in _USAGE.items()} if answer.tokens else {}),
    }


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None

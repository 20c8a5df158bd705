"""The spans of what the console itself does, in OpenTelemetry's GenAI conventions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import msgspec
from opentelemetry import context, trace

from pilothouse.telemetry.spans import STATUS_ERROR, Attributes, Origin, Span
from pilothouse.telemetry.usage import Usage

_INTERNAL, _CLIENT, _OK = 1, 3, 1


@contextmanager
def under_span(trace_id: str, span_id: str, *, sampled: bool) -> Iterator[None]:
    """The spans that the host's code makes meanwhile become this one's children, or unless `sampled` are dropped.

    A host that traces its model SDK would otherwise report each of our calls a second time.
    """
    parent = trace.SpanContext(int(trace_id, 16), int(span_id, 16), False, trace.TraceFlags(sampled))
    token = context.attach(trace.set_span_in_context(trace.NonRecordingSpan(parent)))
    try:
        yield
    finally:
        context.detach(token)


def own_span(
    origin: Origin,
    ids: tuple[str, str, str | None],
    name: str,
    times_ns: tuple[int, int],
    attributes: Attributes,
    error: str | None,
) -> Span:
    """`ids` are the trace's, its own and its parent's. An attribute that is None is left out."""
    kind = _CLIENT if attributes["gen_ai.operation.name"] == "chat" else _INTERNAL
    status = _OK if error is None else STATUS_ERROR
    given = {key: value for key, value in attributes.items() if value is not None}
    return Span(*ids, name, kind, min(times_ns), times_ns[1], status, error or "", given, origin)


def asked(
    provider: str, model: str, settings: Mapping[str, Any], response_format: Mapping[str, Any] | None
) -> Attributes:
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": provider,
        "gen_ai.request.model": model,
        **{f"gen_ai.request.{name}": settings.get(name) for name in ("temperature", "max_tokens", "top_p")},
        "gen_ai.request.response_format": _json(response_format),
    }


def given(instructions: str, messages: Sequence[Any], tools: Sequence[Mapping[str, Any]] = ()) -> Attributes:
    return {
        "gen_ai.system_instructions": _json(instructions and [{"type": "text", "content": instructions}]),
        "gen_ai.input.messages": _json(messages),
        "gen_ai.tool.definitions": _json([{"type": "function", **tool} for tool in tools]),
    }


def said(parts: Sequence[Any]) -> Attributes:
    return {"gen_ai.output.messages": _json(parts and [{"role": "assistant", "parts": parts}])}


def answered(model: str | None, finish_reason: str | None, usage: Usage) -> Attributes:
    return {
        "gen_ai.response.model": model,
        "gen_ai.response.finish_reasons": finish_reason and [finish_reason],
        "gen_ai.usage.input_tokens": usage.input,
        "gen_ai.usage.output_tokens": usage.output,
        "gen_ai.usage.cache_read.input_tokens": usage.cached_input,
        "gen_ai.usage.cache_creation.input_tokens": usage.cache_write,
        "gen_ai.usage.reasoning.output_tokens": usage.reasoning,
    }


def _json(value: object) -> str | None:
    return msgspec.json.encode(value).decode() if value else None

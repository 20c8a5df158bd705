"""Traces as the API shows them. Plain values, since a model for each row would cost more than reading it."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import Any

import msgspec

from pilothouse.llm.prices import PriceBook, Rates
from pilothouse.telemetry.capture_hints import capture_hint
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.facts import Facts
from pilothouse.telemetry.messages import Message
from pilothouse.telemetry.run import price_call, read_trace
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.usage import Usage
from pilothouse.traces.files import link_files
from pilothouse.traces.store.interface import Score, Summary, moment_at

Json = dict[str, Any]

_SDK_PREFIX = "telemetry.sdk."
_NO_CALL: Json = {"model": None, "tokens": None, "cost": None, "cost_source": None, "cost_lines": []}


def timestamp(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def rows(summaries: Iterable[Summary], scores: Iterable[Score]) -> list[Json]:
    by_trace: dict[str, list[Score]] = defaultdict(list)
    for score in scores:
        by_trace[score.trace_id].append(score)
    return [row(summary, by_trace.get(summary.trace_id)) for summary in summaries]


def row(summary: Summary, scores: list[Score] | None) -> Json:
    return {
        "trace_id": summary.trace_id,
        "name": summary.name,
        "timestamp": timestamp(moment_at(summary.start_us)),
        "status": "error" if summary.error_class else "ok",
        "error_class": summary.error_class,
        "error": summary.error,
        "complete": summary.complete,
        "agent": summary.agent,
        "action": summary.action,
        "model": summary.model,
        "provider": summary.provider,
        "service": summary.service,
        "environment": summary.environment,
        "release": summary.release,
        "source": summary.source,
        "user": summary.user,
        "conversation": summary.conversation,
        "duration_ms": summary.duration_us / 1000,
        "waiting_ms": summary.waiting_us / 1000,
        "span_count": summary.span_count,
        "llm_calls": summary.llm_calls,
        "tool_call_count": summary.tool_call_count,
        "tool_errors": summary.tool_errors,
        "tokens": msgspec.structs.asdict(summary.usage),
        "cost": summary.cost,
        "cost_estimated": summary.cost_estimated,
        "unpriced_calls": summary.unpriced_calls,
        "input_preview": summary.question and summary.question.text,
        "output_preview": summary.answer and summary.answer.text,
        "feedback": next((s.value for s in reversed(scores) if s.name == "feedback"), None) if scores else None,
        "note": next((s.comment for s in reversed(scores) if s.comment), None) if scores else None,
    }


class TraceView:
    """One trace's spans, read again in full."""

    def __init__(self, summary: Summary, spans: list[Span], prices: PriceBook) -> None:
        self._summary = summary
        self._spans, self._exchanges, self._run = read_trace(spans)
        self._calls: dict[str, Json] = {}
        for call in self._run.calls:
            cost, quote = price_call(call, prices)
            self._calls[call.spans[0].id] = {
                "model": call.model,
                "tokens": call.usage and msgspec.structs.asdict(call.usage),
                "cost": cost,
                "cost_source": quote and quote.source,
                "cost_lines": _cost_lines(call.usage, quote.rates) if call.usage and quote and quote.rates else [],
            }

    def detail(self, scores: list[Score], attributes: bool) -> Json:
        run, trace_id = self._run, self._summary.trace_id
        conversation = Conversation(run, self._exchanges)
        link_files(trace_id, conversation.messages)
        resource = self._spans[run.lead.id].origin.resource
        hint = None
        if not any(map(_says_something, conversation.messages)) and (
            requests := [call for call in run.calls if call.is_request]
        ):
            span = self._spans[requests[0].spans[0].id]
            hint = capture_hint(span.origin, native=span.implied is not None)._asdict()
        unpriced = (call["model"] for call in self._calls.values() if call["cost_source"] == "unpriced")
        return row(self._summary, scores) | {
            "messages": msgspec.to_builtins(conversation.messages),
            "tool_calls": msgspec.to_builtins(conversation.tool_uses),
            "spans": [self._span_row(facts, attributes) for facts in run.tree.spans],
            "scores": msgspec.to_builtins(scores),
            "unpriced_models": list(dict.fromkeys(filter(None, unpriced))),
            "capture_hint": hint,
            "resource_attributes": resource,
            "sdk_info": {k.removeprefix(_SDK_PREFIX): v for k, v in resource.items() if k.startswith(_SDK_PREFIX)},
        }

    def span(self, span_id: str) -> Json | None:
        if (span := self._spans.get(span_id)) is None:
            return None
        exchange = self._exchanges[span_id]
        link_files(span.trace_id, exchange.input + exchange.output)
        facts = next(facts for facts in self._run.tree.spans if facts.id == span_id)
        return self._span_row(facts, attributes=True) | {
            "scope": f"{span.origin.scope} {span.origin.scope_version}".strip() or None,
            "resource_attributes": span.origin.resource,
            "links": span.links,
            "input": msgspec.to_builtins(exchange.input),
            "output": msgspec.to_builtins(exchange.output),
        }

    def _span_row(self, facts: Facts, attributes: bool) -> Json:
        span, run = self._spans[facts.id], self._run
        kind = "root" if facts.kind == "step" and facts is run.tree.root else facts.kind
        shown = {
            "span_id": facts.id,
            "parent_span_id": facts.parent,
            "name": facts.name,
            "type": span.implied["pilothouse.span.type"] if span.implied else kind,
            "start": (facts.start_us - run.start_us) / 1000,
            "duration": (facts.end_us - facts.start_us) / 1000,
            "nested": run.tree.depth[facts.id],
            "status": "ok" if facts.error is None else "error",
            "error": facts.error or None,
            **self._calls.get(facts.id, _NO_CALL),
        }
        if attributes:
            shown["attributes"] = span.attributes
            shown["events"] = [
                {"name": e.name, "start": (e.time_ns // 1000 - run.start_us) / 1000, "attributes": e.attributes}
                for e in span.events
            ]
        return shown


def _says_something(message: Message) -> bool:
    """With capture off, some libraries still send each turn's role and its tool calls' names."""
    return bool(message.content) or any(part.arguments or part.content or part.url for part in message.parts)


def _cost_lines(usage: Usage, rates: Rates) -> list[Json]:
    cached, written = usage.cached_input or 0, usage.cache_write or 0
    tokens = {
        "input": (usage.input or 0) - cached - written,
        "cached_input": cached,
        "cache_write": written,
        "output": usage.output,
    }
    return [{"part": part, "tokens": count, "rate": getattr(rates, part)} for part, count in tokens.items() if count]

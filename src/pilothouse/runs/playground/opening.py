"""Reading a traced model call back into a prompt that can be sent again."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import takewhile
from typing import Any

import msgspec
from pydantic import ValidationError

from pilothouse.access.caller import Caller
from pilothouse.agents.configuration import ModelSettings, ResponseFormat
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.runs.playground.pairing import paired
from pilothouse.runs.playground.schemas import (
    MOST_MESSAGES,
    MOST_TOOLS,
    ModelAnswer,
    Prompt,
    PromptCall,
    PromptFile,
    PromptMessage,
    PromptTool,
    TracedCall,
)
from pilothouse.telemetry.calls import ModelCall
from pilothouse.telemetry.content import Exchange, offered_definitions
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.facts import read_span
from pilothouse.telemetry.logs import join_logs
from pilothouse.telemetry.messages import Message, read_tool_call
from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.run import Run, price_call, read_run
from pilothouse.telemetry.spans import Span
from pilothouse.telemetry.values import as_dict, as_list, as_name, as_text, structured
from pilothouse.traces.feature import Traces
from pilothouse.traces.files import link_files
from pilothouse.traces.price_list import price_book
from pilothouse.traces.reading import find_trace
from pilothouse.traces.schemas import Tokens

_SETTING_NAMES = {
    "temperature": ("temperature",),
    "max_tokens": ("max_tokens", "max_completion_tokens", "max_output_tokens", "maxOutputTokens"),
    "top_p": ("top_p", "topP"),
}
_SETTING_PREFIXES = ("gen_ai.request.", "llm.request.", "ai.settings.", "llm.", "")
_SETTING_OBJECTS = ("llm.invocation_parameters", "langfuse.observation.model.parameters", "request_data")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")


def open_call(traces: Traces, caller: Caller, trace_id: str, span_id: str) -> TracedCall:
    summary, stored = find_trace(traces, caller, trace_id)
    spans = {span.span_id: span for span in join_logs(stored)}
    if span_id not in spans:
        raise NotFound("This trace has no such span.")
    read = [read_span(span) for span in spans.values()]
    exchanges, run = {facts.id: exchange for facts, exchange in read}, read_run([facts for facts, _ in read])
    call = next((call for call in run.calls if any(span.id == span_id for span in call.spans)), None) if run else None
    if run is None or call is None:
        raise Invalid("This span is no model call. Open one of type llm.", code="not_a_model_call")

    # Two libraries may each have a span for the call, and each know a part of it.
    own = [exchanges[facts.id] for facts in call.spans]
    given = max((exchange.input for exchange in own), key=len) or _history_before(call, run, exchanges)
    said = next((exchange.output for exchange in own if exchange.output), [])
    link_files(summary.trace_id, given)
    # The native format keeps the tools on a prompt span before the call.
    before = [facts for facts in run.tree.spans if facts.kind == "prompt" and facts.start_us <= call.spans[0].start_us]
    prompt, notes = _prompt(given, [spans[facts.id] for facts in [*call.spans, *before[-1:]]])

    facts = next(facts for facts in call.spans if facts.id == span_id)
    cost, quote = price_call(call, price_book(traces.platform.database, caller.tenant_id))
    original = ModelAnswer(
        provider=call.provider,
        model=call.model,
        text="\n\n".join(filter(None, (message.content for message in said))),
        reasoning="\n\n".join(p.content for m in said for p in m.parts if p.type == "reasoning" and p.content),
        tool_calls=[each for message in said for each in _calls(message)],
        error=facts.error or None,
        tokens=call.usage and Tokens(**msgspec.structs.asdict(call.usage)),
        cost=cost,
        cost_estimated=bool(cost and quote and quote.rates),
        duration_ms=(facts.end_us - facts.start_us) / 1000,
        trace_id=summary.trace_id,
        span_id=span_id,
    )
    return TracedCall(prompt=prompt, original=original, notes=notes)


def _history_before(call: ModelCall, run: Run, exchanges: dict[str, Exchange]) -> list[Message]:
    """For senders that keep the prompt on a span of its own, or on the agent's."""
    started_us = min(facts.start_us for facts in call.spans)
    later = {facts.id for facts in run.tree.spans if facts.start_us > started_us} | {facts.id for facts in call.spans}
    history = list(takewhile(lambda message: message.span_id not in later, Conversation(run, exchanges).messages))
    while history and history[-1].role == "assistant":
        history.pop()
    return history


def _prompt(given: list[Message], spans: list[Span]) -> tuple[Prompt, list[str]]:
    leading = list(takewhile(lambda message: message.role == "system", given))
    rest = given[len(leading) :]
    messages = paired(map(_message, rest))
    sent = [_sent_settings(span) for span in spans]
    offered = [_offered(span) for span in spans]
    offered += [tools for each in sent if isinstance(tools := each.get("tools"), list)]
    definitions = [as_dict(tool) or {"name": as_name(tool)} for tool in next(filter(None, offered), [])]
    tools = {tool.name: tool for tool in map(_tool, definitions) if tool}

    notes = []
    if not any(message.content or message.files for message in messages):
        notes.append("The trace holds none of this call’s messages. Turn on content capture in the app, or write them.")
    if len(messages) > MOST_MESSAGES:
        notes.append(f"Only the last {MOST_MESSAGES:,} messages are here.")
    if lost := sum(part.type in ("image", "file") and not _is_held(part.url) for m in rest for part in m.parts):
        notes.append(f"Files that the trace only names or links to are left out: {lost}.")
    if not tools and (called := [each.name for message in messages for each in message.tool_calls]):
        tools = {name: PromptTool(name=name) for name in called}
    if any("parameters" not in tool.model_fields_set for tool in tools.values()):
        notes.append("The trace names some tools without their parameters. Fill those in under Tools.")
    prompt = Prompt(
        instructions="\n\n".join(message.content for message in leading),
        messages=messages[-MOST_MESSAGES:],
        tools=list(tools.values())[:MOST_TOOLS],
        settings=_settings(sent),
        response_format=_response_format(sent),
    )
    return prompt, notes


def _message(message: Message) -> PromptMessage:
    answered = next((part for part in message.parts if part.type == "tool_result"), None)
    files = [
        PromptFile(url=str(part.url), kind="image" if part.type == "image" else "file")
        for part in message.parts
        if _is_held(part.url)
    ]
    return PromptMessage(
        role=message.role,
        content=message.content,
        files=files[:100],
        tool_calls=_calls(message)[:MOST_TOOLS],
        tool_call_id=answered and answered.id,
        tool_name=answered and answered.name,
    )


def _is_held(url: str | None) -> bool:
    return bool(url and (url.startswith("api/traces/") or (url.startswith("data:") and ";base64," in url[:200])))


def _calls(message: Message) -> list[PromptCall]:
    return [
        PromptCall(id=part.id or "", name=part.name or "unknown", arguments=as_text(part.arguments) or "{}")
        for part in message.parts
        if part.type == "tool_call"
    ]


def _offered(span: Span) -> list[Any]:
    found = span_meanings(span)
    # Langfuse keeps them in the input, beside the messages or among them.
    given = structured(found.get("input"))
    among = [as_dict(each).get("content") for each in as_list(given) if as_dict(each).get("role") == "tool"]
    defined = [each for each in among if isinstance(each, dict) and each.keys() & {"function", "input_schema"}]
    return offered_definitions(span, found) or as_list(as_dict(given).get("tools")) or defined


def _tool(definition: dict[str, Any]) -> PromptTool | None:
    name, inner = read_tool_call(definition).name, as_dict(definition.get("function")) or definition
    if name in (None, "unknown"):
        return None
    fields: dict[str, Any] = {"name": name, "description": as_text(inner.get("description"))}
    with suppress(StopIteration, ValidationError):
        return PromptTool(**fields, parameters=next(as_dict(inner[key]) for key in _SCHEMA_KEYS if inner.get(key)))
    return PromptTool(**fields)


def _sent_settings(span: Span) -> dict[str, Any]:
    attributes = span.all_attributes()
    return attributes | {
        key: value for name in _SETTING_OBJECTS for key, value in as_dict(attributes.get(name)).items()
    }


def _settings(sent: list[dict[str, Any]]) -> ModelSettings:
    settings = ModelSettings()
    for setting, names in _SETTING_NAMES.items():
        for value in _values(sent, (prefix + name for prefix in _SETTING_PREFIXES for name in names)):
            with suppress(ValidationError):
                setattr(settings, setting, getattr(ModelSettings.model_validate({setting: value}), setting))
                break
    return settings


def _response_format(sent: list[dict[str, Any]]) -> ResponseFormat | None:
    for value in _values(sent, ["response_format", "gen_ai.request.response_format"]):
        with suppress(ValidationError):
            return wanted if (wanted := ResponseFormat.model_validate(as_dict(value))).type else None
    return ResponseFormat(type="json_object") if "json" in _values(sent, ["gen_ai.output.type"]) else None


def _values(sent: list[dict[str, Any]], keys: Iterable[str]) -> list[Any]:
    return [each[key] for key in keys for each in sent if each.get(key) is not None]

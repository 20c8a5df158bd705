"""The trace that each playground call leaves."""

from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.runs.lone_calls import nameless_origin, store_priced_call
from pilothouse.runs.own_spans import answered, asked, given, own_span, said
from pilothouse.runs.playground.schemas import ModelAnswer, ModelChoice, Prompt
from pilothouse.telemetry.usage import Usage
from pilothouse.telemetry.values import structured
from pilothouse.traces.feature import Traces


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
    wanted = prompt.model_dump(by_alias=True, exclude_none=True, include={"response_format"}).get("response_format")
    usage = Usage(**answer.tokens.model_dump()) if answer.tokens else Usage()
    attributes = {
        **asked(choice.provider, choice.model, prompt.settings.model_dump(), wanted),
        **given(prompt.instructions, messages, [tool.model_dump() for tool in prompt.tools]),
        **answered(None if answer.error else answer.model, answer.finish_reason, usage),
        **said(_parts(answer)),
        "pilothouse.source": "workbench",
        "user.id": caller.actor_id,
        "error.type": answer.code,
    }
    ids = (str(answer.trace_id), str(answer.span_id), None)
    times = (started_ns, started_ns + int(answer.duration_ms * 1e6))
    span = own_span(nameless_origin(), ids, "Playground", times, attributes, answer.error)
    caller.record_usage("execution")
    answer.cost, answer.cost_estimated = store_priced_call(traces, caller.tenant_id, span)


def _parts(answer: ModelAnswer) -> list[dict[str, Any]]:
    texts = {"reasoning": answer.reasoning, "text": answer.text}
    return [{"type": kind, "content": text} for kind, text in texts.items() if text] + [
        {"type": "tool_call", "id": call.id, "name": call.name, "arguments": structured(call.arguments)}
        for call in answer.tool_calls
    ]

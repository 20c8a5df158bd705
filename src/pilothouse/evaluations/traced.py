"""What a trace says of an agent's work, in the shapes that are scored."""

from typing import Any

from pilothouse.llm.prices import PriceBook
from pilothouse.scoring.results import ModelUsage, ToolCall, usage_by_model
from pilothouse.telemetry.conversation import Conversation
from pilothouse.telemetry.run import Run, price_call
from pilothouse.telemetry.usage import Usage


def tool_calls_in(conversation: Conversation) -> list[ToolCall]:
    return [
        ToolCall(name=use.name, arguments=use.arguments, error=use.error is not None, detail=use.error)
        for use in conversation.tool_uses
    ]


def usage_in(run: Run, prices: PriceBook) -> tuple[ModelUsage, ...]:
    return usage_by_model(
        ModelUsage(
            provider=call.provider,
            model=call.model,
            calls=1,
            cost=price_call(call, prices)[0],
            **counts_of(call.usage or Usage()),
        )
        for call in run.calls
    )


def counts_of(usage: Usage) -> dict[str, Any]:
    """The output holds the reasoning already."""
    return {
        "input_tokens": usage.input or 0,
        "output_tokens": usage.output or 0,
        "cached_tokens": usage.cached_input or 0,
        "cache_write_tokens": usage.cache_write or 0,
    }

"""Token counts, brought to one convention: input includes cached tokens, and output includes reasoning."""

from typing import Any

from msgspec import Struct

from pilothouse.telemetry.values import as_count, as_dict
from pilothouse.telemetry.vocabulary import Meanings


class Usage(Struct, array_like=True, frozen=True, gc=False):
    """None means that the part was not sent."""

    input: int | None = None
    cached_input: int | None = None
    cache_write: int | None = None
    output: int | None = None
    reasoning: int | None = None

    def filled_from(self, other: "Usage") -> "Usage":
        """Two spans of one call. The one with more input is the one that counts cached tokens in."""
        return Usage(*(_larger(getattr(self, part), getattr(other, part)) for part in self.__struct_fields__))


def read_usage(found: Meanings) -> Usage | None:
    get = found.get
    usage = None
    if "input_tokens" in found or "output_tokens" in found:
        usage = _reconciled(
            get("input_tokens"),
            get("cached_tokens"),
            get("cache_write_tokens"),
            get("output_tokens"),
            get("reasoning_tokens"),
            get("total_tokens"),
        )
    if "usage_object" in found and (other := _from_object(as_dict(found["usage_object"]))):
        return usage.filled_from(other) if usage else other
    return usage


def _from_object(sent: dict[str, Any]) -> Usage | None:
    """A provider's own usage object, or Langfuse's."""
    counts = dict(sent)
    for key, details in sent.items():
        if isinstance(details, dict):
            counts |= {f"{key}.{name}": value for name, value in details.items()}

    def count(*keys: str) -> int | None:
        return next((n for key in keys if (n := as_count(counts.get(key))) is not None), None)

    input = count("input", "input_tokens", "prompt_tokens", "promptTokens", "inputTokens", "prompt_token_count")
    output = count(
        "output", "output_tokens", "completion_tokens", "completionTokens", "outputTokens", "candidates_token_count"
    )
    # These names stand beside the input and output counts; the `details` ones below are inside them.
    read_apart = count("input_cache_read", "input_cached_tokens", "cache_read_input_tokens")
    write_apart = count("input_cache_creation", "cache_creation_input_tokens")
    reasoning_apart = count("output_reasoning", "output_reasoning_tokens", "thoughts_token_count")
    cached = count(
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "input_token_details.cache_read",
        "cached_content_token_count",
    )
    reasoning = count(
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "output_token_details.reasoning",
    )
    total = count("total", "total_tokens", "totalTokens", "total_token_count")
    already_whole = "prompt_tokens" in counts or (
        "input" not in counts and total == (input or 0) + (output or 0) and (input or 0) >= (read_apart or 0)
    )
    if input is not None and not already_whole:
        input += (read_apart or 0) + (write_apart or 0) + (count("input_audio") or 0)
    if output is not None and not already_whole:
        output += (reasoning_apart or 0) + (count("output_audio") or 0)
    written = _larger(write_apart, count("input_token_details.cache_creation"))
    return _reconciled(input, _larger(cached, read_apart), written, output, _larger(reasoning, reasoning_apart), total)


def _reconciled(
    input: int | None,
    cached: int | None,
    written: int | None,
    output: int | None,
    reasoning: int | None,
    total: int | None,
) -> Usage | None:
    """Adds in the parts that were evidently counted apart: larger than their whole, or missing from the total."""
    if cached or written or reasoning:
        cache = (cached or 0) + (written or 0)
        gap = (total or 0) - (input or 0) - (output or 0)
        if cache and (cache > (input or 0) or gap in (cache, cache + (reasoning or 0))):
            input, gap = (input or 0) + cache, gap - cache
        if reasoning and (reasoning > (output or 0) or gap == reasoning):
            output = (output or 0) + reasoning
    return Usage(input, cached, written, output, reasoning) if input or output else None


def _larger(first: int | None, second: int | None) -> int | None:
    return second if first is None or (second is not None and second > first) else first

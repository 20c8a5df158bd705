"""Which attributes may hold what was said: prompts, answers, tool arguments and results.

In the namespaces of AI libraries, text counts as a body unless it is known not to be. So a key that a library adds
tomorrow is withheld, not leaked.
"""

import re

from pilothouse.telemetry.vocabulary import KEYS

AI_KEY = re.compile(
    r"""(gen_ai|llm|ai|langfuse|langsmith|traceloop|pydantic_ai|litellm|smolagents|crewai|mlflow|gcp\.vertex|mcp
        |openai|anthropic|input|output|prompt|completion|tool|message|retrieval|reranker|embedding|document)(\.|$)
    |(system_prompt|model_request_parameters|hidden_params)$
    |metadata\.(mcp_tool_call|vector_store_request|prompt_management|requester)_metadata$""",
    re.VERBOSE,
)
HARMLESS_MEANINGS = frozenset({"usage_object", "cost_object", "metadata", "error_message"})
HARMLESS_KEY = re.compile(r"(gen_ai|llm|ai)\.(usage\..+|\w+\.(usage|model|id)|(response\.)?finish_?[rR]easons?)")


def is_body(key: str, value: object, *, event: str | None = None) -> bool:
    """`event` names the span event that the attribute is on. Events other than exceptions mostly carry messages."""
    if key in KEYS:
        _, _, meaning, read_as_name_or_number = KEYS[key]
        return read_as_name_or_number is None and meaning not in HARMLESS_MEANINGS
    if isinstance(value, int | float) or HARMLESS_KEY.fullmatch(key):
        return False
    return event not in (None, "exception") or bool(AI_KEY.match(key))

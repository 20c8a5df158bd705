"""The names under which instrumentation libraries say the same things. Supporting a new library starts here."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

from pilothouse.telemetry.spans import Attributes
from pilothouse.telemetry.values import as_amount, as_count, as_name

Meanings = dict[str, Any]


def _under(prefix: str, names: str) -> str:
    return " ".join(prefix + name for name in names.split())


def _app_metadata(names: str) -> str:
    """Where frameworks put keys that the app chose."""
    prefixes = """traceloop.association.properties. ai.telemetry.metadata. ai.settings.context. langfuse.trace.metadata.
        langfuse.observation.metadata. langsmith.metadata. metadata."""
    return " ".join(_under(prefix, names) for prefix in prefixes.split())


# Each meaning lists its attribute keys, most trusted first.
_NAMES = {
    "native_type": "pilothouse.span.type",
    "operation": """gen_ai.operation.name ai.operationId openinference.span.kind langfuse.observation.type
        langsmith.span.kind mlflow.spanType traceloop.span.kind llm.request.type""",
    "agent": """gen_ai.agent.name agent.class agent.name agent_name ai.telemetry.functionId""",
    "graph_agent": _app_metadata("lc_agent_name"),
    "graph_node": _app_metadata("langgraph_node"),
    "entity": "traceloop.entity.name",
    "action": "agent.action",
    "answering_model": "gen_ai.response.model llm.response.model_name ai.response.model llm.openai.model",
    "model": """llm.model_name langfuse.observation.model.name llm.model gen_ai.request.model llm.request.model_name
        ai.model.id embedding.model_name agent.model mlflow.llm.model""",
    "provider": """gen_ai.provider.name llm.provider ai.model.provider gen_ai.system llm.system agent.provider
        mlflow.llm.provider """
    + _app_metadata("ls_provider"),
    "response_id": "gen_ai.response.id ai.response.id",
    "tool": "gen_ai.tool.name tool.name ai.toolCall.name",
    "call_id": "gen_ai.tool.call.id tool.call_id tool_call.id tool.id ai.toolCall.id "
    + _app_metadata("tool_call_id lc_tool_call_id"),
    "tool_status": "gen_ai.tool.status",
    "user": "user.id enduser.id langfuse.user.id gen_ai.user gen_ai.request.user llm.user llm.openai.user "
    + _app_metadata("user_id userId"),
    "conversation": "gen_ai.conversation.id session.id langfuse.session.id "
    + _app_metadata("conversation_id conversationId session_id sessionId thread_id threadId chatId"),
    "service": "service.name",
    "environment": "deployment.environment.name deployment.environment langfuse.environment",
    "release": "agent.version service.version langfuse.release",
    "source": "pilothouse.source",
    "agent_id": "platform.agent_id",
    "error_type": "error.type",
    "level": "langfuse.observation.level",
    "logfire_type": "logfire.span_type",
    "title": "logfire.msg",
}
_COUNTS = {
    "input_tokens": _under("gen_ai.usage.", "input_tokens prompt_tokens")
    + " llm.token_count.prompt llm.usage.prompt_tokens "
    + _under("ai.usage.", "inputTokens promptTokens tokens")
    + " gen_ai.aggregated_usage.input_tokens",
    "output_tokens": _under("gen_ai.usage.", "output_tokens completion_tokens")
    + " llm.token_count.completion llm.usage.completion_tokens "
    + _under("ai.usage.", "outputTokens completionTokens")
    + " gen_ai.aggregated_usage.output_tokens",
    "cached_tokens": _under(
        "gen_ai.usage.",
        """cache_read.input_tokens cache_read_input_tokens details.cache_read_tokens details.cache_read_input_tokens
        cache_read_tokens cached_tokens input_tokens.cached""",
    )
    + " llm.token_count.prompt_details.cache_read "
    + _under("ai.usage.", "inputTokenDetails.cacheReadTokens cachedInputTokens")
    + " gen_ai.aggregated_usage.cache_read.input_tokens",
    "cache_write_tokens": _under(
        "gen_ai.usage.",
        """cache_creation.input_tokens cache_write.input_tokens cache_write_input_tokens cache_creation_input_tokens
        details.cache_write_tokens details.cache_creation_input_tokens input_tokens.cache_write""",
    )
    + " llm.token_count.prompt_details.cache_write ai.usage.inputTokenDetails.cacheWriteTokens",
    "reasoning_tokens": _under(
        "gen_ai.usage.",
        """reasoning.output_tokens reasoning_tokens details.reasoning_tokens details.thoughts_tokens
        output_tokens.reasoning""",
    )
    + " llm.token_count.completion_details.reasoning llm.usage.reasoning_tokens "
    + _under("ai.usage.", "outputTokenDetails.reasoningTokens reasoningTokens")
    + " gen_ai.aggregated_usage.reasoning.output_tokens",
    "total_tokens": "gen_ai.usage.total_tokens llm.token_count.total llm.usage.total_tokens ai.usage.totalTokens",
    "http_status": "http.response.status_code http.status_code",
    "port": "server.port",
}
_AMOUNTS = {
    "cost": "operation.cost gen_ai.cost.total_cost litellm.cost.total gen_ai.usage.cost llm.cost.total",
    "waiting_ms": "pilothouse.waiting_ms",
}
_CONTENT = {
    "instructions": "gen_ai.system_instructions prompt.input.instructions llm.instructions",
    "messages_in": """gen_ai.input.messages ai.prompt.messages prompt.input.messages ai.prompt llm.prompt gen_ai.prompt
        llm.prompts request_data gcp.vertex.agent.llm_request""",
    "messages_out": """gen_ai.output.messages llm.output.message llm.completion gen_ai.completion response_data
        gcp.vertex.agent.llm_response""",
    "transcript": "pydantic_ai.all_messages all_messages_events",
    "text_out": "ai.response.text ai.response.object ai.result.text final_result",
    "reasoning_out": "ai.response.reasoning",
    "calls_out": "ai.response.toolCalls ai.result.toolCalls",
    "event_list": "events",
    "input": "input.value langfuse.observation.input traceloop.entity.input mlflow.spanInputs",
    "output": "output.value langfuse.observation.output traceloop.entity.output mlflow.spanOutputs",
    "arguments": """gen_ai.tool.call.arguments ai.toolCall.args ai.toolCall.input tool.input.args tool.arguments
        tool_arguments gcp.vertex.agent.tool_call_args""",
    "result": """gen_ai.tool.call.result ai.toolCall.result ai.toolCall.output tool.output.result tool.result
        tool_response gcp.vertex.agent.tool_response""",
    "tools_offered": "gen_ai.tool.definitions gen_ai.agent.tools prompt.input.tools llm.tools ai.prompt.tools",
    "usage_object": """langfuse.observation.usage_details metadata.usage_object mlflow.chat.tokenUsage
        langsmith.metadata.usage_metadata""",
    "cost_object": "langfuse.observation.cost_details",
    # Never read, but listed so that they stay behind when bodies are not to be sent.
    "copies": "raw_input response instructions",
    "metadata": "metadata",
    "parameters": "llm.invocation_parameters",
    "error_message": "error.message langfuse.observation.status_message",
}

_READERS: list[tuple[dict[str, str], Callable[[Any], Any] | None]] = [
    (_NAMES, as_name),
    (_COUNTS, as_count),
    (_AMOUNTS, as_amount),
    (_CONTENT, None),
]
KEYS = {
    key: (-rank, key, meaning, read)
    for table, read in _READERS
    for meaning, keys in table.items()
    for rank, key in enumerate(keys.split())
}
_REMEMBERED_KEYS = 64


def meanings(attributes: Attributes) -> Meanings:
    """What these attributes say, by meaning. A value of the wrong type counts as not sent."""
    found: Meanings = {}
    keys = tuple(attributes)
    for key, meaning, read in _known(keys) if len(keys) <= _REMEMBERED_KEYS else _known.__wrapped__(keys):
        value = attributes[key]
        if read is None or (value := read(value)) is not None:
            found[meaning] = value
    return found


@lru_cache(maxsize=512)
def _known(keys: tuple[str, ...]) -> list[tuple[str, str, Callable[[Any], Any] | None]]:
    """Least trusted first. A library sends the same few sets of keys again and again."""
    return [entry[1:] for entry in sorted(KEYS[key] for key in keys if key in KEYS)]

"""What a span means where its attribute names alone do not say: one library's own ways, each read in one place."""

from pilothouse.telemetry.spans import STATUS_ERROR, Span
from pilothouse.telemetry.values import as_amount, as_dict, as_name
from pilothouse.telemetry.vocabulary import Meanings, meanings

_LOGFIRE_AGENTS = "logfire.openai_agents"
_LOGFIRE_CLIENTS = ("logfire.openai", "logfire.anthropic")
_REPLY = ("messages_out", "input_tokens", "response_id")
_LONGEST_STREAM_S = 3600
_ADK_BLANK = "<not specified>"


def span_meanings(span: Span) -> Meanings:
    attributes, scope = span.all_attributes(), span.origin.scope
    found = meanings(attributes)
    if "metadata" in found:
        found = meanings({f"metadata.{key}": value for key, value in as_dict(found["metadata"]).items()}) | found
    if span.name == "raw_gen_ai_request":
        found |= _litellm_raw_call(span)
    elif (
        "response_data" in attributes
        or "request_data" in attributes
        or (scope in _LOGFIRE_CLIENTS and "operation" in found)
    ):
        found = _logfire_call(span, found)
    elif scope == _LOGFIRE_AGENTS:
        found |= _logfire_agent_step(span)
    elif scope == "gcp.vertex.agent":
        found = _adk_step(span, found)
    elif "parameters" in found and "user" not in found and '"user"' in str(found["parameters"]):
        found["user"] = as_name(as_dict(found["parameters"]).get("user"))
    return found


def _logfire_call(span: Span, found: Meanings) -> Meanings:
    """Logfire keeps the provider's own request and reply. A stream is a span that opens it, then a log of the whole."""
    attributes = span.attributes
    request, response = as_dict(attributes.get("request_data")), as_dict(attributes.get("response_data"))
    raw = {"operation": "chat", "model": as_name(request.get("model")), "usage_object": response.get("usage")}
    found = {meaning: value for meaning, value in raw.items() if value} | found
    if found.get("logfire_type") == "log":
        found["streamed_s"] = min(as_amount(attributes.get("duration")) or 0, _LONGEST_STREAM_S)
    elif span.origin.scope in _LOGFIRE_CLIENTS and span.status != STATUS_ERROR and found.keys().isdisjoint(_REPLY):
        found["operation"] = "open_stream"
    return found


def _logfire_agent_step(span: Span) -> Meanings:
    """For OpenAI Agents, only the template that names a span says what it is."""
    get, name = span.attributes.get, as_name(span.attributes.get("name"))
    raw: Meanings = {"conversation": as_name(get("group_id"))}
    if span.name.startswith("Function: "):
        raw |= {"operation": "tool", "tool": name, "arguments": get("input"), "result": get("output")}
        raw["error_message"] = as_dict(get("error")).get("message")
    elif span.name.startswith("Agent run: "):
        raw |= {"operation": "agent", "agent": name}
    elif span.name.startswith("Turn "):
        raw["operation"] = "agent_step"
    return {meaning: value for meaning, value in raw.items() if value not in (None, "null")}


def _litellm_raw_call(span: Span) -> Meanings:
    """The provider's own request and reply, as `llm.PROVIDER.FIELD`."""
    fields = {key.rpartition(".")[2]: value for key, value in span.attributes.items() if key.startswith("llm.")}
    provider = next((key.split(".")[1] for key in span.attributes if key.startswith("llm.")), None)
    raw = {
        "operation": "chat",
        "provider": as_name(provider) if provider != "None" else None,
        "answering_model": as_name(fields.get("model")),
        "response_id": as_name(fields.get("id")),
        "instructions": fields.get("system"),
        "messages_in": fields.get("messages"),
        "messages_out": fields.get("choices") or {"role": "assistant", "content": fields.get("content")},
        "usage_object": fields.get("usage"),
    }
    return {meaning: value for meaning, value in raw.items() if value}


def _adk_step(span: Span, found: Meanings) -> Meanings:
    """Google ADK makes up ids that no message has, and its older versions count thoughts only in the raw reply."""
    if found.get("call_id", "").startswith(("adk-", _ADK_BLANK)):
        del found["call_id"]
    if span.status == STATUS_ERROR:
        found.pop("result", None)
    request, response = (as_dict(span.attributes.get(f"gcp.vertex.agent.llm_{way}")) for way in ("request", "response"))
    raw = {
        "instructions": as_dict(request.get("config")).get("system_instruction"),
        "usage_object": response.get("usage_metadata"),
    }
    return {meaning: value for meaning, value in raw.items() if value} | found

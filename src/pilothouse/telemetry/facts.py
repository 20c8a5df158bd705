"""The few facts of a span from which its trace's summary is worked out, in one vocabulary for every dialect."""

from typing import Literal, get_args

from msgspec import Struct

from pilothouse.llm.names import provider_of
from pilothouse.telemetry.content import Exchange, model_exchange, run_exchange, tool_exchange
from pilothouse.telemetry.quirks import span_meanings
from pilothouse.telemetry.spans import KIND_LOG, STATUS_ERROR, Origin, Span
from pilothouse.telemetry.usage import Usage, read_usage
from pilothouse.telemetry.values import as_amount, as_dict, as_name, as_text, shortened
from pilothouse.telemetry.vocabulary import Meanings, meanings

Kind = Literal["agent", "llm", "embedding", "tool", "step", "thinking", "prompt", "log"]
Source = Literal["app", "workbench", "evaluation", "judge", "sandbox", "explorer"]

SOURCES: tuple[str, ...] = get_args(Source)
_MAX_ERROR = 10_000
_OLLAMA_PORT = 11434
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("chat", "text_completion", "generate_content", "completion", "responses"), "llm"),
    **dict.fromkeys(("llm", "generation", "chat_model", "acompletion", "generate"), "llm"),
    **dict.fromkeys(("embeddings", "embedding"), "embedding"),
    **dict.fromkeys(("execute_tool", "tool", "ai.toolcall"), "tool"),
    **dict.fromkeys(("invoke_agent", "agent"), "agent"),
    **dict.fromkeys(("ai.generatetext", "ai.streamtext", "ai.generateobject", "ai.streamobject"), "agent"),
    **dict.fromkeys(("dogenerate", "dostream"), "llm"),
    "doembed": "embedding",
    "thinking": "thinking",
    "prompt": "prompt",
}


class Place(Struct, array_like=True, frozen=True, gc=False):
    service: str | None = None
    environment: str | None = None
    release: str | None = None
    source: str | None = None
    agent_id: str | None = None


class Facts(Struct, array_like=True, omit_defaults=True, gc=False):
    """Stored beside each span: add fields only at the end, with a default."""

    id: str
    parent: str | None
    kind: Kind
    name: str
    start_us: int
    end_us: int
    place: Place
    # Empty for a failure that gives no reason.
    error: str | None = None
    agent: str | None = None
    tool: str | None = None
    call_id: str | None = None
    model: str | None = None
    provider: str | None = None
    usage: Usage | None = None
    cost: float | None = None
    has_messages: bool = False
    scope: str = ""
    response_id: str | None = None
    # The id and name of each tool call in the output, and the ids of the failed ones in the input.
    requested: list[tuple[str | None, str]] | None = None
    failed_calls: list[str] | None = None
    user: str | None = None
    conversation: str | None = None
    action: str | None = None
    error_type: str | None = None
    # The model is the one that answered, not only the one asked for.
    model_answered: bool = False
    remote_parent: bool = False
    waiting_us: int = 0

    @property
    def is_root(self) -> bool:
        return self.parent is None or self.remote_parent


def is_placeholder(span: Span) -> bool:
    """Logfire announces a span that has begun with a second span, which says nothing once the real one ends."""
    return span.attributes.get("logfire.span_type") == "pending_span"


def read_span(span: Span) -> tuple[Facts, Exchange]:
    found = span_meanings(span)
    get = found.get
    usage = read_usage(found)
    kind = _kind(span, found, usage)
    name = found["title"] if "title" in found and "{" in span.name else span.name[:200]
    facts = Facts(
        span.span_id, span.parent_id, kind, name, span.start_ns // 1000, span.end_ns // 1000, _place(span, found)
    )
    facts.user, facts.conversation, facts.action = get("user"), get("conversation"), get("action")
    facts.remote_parent = span.remote_parent
    facts.agent = _agent_name(span, found, kind)
    if "streamed_s" in found:
        facts.start_us = max(facts.start_us - int(found["streamed_s"] * 1e6), 0)
    if "waiting_ms" in found:
        facts.waiting_us = int(found["waiting_ms"] * 1000)
    # Some libraries mark a failure only with attributes, and leave the status unset.
    marked = get("tool_status") == "error" or get("level") == "ERROR" or ("error_type" in found and not span.status)
    if span.status == STATUS_ERROR or marked:
        _read_failure(span, found, facts)
    if usage or kind != "step":
        _read_model(span, found, facts, usage)
    return facts, _read_exchange(span, found, facts)


def _kind(span: Span, found: Meanings, usage: Usage | None) -> Kind:
    if span.kind == KIND_LOG:
        return "log"
    if native := found.get("native_type"):
        return _KINDS.get(native) or ("agent" if "agent" in found and native == "root" else "step")
    if operation := found.get("operation"):
        operation = operation.lower()
        kind = _KINDS.get(operation) or _KINDS.get(operation.rpartition(".")[2])
        kind = kind or _KINDS.get(str(span.attributes.get("openinference.span.kind")).lower())
        if kind == "agent" and "graph_node" in found and operation != "invoke_agent":
            return "step"  # A graph's node that happens to be called "agent".
        if kind == "llm" and not usage and "._" in span.name:
            return "step"  # LlamaIndex marks a model class's private helpers as calls.
        if kind == "tool" and "tool" not in found and span.name.startswith("handoff to "):
            return "step"  # The effect of a transfer call, which is counted already.
        return kind or ("agent" if "graph_agent" in found and "graph_node" not in found else "step")
    if "tool" in found:
        return "tool"
    if ("model" in found or "answering_model" in found) and (usage or "agent" not in found):
        return "llm"
    return "agent" if "agent" in found else "step"


def _agent_name(span: Span, found: Meanings, kind: Kind) -> str | None:
    if found.get("operation") == "create_agent":
        return None
    if (name := found.get("agent") or found.get("graph_agent")) or kind != "agent":
        return name
    operation = found.get("operation", "").lower()
    if operation == "agent" and not span.origin.scope.endswith("openai_agents"):
        return found.get("entity") or as_name(span.name.removesuffix(".run"))
    if operation == "invoke_agent" and span.name.startswith("invoke_agent "):
        name = as_name(span.name.removeprefix("invoke_agent "))
        return None if name == found.get("model") else name
    return None


def _place(span: Span, found: Meanings) -> Place:
    place = _origin_place(span.origin)
    if "environment" in found or "release" in found or "source" in found or "agent_id" in found:
        return _place_from(meanings(span.origin.resource) | found | {"service": place.service})
    return place


def _origin_place(origin: Origin) -> Place:
    cache = origin.__dict__
    if "place" not in cache:
        cache["place"] = _place_from(meanings(origin.resource))
    place: Place = cache["place"]
    return place


def _place_from(found: Meanings) -> Place:
    source = found["source"] if found.get("source") in SOURCES else None
    return Place(found.get("service"), found.get("environment"), found.get("release"), source, found.get("agent_id"))


def _read_model(span: Span, found: Meanings, facts: Facts, usage: Usage | None) -> None:
    facts.usage = usage
    facts.model = found.get("answering_model") or found.get("model")
    if not (facts.model or usage or facts.kind == "llm"):
        return
    facts.model_answered = "answering_model" in found
    on_ollama = found.get("port") == _OLLAMA_PORT
    facts.provider = "ollama" if on_ollama else provider_of(facts.model, found.get("provider"))
    # A library that does not know a model's price reports zero, which must not pass for free.
    facts.cost = found.get("cost") or None
    if "cost_object" in found:
        facts.cost = facts.cost or as_amount(as_dict(found["cost_object"]).get("total")) or None
    if "response_id" in found:
        facts.response_id, facts.scope = found["response_id"], span.origin.scope[:200]


def _read_failure(span: Span, found: Meanings, facts: Facts) -> None:
    raised = next((event.attributes for event in reversed(span.events) if event.name == "exception"), {})
    message = as_text(raised.get("exception.message") or found.get("error_message") or span.status_message)
    # A traceback's line numbers would read as HTTP statuses.
    before, traceback, after = message.partition("Traceback (most recent call last)")
    if traceback:
        message = before.strip() or after.strip().rpartition("\n")[2]
    kind = as_name(raised.get("exception.type")) or found.get("error_type")
    facts.error = shortened(message or kind or "", _MAX_ERROR)
    facts.error_type = " ".join(str(sign) for sign in (kind, found.get("http_status")) if sign) or None


def _read_exchange(span: Span, found: Meanings, facts: Facts) -> Exchange:
    if facts.kind == "tool":
        bare_name = span.name.removeprefix("execute_tool ").removeprefix("tool.")
        facts.tool = tool = found.get("tool") or found.get("entity") or as_name(bare_name) or "unknown"
        facts.call_id = found.get("call_id")
        exchange = tool_exchange(span, found, tool)
        if exchange.output and (error := exchange.output[0].parts[0].error):
            facts.error = facts.error or shortened(error, _MAX_ERROR)
        return exchange
    if facts.kind in ("llm", "prompt", "log"):
        exchange = model_exchange(span, found)
    elif facts.kind == "agent" or (facts.kind == "step" and (span.parent_id is None or span.remote_parent)):
        exchange = run_exchange(span, found)
    else:
        return Exchange()
    facts.has_messages = bool(exchange.input or exchange.output)
    for message in exchange.output:
        if calls := [(part.id, part.name or "") for part in message.parts if part.type == "tool_call"]:
            facts.requested = (facts.requested or []) + calls
    for message in reversed(exchange.input):
        if message.role == "assistant":
            break
        if failed := [part.id for part in message.parts if part.error and part.id]:
            facts.failed_calls = (facts.failed_calls or []) + failed
    return exchange

"""Finds what a span was given and what it gave back, wherever its library put them."""

from typing import Any

from msgspec import Struct

from pilothouse.telemetry.messages import Message, Part, Role, read_messages, read_tool_call, result_content
from pilothouse.telemetry.spans import STATUS_ERROR, Attributes, Event, Span
from pilothouse.telemetry.values import as_dict, as_list, as_name, as_text, parsed, structured, unflatten
from pilothouse.telemetry.vocabulary import Meanings, meanings

FLAT_INPUT_PREFIXES = ("llm.input_messages.", "gen_ai.prompt.")
_EVENT_ROLES: dict[str, Role] = {
    "gen_ai.system.message": "system",
    "gen_ai.user.message": "user",
    "gen_ai.assistant.message": "assistant",
    "gen_ai.tool.message": "tool",
}
_QUESTION_KEYS = ("task", "input", "query", "question", "prompt", "message", "user_input", "user_msg")
_ANSWER_KEYS = ("output", "answer", "result", "response", "final_output")
_ENVELOPE_SIGNS = ('"role"', "'role'", '"generations"')
_SMOLAGENTS_TASK = "New task:\n"


class Exchange(Struct, gc=False):
    input: list[Message] = []
    output: list[Message] = []


def model_exchange(span: Span, found: Meanings) -> Exchange:
    attributes = span.attributes
    events = _from_events(span.events, found) if span.events or "event_list" in found else Exchange()
    given = (
        _raw(found.get("messages_in"), "user")
        or _flattened(attributes, "user", *FLAT_INPUT_PREFIXES)
        or events.input
        or _raw(found.get("input"), "user")
    )
    said = (
        _raw(found.get("messages_out"), "assistant")
        or _answer_fields(found)
        or _flattened(attributes, "assistant", "llm.output_messages.", "gen_ai.completion.")
        or events.output
        or _raw(found.get("output"), "assistant")
    )
    if "instructions" in found and not (given and given[0].role == "system"):
        given = _instructions(found["instructions"]) + given
    if not said and "logfire_type" in found and span.status != STATUS_ERROR:
        # Logfire may list the reply as the end of the history.
        while given and given[-1].role == "assistant":
            said.append(given.pop())
        said.reverse()
    if span.origin.scope.endswith("smolagents"):
        for message in given:
            message.content = message.content.removeprefix(_SMOLAGENTS_TASK)
    elif span.origin.scope == "opentelemetry.instrumentation.openai_agents":
        said = [read for message in said for read in _without_repr(message)]
    return Exchange(given, said)


def _without_repr(message: Message) -> list[Message]:
    """A reply that has no text may be sent as the repr of the client's object."""
    if message.content.startswith("{'content': "):
        return read_messages(message.content, message.role)
    return [] if message.content.startswith("Response") and _is_repr(message.content) else [message]


def run_exchange(span: Span, found: Meanings) -> Exchange:
    """For an agent or a root span, whose input and output may be any program's data: only what reads as messages."""
    rest = {meaning: value for meaning, value in found.items() if meaning not in ("input", "output")}
    exchange = model_exchange(span, rest)
    if not any(message.role == "user" for message in exchange.input):
        exchange.input += read_messages(found.get("transcript"), "user") or _loose(found.get("input"), "user")
    exchange.output = exchange.output or _loose(found.get("output"), "assistant")
    # A graph's output is its whole state, of which only the last message is the answer.
    exchange.output = [message for message in exchange.output[-1:] if message.role == "assistant"]
    return exchange


def tool_exchange(span: Span, found: Meanings, name: str) -> Exchange:
    """The call and its result, as the two messages that would carry them."""
    arguments, result = found.get("arguments"), found.get("result")
    failed = False
    # OpenLLMetry copies its wrappers to the conventions' keys. LangSmith uses a model call's keys.
    if arguments is None or "entity" in found:
        arguments = _unwrapped_arguments(found.get("input", arguments or span.attributes.get("gen_ai.prompt")))
    if result is None or "entity" in found:
        completion = None if span.status == STATUS_ERROR else span.attributes.get("gen_ai.completion")
        result, failed = _unwrapped_result(found.get("output", completion if result is None else result))
    for event in span.events:
        if event.name == "gen_ai.tool.message" and arguments is None:
            arguments = event.attributes.get("content")
        elif event.name == "gen_ai.choice" and result is None:
            result = structured(event.attributes.get("message"))
        elif "gen_ai.input.messages" in event.attributes or "gen_ai.output.messages" in event.attributes:
            told = _from_events([event], {})
            arguments = next((part.arguments for message in told.input for part in message.parts), arguments)
            result = next((message.content for message in told.output), result)
    call_id = found.get("call_id")
    exchange = Exchange([Message("assistant", "", [Part("tool_call", call_id, name, arguments)])])
    if result is not None:
        text, media = result_content(result)
        named = Part("tool_result", call_id, name, None, (text or "error") if failed else None)
        exchange.output = [Message("tool", text, [named, *media])]
    return exchange


def offered_definitions(span: Span, found: Meanings) -> list[Any]:
    """The tools that a model call was offered, each as its library's object or as a bare name."""
    offered = as_list(found.get("tools_offered")) or unflatten(span.attributes, "llm.request.functions.")
    offered = offered or [
        as_dict(as_dict(t).get("tool")).get("json_schema") for t in unflatten(span.attributes, "llm.tools.")
    ]
    return [structured(tool) for tool in offered]


def offered_tools(span: Span, found: Meanings) -> list[str]:
    """Their names."""
    tools = offered_definitions(span, found)
    names = (read_tool_call(tool).name if isinstance(tool, dict) else as_name(tool) for tool in tools)
    return [name for name in names if name]


def _instructions(sent: Any) -> list[Message]:
    text = "\n".join(message.content for message in _raw(sent, "system"))
    return [Message("system", text)] if text else []


def _raw(sent: Any, role: Role) -> list[Message]:
    """Messages if it holds any; else it is itself the text, as a structured answer is."""
    if messages := read_messages(sent, role):
        return messages
    text = as_text(sent) if structured(sent) else ""
    return [Message(role, text)] if text and not any(sign in text for sign in _ENVELOPE_SIGNS) else []


def _flattened(attributes: Attributes, role: Role, *prefixes: str) -> list[Message]:
    for prefix in prefixes:
        if messages := read_messages(unflatten(attributes, prefix), role):
            return messages
    return []


def _answer_fields(found: Meanings) -> list[Message]:
    parts = [read_tool_call(call) for call in as_list(found.get("calls_out")) if isinstance(call, dict)]
    if thought := as_text(found.get("reasoning_out")):
        parts.insert(0, Part("reasoning", content=thought))
    text = as_text(found.get("text_out"))
    return [Message("assistant", text, parts)] if text or parts else []


def _from_events(events: list[Event], found: Meanings) -> Exchange:
    listed = [e for e in as_list(found.get("event_list")) if isinstance(e, dict)]
    exchange = Exchange()
    for event in events + [Event(str(e.get("event.name")), 0, e) for e in listed]:
        fields = as_dict(event.attributes.get("gen_ai.event.content")) or event.attributes
        if role := _EVENT_ROLES.get(event.name):
            exchange.input += read_messages(fields | {"role": role}, role)
        elif event.name == "gen_ai.choice":
            choice = fields.get("message")
            exchange.output += read_messages(choice if isinstance(choice, dict) else {"content": choice}, "assistant")
        elif event.name.startswith("gen_ai."):
            told = meanings(fields)
            exchange.input += _instructions(told.get("instructions")) + read_messages(told.get("messages_in"), "user")
            exchange.output += read_messages(told.get("messages_out"), "assistant")
    return exchange


def _loose(sent: Any, role: Role) -> list[Message]:
    # Decorators write even plain text as JSON.
    value = parsed(sent) if isinstance(sent, str) and sent.startswith('"') else structured(sent)
    if isinstance(value, dict) and "messages" not in value and "role" not in value:
        named = as_dict(value.get("kwargs")) | as_dict(value.get("inputs")) | value
        keys = _QUESTION_KEYS if role == "user" else _ANSWER_KEYS
        choices = [*(named.get(key) for key in keys), *as_list(value.get("args"))[:1]]
        value = next((choice for choice in choices if isinstance(choice, str)), None)
    if isinstance(value, str) and _is_repr(value):
        return []
    return read_messages(value, role)


def _is_repr(text: str) -> bool:
    name, bracket, _ = text[:80].partition("(")
    return bool(bracket) and name.isidentifier() and name[0].isupper()


def _unwrapped_arguments(sent: Any) -> Any:
    """Decorators record a call as `{args, kwargs}`."""
    call = as_dict(sent)
    if isinstance(call.get("kwargs"), dict) and not call.get("args"):
        return as_dict(call.get("inputs")) or call["kwargs"]
    return sent


def _unwrapped_result(sent: Any) -> tuple[Any, bool]:
    """LangChain and LlamaIndex record the object that they wrap a result in, which may say that the tool failed."""
    wrapper = as_dict(sent)
    wrapper = as_dict(wrapper.get("output")) if wrapper.keys() - {"kwargs"} == {"output"} else wrapper
    if wrapper.get("type") in ("tool", "constructor"):
        message = as_dict(wrapper.get("data") or wrapper.get("kwargs")) or wrapper
        return message.get("content", sent), message.get("status") == "error"
    if "tool_name" in wrapper and "blocks" in wrapper:
        return wrapper["blocks"], wrapper.get("is_error") is True
    return sent, False

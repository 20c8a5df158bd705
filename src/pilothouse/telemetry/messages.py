"""One shape for chat messages, read from the shapes that providers and frameworks use."""

from typing import Any, Literal

from msgspec import Struct

from pilothouse.telemetry.values import as_dict, as_list, as_name, as_text, structured

Role = Literal["system", "user", "assistant", "tool"]

# Begins the name of a file that was taken out of a span and stored apart.
FILE_MARK = "pilothouse-file:"

_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "chatbot", "tool-call", "aimessagechunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "tool-response", "ipython"), "tool"),
}
_TEXTS = {"text", "input_text", "output_text", "refusal"}
_CALLS = {"tool_call", "tool-call", "tool_use", "function_call", "function", "server_tool_use", "server_tool_call"}
_RESULTS = {"tool_call_response", "tool-result", "tool_result", "function_call_output", "server_tool_call_response"}
_REASONING = {"reasoning", "thinking", "redacted_thinking"}
_MEDIA = {"image", "image_url", "image-url", "input_image", "blob", "binary", "uri", "file", "input_file", "document"}
# Bedrock and Gemini name a block's type by its only key.
_KEYED_BLOCKS = {
    "toolUse": "tool_call",
    "functionCall": "tool_call",
    "function_call": "tool_call",
    "tool_call": "tool_call",
    "toolResult": "tool_result",
    "functionResponse": "tool_result",
    "function_response": "tool_result",
    "reasoningContent": "reasoning",
    "inlineData": "blob",
    "inline_data": "blob",
    "image": "image",
}
_LISTS = ("messages", "choices", "generations", "candidates", "contents", "output", "input", "prompt")
_SYSTEM_KEYS = ("system", "instructions", "system_instruction")


class Part(Struct, omit_defaults=True, gc=False):
    type: Literal["tool_call", "tool_result", "reasoning", "image", "file", "other"]
    id: str | None = None
    name: str | None = None
    arguments: Any = None
    error: str | None = None
    content: str | None = None
    url: str | None = None


class Message(Struct, gc=False):
    """A tool's result is always a message of its own, of role `tool`, whose first part names the call."""

    role: Role
    content: str
    parts: list[Part] = []
    span_id: str | None = None


def read_messages(sent: Any, role: Role, depth: int = 0) -> list[Message]:
    """The messages in a value of any known shape. `role` is for those that name none; unknown objects give none."""
    value = structured(sent)
    if isinstance(value, str):
        return [Message(role, value)] if value else []
    if depth > 6:
        return []
    if isinstance(value, dict):
        return _from_object(value, role, depth)
    messages: list[Message] = []
    for item in value if isinstance(value, list) else ():
        if not isinstance(item, dict):
            messages += read_messages(item, role, depth + 1)
        elif "parts" in item and (plain := _plain_text(item)):
            messages.append(plain)
        else:
            messages += _from_object(item, role, depth)
    return messages


def _plain_text(sent: dict[str, Any]) -> Message | None:
    """Most messages are one piece of text in the GenAI conventions' form, and need no closer look."""
    try:
        [part], role = sent["parts"], _ROLES[sent["role"]]
        is_plain = part["type"] == "text" and role != "tool" and len(sent) == 2 + ("finish_reason" in sent)
        return Message(role, text) if is_plain and type(text := part["content"]) is str and text else None
    except (KeyError, TypeError, ValueError):
        return None


def _from_object(sent: dict[str, Any], role: Role, depth: int) -> list[Message]:
    if "role" not in sent:
        for wrapper in ("message", "kwargs", "data"):
            if isinstance(inner := sent.get(wrapper), dict) and (wrapper == "message" or "content" in inner):
                return read_messages({"type": sent.get("type")} | inner, role, depth + 1)
        for key in _LISTS:
            if isinstance(sent.get(key), list | str) and sent.get("type") in (None, "LLMResult"):
                system = read_messages(_first(sent, *_SYSTEM_KEYS), "system", depth + 1)
                return (system if role == "user" else []) + read_messages(sent[key], role, depth + 1)
        if isinstance(inner := sent.get("content"), dict) and "parts" in inner:
            return read_messages(inner, role, depth + 1)
        kind = str(sent.get("type"))
        if kind in _CALLS or kind in _REASONING or kind in _RESULTS:
            return _from_message({"parts": [sent]}, "assistant") if kind != "function" else []
        if kind in _TEXTS or kind in _MEDIA or "text" in sent:
            return _from_message({"parts": [sent]}, role)
        if not sent.keys() & {"content", "parts", "tool_calls", "function_call"}:
            return []
    named = sent.get("role") or sent.get("type")
    return _from_message(sent, _ROLES.get(named.lower(), role) if isinstance(named, str) else role)


def _from_message(sent: dict[str, Any], role: Role) -> list[Message]:
    blocks = sent.get("parts") or sent.get("contents") or sent.get("content") or sent.get("blocks")
    if isinstance(blocks, str) and blocks.startswith("[{") and _are_blocks(inner := structured(blocks), role):
        blocks = inner
    if role == "tool" and not _are_blocks(blocks, role):
        return _tool_message(sent, blocks)
    message, results = Message(role, ""), []
    texts: list[str] = []
    for block in blocks if isinstance(blocks, list) else [blocks] if blocks else ():
        if not isinstance(block, dict):
            texts.append(as_text(block))
        elif isinstance(read := _read_block(block), str):
            texts.append(read)
        elif isinstance(read, Message):
            results.append(read)
        elif read:
            message.parts.append(read)
    message.content = "\n".join(texts)
    if role == "assistant":
        _add_assistant_fields(message, sent)
    elif role == "tool":
        if not results:
            return _tool_message(sent, message.content, message.parts)
        if message.content not in results[-1].content:
            results[-1].content += f"\n{message.content}"
        results[-1].parts += message.parts
        return results
    if not (message.content or message.parts):
        return results
    return [message, *results] if role == "assistant" else [*results, message]


def _add_assistant_fields(message: Message, sent: dict[str, Any]) -> None:
    if sent.get("role") == "tool-call":
        # smolagents repeats its calls as text: a heading line, then their repr.
        sent, message.content = {"tool_calls": message.content.partition("\n")[2]}, ""
    if calls := sent.get("tool_calls") or sent.get("function_call"):
        # Some libraries list a call both among the content and here.
        message.parts = [part for part in message.parts if part.type != "tool_call"]
        message.parts += [read_tool_call(call) for call in as_list(calls) or [calls] if isinstance(call, dict)]
    if thought := sent.get("reasoning_content"):
        message.parts.insert(0, Part("reasoning", content=as_text(thought)))


def _are_blocks(value: Any, role: Role) -> bool:
    """Whether this is a list of content blocks, and not a tool's own data that happens to be a list."""
    if not (isinstance(value, list) and value and isinstance(first := value[0], dict)):
        return False
    first = first.get("message_content", first)
    if not isinstance(first, dict):
        return False
    if "type" not in first:
        return len(first) == 1 and (next(iter(first)) in _KEYED_BLOCKS or "text" in first)
    kind = str(first["type"])
    return kind in _RESULTS or kind in _TEXTS or kind in _MEDIA or (role != "tool" and kind in _CALLS | _REASONING)


def _tool_message(sent: dict[str, Any], content: Any, media: list[Part] | None = None) -> list[Message]:
    call_id = as_name(_first(sent, "tool_call_id", "toolCallId", "call_id", "id"))
    if call_id is None and isinstance(content, dict) and content.keys() & {"function", "input_schema"}:
        return []  # Langfuse lists the tools on offer as messages.
    text = as_text(content)
    failed = sent.get("is_error") or sent.get("status") == "error"
    call = Part("tool_result", call_id, as_name(sent.get("name")), error=(text or "error") if failed else None)
    return [Message("tool", text, [call, *(media or ())])]


def _read_block(block: dict[str, Any]) -> str | Part | Message | None:
    block = as_dict(block.get("message_content")) or block
    kind = str(block.get("type") or "")
    for key in _KEYED_BLOCKS:
        if isinstance(block.get(key), dict) and kind not in _MEDIA:
            kind, block = _KEYED_BLOCKS[key], block[key]
            break
    if kind in _TEXTS or (not kind and "text" in block):
        return as_text(_first(block, "text", "content", "refusal")) or None
    if kind in _CALLS:
        # OpenInference puts the call's fields beside the block, and lists the call again on the message.
        return read_tool_call(block) if len(block) > 1 else None
    if kind in _RESULTS:
        return _tool_result(block)
    if kind in _REASONING:
        thought = _first(block, "content", "text", "thinking", "summary", "reasoningText")
        text = "\n".join(m.content for m in read_messages(thought, "assistant", depth=5))
        return Part("reasoning", content=text) if text else None
    if kind in _MEDIA:
        return _media(block, kind)
    return Part("other", name=kind[:200], content=as_text(block)) if kind else as_text(block)


def read_tool_call(sent: dict[str, Any]) -> Part:
    sent = as_dict(sent.get("tool_call")) or sent
    call = as_dict(sent.get("function")) or sent
    return Part(
        "tool_call",
        as_name(_first(sent, "call_id", "toolCallId", "toolUseId", "id")),
        as_name(_first(call, "name", "toolName")) or "unknown",
        _first(call, "arguments", "args", "input"),
    )


def _tool_result(block: dict[str, Any]) -> Message:
    result = _first(block, "response", "result", "output", "content")
    failed = block.get("is_error") or block.get("isError") or block.get("status") == "error"
    if isinstance(result, dict) and result.keys() == {"type", "value"}:
        failed, result = str(result["type"]).startswith("error"), result["value"]
    text, media = result_content(result)
    call = {
        "id": _first(block, "tool_use_id", "toolUseId", "toolCallId", "tool_call_id", "call_id", "id"),
        "name": _first(block, "name", "toolName"),
        "is_error": failed,
    }
    return _tool_message(call, text, media)[0]


def result_content(result: Any) -> tuple[str, list[Part]]:
    """A tool's result as text, with any images that its content blocks hold."""
    if type(result) is str or not _are_blocks(result, "tool"):
        return as_text(result), []
    read = [_read_block(block) if isinstance(block, dict) else as_text(block) for block in result]
    texts = [item if isinstance(item, str) else item.content for item in read if isinstance(item, str | Message)]
    return "\n".join(texts), [item for item in read if isinstance(item, Part)]


def _media(block: dict[str, Any], kind: str) -> Part:
    media_type, where = "", block
    for _ in range(4):
        if not isinstance(where, dict):
            break
        media_type = str(_first(where, "mime_type", "media_type", "mediaType", "mimeType") or media_type)
        where = _first(
            where, "url", "uri", "image_url", "image", "source", "file", "file_data", "data", "content", "bytes"
        )
    is_image = "image" in kind or block.get("modality") == "image" or media_type.startswith("image")
    url = where if isinstance(where, str) else ""
    if url and ":" not in url[:30]:
        url = f"data:{media_type or ('image/png' if is_image else 'application/octet-stream')};base64,{url}"
    is_image = is_image or url.startswith("data:image/")
    safe = url.startswith(("data:", "http://", "https://", FILE_MARK))
    return Part("image" if is_image else "file", name=as_name(block.get("filename")), url=url if safe else None)


def _first(sent: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := sent.get(key)) is not None:
            return value
    return None

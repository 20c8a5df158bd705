"""Between pydantic-ai's messages and plain ones: OpenTelemetry's GenAI form, ready for JSON."""

import base64
import json
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from pydantic_ai import (
    BinaryContent,
    FilePart,
    ModelMessage,
    ModelRequest,
    ModelRequestPart,
    ModelResponse,
    ModelResponsePart,
    SystemPromptPart,
    TextContent,
    TextPart,
    ThinkingPart,
    ToolCallPart,
    ToolReturnPart,
    UserContent,
    UserPromptPart,
)
from pydantic_core import to_jsonable_python

Plain = dict[str, Any]

# A provider takes its reasoning back only with the ids and signatures that it gave. A part keeps them as `origin`.
ORIGIN_FIELDS = ("provider_name", "id", "signature", "provider_details")


def from_plain(messages: Sequence[Mapping[str, Any]], instructions: str | None = None) -> list[ModelMessage]:
    """The instructions go on the last request."""
    result: list[ModelMessage] = []
    last_request: ModelRequest | None = None
    for from_model, group in groupby(messages, lambda message: message["role"] == "assistant"):
        if from_model:
            result += (response for message in group if (response := _response(message)).parts)
        elif parts := [part for message in group for part in _request_parts(message)]:
            result.append(last_request := ModelRequest(parts))
    if instructions:
        if last_request is None:
            result.insert(0, last_request := ModelRequest([]))
        last_request.instructions = instructions
    return result


def to_plain(messages: Sequence[ModelMessage]) -> list[Plain]:
    """The instructions are left out."""
    result: list[Plain] = []
    for message in messages:
        if isinstance(message, ModelResponse):
            result.append({"role": "assistant", "parts": list(_plain_response(message))})
        else:
            result += filter(None, map(_plain_request, message.parts))
    return result


def _request_parts(message: Mapping[str, Any]) -> Iterator[ModelRequestPart]:
    content: list[UserContent] = []
    for part in message["parts"]:
        if part["type"] == "tool_call_response":
            yield ToolReturnPart(part.get("name") or "tool", part.get("response"), part["id"])
        elif part["type"] == "blob":
            content.append(BinaryContent(base64.b64decode(part["content"]), media_type=part["mime_type"]))
        elif part["type"] == "text" and part["content"]:
            if message["role"] == "system":
                yield SystemPromptPart(part["content"])
            else:
                content.append(part["content"])
    if content:
        yield UserPromptPart(content[0] if len(content) == 1 and isinstance(content[0], str) else content)


def _response(message: Mapping[str, Any]) -> ModelResponse:
    parts: list[ModelResponsePart] = []
    provider = None
    for part in message["parts"]:
        origin = part.get("origin") or {}
        provider = origin.get("provider_name", provider)
        if part["type"] == "text" and part["content"]:
            parts.append(TextPart(part["content"], **origin))
        elif part["type"] == "tool_call":
            parts.append(ToolCallPart(part["name"], _arguments(part.get("arguments")), part["id"], **origin))
        elif part["type"] == "reasoning" and origin:
            parts.append(ThinkingPart(part["content"], **origin))
    return ModelResponse(parts, provider_name=provider)


def _arguments(value: object) -> str | dict[str, Any] | None:
    return value if value is None or isinstance(value, str | dict) else json.dumps(value)


def _plain_request(part: ModelRequestPart) -> Plain | None:
    if isinstance(part, SystemPromptPart):
        return {"role": "system", "parts": [_text(part.content)]}
    if isinstance(part, UserPromptPart):
        content = [part.content] if isinstance(part.content, str) else part.content
        return {"role": "user", "parts": list(filter(None, map(_plain_content, content)))}
    if isinstance(part, ToolReturnPart):
        value = to_jsonable_python(part.content, bytes_mode="base64", fallback=str)
        answer = {"type": "tool_call_response", "id": part.tool_call_id, "name": part.tool_name, "response": value}
        return {"role": "tool", "parts": [answer]}
    if part.part_kind == "retry-prompt":
        if part.tool_name is None:
            return {"role": "user", "parts": [_text(part.model_response())]}
        return _plain_request(ToolReturnPart(part.tool_name, part.model_response(), part.tool_call_id))
    return None


def _plain_content(item: UserContent) -> Plain | None:
    if isinstance(item, str | TextContent):
        return _text(item if isinstance(item, str) else item.content)
    if isinstance(item, BinaryContent):
        modality = "image" if item.is_image else "document"
        return {"type": "blob", "modality": modality, "mime_type": item.media_type, "content": item.base64}
    return None


def _plain_response(response: ModelResponse) -> Iterator[Plain]:
    reasoned = any(isinstance(part, ThinkingPart) for part in response.parts)
    for part in response.parts:
        plain: Plain | None
        if isinstance(part, TextPart):
            plain = _text(part.content)
        elif isinstance(part, ThinkingPart):
            plain = {"type": "reasoning", "content": part.content}
        elif isinstance(part, ToolCallPart):
            plain = {"type": "tool_call", "id": part.tool_call_id, "name": part.tool_name, "arguments": _parsed(part)}
        else:
            if isinstance(part, FilePart) and (plain := _plain_content(part.content)):
                yield plain
            continue
        if part.provider_name and (reasoned or (isinstance(part, ToolCallPart) and part.provider_details)):
            origin = {name: value for name in ORIGIN_FIELDS if (value := getattr(part, name, None))}
            plain["origin"] = to_jsonable_python(origin, fallback=str)
        yield plain


def _parsed(call: ToolCallPart) -> Any:
    """Arguments that are no JSON stay as the text that the model wrote."""
    if not isinstance(call.args, str) or not call.args.strip():
        return call.args if isinstance(call.args, dict) else {}
    try:
        return json.loads(call.args, parse_constant=str)
    except (ValueError, RecursionError):
        return call.args


def _text(content: str) -> Plain:
    return {"type": "text", "content": content}

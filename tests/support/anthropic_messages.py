"""Anthropic's Messages protocol, whole and streamed."""

import json

from tests.support.openai_chat import words

ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def tools(request):
    return [tool["name"] for tool in request.get("tools", [])]


def tool_results(request):
    blocks = (block for message in request["messages"] for block in _blocks(message["content"]))
    return [_text(block.get("content", "")) for block in blocks if block["type"] == "tool_result"]


def error(reply):
    return {"type": "error", "error": {"type": ERROR_TYPES.get(reply.status, "api_error"), "message": reply.text}}


def models(names):
    data = [{"type": "model", "id": name, "display_name": name, "created_at": "2025-09-29T00:00:00Z"} for name in names]
    return {"data": data, "has_more": False, "first_id": None, "last_id": None}


def response(request, reply, number):
    content = [{"type": "text", "text": reply.text}] if reply.text else []
    if reply.reasoning:
        content.insert(0, {"type": "thinking", "thinking": reply.reasoning, "signature": f"signed-{number}"})
    content += [
        {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": name, "input": given}
        for index, (name, given) in enumerate(reply.tool_calls)
    ]
    return {
        "id": f"msg_{number}",
        "type": "message",
        "role": "assistant",
        "model": request["model"],
        "content": content,
        "stop_reason": "max_tokens" if reply.truncated else "tool_use" if reply.tool_calls else "end_turn",
        "stop_sequence": None,
        "usage": {
            "input_tokens": reply.input_tokens - reply.cached_tokens,  # Anthropic counts the cached ones apart.
            "cache_read_input_tokens": reply.cached_tokens,
            "cache_creation_input_tokens": 0,
            "output_tokens": reply.output_tokens,
        },
    }


def stream(request, whole):
    for name, fields in _events(whole):
        yield f"event: {name}\ndata: {json.dumps({'type': name, **fields})}\n\n"


def _events(whole):
    opening = {**whole, "content": [], "stop_reason": None, "usage": {**whole["usage"], "output_tokens": 1}}
    yield "message_start", {"message": opening}
    yield "ping", {}
    for index, block in enumerate(whole["content"]):
        empty, deltas = _in_pieces(block)
        yield "content_block_start", {"index": index, "content_block": {**block, **empty}}
        for delta in deltas:
            yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    ending = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield "message_delta", {"delta": ending, "usage": {"output_tokens": whole["usage"]["output_tokens"]}}
    yield "message_stop", {}


def _in_pieces(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": word} for word in words(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": word} for word in words(block["thinking"])]
        signature = {"type": "signature_delta", "signature": block["signature"]}
        return {"thinking": "", "signature": ""}, [*deltas, signature]
    given = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": piece} for piece in words(given)]


def _blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _text(content):
    return "".join(block.get("text", "") for block in _blocks(content))

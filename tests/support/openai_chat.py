"""OpenAI's Chat Completions protocol, whole and streamed."""

import json
import re
import time

DATED_NAMES = {"gpt-5-mini": "gpt-5-mini-2025-08-07"}


def tools(request):
    return [tool["function"]["name"] for tool in request.get("tools", [])]


def tool_results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def error(reply):
    code = reply.error_code or ("rate_limit_exceeded" if reply.status == 429 else None)
    return {"error": {"message": reply.text, "type": "api_error", "param": None, "code": code}}


def models(names):
    return {
        "object": "list",
        "data": [{"id": name, "object": "model", "created": 0, "owned_by": "me"} for name in names],
    }


def arguments(given):
    return given if isinstance(given, str) else json.dumps(given)


def words(text):
    return re.findall(r"\s*\S+|\s+", text)


def response(request, reply, number):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.tool_calls:
        message["tool_calls"] = [
            {
                "id": f"call_{number}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": arguments(given)},
            }
            for index, (name, given) in enumerate(reply.tool_calls)
        ]
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    finish_reason = "length" if reply.truncated else "tool_calls" if reply.tool_calls else "stop"
    return {
        "id": f"chatcmpl-{number}",
        "object": "chat.completion",
        "created": int(time.time()),
        "model": DATED_NAMES.get(request["model"], request["model"]),
        "choices": [{"index": 0, "message": message, "finish_reason": finish_reason}],
        "usage": {
            "prompt_tokens": reply.input_tokens,
            "completion_tokens": reply.output_tokens,
            "total_tokens": reply.input_tokens + reply.output_tokens,
            "prompt_tokens_details": {"cached_tokens": reply.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
        },
    }


def stream(request, whole):
    def chunk(choices, usage=None):
        return (
            f"data: {json.dumps({**whole, 'object': 'chat.completion.chunk', 'choices': choices, 'usage': usage})}\n\n"
        )

    [choice] = whole["choices"]
    deltas = [{"role": "assistant"}]
    for kind in ("reasoning_content", "content"):
        deltas += [{kind: word} for word in words(choice["message"].get(kind) or "")]
    for index, call in enumerate(choice["message"].get("tool_calls", [])):
        deltas.append({"tool_calls": [{**call, "index": index, "function": {**call["function"], "arguments": ""}}]})
        pieces = words(call["function"]["arguments"])
        deltas += [{"tool_calls": [{"index": index, "function": {"arguments": piece}}]} for piece in pieces]
    for delta in deltas:
        yield chunk([{"index": 0, "delta": delta, "finish_reason": None}])
    yield chunk([{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}])
    if request.get("stream_options", {}).get("include_usage"):
        yield chunk([], whole["usage"])
    yield "data: [DONE]\n\n"

"""OpenAI's Responses protocol, whole and streamed."""

import json
import time

from tests.support import openai_chat

error = openai_chat.error


def tools(request):
    return [tool["name"] for tool in request.get("tools", []) if tool["type"] == "function"]


def tool_results(request):
    items = [] if isinstance(request["input"], str) else request["input"]
    return [item["output"] for item in items if item.get("type") == "function_call_output"]


def response(request, reply, number):
    output = [
        {
            "type": "function_call",
            "id": f"fc_{number}_{index}",
            "call_id": f"call_{number}_{index}",
            "name": name,
            "arguments": openai_chat.arguments(given),
            "status": "completed",
        }
        for index, (name, given) in enumerate(reply.tool_calls)
    ]
    if reply.text:
        content = [{"type": "output_text", "text": reply.text, "annotations": []}]
        output.insert(
            0,
            {"type": "message", "id": f"msg_{number}", "role": "assistant", "status": "completed", "content": content},
        )
    if reply.reasoning:
        summary = [{"type": "summary_text", "text": reply.reasoning}]
        output.insert(
            0, {"type": "reasoning", "id": f"rs_{number}", "summary": summary, "encrypted_content": f"signed-{number}"}
        )
    return {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": int(time.time()),
        "status": "incomplete" if reply.truncated else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if reply.truncated else None,
        "model": openai_chat.DATED_NAMES.get(request["model"], request["model"]),
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": request.get("tool_choice", "auto"),
        "tools": request.get("tools", []),
        "usage": {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": reply.cached_tokens, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        },
    }


def stream(request, whole):
    for number, (name, fields) in enumerate(_events(whole)):
        event = {"type": f"response.{name}", "sequence_number": number, **fields}
        yield f"event: {event['type']}\ndata: {json.dumps(event)}\n\n"


def _events(whole):
    opening = {"status": "in_progress", "incomplete_details": None, "output": [], "usage": None}
    yield "created", {"response": {**whole, **opening}}
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        empty = {"message": {"content": []}, "reasoning": {"summary": []}}.get(item["type"], {"arguments": ""})
        yield "output_item.added", {"output_index": index, "item": {**item, **empty, "status": "in_progress"}}
        if item["type"] == "message":
            [part] = item["content"]
            place["content_index"] = 0
            yield "content_part.added", {**place, "part": {**part, "text": ""}}
            for word in openai_chat.words(part["text"]):
                yield "output_text.delta", {**place, "delta": word, "logprobs": []}
            yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
            yield "content_part.done", {**place, "part": part}
        elif item["type"] == "reasoning":
            [part] = item["summary"]
            place["summary_index"] = 0
            yield "reasoning_summary_part.added", {**place, "part": {**part, "text": ""}}
            yield "reasoning_summary_text.delta", {**place, "delta": part["text"]}
            yield "reasoning_summary_part.done", {**place, "part": part}
        else:
            for piece in openai_chat.words(item["arguments"]):
                yield "function_call_arguments.delta", {**place, "delta": piece}
            yield "function_call_arguments.done", {**place, "name": item["name"], "arguments": item["arguments"]}
        yield "output_item.done", {"output_index": index, "item": item}
    yield whole["status"], {"response": whole}

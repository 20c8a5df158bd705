"""A model that answers at once, or after as many seconds as its name ends in: `python mock_model.py PORT`.

It calls the first tool on offer, and answers once it has the result. A browsing agent opens the address in
its prompt, and then thinks for an hour. Told to shop at an address, it takes 50 actions there instead.
"""

import asyncio
import json
import re
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

ANSWER = "The order has shipped."
SHOP_AT, ACTIONS = "Shop at ", 50


def shop(messages: list[dict[str, Any]], site: str) -> dict[str, str] | None:
    def ref(name: str) -> str:
        return str(re.findall(rf'{name}\\" .*?\[ref=(\w+)', messages[-1]["content"])[0])

    done = sum(message["role"] == "tool" for message in messages)
    steps: list[tuple[str, Callable[[], dict[str, Any]]]] = [
        ("navigate", lambda: {"url": f"{site}/shop.html?visit={done}"}),
        ("type", lambda: {"ref": ref("Search"), "text": "rope"}),
        ("click", lambda: {"ref": ref("Add")}),
        ("click", lambda: {"ref": ref("Next")}),
        ("scroll", lambda: {"delta_y": 400}),
    ]
    name, arguments = steps[done % len(steps)]
    return {"name": f"browser_{name}", "arguments": json.dumps(arguments())} if done < ACTIONS else None


async def complete(request: dict[str, Any]) -> tuple[str, str]:
    if seconds := float(request["model"].rpartition("-")[2]):
        await asyncio.sleep(seconds)
    is_browsing = any(tool["function"]["name"] == "browser_navigate" for tool in request.get("tools", ()))
    message: dict[str, Any] = {"role": "assistant", "content": ANSWER}
    if is_browsing and (prompt := request["messages"][0]["content"]).startswith(SHOP_AT):
        if action := shop(request["messages"], prompt.removeprefix(SHOP_AT)):
            call = {"index": 0, "id": f"call_{len(request['messages'])}", "type": "function", "function": action}
            message |= {"content": None, "tool_calls": [call]}
    elif is_browsing and len(request["messages"]) > 1:
        await asyncio.sleep(3600)
    elif request.get("tools") and request["messages"][-1]["role"] != "tool":
        function = {"name": request["tools"][0]["function"]["name"], "arguments": '{"order_id": "1"}'}
        if is_browsing:
            function = {
                "name": "browser_navigate",
                "arguments": json.dumps({"url": request["messages"][-1]["content"]}),
            }
        message |= {
            "content": None,
            "tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": function}],
        }
    choice = {"index": 0, "finish_reason": "tool_calls" if "tool_calls" in message else "stop"}
    usage = {"prompt_tokens": 12, "completion_tokens": 5, "total_tokens": 17}
    reply = {"id": "mock", "created": 1_800_000_000, "model": request["model"], "usage": usage}
    if request.get("stream"):
        reply |= {"object": "chat.completion.chunk", "choices": [choice | {"delta": message}]}
        return "text/event-stream", f"data: {json.dumps(reply)}\n\ndata: [DONE]\n\n"
    return "application/json", json.dumps(
        reply | {"object": "chat.completion", "choices": [choice | {"message": message}]}
    )


async def serve(
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
    note: Callable[[str, dict[str, Any] | None], None] = lambda *_: None,
) -> None:
    """`note` hears of each request, with no body for one that is refused."""
    with suppress(asyncio.IncompleteReadError, ConnectionError):
        while True:
            first, *lines = (await reader.readuntil(b"\r\n\r\n")).decode().strip().lower().split("\r\n")
            if not first.startswith("post /v1/chat/completions "):
                note(first.rpartition(" ")[0], None)
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                break
            length = int(dict(line.split(":", 1) for line in lines)["content-length"])
            note(first, request := json.loads(await reader.readexactly(length)))
            kind, body = await complete(request)
            writer.write(
                f"HTTP/1.1 200 OK\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
    writer.close()


async def main(port: int) -> None:
    await (await asyncio.start_server(serve, "127.0.0.1", port, backlog=1000)).serve_forever()


if __name__ == "__main__":
    asyncio.run(main(int(sys.argv[1])))

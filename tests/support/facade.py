"""The MCP server over plain JSON-RPC, through an HTTP client that carries a key."""

import json
from typing import NamedTuple


class Refusal(NamedTuple):
    """`code` is the JSON-RPC error's, or None for a tool result with isError."""

    code: int | None
    message: str


def rpc(http, method, /, **params):
    """The whole reply, with its `result` or its `error`."""
    reply = http.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
    assert reply.status_code == 200, reply.text
    return reply.json()


def list_tools(http):
    """By name."""
    return {tool["name"]: tool for tool in rpc(http, "tools/list")["result"]["tools"]}


def attempt(http, name, /, **arguments):
    return rpc(http, "tools/call", name=name, arguments=arguments)


def call(http, name, /, **arguments):
    reply = attempt(http, name, **arguments)
    assert reply.get("result", {}).get("isError") is False, json.dumps(reply)[:2000]
    return reply["result"]["structuredContent"]


def refusal(http, name, /, **arguments):
    reply = attempt(http, name, **arguments)
    if "error" in reply:
        return Refusal(reply["error"]["code"], reply["error"]["message"])
    assert reply["result"]["isError"], json.dumps(reply)[:2000]
    return Refusal(None, reply["result"]["structuredContent"]["error"])


def key_with(http, *scopes):
    """A new key of the same tenant, with its `id` and its `token`. With no scope named it has the default ones."""
    new = {"name": "mcp"} | ({"scopes": list(scopes)} if scopes else {})
    return http.post("/api/api_keys", json=new).raise_for_status().json()["api_key"]

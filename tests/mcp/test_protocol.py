import asyncio
import json
import logging

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from starlette.applications import Starlette
from starlette.routing import Mount
from werkzeug.middleware.dispatcher import DispatcherMiddleware

from pilothouse import LocalOnly
from tests.support.agents import new_agent
from tests.support.facade import call, key_with, list_tools, refusal, rpc
from tests.support.hosting import asgi_client, wsgi_client

PING = {"jsonrpc": "2.0", "id": 1, "method": "ping"}


def initialize(http, version):
    return rpc(http, "initialize", protocolVersion=version, capabilities={}, clientInfo={"name": "t", "version": "1"})


def test_the_handshake_and_the_methods(api):
    said = initialize(api, "2025-03-26")["result"]
    assert (said["protocolVersion"], said["serverInfo"]["name"]) == ("2025-03-26", "pilothouse")
    assert {"tools", "resources"} <= said["capabilities"].keys()
    assert rpc(api, "ping")["result"] == {}
    assert rpc(api, "prompts/list")["error"]["code"] == -32601
    assert rpc(api, "tools/call")["error"] == {"code": -32602, "message": "params.name: Field required."}
    noted = api.post("/mcp", json={"jsonrpc": "2.0", "method": "notifications/initialized"})
    assert (noted.status_code, noted.content) == (202, b"")
    for method in ("GET", "DELETE"):
        reply = api.request(method, "/mcp")
        assert (reply.status_code, reply.headers["allow"]) == (405, "POST")


def test_an_unknown_tool_is_told_the_nearest(api):
    new_agent(api, "Support")
    assert refusal(api, "run_suport") == (-32602, "Unknown tool. Did you mean run_support?")
    assert refusal(api, "\0").code == refusal(api, "run_\0").code == -32602


@pytest.mark.parametrize(
    ("body", "code"),
    [("{", -32700), ("[" * 9000, -32700), ('"\\ud800"', -32700), ("[]", -32600), ("{}", -32600), ('{"id": 1}', -32600)],
    ids=range(6),
)
def test_what_is_no_message(api, body, code):
    reply = api.post("/mcp", content=body, headers={"content-type": "application/json"})
    assert (reply.status_code, reply.json()["error"]["code"]) == (400, code)


def test_the_type_size_and_version_of_a_message(api):
    assert api.post("/mcp", content=json.dumps(PING)).status_code == 415
    for megabytes, status in ((7, 200), (9, 413)):
        assert api.post("/mcp", json=PING | {"params": {"x": "x" * (megabytes << 20)}}).status_code == status
    assert api.post("/mcp", json=PING, headers={"mcp-protocol-version": "1999-01-01"}).status_code == 400


@pytest.mark.parametrize("auth", [LocalOnly(), lambda request: "ada"], ids=["local", "signed in"])
def test_it_always_needs_a_key(hosted, auth):
    http = hosted(auth=auth)
    key = key_with(http)
    for headers in ({}, {"authorization": "Bearer the-hosts-own"}, {"authorization": "Bearer ph_unknown"}):
        reply = http.post("/mcp", json=PING, headers=headers)
        assert reply.status_code == 401
        assert reply.headers["www-authenticate"].startswith("Bearer ")
    signed = {"authorization": f"Bearer {key['token']}"}
    assert http.post("/mcp", json=PING, headers=signed).status_code == 200
    assert http.post("/mcp", json=PING, headers=signed | {"origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize("kind", ["asgi", "wsgi"])
def test_mounted_it_needs_no_lifespan_and_logs_nothing(new_console, kind, caplog):
    console = new_console(auth=lambda request: "ada")
    console.add_agent("Echo", lambda prompt: prompt.upper())
    if kind == "asgi":
        serving = asgi_client(Starlette(routes=[Mount("/ops/ai", console)]), "/ops/ai")
    else:
        serving = wsgi_client(DispatcherMiddleware(None, {"/ops/ai": console.wsgi}), "/ops/ai")
    with serving as http, caplog.at_level(logging.INFO):
        http.headers["authorization"] = f"Bearer {key_with(http)['token']}"
        assert call(http, "run_echo", message="hi")["output"] == "HI"
    assert [record for record in caplog.records if record.name.startswith(("mcp", "pilothouse.mcp"))] == []


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_official_client_in_both_eras_of_the_protocol(api, mode):
    new_agent(api, "Support")

    async def use():
        async with (
            httpx2.AsyncClient(headers={"authorization": f"Bearer {api.key}"}, trust_env=False, verify=False) as http,
            Client(streamable_http_client(f"{api.server.url}/mcp", http_client=http), mode=mode) as client,
        ):
            tools, card = await client.list_tools(), await client.read_resource("agent://support")
            failed = await client.call_tool("run_support", {})
            return client.protocol_version, [tool.name for tool in tools.tools], card, failed

    version, names, card, failed = asyncio.run(use())
    assert (version < "2026") == (mode == "legacy")
    assert names == list(list_tools(api))
    assert json.loads(card.contents[0].text)["stats"]["runs"] == 0
    assert failed.is_error

"""Adding, changing, testing and removing servers."""

import re
import sys

import pytest

from tests.support import spans
from tests.support.local_server import Answer
from tests.support.tools import MCP_SERVER, Site, add_server

TOOLS = ["find_order", "cancel_order", "about", "label.print"]


def test_a_server_is_added_tested_changed_and_removed(any_api, shop):
    api = any_api
    server = add_server(api, key="Shop", url=shop.url)
    assert (server["key"], server["tools"]) == ("shop", [])
    assert "status 401. Check its headers" in server["error"]
    assert api.post("/api/mcp_servers", json={"key": "shop", "url": shop.url}).status_code == 409
    server = api.patch("/api/mcp_servers/shop", json={"headers": shop.headers}).json()["server"]
    assert (server["tools"], server["error"], server["header_names"]) == (TOOLS, None, ["Authorization"])
    assert api.patch("/api/mcp_servers/shop", json={"name": "The shop"}).json()["server"]["name"] == "The shop"
    tested = api.post("/api/mcp_servers/shop/test").json()
    assert [(tool["name"], tool["read_only"]) for tool in tested["tools"][:2]] == [(TOOLS[0], True), (TOOLS[1], False)]
    api.patch("/api/mcp_servers/shop", json={"headers": {"authorization": None}})
    assert api.post("/api/mcp_servers/shop/test").json()["ok"] is False
    assert api.delete("/api/mcp_servers/shop").status_code == 204
    assert api.get("/api/mcp_servers/shop").status_code == 404


def test_values_are_never_shown_and_credentials_are_masked_in_traces(api, shop):
    in_url, unnamed = "made-up-url-key-5511", "Zx81kQ0-made-up-77"
    headers = shop.headers | {"X-Shop": unnamed, "X-Region": "northern"}
    server = add_server(api, key="shop", url=f"{shop.url}?api_key={in_url}&v=2", headers=headers)
    assert server["url"] == f"{shop.url}?api_key=[REDACTED]&v=2"
    assert api.patch("/api/mcp_servers/shop", json={"url": server["url"]}).json()["server"] == server
    assert "again" in api.patch("/api/mcp_servers/shop", json={"url": server["url"] + "1"}).json()["error"]
    shown = api.get("/api/mcp_servers").text + api.get("/api/mcp_servers/shop").text
    stored = b"".join(path.read_bytes() for path in api.server.data_dir.glob("*.db*")).decode("latin-1")
    assert "pilothouse_mcp_servers" in stored
    assert [value for value in (shop.token, in_url, unnamed, "northern") if value in shown + stored] == []
    trace = spans.stored(api, spans.simple(f"{shop.token} {in_url} {unnamed} northern"))
    assert spans.said(trace)[0] == ("user", "[REDACTED] [REDACTED] [REDACTED] northern")


def test_a_header_goes_only_to_the_host_that_it_was_saved_for(api, shop):
    with Site() as elsewhere, Site() as redirecting:
        add_server(api, key="shop", url=shop.url, headers=shop.headers)
        moved = api.patch("/api/mcp_servers/shop", json={"url": elsewhere.url})
        assert (moved.status_code, "Enter Authorization again" in moved.text) == (422, True)
        redirecting.pages["/"] = Answer(307, headers={"Location": elsewhere.url})
        assert "not followed" in add_server(api, key="moved", url=redirecting.url, headers=shop.headers)["error"]
        assert elsewhere.connections == []


def test_a_tenant_reaches_no_private_address(hosted):
    with Site() as site:
        http = hosted(auth=lambda _: "ann", tenant_resolver=lambda user: "red")
        assert "private address" in add_server(http, key="inner", url=site.url)["error"]
        assert site.connections == []


@pytest.mark.parametrize(
    "body",
    [
        {"key": "a"},
        {"key": "a/b", "url": "http://127.0.0.1"},
        {"key": "a", "url": "ftp://127.0.0.1"},
        {"key": "a", "url": "http://ann:swordfish-99@127.0.0.1"},
        {"key": "a", "url": "http://127.0.0.1", "command": "true"},
        {"key": "a", "url": "http://127.0.0.1", "headers": {"X-Key": "swordfish-99\r\nHost: b"}},
        {"key": "a", "url": "http://127.0.0.1", "headers": {"Bearer swordfish-99": ""}},
        {"key": "a", "command": "true", "env": {"KEY": "swordfish-99\x00"}},
    ],
)
def test_bad_input_is_refused_without_repeating_it(api, body):
    # No test server is named here, so nothing may be connected to: this key cannot save one.
    reader = api.post("/api/api_keys", json={"name": "reader", "scopes": ["traces:read"]}).json()["api_key"]["token"]
    reply = api.post("/api/mcp_servers", json=body, headers={"Authorization": f"Bearer {reader}"})
    assert (reply.status_code, "swordfish" in reply.text) == (422, False)


def test_a_command_needs_the_right_to_run_commands(api, operator, tmp_path):
    body = {"key": "quiet", "command": "true"}
    assert api.post("/api/mcp_servers", json=body).status_code == 403
    assert api.post("/api/mcp_servers/memory/launch").status_code == 403
    add_server(operator, **body)
    del operator.headers["Authorization"]
    assert operator.patch("/api/mcp_servers/quiet", json={"args": ["x"]}).status_code == 403
    assert operator.post("/api/mcp_servers/quiet/test").status_code == 403


def test_a_command_that_fails_says_why(operator):
    missing = add_server(operator, key="missing", command="no-such-program --flag")["error"]
    assert "could not be started: No such file or directory. Give the program alone" in missing
    code = "import os, sys; sys.exit('Bad key ' + os.environ['KEY'])"
    args = ["-c", code, "--password", "made-up-in-args"]
    server = add_server(operator, key="failing", command=sys.executable, args=args, env={"KEY": "made-up-key-3310"})
    assert server["error"].endswith("Its last output: Bad key [REDACTED]")
    assert server["args"] == [*args[:3], "[REDACTED]"]


def test_the_catalog_is_pinned_and_a_click_adds_a_server(operator, tmp_path, monkeypatch):
    for entry in operator.get("/api/mcp_servers").json()["catalog"]:
        assert entry["url"] or re.search(r"(@|==)\d+\.\d+\.\d+ ", " ".join([*entry["args"], ""]))
    assert operator.post("/api/mcp_servers/github/launch").json()["code"] == "credentials_required"
    assert operator.post("/api/mcp_servers/nothing/launch").status_code == 404
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "Install Node.js" in operator.post("/api/mcp_servers/filesystem/launch").json()["error"]
    # Stands in for the download.
    (tmp_path / "npx").write_text(f'#!/bin/sh\necho "$@" > "$3/args"\nexec {sys.executable} {MCP_SERVER}\n')
    (tmp_path / "npx").chmod(0o755)
    first, second = (operator.post("/api/mcp_servers/filesystem/launch") for _ in range(2))
    assert (first.status_code, first.json()["server"]["tools"], second.json()) == (201, TOOLS, first.json())
    (given,) = operator.console.platform.settings.data_dir.glob("mcp/*/filesystem/args")
    assert given.read_text().split() == first.json()["server"]["args"]

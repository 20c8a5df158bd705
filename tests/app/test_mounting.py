import json
import re
from urllib.parse import quote

import pytest
from fastapi import FastAPI
from flask import Flask, session
from starlette.middleware.sessions import SessionMiddleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse

from pilothouse import LocalOnly, flask_auth
from tests.support.hosting import asgi_client, wsgi_client
from tests.support.sample_trace import sample_trace


def in_fastapi(console, prefix):
    host = FastAPI()
    host.mount(prefix, console)
    return asgi_client(host)


def beside_asgi(console, prefix):
    return asgi_client(console.wrap_asgi(PlainTextResponse("the host", 404), prefix))


def beside_wsgi(console, prefix):
    return wsgi_client(console.wrap_wsgi(Flask("host"), prefix))


@pytest.mark.parametrize("mount", [in_fastapi, beside_asgi, beside_wsgi])
@pytest.mark.parametrize("prefix", ["/api", "/tools/café console/"])
def test_pages_assets_and_the_api_all_use_the_prefix(new_console, mount, prefix):
    base = quote(prefix.rstrip("/"))
    with mount(new_console(auth=LocalOnly()), prefix) as http:
        for path in ("", "/", "/traces/abc", "/settings/keys/"):
            page = http.get(base + path, follow_redirects=True)
            assert f'<base href="{base}/"' in page.text
        assets = re.findall(r'(?:src|href)="\./(assets/[^"]+)"', page.text)
        assert assets
        assert not re.findall(r'(?<!<base )(?:src|href)="/', page.text)
        for asset in assets:
            assert "immutable" in http.get(f"{base}/{asset}").raise_for_status().headers["cache-control"]
        assert http.get(f"{base}/api/console").json()["base_url"] == f"{http.base_url}{base}"
        assert http.get(f"{base}/openapi.json").json()["info"]["title"] == "Pilothouse"
        assert http.post(f"{base}/api/traces", json=sample_trace()).status_code == 202
        assert len(http.get(f"{base}/api/traces").json()["traces"]) == 1
        assert http.get(f"{base}-other/healthz").status_code == 404


@pytest.mark.parametrize("sent", ["", "/ops"], ids=["stripped", "kept"])
def test_a_path_in_the_public_url_is_the_prefix_whatever_the_proxy_does_with_it(hosted, sent):
    http = hosted(auth=lambda request: True, public_url="https://console.example/ops")
    assert '<base href="/ops/"' in http.get(f"{sent}/traces").text
    assert http.get(f"{sent}/api/console").json()["base_url"] == "https://console.example/ops"


def test_each_page_has_a_nonce_of_its_own_and_assets_are_compressed(api):
    pages = [api.get("/traces") for _ in range(2)]
    nonces = [re.search("'nonce-(.+?)'", page.headers["content-security-policy"])[1] for page in pages]
    assert nonces[0] != nonces[1]
    assert nonces[0] in pages[0].text
    script = re.search(r'src="\./(assets/[^"]+)"', pages[0].text)[1]
    packed, plain = api.get(script), api.get(script, headers={"Accept-Encoding": "identity"})
    assert (packed.headers["content-encoding"], packed.content) == ("gzip", plain.content)
    assert plain.headers["content-type"].startswith("text/javascript")


def test_under_wsgi_pages_poll_and_no_stream_holds_the_worker(new_console):
    with wsgi_client(new_console(auth=LocalOnly()).wsgi) as http:
        assert http.get("/api/console").json()["live"] == "poll"
        http.post("/api/api_keys", json={"name": "new"})
        assert '"type":"api_keys"' in http.get("/api/events", params={"after": 0}).text


def test_under_wsgi_a_chunked_body_arrives_whole(new_console):
    body = json.dumps(sample_trace(**{"llm.completion": "word " * 50_000})).encode()
    with wsgi_client(new_console(auth=LocalOnly()).wsgi) as http:
        chunks = (body[at : at + 1000] for at in range(0, len(body), 1000))
        assert http.post("/api/traces", content=chunks, headers={"Content-Type": "application/json"}).status_code == 202
        assert len(http.get("/api/traces").json()["traces"]) == 1


def fastapi_with_sessions(new_console):
    host = FastAPI()
    host.add_middleware(SessionMiddleware, secret_key="made-up")
    host.mount("/pilothouse", new_console(auth=lambda request: request.session.get("user")))

    @host.get("/in")
    def sign_in(request: Request):
        request.session["user"] = "someone"

    return asgi_client(host)


def flask_with_sessions(new_console):
    host = Flask("host")
    host.secret_key = "made-up"
    host.get("/in")(lambda: session.update(user="someone") or "")
    host.wsgi_app = new_console(auth=flask_auth(host, lambda: session.get("user"))).wrap_wsgi(host.wsgi_app)
    return wsgi_client(host)


@pytest.mark.parametrize("host", [fastapi_with_sessions, flask_with_sessions])
def test_the_hosts_session_signs_in(new_console, host):
    with host(new_console) as http:
        assert http.get("/pilothouse/api/console").status_code == 401
        http.get("/in").raise_for_status()
        info = http.get("/pilothouse/api/console").json()
        assert info["user"] == "someone"
        csrf = {"X-CSRF-Token": info["csrf_token"]}
        assert http.post("/pilothouse/api/api_keys", json={"name": "new"}).status_code == 403
        assert http.post("/pilothouse/api/api_keys", json={"name": "new"}, headers=csrf).status_code == 201


def test_traces_only_leaves_out_all_other_routes(hosted):
    http = hosted(auth=LocalOnly(), traces_only=True)
    assert http.get("/api/console").json()["traces_only"] is True
    assert http.post("/api/traces", json=sample_trace()).status_code == 202
    assert http.get("/api/metrics").status_code == 200
    assert http.get("/api/agents").status_code == 404
    assert "/api/agents" not in http.get("/openapi.json").json()["paths"]

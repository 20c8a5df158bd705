"""The gateway in each way that a console is served, and the Python client."""

import re
import subprocess
import sys

import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from websockets.exceptions import InvalidStatus

from pilothouse import BrowserAccess, LocalOnly, PilothouseError
from tests.handoff.operators import DASHBOARD, Browsing, closing_code, next_frame, next_message, refusal
from tests.support.agents import calling, connect, new_agent, run
from tests.support.hosting import asgi_client, wsgi_client
from tests.support.processes import REPOSITORY, clean_environment, free_port, wait_for


@pytest.mark.parametrize("database", [pytest.param("sqlite", marks=pytest.mark.slow), "postgres"])
def test_through_a_server_that_does_not_hold_the_browser(browse, new_tenant, serve, database):
    api = new_tenant(database)
    browsing = browse(api, "/colours")
    shared = {name: value for name, value in api.server.env.items() if name != "PILOTHOUSE_PORT"}
    second = serve(env=shared)
    with second.client(api.key) as elsewhere:
        operator = browsing.operator(by=elsewhere)
    assert operator.grant["control_url"].startswith(second.url)
    with operator.stream() as socket:
        before = next_frame(socket)
        operator.take_over().do("click", x=9, y=9)
        wait_for(lambda: next_frame(socket) != before)
        browsing.revoke(operator)
        assert closing_code(socket) == "ACCESS_REVOKED"
    assert refusal(operator.send("status")) == (401, "ACCESS_REVOKED")


def test_a_local_console_mounted_in_asgi_and_wsgi(new_console, site):
    console = new_console(auth=LocalOnly(), allow_private_hosts="127.0.0.1")
    with (
        asgi_client(Starlette(routes=[Mount("/ops", console)]), "/ops") as http,
        wsgi_client(console.wrap_wsgi(None, "/old"), "/old") as old,
        Browsing(http, f"{site.url}/colours") as browsing,
    ):
        operator = browsing.operator()
        with operator.stream(origin=DASHBOARD) as socket:
            assert next_message(socket)["type"] == "ready"
        assert operator.post({"tool": "status"}, headers={"Origin": DASHBOARD, "Cookie": "a=b"}).status_code == 200
        for header, code in (({"Host": "rebound.test"}, "host_not_allowed"), ({"Via": "proxy"}, "forwarded")):
            assert refusal(operator.post({"tool": "status"}, headers=header)) == (403, code)
        with pytest.raises(InvalidStatus, match="403"), operator.socket(additional_headers={"Via": "proxy"}):
            pass
        assert operator.http.get(f"{http.base_url}api/runs").status_code == 401

        poller = browsing.operator(by=old, max_fps=60)

        def poll(**body):
            return poller.http.post(poller.grant["frame_url"], json=body)

        assert (operator.grant["transport"], poller.grant["transport"]) == ("websocket", "polling")
        first = wait_for(lambda: (reply := poll()).status_code == 200 and reply)
        assert (first.headers["content-type"], first.content[:2]) == ("image/jpeg", b"\xff\xd8")
        wait_for(lambda: poll(after=int(poll().headers.get("x-frame", -1))).status_code == 204)
        poller.take_over().do("click", x=9, y=9)
        wait_for(lambda: poll(after=int(first.headers["x-frame"])).content not in (b"", first.content))


def test_the_examples(browse, api, monkeypatch):
    browsing = browse(api)
    monkeypatch.setenv("PILOTHOUSE_API_KEY", api.key)
    page = (REPOSITORY / "docs/handoff.md").read_text().replace("http://127.0.0.1:4318", api.server.url)
    issue, correct, watch, revoke = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    backend = {"agent_id": browsing.read()["agent_id"]}
    exec(issue, backend)
    browsing.cancel()
    browsing.run, operator = {"id": backend["run_id"]}, browsing.holding(backend["grant"])
    wait_for(lambda: operator.do("status")["title"] == "Customer")
    for example in (correct, watch, revoke):
        exec(example, backend)
    backend["access"].close()
    assert (backend["ready"]["type"], backend["jpeg"][:2]) == ("ready", b"\xff\xd8")
    assert refusal(operator.send("status")) == (401, "ACCESS_REVOKED")
    assert "Corrected by the embedded operator" in browsing.finish()


def test_the_client_raises_what_the_console_says(api, model):
    connect(api, model)
    model.script = calling(("ask_user", {"question": "Which?"}))
    run_id = run(api, new_agent(api, tools=["ask"]))["id"]

    def failure(url=api.server.url, key=api.key, **options):
        access = BrowserAccess(url, key)
        with pytest.raises(PilothouseError) as raised:
            access.issue(run_id, **options)
        access.close()
        return raised.value.status, raised.value.code

    assert failure(wait=0.3) == (409, "BROWSER_NOT_READY")
    assert failure(expires_in=5) == (400, "INVALID_EXPIRY")
    assert failure(allowed_origins=DASHBOARD) == (400, "INVALID_ORIGIN")
    assert failure(key=None) == (401, "unauthorized")
    assert failure(url=f"http://127.0.0.1:{free_port()}") == (503, "unreachable")


def test_the_client_imports_no_server(tmp_path):
    code = "import sys; from pilothouse import BrowserAccess; print({'fastapi', 'pydantic'} & {*sys.modules})"
    ran = subprocess.run([sys.executable, "-c", code], env=clean_environment(tmp_path), capture_output=True, check=True)
    assert ran.stdout.strip() == b"set()"

import stat

import pytest
from starlette.testclient import TestClient

from pilothouse import LocalOnly, PilothouseError
from tests.support.processes import Server

NO_TRACES = {"traces": []}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("local")).launch().wait_until_ready()
    yield server
    server.stop()


@pytest.fixture
def http(server):
    with server.client() as http:
        yield http


def test_a_program_needs_no_key_and_no_token(http):
    info = http.get("/api/console").json()
    assert (info["mode"], info["needs_key"], info["user"]) == ("local", False, None)
    assert http.post("/api/api_keys", json={"name": "script"}).status_code == 201
    assert http.post("/api/traces", json=NO_TRACES).status_code == 202


@pytest.mark.parametrize("host", ["localhost:4318", "LOCALHOST", "127.0.0.1", "[::1]:4318", "console.localhost"])
def test_names_of_this_machine_are_allowed(http, host):
    assert http.get("/api/console", headers={"Host": host}).status_code == 200


@pytest.mark.parametrize("host", ["site.example", "localhost.site.example", "127.0.0.1.site.example", "0.0.0.0", "["])
def test_other_host_names_are_refused(http, host):
    assert http.get("/api/console", headers={"Host": host}).json()["code"] == "host_not_allowed"
    assert http.get("/traces", headers={"Host": host}).status_code == 403
    assert http.post("/api/traces", json=NO_TRACES, headers={"Host": host}).status_code == 403


@pytest.mark.parametrize("origin", ["https://site.example", "null", "http://127.0.0.1:1"])
def test_other_origins_are_refused_even_with_the_csrf_token(http, origin):
    headers = {"Origin": origin, "X-CSRF-Token": http.get("/api/console").json()["csrf_token"]}
    assert http.get("/api/console", headers=headers).json()["code"] == "origin_not_allowed"
    assert http.post("/api/api_keys", json={"name": "x"}, headers=headers).status_code == 403
    assert http.post("/api/traces", json=NO_TRACES, headers=headers).status_code == 403


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP", "Via"])
def test_forwarded_requests_are_refused(http, header):
    reply = http.get("/api/console", headers={header: "127.0.0.1"})
    assert (reply.status_code, reply.json()["code"]) == (403, "forwarded")


def test_a_mounted_local_console_refuses_other_machines(new_console):
    console = new_console(auth=LocalOnly())
    reply = TestClient(console, "http://localhost", client=("192.0.2.7", 50000)).get("/api/console")
    assert (reply.status_code, reply.json()["code"]) == (403, "not_local")


def test_a_browser_write_needs_the_csrf_token(http, server):
    token = http.get("/api/console").json()["csrf_token"]
    for browser in ({"Origin": server.url}, {"Cookie": "any=thing"}):
        for sent, status in [({}, 403), ({"X-CSRF-Token": "wrong"}, 403), ({"X-CSRF-Token": token}, 201)]:
            assert http.post("/api/api_keys", json={"name": "x"}, headers=browser | sent).status_code == status


def test_a_key_that_is_sent_is_held_to_its_scopes(http, server):
    key = http.post("/api/api_keys", json={"name": "ingest", "scopes": ["traces:write"]}).json()["api_key"]["token"]
    with server.client(key) as exporter:
        assert exporter.post("/api/traces", json=NO_TRACES).status_code == 202
        assert exporter.get("/api/traces").json()["code"] == "missing_scope"
    for wrong in ("ph_" + "1" * 32, "something-else"):
        assert http.get("/api/traces", headers={"Authorization": f"Bearer {wrong}"}).status_code == 401


def test_only_the_operator_token_gives_run_commands(http, server):
    token = (server.data_dir / "operator_token").read_text().strip()
    with server.client(token) as operator:
        assert "run_commands" in operator.get("/api/console").json()["permissions"]
        key = operator.post("/api/api_keys", json={"name": "x"}).json()["api_key"]["token"]
    for headers in ({}, {"Authorization": f"Bearer {key}"}):
        assert "run_commands" not in http.get("/api/console", headers=headers).json()["permissions"]


def test_the_printed_link_turns_the_token_into_a_cookie(http, server):
    [link] = [word for word in server.output.split() if "token=" in word]
    assert http.get("/api/operator", params={"token": "wrong"}).status_code == 401
    reply = http.get(link)
    assert (reply.status_code, reply.headers["location"]) == (303, "/")
    assert "HttpOnly" in reply.headers["set-cookie"]
    assert link.partition("token=")[2] not in reply.headers["set-cookie"]
    assert "run_commands" in http.get("/api/console").json()["permissions"]


def test_the_operator_token_can_be_set(hosted):
    http = hosted(auth=LocalOnly(), operator_token="chosen-by-hand")
    reply = http.get("/api/console", headers={"Authorization": "Bearer chosen-by-hand"})
    assert "run_commands" in reply.json()["permissions"]


def test_the_data_folder_is_private(server):
    assert stat.S_IMODE(server.data_dir.stat().st_mode) == 0o700
    for name in ("secret_key", "operator_token"):
        assert stat.S_IMODE((server.data_dir / name).stat().st_mode) == 0o600


def test_an_ingest_key_closes_ingest_and_opens_nothing_else(hosted):
    http = hosted(auth=LocalOnly(), ingest_api_key="made-up-ingest-key")
    with_key = {"Authorization": "Bearer made-up-ingest-key"}
    assert http.get("/api/console").json()["needs_key"] is True
    assert http.post("/api/traces", json=NO_TRACES).status_code == 401
    assert http.post("/api/traces", json=NO_TRACES, headers=with_key).status_code == 202
    assert http.get("/api/traces", headers=with_key).status_code == 403
    assert http.delete("/api/traces", params={"all": True}, headers=with_key).status_code == 403
    assert http.get("/api/traces").status_code == 200


@pytest.mark.parametrize("shared", [{"public_url": "https://console.example"}, {"multi_tenant": True}])
def test_local_only_is_refused_for_a_console_that_is_shared(new_console, shared):
    with pytest.raises(PilothouseError, match="LocalOnly"):
        new_console(auth=LocalOnly(), **shared)

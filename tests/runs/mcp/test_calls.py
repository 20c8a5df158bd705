"""Runs that call a real server's tools."""

import socket
import subprocess
import sys
from itertools import repeat

import psutil
import pytest

from pilothouse.runs.mcp import connection, pool
from tests.support.agents import agent_named, connect, new_agent, run, settled
from tests.support.local_server import Answer
from tests.support.model_server import Reply, in_turn
from tests.support.processes import clean_environment, wait_for
from tests.support.tools import Site, add_server, call, call_all, http_mcp_server, is_running, journal, stdio_server


def test_results_errors_and_images_over_http(api, model, shop):
    connect(api, model)
    add_server(api, key="shop", url=shop.url, headers=shop.headers)
    agent = new_agent(api, mcp_servers=["shop"])
    assert call(api, model, agent, "find_order", order_id=7) == {"id": 7, "status": "shipped"}
    assert "There is no such order" in call(api, model, agent, "find_order", order_id=-1)["error"]
    label = model.prompts[0].tools[-1]
    assert label.startswith("mcp__shop__label_print_")
    assert call(api, model, agent, label) == "Here it is."
    assert "data:image/png;base64," in str(model.prompts[-1].body)
    assert "larger than 16 MB" in call(api, model, agent, label, size=17_000_000)["error"]
    rows = wait_for(lambda: [row for row in api.get("/api/tools").json()["tools"] if row["traced_calls"] == 2][1:])
    assert [(row["base_name"], row["mcp_server"], row["calls"], row["errors"]) for row in rows] == [
        ("label.print", "shop", 2, 1)
    ]


def test_only_the_chosen_tools_are_offered_and_a_rename_lifts_no_approval(api, model, shop):
    connect(api, model)
    for key in ("north", "south"):
        add_server(api, key=key, url=shop.url, headers=shop.headers)
    servers = [{"key": "north", "tools": ["cancel_order", "about"]}, {"key": "south", "tools": ["cancel_order"]}]
    agent = new_agent(api, mcp_servers=servers, approval_required_tools=["cancel_order"])
    model.script = in_turn(Reply(tool_calls=[("mcp__south__cancel_order", {"order_id": 41})]), Reply("Done."))
    paused = run(api, agent)
    assert model.prompts[0].tools == ["mcp__north__cancel_order", "about", "mcp__south__cancel_order"]
    assert (paused["status"], journal(shop.folder).count(41)) == ("awaiting_input", 0)
    (request,) = api.get("/api/input_requests").json()["input_requests"]
    api.post(f"/api/input_requests/{request['id']}/answer").raise_for_status()
    assert (settled(api, paused)["status"], journal(shop.folder).count(41)) == ("complete", 1)


def test_an_approval_names_a_tool_that_a_server_has_listed(api, shop):
    def refusal(approval, *servers):
        agent = {"name": "Desk", "mcp_servers": list(servers), "approval_required_tools": [approval]}
        return api.post("/api/agents", json={"agent": agent}).json().get("error")

    assert "shop has not listed its tools" in refusal("cancel_order", "shop")
    assert refusal("cancel_order", {"key": "shop", "tools": ["cancel_order"]}) is None
    add_server(api, key="shop", url=shop.url, headers=shop.headers)
    assert (refusal("cancel_order", "shop"), refusal("label.print", "shop")) == (None, None)
    assert "no tool named cancel_ordr" in refusal("cancel_ordr", "shop")


def test_a_misspelt_approval_in_code_fails_the_run_before_the_model_is_asked(operator, model, shop):
    add_server(operator, key="shop", url=shop.url, headers=shop.headers)
    for name, approval in {"Lax": "cancel_ordr", "Strict": "label.print"}.items():
        operator.console.add_agent(name, model="small", mcp_servers=["shop"], approval_required_tools=[approval])
    assert "for cancel_ordr, which is no tool" in run(operator, agent_named(operator, "Lax"))["error"]
    assert model.prompts == []
    model.script = lambda prompt: Reply(tool_calls=[(prompt.tools[-1], {})])
    assert run(operator, agent_named(operator, "Strict"))["status"] == "awaiting_input"


def test_a_child_is_reused_sees_little_and_goes_when_changed_or_idle(operator, model, tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_ADMIN_PASSWORD", "made-up")
    add_server(operator, **stdio_server(tmp_path, REGION="north"))
    agent = new_agent(operator, mcp_servers=["shop"])
    first = call(operator, model, agent, "about", start_helper=True)
    basics = {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER", "LC_CTYPE"}
    assert first["env"].keys() - basics == {"JOURNAL", "REGION"}
    assert call(operator, model, agent, "about")["pid"] == first["pid"]
    operator.patch("/api/mcp_servers/shop", json={"env": {"REGION": "south"}}).raise_for_status()
    wait_for(lambda: not is_running(first["pid"]) and not is_running(first["helper"]))
    monkeypatch.setattr(connection, "IDLE_SECONDS", 0.5)
    second = call(operator, model, agent, "about")
    assert second["env"]["REGION"] == "south"
    wait_for(lambda: not is_running(second["pid"]))


def test_a_child_that_hangs_or_dies_gets_each_call_once(operator, model, tmp_path):
    add_server(operator, **stdio_server(tmp_path))
    agent = new_agent(operator, mcp_servers=["shop"])
    calls = [("cancel_order", {"order_id": number, "then": then}) for number, then in enumerate(["hang", "die"])]
    hung, died = call_all(operator, model, agent, *calls)
    assert hung["tool_error"]
    assert "not known whether this call ran" in died["tool_error"]
    restarted = call(operator, model, agent, "about")["pid"]
    assert journal(tmp_path) == [0, 1]
    operator.console.close()
    assert not is_running(restarted)


@pytest.mark.parametrize("sessions", ["", pytest.param("yes", marks=pytest.mark.slow)])
def test_an_http_server_that_dies_fails_runs_until_it_is_back(api, model, tmp_path, sessions):
    connect(api, model)
    with http_mcp_server(tmp_path, SESSIONS=sessions) as server:
        add_server(api, key="shop", url=server.url)
        agent = new_agent(api, mcp_servers=["shop"])
        assert "not known whether" in call(api, model, agent, "cancel_order", order_id=1, then="die")["error"]
        server.stop()
        failed = run(api, agent)
        assert failed["status"] == "failed"
        assert "The MCP server shop is not available. No connection could be made" in str(failed)
        assert api.get("/api/mcp_servers/shop").json()["server"]["error"]
        server.start(SESSIONS=sessions)
        assert call(api, model, agent, "cancel_order", order_id=2) == "Cancelled 2."
        assert api.get("/api/mcp_servers/shop").json()["server"]["error"] is None
        if sessions:
            server.stop()
            server.start(SESSIONS=sessions)
            assert call(api, model, agent, "find_order", order_id=2)["id"] == 2
    assert journal(tmp_path) == [1, 2]


def test_silent_endless_and_missing_servers_fail_in_time(operator, tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "STDIO_SECONDS", 0.3)
    with Site() as site, socket.create_server(("127.0.0.1", 0)) as silent:
        site.pages["/"] = Answer(200, repeat(b" " * 1_000_000), {"Content-Type": "application/json"})
        assert "larger than 16 MB" in add_server(operator, key="endless", url=site.url)["error"]
        monkeypatch.setattr(pool, "HTTP_SECONDS", 0.3)
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        assert "did not answer within 0.3 seconds" in add_server(operator, key="silent", url=url)["error"]
    script = f"echo $$ > {tmp_path}/pid; exec sleep 600"
    assert "did not answer" in add_server(operator, key="deaf", command="sh", args=["-c", script])["error"]
    wait_for(lambda: not is_running(int((tmp_path / "pid").read_text())))
    assert "Add it under MCP Services" in str(run(operator, new_agent(operator, mcp_servers=["gone"])))


@pytest.mark.slow
def test_no_child_outlives_a_killed_console(serve, tmp_path):
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": "made-up-operator-token-4471"})
    body = stdio_server(tmp_path)
    # What is left once the server has seen its input close ignores that, and a polite signal too.
    script = f"trap '' TERM; {sys.executable} {body['args'][0]}; sleep 600"
    with server.client("made-up-operator-token-4471") as http:
        assert add_server(http, **body | {"command": "sh", "args": ["-c", script]})["error"] is None
    (keeper,) = [child for child in psutil.Process(server.process.pid).children() if "keeper" in str(child.cmdline())]
    family = [keeper, *keeper.children(recursive=True)]
    server.kill()
    assert len(family) == 3
    wait_for(lambda: not any(is_running(member.pid) for member in family))


@pytest.mark.slow
def test_the_client_s_own_spans_make_no_stray_traces(shop, tmp_path):
    script = f"""
from pilothouse import LocalOnly, Pilothouse
from starlette.testclient import TestClient
console = Pilothouse(auth=LocalOnly(), data_dir="data")
instrumentation = console.instrument()
http = TestClient(console, base_url="http://127.0.0.1", client=("127.0.0.1", 1))
print(http.post("/api/mcp_servers", json={{"key": "shop", "url": "{shop.url}", "headers": {shop.headers}}}).json())
instrumentation.shutdown()
print(http.get("/api/traces").json()["traces"])
console.close()
"""
    env = clean_environment(tmp_path)
    ran = subprocess.run([sys.executable, "-c", script], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert ("find_order" in ran.stdout, ran.stdout.splitlines()[-1:]) == (True, ["[]"]), ran.stderr


def test_a_call_that_lost_its_connection_is_made_again_only_if_a_person_approves(operator, model, tmp_path):
    add_server(operator, **stdio_server(tmp_path))
    cancel = Reply(tool_calls=[("cancel_order", {"order_id": 7, "then": "die"})])
    model.script = in_turn(cancel, cancel, Reply("Done."))
    paused = run(operator, new_agent(operator, mcp_servers=["shop"]))
    assert (paused["status"], journal(tmp_path)) == ("awaiting_input", [7])
    assert "may have taken effect" in paused["input_requests"][0]["prompt"]


@pytest.mark.slow
def test_a_servers_tool_does_not_take_the_name_of_one_of_the_browsers(operator, model, tmp_path):
    add_server(operator, **stdio_server(tmp_path, ALSO_SERVES="browser_click"))
    agent = new_agent(operator, mcp_servers=["shop"])
    assert call(operator, model, agent, "mcp__shop__browser_click") == "From the server."

"""Each app in examples/, run as its docstring says."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.host_app import EXAMPLES, INGEST_KEY, PASSWORD
from tests.support.model_server import ANSWER, Reply, in_turn
from tests.support.processes import REPOSITORY, wait_for


def assert_closed(host):
    assert host.http.get("/pilothouse/api/traces").status_code == 401
    assert host.http.get("/pilothouse/console/traces").status_code in (302, 401)
    assert host.http.post("/pilothouse/v1/traces", json={}).status_code == 401


def assert_shows_its_own_run(host):
    assert host.ask() == ANSWER
    [trace] = wait_for(lambda: host.traces(agent="Support"))
    assert (trace["service"], trace["llm_calls"], trace["output_preview"]) == ("shop", 2, ANSWER)

    page = host.http.get("/pilothouse/console", follow_redirects=True)
    links = re.findall(r'(?:href|action)="(/[^"]*)"', page.text)
    assert f"/pilothouse/console/traces/{trace['trace_id']}" in links
    assert all(link.startswith("/pilothouse/") for link in links)
    assert ANSWER in host.http.get(f"/pilothouse/console/traces/{trace['trace_id']}").text


def assert_refunds_once_approved(host, model):
    """Within the signed-in clerk's own orders."""
    model.script = in_turn(
        Reply(tool_calls=[("find_orders", {}), ("get_order", {"id": 1043})]),
        Reply(tool_calls=[("refund", {"order_id": 1042})]),
        Reply(tool_calls=[("count_orders", {"filters": {"status": "refunded"}})]),
        Reply("Refunded."),
    )
    http, api = host.http, "/pilothouse/api"
    http.headers["X-CSRF-Token"] = http.get(f"{api}/console").json()["csrf_token"]
    [agent] = http.get(f"{api}/agents", params={"q": "Order Desk"}).json()["agents"]
    run = http.post(f"{api}/agents/{agent['id']}/test", json={"prompt": "Refund 1042"}).raise_for_status().json()["run"]
    [request] = run["input_requests"]

    http.post(f"{api}/input_requests/{request['id']}/answer").raise_for_status()

    page = wait_for(lambda: (now := http.get(f"{api}/runs/{run['id']}").json())["run"]["completed_at"] and now)
    results = {each["tool_name"]: each["tool_error"] or each["tool_result"] for each in page["messages"]}
    assert results["find_orders"]["results"] == [{"id": 1042, "status": "shipped", "total": 59}]
    assert "not found" in results["get_order"]
    assert (results["refund"], results["count_orders"]) == ({"refunded": 1042}, {"count": 1})


def test_fastapi(host, model):
    host.serve("uvicorn", "fastapi_app:app")
    assert_closed(host)
    assert host.http.get("/pilothouse/").headers["WWW-Authenticate"].startswith("Basic")
    host.http.auth = ("staff", "wrong")
    assert_closed(host)
    host.http.auth = ("staff", PASSWORD)
    assert_shows_its_own_run(host)

    # FastAPI traces every request, those to the console too. A later run shows that earlier spans have been stored.
    host.ask()
    wait_for(lambda: len(host.traces(agent="Support")) == 2)
    stored = host.http.get("/pilothouse/api/traces").json()["traces"]
    assert [trace["name"] for trace in stored] == ["POST /ask", "POST /ask"]
    assert_refunds_once_approved(host, model)


def test_the_schema_tools_page_shows_the_fastapi_example():
    declaration = re.search(r"order_tools = .*?\n\)", (REPOSITORY / "docs/schema-tools.md").read_text(), re.DOTALL)
    assert declaration[0] in (EXAMPLES / "fastapi_app.py").read_text()


@pytest.mark.parametrize(
    "server", [("uvicorn", "django_app:asgi"), pytest.param(("gunicorn", "django_app:wsgi"), marks=pytest.mark.slow)]
)
def test_django(server, host, model):
    users = (
        "import django_app; from django.core.management import call_command; call_command('migrate');"
        "from django.contrib.auth.models import User;"
        f"User.objects.create_user('staff', password='{PASSWORD}', is_staff=True);"
        f"User.objects.create_user('customer', password='{PASSWORD}')"
    )
    host.python("-c", users)
    host.serve(*server)
    assert_closed(host)
    assert host.sign_in("customer").status_code == 302
    assert_closed(host)
    assert host.sign_in().headers["Location"] == "/pilothouse/"
    assert_shows_its_own_run(host)
    assert_refunds_once_approved(host, model)


@pytest.mark.slow
def test_flask_with_one_sync_worker(host, model):
    host.serve("gunicorn", "flask_app:app")
    assert host.sign_in(password="wrong").status_code == 200
    assert_closed(host)
    host.sign_in()
    assert_shows_its_own_run(host)
    assert host.http.get("/pilothouse/api/console").json()["live"] == "poll"
    assert_refunds_once_approved(host, model)


@pytest.mark.slow
def test_flask_preloaded_into_two_workers_loses_no_run(host):
    host.serve(
        "gunicorn", "--preload", "--workers=2", "--access-logfile=-", "--access-logformat=%(p)s %(U)s", "flask_app:app"
    )
    host.sign_in()
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(host.ask, [f"Question {number}" for number in range(12)])) == {ANSWER}

    assert len(set(wait_for(lambda: re.findall(r"<(\d+)> /ask", host.output)))) == 2
    wait_for(lambda: len(host.traces()) == 12)
    for _ in range(6):
        assert host.http.get("/pilothouse/api/metrics").json()["totals"]["requests"] == 12


def test_a_remote_script_reports_to_the_traces_only_sink(host):
    host.serve("uvicorn", "traces_only:app")
    assert_closed(host)
    console = {"PILOTHOUSE_URL": f"{host.url}/pilothouse", "PILOTHOUSE_API_KEY": INGEST_KEY, "AGENT_MODEL": "test"}
    host.python(EXAMPLES / "remote.py", "I paid with 4111 1111 1111 1111", **console)

    host.http.auth = ("staff", PASSWORD)
    [trace] = host.traces()
    assert (trace["service"], trace["input_preview"]) == ("support-script", "I paid with [REDACTED]")
    assert host.http.get("/pilothouse/api/agents").status_code == 404


def test_no_example_is_open_to_whoever_reaches_it():
    assert [example.name for example in EXAMPLES.glob("*.py") if "LocalOnly" in example.read_text()] == []

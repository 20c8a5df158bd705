"""Each app in examples/, run as its docstring says."""

import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.hosts.host_app import EXAMPLES, INGEST_KEY, PASSWORD
from tests.support.model_server import ANSWER
from tests.support.processes import wait_for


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


def test_fastapi(host):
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


@pytest.mark.parametrize(
    "server", [("uvicorn", "django_app:asgi"), pytest.param(("gunicorn", "django_app:wsgi"), marks=pytest.mark.slow)]
)
def test_django(server, host):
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


@pytest.mark.slow
def test_flask_with_one_sync_worker(host):
    host.serve("gunicorn", "flask_app:app")
    assert host.sign_in(password="wrong").status_code == 200
    assert_closed(host)
    host.sign_in()
    assert_shows_its_own_run(host)
    assert host.http.get("/pilothouse/api/console").json()["live"] == "poll"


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

"""The examples in docs/connect.md and docs/mounting.md, run as they stand."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.model_server import ANSWER
from tests.support.processes import REPOSITORY, wait_for

DEFAULT_URL = "http://127.0.0.1:4318"
APPS = {
    "fastapi": (
        """
from fastapi import FastAPI, Request
from starlette.middleware.sessions import SessionMiddleware
app = FastAPI()
app.add_middleware(SessionMiddleware, secret_key="made-up")
@app.get("/sign-in")
def sign_in(request: Request):
    request.session["staff_user"] = "staff"
""",
        ("uvicorn", "shop:app"),
    ),
    "django": (
        """
import django
from django.conf import settings
from django.core.management import call_command
from django.http import HttpResponse
from django.urls import path
settings.configure(
    SECRET_KEY="made-up", ALLOWED_HOSTS=["127.0.0.1"], ROOT_URLCONF=__name__,
    DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.sqlite3"}},
    INSTALLED_APPS=["django.contrib.auth", "django.contrib.contenttypes", "django.contrib.sessions"],
    MIDDLEWARE=["django.contrib.sessions.middleware.SessionMiddleware"],
)
django.setup()
call_command("migrate")
def sign_in(request):
    from django.contrib.auth import login, models
    login(request, models.User.objects.create(username="staff", is_staff=True))
    return HttpResponse()
urlpatterns = [path("sign-in", sign_in)]
""",
        ("gunicorn", "shop:application"),
    ),
    "flask": (
        """
import flask
app = flask.Flask(__name__)
app.secret_key = "made-up"
@app.get("/sign-in")
def sign_in():
    flask.session["staff_user"] = "staff"
    return ""
""",
        ("gunicorn", "shop:app"),
    ),
}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (REPOSITORY / "docs" / page).read_text(), re.DOTALL)


def test_the_variables_connect_an_agent(api, model, bare_environment):
    agent = Path(__file__).with_name("agents") / "with_openai.py"
    script = "".join(blocks("connect.md", "sh")).replace(DEFAULT_URL, api.server.url) + '"$0" "$1" openinference'
    env = bare_environment | model.environment | {"PILOTHOUSE_API_KEY": api.key}
    subprocess.run(["sh", "-c", script, sys.executable, agent], env=env, check=True, timeout=120)

    [trace] = api.get("/api/traces").json()["traces"]
    assert (trace["service"], trace["environment"], trace["release"]) == ("shop", "staging", "1.4.0")


@pytest.mark.parametrize("code", blocks("connect.md", "python"), ids=["pydantic-ai", "openinference"])
def test_instrument_connects_an_agent(code, api, host):
    host.python("-c", code.replace(f'"{DEFAULT_URL}"', f"{api.server.url!r}, {api.key!r}"))

    [trace] = api.get("/api/traces").json()["traces"]
    assert (trace["service"], trace["output_preview"]) == ("shop", ANSWER)
    assert "4111111111111111" not in api.get(f"/api/traces/{trace['trace_id']}").text


@pytest.mark.parametrize(("framework", "code"), list(zip(APPS, blocks("mounting.md", "python"), strict=True)), ids=APPS)
def test_mounting(framework, code, host):
    app, server = APPS[framework]
    one_span = "\nfrom opentelemetry import trace\ntrace.get_tracer('shop').start_span('started').end()\n"
    (host.folder / "shop.py").write_text(app + code + one_span)
    host.serve(*server)

    assert host.http.get("/pilothouse/console/traces").headers["Location"] == "/sign-in"
    host.http.get("/sign-in").raise_for_status()
    wait_for(lambda: "started" in [trace["name"] for trace in host.traces()])

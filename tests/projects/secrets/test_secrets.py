import base64
import shutil
import subprocess
import sys
from urllib.parse import quote

import pytest

from pilothouse.projects.models import Project
from tests.support import code
from tests.support.agents import connect
from tests.support.processes import clean_environment
from tests.support.projects import boot_project, path_of, try_boot
from tests.support.sandboxes import workspace_of
from tests.support.setup import KEY, needy_project, put_secrets, secrets_of

LENT = {"name": "OPENAI_API_KEY", "source": "organization_key", "consent": True}
REFUSED_NAMES = """
PORT DATABASE_URL READ_DATABASE_URL database_url PILOTHOUSE_SANDBOX_MANIFEST PILOTHOUSE_DATA_DIR PATH HOME PYTHON
PYTHONPATH PYTHONSTARTUP UV_INDEX UV_INDEX_OURS_PASSWORD PIP_INDEX_URL LD_PRELOAD DYLD_LIBRARY_PATH GIT_SSH_COMMAND
NODE_OPTIONS BASH_ENV VIRTUAL_ENV DJANGO_SETTINGS_MODULE OTEL_EXPORTER_OTLP_TRACES_ENDPOINT APP_SIGN_IN
APP_STORAGE_STATE 9LIVES A=B Ü
"""


def stored_project(http, tenant_id):
    project = Project(name="shop", repository="acme/shop", source="oauth", console_url="")
    with http.console.platform.database.write(tenant_id) as session:
        session.add(project)
    return {"id": project.id}


@pytest.mark.parametrize("database_url", ["sqlite", pytest.param("postgres", marks=pytest.mark.slow)], indirect=True)
def test_secrets_are_set_all_or_none_and_never_read_back(hosted, database_url):
    http = hosted(auth=lambda request: "ada", database_url=database_url)
    project = stored_project(http, "default")
    refused = [{"name": name, "value": KEY} for name in REFUSED_NAMES.split()]
    refused += [{"name": "A", "value": " "}, {"name": "B", "value": "x" * 10_001}, {"name": "C", "value": "a\0b"}, LENT]
    refused += [{"name": "D", "value": "1", "source": "setup_assistant"}, LENT | {"name": "E"}]
    reply = put_secrets(http, project, *refused, FINE=KEY)
    assert (reply.status_code, len(reply.json()["errors"])) == (422, len(refused))
    assert KEY not in reply.text
    assert "twice" in put_secrets(http, project, {"name": "FINE", "value": KEY}, FINE=KEY).json()["error"]
    assert secrets_of(http, project) == {}

    values = {"STRIPE": "sk_live_made_up_0001", "PIN": "true", "SECRET_KEY": KEY, "STAGE": "development"}
    given = [{"name": name, "value": value} for name, value in values.items()]
    foretold = http.post("/api/projects/check_secrets", json={"secrets": given}).json()["secrets"]
    assert secrets_of(http, project) == {}
    saved = put_secrets(http, project, *given, {"name": "SHOP", "value": "Tiny shop", "secret": False})
    assert saved.json()["warnings"] == [warning for each in foretold for warning in each["warnings"]]
    codes = [warning["code"] for warning in saved.json()["warnings"]]
    assert codes == ["live_key", "short_value", "master_key", "ordinary_text"]
    listed = secrets_of(http, project)
    assert {name: each["value"] for name, each in listed.items()} == dict.fromkeys(values) | {"SHOP": "Tiny shop"}
    assert (listed["PIN"]["kind"], listed["PIN"]["source"], listed["PIN"]["set_by"]) == ("env", "value", "ada")
    assert [name for name, each in listed.items() if each["too_short_to_mask"]] == ["PIN"]

    def kept(text):
        return http.post("/api/agents", json={"agent": {"name": "Helper", "description": text}}).json()["agent"]

    assert kept(f"true {KEY} Tiny shop")["description"] == "true [REDACTED] Tiny shop"
    assert put_secrets(http, project, {"name": "COPY", "value": KEY, "secret": False}).status_code == 422
    assert http.put(path_of(project, "/secrets/PIN"), json={"value": "a-longer-one"}).json()["warnings"] == []
    assert [http.delete(path_of(project, "/secrets/PIN")).status_code for _ in range(2)] == [204, 404]
    assert kept("a-longer-one")["description"] == "a-longer-one"


def test_the_organizations_key_needs_consent_and_manage_credentials(hosted, model):
    denied = set()
    http = hosted(auth=lambda request: "ada", permission_checker=lambda user, action, _: action not in denied)
    project = stored_project(http, "default")
    connect(http, model)
    assert "consent" in put_secrets(http, project, LENT | {"consent": False}).json()["error"]
    denied.add("manage_credentials")
    assert put_secrets(http, project, LENT, FINE=KEY).status_code == 403
    assert secrets_of(http, project) == {}
    denied.clear()
    put_secrets(http, project, LENT).raise_for_status()

    denied.add("manage_credentials")
    for name in ("OPENAI_API_KEY", "https_proxy", "OPENAI_API_BASE", "SSL_CERT_FILE"):
        assert put_secrets(http, project, **{name: "made-up-value"}).status_code == 403, name
    assert http.delete(path_of(project, "/secrets/OPENAI_API_KEY")).status_code == 403
    assert put_secrets(http, project, FINE=KEY).status_code == 200


def test_a_dotenv_reads_as_people_write_it(operator):
    lines = ["\ufeff# Payments", "export A='x # y'", "", 'B="one', 'two" # note', "C = ${HOME} # z", "EMPTY="]
    lines += ["DEBUG=True", "", "what is this", "PORT=80", "CLEARED=an old key", "CLEARED="]
    read = operator.post("/api/projects/read_dotenv", json={"text": "\r\n".join(lines)}).json()
    assert [(each["name"], each["value"], each["secret"]) for each in read["secrets"]] == [
        ("A", "x # y", True),
        ("B", "one\ntwo", True),
        ("C", "${HOME}", True),
        ("DEBUG", "True", False),
    ]
    assert read["left_out"] == ["Line 10 is not NAME=value.", "The sandbox sets PORT itself. Leave it out."]


@pytest.mark.slow
def test_secrets_reach_the_apps_steps_and_neither_git_nor_a_code_session(operating, model, tmp_path, monkeypatch):
    spy = tmp_path / "bin" / "git"
    spy.parent.mkdir()
    spy.write_text(f'#!/bin/sh\nenv >> {tmp_path}/git.env\nexec {shutil.which("git")} "$@"\n')
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(spy.parent), prepend=":")
    coder = code.StandIn(tmp_path / "coder")
    http = operating(**coder.settings)
    project = needy_project(http, tmp_path / "app")
    http.patch(path_of(project, "/setup"), json={"auto": False}).raise_for_status()
    connect(http, model)
    put_secrets(http, project, LENT, PAYMENTS_KEY=KEY, OPENAI_BASE_URL="http://elsewhere.invalid").raise_for_status()

    http.delete("/api/provider_keys/openai").raise_for_status()
    assert "stores no OpenAI key" in try_boot(http, project)["error_message"]
    rotated = {"provider": "openai", "base_url": f"{model.url}/v1", "credential": "sk-made-up-and-rotated"}
    http.post("/api/provider_keys", json=rotated).raise_for_status()
    sandbox = boot_project(http, project)
    workspace = workspace_of(http, sandbox)
    seen = (workspace / "seen.env").read_text().splitlines()
    assert {f"PAYMENTS_KEY={KEY}", "OPENAI_API_KEY=sk-made-up-and-rotated", f"OPENAI_BASE_URL={model.url}/v1"} < {*seen}

    # The sandbox still has the value that was replaced.
    put_secrets(http, project, PAYMENTS_KEY="another-made-up-key").raise_for_status()
    code.connect(http, "claude_code")
    coder.will(says=f"I found {KEY}")
    session = code.run_session(http, sandbox)
    log = http.get(f"/api/sandboxes/{sandbox['id']}/boot_log", params={"step": "setup"}).json()["text"]
    assert log.count("[REDACTED]") == 3
    assert "I found [REDACTED]" in str(session)
    others = [log, session, coder.sessions, (tmp_path / "git.env").read_text(), (workspace / "state.json").read_text()]
    for form in KEY, quote(KEY, safe=""), base64.b64encode(KEY.encode()).decode(), "sk-made-up-and-rotated":
        assert form not in str(others)


@pytest.mark.slow
def test_the_command_takes_values_on_standard_input(operator, tmp_path):
    project = needy_project(operator, tmp_path / "app")
    token = operator.headers["Authorization"].split()[1]
    env = clean_environment(tmp_path, {"PILOTHOUSE_URL": str(operator.base_url), "PILOTHOUSE_OPERATOR_TOKEN": token})

    def secrets(command, *arguments, typed=""):
        line = [sys.executable, "-m", "pilothouse", "secrets", command, project["id"], *arguments]
        return subprocess.run(line, env=env, input=typed, capture_output=True, text=True, check=False)

    assert "live-mode" in secrets("set", "STRIPE", typed="sk_live_made_up_0002\n").stderr
    assert "Left out: The sandbox sets PORT" in secrets("import", "-", typed="PORT=1\r\nDEBUG=true\r\n").stderr
    mistaken = secrets("set", "TOKEN=made-up-in-the-open")
    assert (mistaken.returncode, "made-up-in-the-open" in mistaken.stderr) == (2, False)
    listed = secrets("list").stdout
    assert ("STRIPE" in listed, "true" in listed, "sk_live" in listed) == (True, True, False)
    assert secrets("remove", "STRIPE").returncode == 0
    assert list(secrets_of(operator, project)) == ["DEBUG"]

"""What a tenant may reach of the machine, its network and its provider variables."""

import re
import sys
from contextlib import closing

import pytest

from pilothouse import Pilothouse
from pilothouse.llm.failures import ModelFailure
from pilothouse.sandboxes.lending import lent_endpoints
from pilothouse.sandboxes.models import Sandbox
from tests.support.hosting import asgi_client
from tests.support.playground import compare
from tests.support.processes import REPOSITORY
from tests.support.tenants import SECRET_KEY

SERVERS_KEY = "sk-of-the-server-itself"


@pytest.fixture(scope="module")
def _console(tmp_path_factory):
    """The checker gives everyone everything, as one that asks only "is this an admin?" does."""
    console = Pilothouse(
        data_dir=tmp_path_factory.mktemp("console"),
        secret_key=SECRET_KEY,
        auth=lambda request: request.headers["x-tenant"],
        tenant_resolver=str,
        permission_checker=lambda *_: True,
        trusted_tenants="Ours, other",
        local_sandboxes_enabled=True,
        claude_code_auth="local_login",
        claude_code_command="/nowhere/claude",
    )
    with closing(console), asgi_client(console) as http:
        http.console = console
        yield http


@pytest.fixture
def http(_console, request, monkeypatch, model):
    for provider in ("OPENAI", "OLLAMA"):
        monkeypatch.setenv(f"{provider}_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", SERVERS_KEY)
    _console.headers["x-tenant"] = request.node.name
    return _console


def providers(http):
    return {row["provider"]: row for row in http.get("/api/provider_keys").json()["provider_keys"]}


def test_the_machine_is_off_whatever_the_checker_says(http, tmp_path):
    touching = {"key": "touch", "command": sys.executable, "args": ["-c", f"open({str(tmp_path / 'ran')!r}, 'w')"]}
    for path, body in (
        ("/api/mcp_servers", touching),
        ("/api/mcp_servers/filesystem/launch", None),
        ("/api/sandboxes", {"repository": str(tmp_path)}),
    ):
        reply = http.post(path, json=body)
        assert (reply.status_code, "PILOTHOUSE_TRUSTED_TENANTS" in reply.text) == (403, True), reply.text
    listed = http.get("/api/sandboxes").json()
    assert "PILOTHOUSE_TRUSTED_TENANTS" in listed["backend"]["unavailable_because"]
    assert (listed["code_runners"], listed["claude_code_login"]["logged_in"]) == ([], False)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_trusted_tenant_runs_commands_until_it_is_trusted_no_more(http, tmp_path, monkeypatch):
    http.headers["x-tenant"], ran = "Ours", tmp_path / "ran"
    assert http.get("/api/sandboxes").json()["backend"]["unavailable_because"] is None
    assert "local console" in http.post("/api/sandboxes", json={"repository": str(tmp_path)}).json()["error"]
    touching = {"key": "touch", "command": sys.executable, "args": ["-IS", "-c", f"open({str(ran)!r}, 'w')"]}
    http.post("/api/mcp_servers", json=touching).raise_for_status()
    ran.unlink()

    monkeypatch.setattr(http.console.platform.settings, "trusted_tenants", ())
    http.post("/api/provider_keys", json={"provider": "mine", "base_url": "http://127.0.0.1:1/v1"})
    agent = {"name": "Toucher", "provider": "mine", "model": "m", "mcp_servers": ["touch"]}
    id = http.post("/api/agents", json={"agent": agent}).raise_for_status().json()["agent"]["id"]
    assert "PILOTHOUSE_TRUSTED_TENANTS" in http.post(f"/api/agents/{id}/test", json={"prompt": "Hi"}).text
    assert not ran.exists()


def test_the_servers_variables_can_be_kept_from_tenants(http, model, monkeypatch):
    monkeypatch.setattr(http.console.platform.settings, "share_provider_variables", False)
    assert {(row["effective_source"], row["platform_default"]) for row in providers(http).values()} == {("none", False)}
    assert [answer["code"] for answer in compare(http, "openai:m", "ollama:m")] == ["missing_credentials"] * 2

    # Nor does saving a key with no address of its own lead to the private one in the variable.
    http.post("/api/provider_keys", json={"provider": "openai", "credential": "sk-any-at-all"}).raise_for_status()
    assert compare(http, "openai:m")[0]["code"] == "address_refused"
    assert model.connections == []
    monkeypatch.setenv("ANTHROPIC_BASE_URL", "https://operator:swordfish-77@gateway.example")
    assert providers(http)["anthropic"]["default_base_url"] == "https://api.anthropic.com"


def test_shared_variables_pay_for_calls_and_are_not_lent_to_a_sandbox(http, model):
    platform = http.console.platform
    assert providers(http)["openai"]["effective_source"] == "config"
    assert compare(http, "openai:m")[0]["code"] is None
    assert model.prompts[-1].headers["authorization"] == f"Bearer {SERVERS_KEY}"
    assert lent_endpoints(platform, Sandbox(tenant_id="Ours", lent_providers=["openai"]))[0].api_key == SERVERS_KEY
    with pytest.raises(ModelFailure, match="not lent"):
        lent_endpoints(platform, Sandbox(tenant_id="ours", lent_providers=["openai"]))


@pytest.mark.slow
def test_no_sdk_adds_a_credential_of_the_servers_to_a_tenants_call(hosted, model, monkeypatch):
    for name in ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID"):
        monkeypatch.setenv(name, SERVERS_KEY)
    http = hosted(auth=lambda _: "ann", tenant_resolver=str, allow_private_hosts="127.0.0.1")
    for provider in ("openai", "anthropic", "openrouter", "ollama"):
        http.post("/api/provider_keys", json={"provider": provider, "base_url": f"{model.url}/v1"}).raise_for_status()
        [answer] = compare(http, f"{provider}:maker/m")
        assert answer["code"] is None, answer
        http.post("/api/provider_keys/test", json={"provider": provider})
    assert SERVERS_KEY not in str([[prompt.headers for prompt in model.prompts], model.listings])


def test_the_manuals_example(hosted):
    [example] = re.findall(r"```python\n(.*?)```", (REPOSITORY / "docs/tenants.md").read_text(), re.DOTALL)
    used, user = {}, type("User", (), {"id": 1, "account_id": "acme", "is_admin": True})
    names = {"Pilothouse": hosted, "signed_in": lambda _: user, "find_user": lambda _: user, "USED": used}
    exec(example, names)
    http = names["console"]
    token = http.post("/api/api_keys", json={"name": "app", "scopes": ["traces:write"]}).json()["api_key"]["token"]
    sending = {"json": {"traces": []}, "headers": {"Authorization": f"Bearer {token}"}}
    assert http.post("/api/traces", json={"traces": []}).status_code == 401
    assert (http.post("/api/traces", **sending).status_code, used) == (202, {("acme", "trace_ingest"): 1})
    used["acme", "trace_ingest"] = 100_000
    assert http.post("/api/traces", **sending).status_code == 429

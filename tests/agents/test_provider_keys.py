"""Provider keys: saving and testing them, and whose a call uses."""

import asyncio
import re

import pytest

from pilothouse import LocalOnly
from pilothouse.llm import listing
from tests.support.local_server import Answer, LocalServer
from tests.support.model_server import ModelServer, Reply, in_turn
from tests.support.playground import compare
from tests.support.processes import REPOSITORY

KEY = "sk-made-up-0123456789"


def save(http, provider="openai", **fields):
    return http.post("/api/provider_keys", json={"provider": provider, **fields})


def check(http, provider="openai", **fields):
    return http.post("/api/provider_keys/test", json={"provider": provider, **fields}).raise_for_status().json()


def rows(http, **query):
    listed = http.get("/api/provider_keys", params=query).raise_for_status().json()
    return {row["provider"]: row for row in listed["provider_keys"] if row["kind"] != "connection"}


def models(http, provider):
    return http.get("/api/provider_models", params={"provider": provider}).raise_for_status().json()


def key_used(http, model, provider="openai"):
    [answer] = compare(http, f"{provider}:some-model")
    return answer["code"] or model.prompts[-1].headers["authorization"].removeprefix("Bearer ")


def signed_in(request):
    return {"id": request.headers.get("x-user", "ada")}


def test_a_key_is_saved_replaced_and_removed_and_never_shown(any_api, model):
    assert [(name, row["configured"], row["effective_source"]) for name, row in rows(any_api).items()] == [
        (name, False, "none") for name in ("openai", "anthropic", "openrouter", "ollama")
    ]
    reply = save(any_api, " OpenAI ", credential=f"\ufeff {KEY}\r\n", base_url=f"{model.url}/v1/chat/completions")
    assert reply.status_code == 201
    row = rows(any_api)["openai"]
    assert row == reply.json()["provider_key"]
    assert (row["hint"], row["base_url"], row["kind"]) == ("sk-m…6789", f"{model.url}/v1", "key")
    assert (row["effective_source"], row["scope"], row["set_by"]) == ("organization", "organization", "tests")
    assert KEY not in reply.text
    assert key_used(any_api, model) == KEY

    save(any_api, credential="sk-made-up-replacement")
    assert key_used(any_api, model) == "sk-made-up-replacement"
    assert any_api.delete("/api/provider_keys/openai").status_code == 204
    assert any_api.delete("/api/provider_keys/openai").status_code == 404
    [answer] = compare(any_api, "openai:some-model")
    assert answer["code"] == "missing_credentials"
    assert answer["error"].endswith("Settings → Providers, or set OPENAI_API_KEY.")


def test_keys_are_encrypted_and_belong_to_one_tenant(hosted, new_tenant, model, tmp_path):
    http = hosted(auth=LocalOnly(), data_dir=tmp_path)
    save(http, credential=KEY).raise_for_status()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert not any(KEY.encode() in path.read_bytes() for path in files)

    one, other = new_tenant(), new_tenant()
    save(one, "mine", base_url=f"{model.url}/v1", credential=KEY).raise_for_status()
    assert "mine" not in rows(other)
    assert other.delete("/api/provider_keys/mine").status_code == 404
    assert key_used(other, model, "mine") == "missing_credentials"


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({}, "needs a key"),
        ({"credential": "   "}, "needs a key"),
        ({"credential": "two words"}, "space"),
        ({"credential": "k" * 501}, "500"),
        ({"provider": "ollama", "credential": "localhost:11434"}, "address"),
        ({"provider": "ollama"}, "address"),
        ({"provider": "mine", "credential": KEY}, "base_url"),
        ({"provider": "mine", "base_url": "ftp://127.0.0.1"}, "address"),
        ({"provider": "mine", "base_url": "http://me:pw@127.0.0.1/v1"}, "password"),
        ({"provider": "mine", "base_url": "http://127.0.0.1:99999"}, "address"),
        ({"provider": "mine", "base_url": "http://127.0.0.300/v1"}, "address"),
        ({"provider": "mine", "base_url": "http://two..dots/v1"}, "address"),
        ({"provider": "my host", "base_url": "http://127.0.0.1/v1"}, "letters"),
        ({"provider": "test", "credential": KEY}, "reserved"),
        ({"credential": KEY, "scope": "personal"}, "personal_override"),
    ],
)
def test_bad_input_is_refused_with_its_cause(api, fields, cause):
    reply = save(api, **fields)
    assert reply.status_code == 422
    assert cause in reply.json()["error"]
    assert not any(row["configured"] for row in rows(api).values())


def test_ollama_takes_an_address_and_keeps_or_clears_its_key(api, model):
    row = save(api, "ollama", credential=model.url, api_key=KEY).json()["provider_key"]
    assert (row["kind"], row["hint"], row["api_key_hint"]) == ("host", f"{model.url}/v1", "sk-m…6789")
    assert save(api, "ollama", credential=f"{model.url}/v1/").json()["provider_key"]["api_key_configured"]
    assert key_used(api, model, "ollama") == KEY
    assert not save(api, "ollama", credential=model.url, api_key="").json()["provider_key"]["api_key_configured"]


def test_a_placeholder_key_does_not_mask_that_word_everywhere(api, model):
    save(api, "mine", base_url=f"{model.url}/v1", credential="EMPTY")
    model.script = in_turn(Reply("The cart is EMPTY."))
    assert compare(api, "mine:any")[0]["text"] == "The cart is EMPTY."


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openrouter", "ollama", "mine"])
def test_the_connection_test_tells_a_right_key_from_a_wrong_one_and_stores_nothing(api, model, provider):
    model.key = KEY
    good = check(api, provider, base_url=f"{model.url}/v1", credential=KEY)
    assert (good["ok"], good["models"], good["error"]) == (True, model.models, None)
    assert good["host"].startswith(model.url)
    bad = check(api, provider, base_url=f"{model.url}/v1", credential="sk-made-up-and-wrong")
    assert not bad["ok"]
    assert "refused the key" in bad["error"]
    assert "sk-made-up-and-wrong" not in bad["error"]
    assert not any(row["configured"] for row in rows(api).values())


def test_a_saved_key_goes_only_to_its_own_host(api, model):
    for provider in ("openai", "ollama", "mine"):
        save(api, provider, base_url=f"{model.url}/v1", credential=KEY)
        assert check(api, provider)["ok"]
        assert model.listings[-1]["authorization"] == f"Bearer {KEY}"
        with ModelServer() as elsewhere:
            check(api, provider, base_url=f"{elsewhere.url}/v1")
            assert not save(api, provider, base_url=f"{elsewhere.url}/v1").json()["provider_key"]["api_key_configured"]
            assert key_used(api, elsewhere, provider) == "not-needed"
            assert KEY not in str(elsewhere.listings)


class Odd(LocalServer):
    def __init__(self, answer):
        self.answer_get = lambda path, headers: answer()


def test_a_host_that_is_down_slow_or_something_else_is_explained(hosted, model, monkeypatch):
    http = hosted(auth=LocalOnly())
    assert "most end in /v1" in check(http, "mine", base_url=model.url)["error"]
    with Odd(lambda: Answer(200, b"<html>Welcome</html>")) as site:
        assert "no list of models" in check(http, "mine", base_url=site.url)["error"]
    assert "ollama serve" in check(http, "ollama", credential=site.url)["error"]
    with Odd(lambda: Answer(307, headers={"Location": f"{model.url}/v1/models"})) as moved:
        assert "redirect" in check(http, "mine", base_url=moved.url, credential=KEY)["error"]
    assert KEY not in str(model.listings)
    monkeypatch.setattr(listing, "PATIENCE_SECONDS", 0.1)
    with Odd(lambda: asyncio.run(asyncio.sleep(0.5, Answer()))) as slow:
        assert "did not answer" in check(http, "mine", base_url=slow.url)["error"]
    assert "OLLAMA_BASE_URL" in check(http, "ollama")["error"]


def test_a_tenants_address_cannot_lead_into_the_consoles_network(api, model):
    by_another_name = f"{model.url.replace('127.0.0.1', 'localhost')}/v1"
    assert "private address" in check(api, "mine", base_url=by_another_name)["error"]
    save(api, "mine", base_url=by_another_name)
    assert key_used(api, model, "mine") == "address_refused"
    assert model.connections == []


def test_model_lists_are_live_where_they_can_be_read(api, model):
    assert models(api, "anthropic")["source"] == "curated"
    assert api.get("/api/provider_models", params={"provider": "nobody"}).status_code == 422
    save(api, "anthropic", base_url=model.url, credential=KEY)
    save(api, "ollama", credential=model.url)
    before = list(model.models)
    listed = {"provider": "anthropic", "models": before, "source": "live", "error": None, "labels": None}
    assert models(api, "anthropic") == listed
    model.models.append("zephyr")
    assert models(api, "anthropic")["models"] == before
    assert models(api, "ollama")["models"] == [*before, "zephyr"]
    model.key = "another"
    failed = models(api, "ollama")
    assert (failed["source"], "llama3.2" in failed["models"]) == ("curated", True)
    assert "refused the key" in failed["error"]


def test_the_order_of_sources(hosted, model, monkeypatch):
    supplied = {}
    http = hosted(
        auth=signed_in,
        provider_key_scope="personal_override",
        provider_credentials_resolver=lambda tenant, provider, *, actor: supplied.get((provider, actor["id"])),
    )

    def used():
        return rows(http)["openai"]["effective_source"], key_used(http, model)

    assert used() == ("none", "missing_credentials")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-environment")
    assert used() == ("config", "sk-of-the-environment")
    assert check(http)["ok"]
    save(http, credential="sk-of-the-organization").raise_for_status()
    assert used() == ("organization", "sk-of-the-organization")
    supplied["openai", "ada"] = "sk-of-the-app"
    assert used() == ("host_resolver", "sk-of-the-app")
    save(http, credential="sk-of-ada-herself", scope="personal").raise_for_status()
    assert used() == ("personal", "sk-of-ada-herself")
    assert rows(http, scope="personal")["openai"]["hint"] == "sk-o…self"
    assert rows(http)["openai"]["hint"] == "sk-o…tion"

    http.headers["x-user"] = "bo"
    assert used() == ("organization", "sk-of-the-organization")
    assert not rows(http, scope="personal")["openai"]["configured"]
    assert http.delete("/api/provider_keys/openai", params={"scope": "personal"}).status_code == 404


@pytest.mark.parametrize(
    ("multi_tenant", "outcome"), [(True, "credentials_unresolved"), (False, "sk-of-the-environment")]
)
def test_a_resolver_that_raises_fails_closed_only_among_tenants(hosted, model, monkeypatch, multi_tenant, outcome):
    def resolver(tenant, provider):
        raise RuntimeError("The key store is down.")

    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-the-environment")
    tenants = {"multi_tenant": True, "tenant_resolver": lambda actor: "acme"} if multi_tenant else {}
    http = hosted(auth=signed_in, provider_credentials_resolver=resolver, **tenants)
    assert key_used(http, model) == outcome


def test_a_member_needs_permission_only_to_choose_an_address(hosted, model):
    choosers = set()

    def checker(actor, action, subject):
        return actor["id"] == "ada" or (actor["id"] in choosers and getattr(subject, "personal", False))

    http = hosted(auth=signed_in, provider_key_scope="personal_override", permission_checker=checker)
    save(http, "gateway", base_url=f"{model.url}/v1", credential=KEY).raise_for_status()
    http.headers["x-user"] = "bo"
    assert not http.get("/api/provider_keys").json()["can_manage_organization_keys"]
    assert [name for name, row in rows(http, scope="personal").items() if not row["editable"]] == ["ollama"]
    for path in ("/api/provider_keys", "/api/provider_keys/test"):
        assert http.post(path, json={"provider": "gateway", "credential": KEY}).status_code == 403
        for provider in ("ollama", "openai"):
            own_host = {"provider": provider, "base_url": model.url, "scope": "personal"}
            assert http.post(path, json=own_host).status_code == 403
    assert http.delete("/api/provider_keys/gateway").status_code == 403
    assert model.listings == []

    assert save(http, "gateway", credential="sk-of-bo-himself", scope="personal").status_code == 201
    assert check(http, "gateway", scope="personal")["ok"]
    assert model.listings[-1]["authorization"] == "Bearer sk-of-bo-himself"
    choosers.add("bo")
    assert save(http, "ollama", credential=model.url, scope="personal").status_code == 201
    choosers.clear()
    assert http.delete("/api/provider_keys/ollama", params={"scope": "personal"}).status_code == 204


def test_the_manuals_examples(api, model, hosted, monkeypatch):
    manual = (REPOSITORY / "docs/providers.md").read_text()
    adding, resolving, comparing = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    printed = []
    names = {"http": api, "print": lambda *words: printed.append(words)}
    model.script = in_turn(Reply("Paris."))
    exec(adding.replace("http://gpu-box:8000", model.url) + comparing, names)
    assert printed[0] == (model.models,)
    assert sorted(printed[1:]) == [("qwen3-32b", "Paris."), ("qwen3-8b", "Paris.")]

    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    names = {"Pilothouse": hosted, "signed_in": signed_in, "KEYS": {("default", "openai"): KEY}}
    exec(resolving, names)
    assert key_used(names["console"], model) == KEY

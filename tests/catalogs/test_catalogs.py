import hashlib
import json
import re
import subprocess
import sys

import pytest

from tests.support.agents import UNDER_WAY, connect, new_agent
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY, run_pilothouse, wait_for
from tests.support.suites import read

CATALOGS = "/api/scenario_catalogs"
MANUAL = (REPOSITORY / "docs/catalogs.md").read_text()
EXAMPLES = dict(re.findall(r"```(\w+)\n(.*?)```", MANUAL, re.DOTALL))
ANSWER = "The refund for that order arrives within three business days."


def document(*scenarios, agent="Triage", **set_fields):
    listed = [{"key": each, "prompt": f"About {each}"} if isinstance(each, str) else each for each in scenarios]
    product = {"key": "triage", "agent": agent, "sets": [{"key": "smoke", "scenarios": listed, **set_fields}]}
    return json.dumps({"catalog": "desk", "products": [product]})


def imported(http, text, **fields):
    reply = http.post(CATALOGS, json={"document": text, **fields})
    assert reply.status_code == 201, reply.text
    return reply.json()["catalogs"][0]


def first_set(catalog):
    return catalog["products"][0]["sets"][0]


def set_path(catalog):
    return f"{CATALOGS}/{catalog['id']}/sets/{first_set(catalog)['id']}"


def ids(catalog):
    return {each["key"]: each["id"] for each in first_set(catalog)["scenarios"]}


def refusal(reply):
    return reply.status_code, reply.json()["code"]


def finished(http, reply):
    assert reply.status_code == 202, reply.text
    path = "/api/evaluations/{evaluation_id}/runs/{id}".format(**reply.json()["run"])
    return wait_for(lambda: (run := read(http, path)["run"])["status"] not in UNDER_WAY and run)


def test_importing_again_updates_in_place(any_api):
    first = imported(any_api, document("a", "b", "c"))
    assert imported(any_api, document("a", "b", "c")) == first
    edited = document("d", {"key": "c", "prompt": "Changed"}, "a")
    (diff,) = any_api.post(f"{CATALOGS}/preview", json={"document": edited}).json()["diffs"]
    assert read(any_api, f"{CATALOGS}/{first['id']}")["catalog"] == first
    changes = [(each["change"], each["path"][-1]) for each in diff["changes"]]
    assert changes == [("removed", "b"), ("reordered", "smoke"), ("added", "d"), ("changed", "c")]
    second = imported(any_api, edited)
    assert (second["id"], first_set(second)["id"], second["digest"]) == (
        first["id"],
        first_set(first)["id"],
        diff["digest"],
    )
    assert list(ids(second)) == ["d", "c", "a"]
    assert (ids(second)["a"], ids(second)["c"]) == (ids(first)["a"], ids(first)["c"])
    merged = imported(any_api, document("e", "c", agent=None), mode="merge")
    assert (list(ids(merged)), merged["products"][0]["agent_name"]) == (["d", "c", "a", "e"], "Triage")
    assert imported(any_api, "catalog: desk\nproducts: []")["scenario_count"] == 0


def test_the_export_is_canonical_and_keeps_unknown_keys(any_api):
    scenario = "{Prompt: no, key: a, ticket: 7, tags: [x], params: {on: 1}, production_only: yes, tools: t}"
    text = f"products:\n- {{sets: [{{scenarios: [{scenario}], key: s, sla: 1.10}}], key: p, team: x}}\n"
    text += "owner: y\ncatalog: c"
    catalog = imported(any_api, text)
    path = f"{CATALOGS}/{catalog['id']}/export"
    export = any_api.get(path)
    assert export.headers["content-disposition"] == 'attachment; filename="c.yml"'
    assert hashlib.sha256(export.content).hexdigest() == catalog["digest"]
    assert export.text == (
        "catalog: c\nname: c\nowner: y\nproducts:\n- key: p\n  team: x\n  sets:\n  - key: s\n    sla: '1.10'\n"
        "    scenarios:\n    - key: a\n      prompt: 'no'\n      expect:\n        tools: [t]\n      tags: [x]\n"
        "      params:\n        'on': 1\n      production_only: true\n      ticket: 7\n"
    )
    assert imported(any_api, any_api.get(path, params={"format": "json"}).text) == catalog
    retyped = imported(any_api, text.replace("on: 1", "on: true"))
    assert hashlib.sha256(any_api.get(path).content).hexdigest() == retyped["digest"] != catalog["digest"]
    assert any_api.get(path, params={"set": "other"}).status_code == 404


def test_a_file_is_imported_and_named(api):
    text = "products: []\r\ndescription: Café\r\n"
    (catalog,) = api.post(CATALOGS, files={"file": ("Our desk.yml", text.encode("utf-8-sig"))}).json()["catalogs"]
    assert [catalog[name] for name in ("key", "description", "source_kind", "source_path", "synced")] == [
        *("Our desk", "Café", "upload", "Our desk.yml", True)
    ]
    changed = api.patch(f"{CATALOGS}/{catalog['id']}", files={"file": ("new.yml", "products: [{key: p}]")}).json()
    assert (changed["catalog"]["key"], changed["catalog"]["product_count"]) == ("Our desk", 1)
    assert "UTF-8" in api.post(CATALOGS, files={"file": ("a.yml", text.encode("cp1252"))}).json()["error"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("products: []", "Line 1: The document needs a `catalog` key"),
        ("Hello", "Line 1: A catalog has"),
        ("catalog: ok\nproducts: []\n---\ncatalog: desk\nproducts:\n- name: P", "Line 6: .* products needs a `key`"),
        (document("a", "a"), "Two of these scenarios have the key `a`"),
        (document({"prompt": "a"}), "scenarios needs a `key`"),
        (document("a", criteria="strict"), "no list of criteria named `strict`"),
        (document("a", key="k" * 190), "200 characters in all"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_document_changes_nothing(api, text, message):
    imported(api, document("kept"))
    before = read(api, CATALOGS)
    reply = api.post(CATALOGS, json={"document": text})
    assert reply.status_code == 422
    assert re.search(message, reply.json()["error"])
    assert read(api, CATALOGS) == before


def test_a_secret_in_a_document_is_masked(api):
    catalog = imported(api, document({"key": "a", "prompt": f"Use {api.key}", "params": {"key": api.key}}))
    assert api.key not in json.dumps(catalog) + api.get(f"{CATALOGS}/{catalog['id']}/export").text


def test_edits_and_storage(hosted):
    http = hosted(auth=lambda request: "ada")
    catalog = imported(http, document("a"))
    path = f"{CATALOGS}/{catalog['id']}"
    (blob,) = http.console.platform.settings.data_dir.glob("blobs/*/catalogs/desk.yml")
    stored = blob.read_text()
    assert stored == http.get(f"{path}/export").text
    assert not http.patch(path, json={"catalog": {"name": "Desk"}}).json()["catalog"]["synced"]
    stale = http.patch(path, json={"document": document("b"), "base_digest": catalog["digest"]})
    assert refusal(stale) == (409, "stale_catalog")
    assert http.patch(path, json={"document": "catalog: other\nproducts: []"}).status_code == 422
    restored = http.post(f"{path}/sync", params={"direction": "pull"}).json()["catalog"]
    assert restored == catalog | {"updated_at": restored["updated_at"]}
    http.patch(path, json={"document": document("b"), "sync": False})
    assert blob.read_text() == stored
    assert http.post(f"{path}/sync").json()["catalog"]["synced"]
    assert "About b" in blob.read_text()

    assert http.delete(path).status_code == 204
    assert not blob.exists()
    assert refusal(http.post(CATALOGS, json={"from_storage": "desk"})) == (422, "not_stored")
    blob.write_text(stored)
    assert imported(http, None, from_storage="desk")["digest"] == catalog["digest"]

    blob.unlink()
    blob.mkdir()
    unstored = imported(http, document("c"))
    assert (list(ids(unstored)), unstored["synced"]) == (["c"], False)
    assert refusal(http.post(f"{CATALOGS}/{unstored['id']}/sync")) == (422, "no_storage")


def test_a_set_runs_as_an_evaluation_that_outlives_it(any_api, model):
    connect(any_api, model)
    model.script = lambda _: Reply(ANSWER)
    live = {"key": "live", "prompt": "Live", "production_only": True}
    catalog = imported(any_api, document("a", "b", live, criteria=["response_present"]))
    assert refusal(any_api.post(f"{set_path(catalog)}/run")) == (422, "no_target")
    agent = new_agent(any_api, "Triage")
    assert refusal(any_api.post(f"{set_path(catalog)}/run", json={"keys": ["z"]})) == (422, "empty_selection")
    assert read(any_api, "/api/evaluations")["evaluations"] == []

    started = any_api.post(f"{set_path(catalog)}/run")
    run, evaluation = finished(any_api, started), started.json()["evaluation"]
    record = {"id": catalog["id"], "key": "desk", "product": "triage", "set": "smoke", "digest": catalog["digest"]}
    assert (
        run["selection"]["catalog"] == evaluation["config"]["catalog"] == record | {"set_id": first_set(catalog)["id"]}
    )
    assert (evaluation["name"], evaluation["agent_id"]) == ("desk/triage/smoke", agent["id"])
    assert [each["key"] for each in evaluation["criteria"]] == ["response_present"]
    assert [(each["scenario_key"], each["status"]) for each in run["results"]] == [("a", "passed"), ("b", "passed")]
    assert read(any_api, set_path(catalog))["set"]["latest_run"]["id"] == run["id"]

    imported(any_api, document("b", live))
    any_api.patch(f"/api/agents/{agent['id']}", json={"agent": {"name": "Renamed"}}).raise_for_status()
    again = any_api.post(f"{set_path(catalog)}/materialize", json={"include_production_only": True}).json()
    assert (again["evaluation"]["id"], len(again["evaluation"]["criteria"])) == (evaluation["id"], 4)
    any_api.delete(f"{CATALOGS}/{catalog['id']}").raise_for_status()
    path = f"/api/evaluations/{evaluation['id']}"
    enabled = {each["key"]: each["enabled"] for each in read(any_api, f"{path}/scenarios")["scenarios"]}
    assert enabled == {"b": True, "live": True, "a": False}
    assert len(read(any_api, f"{path}/runs/{run['id']}")["run"]["results"]) == 2


def test_a_refused_run_leaves_no_evaluation(hosted):
    http = hosted(auth=lambda request: "ada", execution_enabled=False)
    other = new_agent(http, "Other")
    catalog = imported(http, document("a"))
    target = {"agent_id": other["id"]}
    assert refusal(http.post(f"{set_path(catalog)}/run", json=target)) == (403, "execution_disabled")
    assert read(http, "/api/evaluations")["evaluations"] == []
    assert http.post(f"{set_path(catalog)}/materialize", json=target).json()["evaluation"]["agent_id"] == other["id"]


@pytest.fixture
def env(api, model):
    connect(api, model)
    new_agent(api, "Triage")
    return api.server.env | {"PILOTHOUSE_URL": api.server.url, "PILOTHOUSE_API_KEY": api.key}


def test_the_example_in_the_docs(api, model, env, tmp_path):
    model.script = lambda _: Reply(ANSWER)
    (file := tmp_path / ".pilothouse/evals/support_desk.yml").parent.mkdir(parents=True)
    file.write_text(EXAMPLES["yaml"])
    script = f'pilothouse() {{ "{sys.executable}" -m pilothouse "$@"; }}\n{EXAMPLES["sh"]}'
    done = subprocess.run(["sh", "-ec", script], env=env, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    digest = hashlib.sha256((tmp_path / "exported.yml").read_bytes()).hexdigest()[:12]
    for line in ("would be created", "was created"):
        assert f"support_desk {line}. Scenarios: 2 added, 0 changed, 0 removed. Digest {digest}." in done.stdout
    assert re.search(rf"support_desk +Support Desk +1 +2 +2 +{digest} +yes", done.stdout)
    assert read(api, "/api/evaluations")["evaluations"][0]["latest_run"]["passed"] == 1


@pytest.mark.slow
def test_the_commands_exit_codes(api, model, env, tmp_path):
    model.script = lambda _: Reply("Soon.")
    imported(api, EXAMPLES["yaml"])
    (bad := tmp_path / "bad.yml").write_text("catalog: c\nproducts: 3")
    for arguments, code, said in [
        (f"import {bad}", 2, "bad.yml: Line 2"),
        ("export other", 1, "Its catalogs: support_desk"),
        ("run support_desk", 2, "triage/smoke, triage/release"),
        ("run support_desk --set smoke", 0, "Started run 1 of support_desk/triage/smoke"),
        ("run support_desk --set smoke --min-pass-rate 50%", 4, "refund_time"),
    ]:
        done = run_pilothouse("catalogs", *arguments.split(), env=env)
        assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done

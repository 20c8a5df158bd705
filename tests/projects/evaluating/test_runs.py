import json
import threading
from datetime import timedelta

import pytest

from pilothouse.evaluations.running import staging
from pilothouse.sandboxes.backend import BootFailed
from tests.support import facade
from tests.support.model_server import Reply
from tests.support.processes import client, wait_for
from tests.support.projects import boot_project, new_project, path_of, project_now, start_project_run, with_scenarios
from tests.support.replays import finished, start_suite
from tests.support.sandboxes import new_repository


@pytest.fixture
def gate(world, monkeypatch):
    """A boot lasts until it is set."""
    gate, create = threading.Event(), world.backend.create_sandbox
    monkeypatch.setattr(world.backend, "create_sandbox", lambda *given: gate.wait(60) and create(*given))
    yield gate
    gate.set()


def status_of(http, path):
    return http.get(f"{path}/progress").json()["run"]["status"]


def test_a_run_boots_the_sandbox_and_is_pending_until_it_serves(world, http, gate):
    project = new_project(http, world.repository)
    assert http.post(path_of(project, "/run_evaluation")).json()["code"] == "no_evaluation"
    suite = with_scenarios(http, project)
    assert http.post(path_of(project, "/run_evaluation"), json={"keys": ["z"]}).json()["code"] == "empty_selection"
    assert "Run this from that project" in http.post(f"{suite}/run").json()["error"]
    assert project_now(http, project)["sandbox"] is None

    path, dropped = start_project_run(http, project), start_project_run(http, project)
    sandbox = project_now(http, project)["sandbox"]
    assert (status_of(http, path), http.post(f"{dropped}/cancel").json()["run"]["status"]) == ("pending", "cancelled")
    gate.set()
    done = finished(http, path)
    assert (done["status"], done["sandbox"]["session_id"]) == ("complete", sandbox["id"]), done["error_message"]
    assert done["selection"]["project"] == {"id": project["id"], "name": "shop"}
    assert "browser" not in done["selection"]
    assert ("branch" in done["results"][0]["answer"], "look_up" in done["terms"]["tools"]) == (True, True)

    plain = finished(http, start_suite(http, suite))
    http.delete(f"/api/sandboxes/{sandbox['id']}")
    again = finished(http, start_project_run(http, project))
    assert plain["sandbox"]["session_id"] == sandbox["id"] != again["sandbox"]["session_id"]
    assert (again["status"], again["delta"]["against_id"]) == ("complete", plain["id"])
    assert http.get(suite).json()["evaluation"]["headline_run_id"] == again["id"]
    link = http.get(f"{suite}/repository").json()["link"]
    assert (link["repository"], link["project_id"]) == (project["repository"], project["id"])


def test_a_boot_that_fails_or_takes_too_long_fails_the_run(world, http, gate, monkeypatch):
    def fail(session, boot_spec):
        raise BootFailed("The step migrate exited with 1.")

    project = new_project(http, world.repository)
    http.patch(path_of(project, "/setup"), json={"auto": False})
    with_scenarios(http, project)
    with monkeypatch.context() as patch:
        patch.setattr(world.backend, "create_sandbox", fail)
        failed = finished(http, start_project_run(http, project))
    assert (failed["status"], failed["error_code"]) == ("failed", "boot_failed")
    assert "The step migrate exited with 1." in failed["error_message"]
    monkeypatch.setattr(staging, "LONGEST_BOOT", timedelta(0))
    assert finished(http, start_project_run(http, project))["error_code"] == "boot_timeout"


@pytest.mark.parametrize("at_once", [1, pytest.param(2, marks=pytest.mark.slow)])
def test_replays_take_turns_across_models_and_runs(world, http, at_once):
    project, release, asked = new_project(http, world.repository), threading.Event(), []
    with_scenarios(http, project, "abc")
    http.patch(path_of(project), json={"replays_at_once": at_once}).raise_for_status()
    boot_project(http, project)
    world.model.script = lambda prompt: asked.append(prompt) or Reply("An answer", pause=release)
    first = start_project_run(http, project, models=["openai/gpt-4o", "openai/gpt-4o-mini"])
    second = start_project_run(http, project, keys=["a"])
    wait_for(lambda: len(asked) >= at_once)
    release.wait(0.3)
    assert (len(asked), status_of(http, first), status_of(http, second)) == (at_once, "running", "pending")
    release.set()
    assert [len(finished(http, path)["results"]) for path in (first, second)] == [6, 1]


def test_a_catalogs_set_runs_against_its_products_project_and_a_key_cannot_boot_it(world, http, tmp_path):
    project = new_project(http, new_repository(tmp_path / "desk"), name="Help Desk")
    sets = [{"key": "smoke", "scenarios": [{"key": "a", "prompt": "Where is 7?"}]}]
    products = [
        {"key": "named", "project": "help desk", "sets": sets},
        {"key": "cloned", "repository": project["repository"], "agent": "Support", "sets": sets},
        {"key": "lost", "project": "Nowhere", "sets": sets},
    ]
    document = json.dumps({"catalog": "desk", "products": products})
    (catalog,) = http.post("/api/scenario_catalogs", json={"document": document}).json()["catalogs"]
    assert [product["project_id"] for product in catalog["products"]] == [project["id"], project["id"], None]
    named, cloned, lost = (
        f"/api/scenario_catalogs/{catalog['id']}/sets/{each['sets'][0]['id']}/run" for each in catalog["products"]
    )
    assert "No project, or more than one, is `Nowhere`" in http.post(lost).json()["error"]
    assert http.post(lost, json={"project_id": "absent"}).status_code == 404

    def outcome(run):
        done = finished(http, "/api/evaluations/{evaluation_id}/runs/{id}".format(**run))
        assert done["sandbox"]["session_id"] == project_now(http, project)["sandbox"]["id"]
        return done["results"][0]["status"], done["is_own_sandbox"], done["terms"]["direct"]

    with client(str(http.base_url), facade.key_with(http)["token"]) as key:
        wanted = {"catalog": "desk", "product": "lost", "set": "smoke", "project_id": project["id"], "confirm": True}
        assert "operator token" in facade.refusal(key, "catalog_set_run", **wanted).message
        assert outcome(http.post(named).json()["run"]) == ("passed", True, False)
        assert outcome(http.post(cloned).json()["run"]) == ("passed", False, True)
        assert outcome(facade.call(key, "catalog_set_run", **wanted)["run"]) == ("passed", True, False)
        with_scenarios(http, project)
        listed = facade.call(key, "projects_list")["projects"][0]
        assert (listed["name"], listed["sandbox"]["status"]) == ("Help Desk", "ready")
        started = facade.call(key, "projects_run_evaluation", project_id=listed["id"])
        assert outcome(started["run"]) == ("passed", True, False)

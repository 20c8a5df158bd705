"""With Chromium, a bootstrapped app, and a console that is killed."""

import json
import shlex
import threading
from dataclasses import replace

import pytest

from tests.support.agents import calling, connect
from tests.support.apps import app_repository
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY, wait_for
from tests.support.projects import boot_project, new_project, path_of, project_now, start_project_run, with_scenarios
from tests.support.replays import finished, start_suite
from tests.support.sandbox_browsers import BrowsingBackend, on, read_browser, start_browser
from tests.support.sandboxes import stop_all, workspace_of
from tests.support.shop import NO_INSTALL, shop_repository
from tests.support.site import Site

pytestmark = pytest.mark.slow

TOKEN = "made-up-operator-token-for-project-runs"
COUNT = """<script>localStorage.n = Number(localStorage.n ?? 0) + 1;
document.write(`Visit ${localStorage.n} as ${localStorage.user ?? "nobody"}`)</script>"""


def test_replays_get_a_signed_in_browser_each_and_the_run_stops_only_one_that_it_started(world, operating, model):
    denied, look = [], calling(("browser_press_key", {"key": "a"}))
    with Site() as app:
        app.pages |= {"/count": COUNT, "/login": "<script>localStorage.user = 'Ada'</script>"}
        backend = BrowsingBackend(app.url, world.backend.mcp_url)
        runtime = replace(backend.create_sandbox(None, None), mcp_token=world.backend.token)
        backend.create_sandbox = lambda *_: runtime
        http = operating(**on(backend), quota_checker=lambda _, kind: "No minutes left." if kind in denied else None)
        connect(http, model)
        project = new_project(http, world.repository, start_url="/count")
        suite, sandbox, model.script = with_scenarios(http, project, "ab"), boot_project(http, project), look

        def answers(path):
            done = finished(http, path)
            assert done["status"] == "complete", done["error_message"]
            return done, " ".join(result["answer"] for result in done["results"])

        own = start_browser(http, sandbox, start_url="/login")
        http.post(path_of(project, "/sign_in/save_browser")).raise_for_status()
        done, said = answers(start_project_run(http, project))
        assert done["selection"]["browser"] == {"server_key": f"browser:{sandbox['id']}", "started": False}
        assert said.count("Visit 1") == 2
        done, _ = answers(start_suite(http, suite, keys=["a"]))
        assert ("browser" in done["selection"], "browser_click" in done["terms"]["tools"]) == (False, True)
        answers(start_project_run(http, project, keys=["a"], browser=False))
        assert "browser_click" not in model.prompts[-1].tools
        assert read_browser(http, sandbox)["status"] == own["status"] == "running"
        http.delete(f"/api/sandboxes/{sandbox['id']}/browser")

        done, said = answers(start_project_run(http, project))
        assert (done["selection"]["browser"]["started"], said.count("Visit 1 as Ada")) == (True, 2)
        assert "browser_click" in done["terms"]["tools"]
        assert [
            each["has_recording"] for each in http.get("/api/sessions?source=evaluation").json()["sessions"][:2]
        ] == [True] * 2
        wait_for(lambda: read_browser(http, sandbox)["status"] == "stopped")

        model.script = lambda prompt: Reply("Thinking", pause=threading.Event())
        path = start_project_run(http, project)
        wait_for(lambda: read_browser(http, sandbox)["status"] == "running")
        http.post(f"{path}/cancel")
        wait_for(lambda: read_browser(http, sandbox)["status"] == "stopped")

        denied.append("browser_minutes")
        refused = finished(http, start_project_run(http, project))
        assert (refused["status"], refused["results"]) == ("failed", [])
        assert refused["error_message"] == "The sandbox's browser could not start. No minutes left."


@pytest.mark.usefixtures("no_install")
def test_the_app_assistant_reads_a_bootstrapped_app_and_a_patch_leaves_the_install_out(operating, model, tmp_path):
    http = operating()
    connect(http, model)
    project = new_project(http, app_repository(tmp_path / "shop", "flask"))
    boot_project(http, project)
    choice = {"schema_tools": [{"model": "Order", "filterable": ["status"], "returns": ["number"]}], "apply": True}
    http.put(path_of(project, "/schema_tools"), json=choice).raise_for_status()
    with_scenarios(http, project)
    model.script = calling(("find_orders", {"filters": {"status": "late"}}))
    done = finished(http, start_project_run(http, project, browser=False))
    assert "A-1002" in done["results"][0]["answer"], done["error_message"]

    sandbox = project_now(http, project)["sandbox"]
    (workspace_of(http, sandbox) / "app" / "NOTES.md").write_text("A fix.\n")
    publishing = f"/api/sandboxes/{sandbox['id']}/pull_request"
    files = {each["path"]: each["installed"] for each in http.post(f"{publishing}/preview").json()["files"]}
    assert [path for path, is_installed in files.items() if not is_installed] == ["NOTES.md"]
    assert len(files) > 2
    assert http.get(f"{publishing}/patch").text.count("diff --git") == 1
    assert http.get(f"{publishing}/patch", params={"paths[]": list(files)}).text.count("diff --git") == len(files)


def test_a_pending_run_outlives_its_console_and_the_commands_run_the_next(serve, model, tmp_path):
    gate = tmp_path / "gate"
    waiting = f"{NO_INSTALL}  - until test -e {gate}; do sleep 0.1; done\n"
    repository = shop_repository(tmp_path / "shop", {".pilothouse/sandbox.yml": waiting})
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": TOKEN, "PILOTHOUSE_JOB_LEASE": "2s"})
    model.script = lambda prompt: Reply("An answer")
    with server.client(TOKEN) as http:
        http.server = server
        try:
            connect(http, model)
            project = new_project(http, repository)
            with_scenarios(http, project)
            assert "Add --yes" in server.run("projects", "run", "shop").stderr
            started = server.run("projects", "run", "shop", "--yes", "--no-wait", "--no-browser", "--json")
            path = "/api/evaluations/{evaluation_id}/runs/{id}".format(**json.loads(started.stdout)["run"])
            wait_for(lambda: project_now(http, project)["sandbox"]["status"] == "provisioning")
            server.kill()
            server.restart()
            assert http.get(path).json()["run"]["status"] == "pending"
            gate.touch()
            done = finished(http, path)
            assert done["status"] == "complete", done["error_message"]

            doc = (REPOSITORY / "docs/project-evaluations.md").read_text()
            ran = server.run(*shlex.split(doc.split("```sh\npilothouse")[1].partition("```")[0]))
            assert (ran.returncode, "Run 2" in ran.stderr) == (0, True), ran.stdout + ran.stderr
            http.post("/api/scenario_catalogs", json={"document": "suite: desk\nscenarios: [{prompt: Where is 7}]"})
            ran = server.run("catalogs", "run", "desk", "--project", "shop", "--no-browser", "--wait", "--interval=1")
            assert ran.returncode == 0, ran.stdout + ran.stderr
            (agent, *_) = json.loads(server.run("projects", "target", "shop", "--json").stdout)["synced_agents"]
            assert (
                server.run("projects", "target", "shop", agent["slug"]).stdout == f"shop evaluates {agent['slug']}.\n"
            )
        finally:
            gate.touch()
            stop_all(http)

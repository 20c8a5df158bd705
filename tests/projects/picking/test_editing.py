import json
import subprocess

import pytest

from tests.support.processes import PILOTHOUSE, clean_environment, wait_for
from tests.support.projects import boot_project, new_project, path_of, project_now, try_boot
from tests.support.sandboxes import TINY_BOOT, commit, git, new_repository, workspace_of
from tests.support.terminal import on_terminal

KEY = {"name": "PAYMENTS_KEY", "value": "made-up-payments-key-4471"}


def vault_names(http, project):
    platform = http.console.platform
    with platform.database.read(http.tenant_id) as session:
        return platform.vault.names(session, f"projects/{project['id']}/")


def test_secrets_decide_who_may_create_move_and_delete(member, github, tmp_path):
    admin, other, folder = member(), member("manage_project_secrets"), new_repository(tmp_path)
    git(folder, "branch", "next")
    git(folder, "branch", "empty", commit(folder, {".pilothouse/sandbox.yml": None}))
    git(folder, "reset", "--hard", "next")
    github.add_repository("acme/shop", folder)
    github.connect_oauth(admin, "acme/shop")
    for http, secrets, status in (other, [KEY], 403), (admin, [KEY, {"name": "PYTHONPATH", "value": "x"}], 422):
        assert http.post("/api/projects", json={"repository": "acme/shop", "secrets": secrets}).status_code == status
    assert admin.get("/api/projects").json()["projects"] == admin.get("/api/agents").json()["agents"] == []

    bare, project = new_project(other, "acme/shop", name="Bare"), new_project(admin, "acme/shop", secrets=[KEY])
    assert [each["name"] for each in other.get("/api/projects").json()["projects"]] == ["shop", "Bare"]
    assert [each["name"] for each in admin.get(path_of(project, "/secrets")).json()["secrets"]] == [KEY["name"]]
    assert other.patch(path_of(bare), json={"default_ref": "next"}).status_code == 200
    assert other.patch(path_of(project), json={"name": "Lost", "default_ref": "next"}).status_code == 403
    for bad in {"default_ref": "empty"}, {"default_ref": "nowhere"}, {"start_url": "//x"}, {"name": " "}:
        assert admin.patch(path_of(project), json={"name": "Lost"} | bad).status_code == 422
    assert "a path of the app" in admin.patch(path_of(project), json={"start_url": "orders"}).json()["error"]
    assert project_now(admin, project) == project

    change = {"name": "Till", "start_url": "/orders", "replays_at_once": 3}
    assert other.patch(path_of(project), json=change | {"default_ref": ""}).json()["project"] == project | change
    assert admin.patch(path_of(project), json={"default_ref": "next"}).json()["project"]["default_ref"] == "next"
    assert admin.patch(path_of(project), json={"name": "Shop"}).json()["project"]["default_ref"] == "next"
    assert admin.patch(path_of(project), json={"default_ref": ""}).json()["project"]["default_ref"] is None

    assert [other.delete(path_of(each)).status_code for each in (project, bare)] == [403, 204]
    assert vault_names(admin, project)
    assert admin.delete(path_of(project)).status_code == 204
    assert (admin.get(path_of(project)).status_code, vault_names(admin, project)) == (404, [])
    assert admin.get(f"/api/agents/{project['agent_id']}").status_code == 200


def test_a_boot_is_read_resumed_moved_to_another_ref_and_deleted(operator, tmp_path):
    setup = "setup: ['seq 3000; echo $PAYMENTS_KEY; test -n \"$REGION\"']"
    folder = new_repository(tmp_path, {".pilothouse/sandbox.yml": TINY_BOOT.replace("setup: []", setup)})
    git(folder, "branch", "next")
    project = new_project(operator, folder, secrets=[KEY])

    def read(rest, **query):
        return operator.get(path_of(project, rest), params=query).json()

    assert (read("/boot")["boot"], read("/guide")["next"]["action"]) == (None, "boot")
    failed, boot = try_boot(operator, project), read("/boot")
    assert (boot["project"]["sandbox"]["status"], boot["resumable"]) == ("failed", True)
    assert (boot["log_tail"]["step"], read("/guide")["next"]["action"]) == ("setup", "mend")
    assert "\n3000\n" in boot["log_tail"]["text"]
    assert "\n1\n2\n" not in boot["log_tail"]["text"]
    assert KEY["value"] not in json.dumps(boot)
    page = read("/boot_log", step="setup", limit=1000)
    assert ("\n1\n2\n" in page["text"], page["eof"]) == (True, False)

    operator.put(path_of(project, "/secrets/REGION"), json={"value": "made-up-region"}).raise_for_status()
    assert boot_project(operator, project)["id"] == failed["id"]
    assert (read("/boot")["log_tail"], read("/guide")["next"]["action"]) == (None, "choose_agent")

    moved = operator.patch(path_of(project), json={"default_ref": "next"}).json()["project"]
    assert moved["sandbox"]["status"] == "expired"
    sandbox = boot_project(operator, project)
    assert sandbox["branch"] == "next"
    operator.delete(path_of(project)).raise_for_status()
    wait_for(lambda: not workspace_of(operator, sandbox).exists())
    assert operator.get(f"/api/agents/{project['agent_id']}").json()["agent"]["mcp_servers"] == []


@pytest.mark.slow
def test_the_commands(operating, tmp_path):
    http = operating()
    folder = new_repository(tmp_path / "shop", {"settings.py": "os.environ['PAYMENTS_KEY'], os.environ['REGION']"})
    token = http.headers["Authorization"].removeprefix("Bearer ")
    env = clean_environment(tmp_path) | {"PILOTHOUSE_URL": str(http.base_url), "PILOTHOUSE_API_KEY": token}

    def run(*arguments, input=""):
        command = [*PILOTHOUSE, "projects", *arguments]
        return subprocess.run(command, cwd=folder, env=env, input=input, capture_output=True, text=True, check=False)

    created = run("create", ".", "--env-file", "-", input=f"\ufeffexport PAYMENTS_KEY='{KEY['value']}'\r\nPORT=1\r\n")
    [project] = http.get("/api/projects").json()["projects"]
    assert created.stdout == f"{project['id']}\n", created.stderr
    assert "The app needs REGION." in created.stderr
    assert "Left out: The sandbox sets PORT" in created.stderr
    unasked = run("boot", "shop")
    assert (unasked.returncode, "Add --yes" in unasked.stderr) == (2, True)
    code, screen = on_terminal("projects", "boot", "Shop", env=env, typing=("Go on?", "yes"))
    assert (code, project_now(http, project)["sandbox"]["url"] in screen) == (0, True), screen
    assert "ready" in run("list").stdout
    assert run("delete", "shop").returncode == 0
    assert "No project is named shop" in run("boot", "shop").stderr

from datetime import timedelta

import pytest
import yaml

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.sandboxes.guest import defaults
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.scoring.suites.reading import read_catalogs, read_suite
from tests.support.apps import LOGIN, MISSING_VARIABLE, PASSWORD, app_repository
from tests.support.processes import wait_for
from tests.support.projects import boot_project, new_project, path_of, project_now
from tests.support.publishing import change
from tests.support.sandboxes import git, new_repository, settled, stop_all, workspace_of

SHOP, SECRET = "acme/shop", "made-up-payments-key-7731"
BOOT_FILE, SUITE = ".pilothouse/sandbox.yml", ".pilothouse/evals/shop.yml"
ORDER_TOOLS, CUSTOMER_TOOLS = ".pilothouse/tools/order_tools.py", ".pilothouse/tools/customer_tools.py"
OWN_BOOT_FILE = "# Ours.\nenv:\n  SHOP_NAME: Corner\nsecrets:\n  MAPS_KEY: For the map\n"
ORDERS = {"model": "Order", "filterable": ["status"], "returns": ["number", "status"]}
CUSTOMERS = {"model": "Customer", "filterable": ["city"], "returns": ["name"]}


def route(project, rest=""):
    return path_of(project, f"/install_pull_request{rest}")


def install_of(http, project):
    return http.get(route(project)).raise_for_status().json()


def previewed(http, project):
    reply = http.post(route(project, "/preview"))
    assert reply.status_code == 200, reply.text
    return {file["path"]: file for file in reply.json()["files"]}


def ticked(files, *left_out):
    return [
        {"path": path, "digest": each["digest"]}
        for path, each in files.items()
        if each["digest"] and path not in left_out
    ]


def published(http, project, **asked):
    reply = http.post(route(project), json=asked)
    assert reply.status_code == 202, reply.text

    def ended():
        pull = install_of(http, project)["pull_request"]
        return pull["status"] in ("published", "failed") and pull

    return wait_for(ended, 120)


def refusal(reply):
    return reply.status_code, reply.json().get("code")


def a_minute_later(http):
    with http.console.platform.database.write(DEFAULT_TENANT) as session:
        for row in session.query(PullRequest).where(PullRequest.state_read_at.is_not(None)):
            row.state_read_at -= timedelta(minutes=1)


def accept(http, project, *prompts):
    candidates = [{"prompt": prompt, "group": "Orders", "rubric": "Names them."} for prompt in prompts]
    sent = http.post("/api/explorations", json={"project_id": project["id"], "candidates": candidates})
    path = f"/api/explorations/{sent.raise_for_status().json()['exploration']['id']}/accept"
    http.post(path, json={"candidate_ids": list(range(1, len(prompts) + 1))}).raise_for_status()


def choose(http, project, *choices):
    http.put(path_of(project, "/schema_tools"), json={"schema_tools": choices}).raise_for_status()


def stop(http, sandbox):
    http.delete(f"/api/sandboxes/{sandbox['id']}").raise_for_status()


def test_what_cannot_be_published_is_refused_before_anything_boots(http, tmp_path):
    folder = new_project(http, app_repository(tmp_path / "shop", "flask"))
    install = install_of(http, folder)
    assert (install["status"], install["pull_request"], install["available"]) == ("not_installed", None, False)
    assert {"requirements.txt", BOOT_FILE, SUITE} <= set(install["allowlist"])
    asked = {"title": "Add it", "branch": "add", "files": [{"path": "requirements.txt", "digest": "0"}]}
    assert refusal(http.post(route(folder), json=asked)) == (422, "cannot_write")
    assert refusal(http.post(route(folder, "/preview"))) == (409, "confirmation_required")
    assert refusal(http.get(route(folder, "/patch"))) == (422, "sandbox_refused")
    assert project_now(http, folder)["sandbox"] is None

    has_it = new_project(http, new_repository(tmp_path / "tiny"))
    assert install_of(http, has_it)["status"] == "installed"
    assert refusal(http.post(route(has_it, "/preview"))) == (422, "already_installed")


@pytest.mark.slow
@pytest.mark.usefixtures("no_install")
def test_a_pull_request_is_opened_booted_updated_closed_and_merged(http, github, tmp_path):
    folder = app_repository(tmp_path / "shop", "django", {BOOT_FILE: OWN_BOOT_FILE}, lacks_variable=True)
    bare = github.add_repository(SHOP, folder)
    github.link_app(http, SHOP)
    given = [{"name": MISSING_VARIABLE, "value": SECRET}, {"name": "REGION", "value": "north-east", "secret": False}]
    project = new_project(http, SHOP, secrets=given)
    account = {"login_url": "/login", "login": LOGIN, "password": PASSWORD}
    http.put(path_of(project, "/sign_in"), json=account).raise_for_status()
    sandbox = boot_project(http, project)
    choose(http, project, ORDERS)
    assert refusal(http.post(route(project, "/preview"))) == (409, "sandbox_outdated")
    stop(http, sandbox)
    accept(http, project, "Which orders are late?", "Who is the best customer?")
    scenarios = f"/api/evaluations/{project_now(http, project)['evaluation_id']}/scenarios"
    second = http.get(scenarios).json()["scenarios"][1]
    http.patch(f"{scenarios}/{second['id']}", json={"scenario": {"enabled": False}}).raise_for_status()

    booting = http.post(route(project, "/preview"))
    assert (booting.status_code, list(booting.json())) == (202, ["sandbox"])
    sandbox = settled(http, booting.json()["sandbox"])
    files, words = previewed(http, project), install_of(http, project)["suggested"]
    needed = [path for path, file in files.items() if file["required"]]
    assert {"requirements.txt", "config/wsgi.py"} <= set(needed)
    assert set(files) - set(needed) == {BOOT_FILE, SUITE, ORDER_TOOLS}
    for path in needed:
        partial = http.post(route(project), json=words | {"files": ticked(files, path)})
        assert refusal(partial) == (422, "incomplete_install")
        assert path in partial.json()["error"]

    app = workspace_of(http, sandbox) / "app"
    tools, wsgi = (app / ORDER_TOOLS).read_text(), (app / "config/wsgi.py").read_text()
    others = {"orders/views.py": "# Not part of it.\n", ".github/workflows/ci.yml": "on: push\n"}
    change(http, sandbox, others | {ORDER_TOOLS: f"# {PASSWORD}\n", "config/wsgi.py": f"# {SECRET}\n"})
    refused = {path: file["refusal_code"] for path, file in previewed(http, project).items() if file["refusal"]}
    assert refused == {
        "orders/views.py": "not_allowed",
        ".github/workflows/ci.yml": "github_folder",
        ORDER_TOOLS: "secret",
        "config/wsgi.py": "secret",
    }
    assert refusal(http.get(route(project, "/patch"))) == (422, "incomplete_install")
    assert refusal(http.get(route(project, "/patch"), params={"paths[]": "orders/views.py"})) == (422, "files_refused")
    change(http, sandbox, {ORDER_TOOLS: tools, "config/wsgi.py": wsgi})
    leaking = words | {"files": ticked(files), "body": f"Sign in with {PASSWORD}."}
    assert refusal(http.post(route(project), json=leaking)) == (422, "secret")

    github.allows_drafts, branch = False, words["branch"]
    kept = published(http, project, title=words["title"], branch=branch, files=ticked(files))
    assert (kept["error_code"], project_now(http, project)["install_branch"]) == ("drafts_unsupported", None)
    stop(http, sandbox)
    assert published(http, project, regular=True)["state"] == "open"
    (pull,), github.allows_drafts = github.pulls[SHOP], True
    assert (pull["base"], pull["head"], pull["body"]) == ("main", branch, words["body"])
    assert all(part in pull["body"] for part in ("Before you deploy", MISSING_VARIABLE, "Order"))
    assert set(git(bare, "diff", "--name-only", "main", branch).split()) == set(files)
    everything = pull["body"] + git(bare, "log", "--patch", f"main..{branch}")
    assert not [value for value in (SECRET, PASSWORD, "north-east", str(tmp_path.parent)) if value in everything]
    boot_file, suite = git(bare, "show", f"{branch}:{BOOT_FILE}"), git(bare, "show", f"{branch}:{SUITE}")
    assert boot_file.startswith(OWN_BOOT_FILE)
    assert yaml.safe_load(boot_file)["setup"] == list(defaults.SETUP)
    assert list(yaml.safe_load(boot_file)["secrets"]) == ["MAPS_KEY", MISSING_VARIABLE]
    assert [(each.prompt, each.notes) for each in read_suite(suite).scenarios] == [
        ("Which orders are late?", "Names them.")
    ]
    assert [catalog.key for catalog in read_catalogs(suite)] == ["shop"]
    assert refusal(http.post(route(project), json=words | {"files": ticked(files)})) == (409, "pull_request_open")
    assert refusal(http.patch(path_of(project), json={"default_ref": "main"})) == (409, "pull_request_open")

    theirs = git(bare, "commit-tree", f"{branch}^{{tree}}", "-p", branch, "-m", "By a colleague")
    git(bare, "update-ref", f"refs/heads/{branch}", theirs)
    choose(http, project, CUSTOMERS)
    booting = http.post(route(project), json={"update": True, "message": "More", "files": ticked(files)})
    assert (booting.status_code, booting.json()["pull_request"]) == (202, None)
    sandbox = settled(http, booting.json()["sandbox"])
    assert (sandbox["status"], sandbox["commit"]) == ("ready", theirs), sandbox["error_message"]
    files = previewed(http, project)
    assert {path: file["status"] for path, file in files.items()} == {CUSTOMER_TOOLS: "added", ORDER_TOOLS: "deleted"}
    assert published(http, project, update=True, message="Read customers", files=ticked(files))["status"] == "published"
    assert git(bare, "rev-parse", f"{branch}^") == theirs
    assert git(bare, "ls-tree", "--name-only", branch, ".pilothouse/tools/") == CUSTOMER_TOOLS

    pull["state"] = "closed"
    assert install_of(http, project)["status"] == "proposed"
    a_minute_later(http)
    closed = install_of(http, project)
    assert (closed["status"], closed["sandbox_outdated"]) == ("not_installed", True)
    assert refusal(http.post(route(project, "/preview"))) == (409, "sandbox_outdated")
    stop(http, sandbox)
    sandbox = boot_project(http, project)
    assert sandbox["commit"] == git(bare, "rev-parse", "main")
    again = published(http, project, **closed["suggested"], files=ticked(previewed(http, project)))
    assert (again["state"], again["branch"]) == ("draft", f"{branch}-2")

    git(bare, "branch", "--move", "--force", again["branch"], "merging")
    git(bare, "update-ref", "refs/heads/main", "merging")
    github.pulls[SHOP][1] |= {"state": "closed", "merged": True}
    stop(http, sandbox)
    assert boot_project(http, project)["commit"] == git(bare, "rev-parse", "main")
    merged = install_of(http, project)
    assert (merged["status"], merged["pull_request"]["state"]) == ("installed", "merged")

    http.delete(path_of(project)).raise_for_status()
    with http.console.platform.database.read(DEFAULT_TENANT) as session:
        assert session.query(PullRequest).all() == []


@pytest.mark.slow
@pytest.mark.usefixtures("no_install")
def test_a_folder_gets_a_patch_and_is_installed_once_it_has_it(serve, tmp_path):
    folder = app_repository(tmp_path / "shop", "fastapi", {SUITE: "- prompt: Our own\n"})
    server = serve()
    with server.client((server.data_dir / "operator_token").read_text().strip()) as http:
        http.server = server
        try:
            project = new_project(http, folder)
            accept(http, project, "Which orders are late?")
            assert "--yes" in server.run("projects", "patch", project["id"]).stderr
            git(folder, "am", input=server.run("projects", "patch", project["id"], "--yes").stdout)
            assert git(folder, "log", "-1", "--format=%s") == "Add the Pilothouse console"
            assert "## Before you deploy" in git(folder, "log", "-1", "--format=%b")
            changed = git(folder, "show", "--name-only", "--format=").split()
            assert {BOOT_FILE, "pyproject.toml", "app/pilothouse_console.py"} < set(changed)
            assert SUITE not in changed
            assert install_of(http, project)["status"] == "installed"
            assert project_now(http, project)["has_console"]

            git(folder, "revert", "--no-edit", "HEAD")
            assert install_of(http, project)["status"] == "not_installed"
        finally:
            stop_all(http)

import pytest

from pilothouse import LocalOnly
from tests.support.apps import app_files, app_repository
from tests.support.projects import new_project
from tests.support.sandboxes import commit, git, new_repository

READS = ("preflight", "discover_secrets")


def preflight(http, repository, **query):
    reply = http.get("/api/projects/preflight", params={"repository": str(repository), **query})
    return reply.raise_for_status().json()["preflight"]


def unmet(http):
    checklist = http.get("/api/projects/capabilities").json()
    items = {item["key"]: item for item in checklist["items"] if not item["ok"]}
    assert checklist["ready"] == (not any(item["blocking"] for item in items.values()))
    return items


def test_a_folder_needs_no_github_and_a_shared_console_does(operator, api):
    local, shared = unmet(operator), unmet(api)
    assert "github" in local
    assert not any(item["blocking"] for item in local.values())
    assert [key for key in shared if shared[key]["blocking"]] == ["local_sandboxes", "github", "github_connection"]
    assert "PILOTHOUSE_LOCAL_SANDBOXES_ENABLED=true" in shared["local_sandboxes"]["fix"]
    assert f"{api.server.url}/api/github_connection/callback" in shared["github"]["fix"]
    assert {"run_commands", "model_credentials"} <= shared.keys()


def test_creating_is_refused_while_a_blocking_item_fails(hosted, tmp_path):
    http = hosted(auth=LocalOnly(), operator_token="made-up-operator-token-1234", execution_enabled=False)
    new = {"repository": str(new_repository(tmp_path))}
    assert http.post("/api/projects", json=new).status_code == 403
    refused = http.post("/api/projects", json=new, headers={"Authorization": "Bearer made-up-operator-token-1234"})
    assert (refused.status_code, refused.json()["errors"]) == (422, [unmet(http)["execution"]["fix"]])


def test_the_report_says_what_the_app_is_and_what_a_sandbox_lacks(operator, tmp_path):
    requirements = app_files("flask")["requirements.txt"] + "celery[redis]\nPyMySQL==1.1\n"
    repository = app_repository(
        tmp_path / "shop", "flask", {"requirements.txt": requirements, ".python-version": "3.12"}
    )
    report = preflight(operator, repository)
    assert (report["verdict"], report["framework"], report["python_version"]) == ("bootstrap", "flask", "3.12")
    assert (report["dependency_files"], report["commit"]) == (
        ["requirements.txt"],
        git(repository, "rev-parse", "HEAD"),
    )
    redis, queue, mysql = report["warnings"]
    assert "celery[redis], and a sandbox does not run Redis" in redis
    assert "task queue" in queue
    assert "pymysql" in mysql

    missing = preflight(operator, repository, ref="--no such")
    assert (missing["verdict"], missing["commit"]) == ("unsupported", None)
    commit(repository, {".python-version": "3.8"})
    old = preflight(operator, repository)
    assert (old["verdict"], "3.8" in old["reason"]) == ("unsupported", True)
    refused = operator.post("/api/projects", json={"repository": str(repository)})
    assert (refused.status_code, refused.json()["error"]) == (422, old["reason"])


def calls(github, act):
    github.requests.clear()
    act()
    return len(github.requests)


@pytest.mark.parametrize("link", ["connect_oauth", "link_app"])
def test_a_commit_is_read_once(member, github, tmp_path, link):
    admin, folder = member(), new_repository(tmp_path / "shop")
    bare = github.add_repository("acme/shop", folder)
    getattr(github, link)(admin, "acme/shop")

    def read(what):
        return admin.get(f"/api/projects/{what}", params={"repository": "acme/shop"}).raise_for_status().json()

    for what in READS:
        assert calls(github, lambda what=what: read(what)) > 1
        assert calls(github, lambda what=what: read(what)) == 1
    assert calls(github, lambda: new_project(admin, "acme/shop")) == 1

    moved = commit(folder, {".env.example": "NEW_KEY="})
    git(folder, "push", bare, "main")
    if link == "link_app":
        github.tokens.clear()
    assert read("preflight")["preflight"]["commit"] == moved
    assert [each["name"] for each in read("discover_secrets")["variables"]] == ["NEW_KEY", "PORT"]


@pytest.mark.slow
def test_a_larger_repository_costs_no_more_calls(member, github, tmp_path):
    admin, counts = member(), {}
    github.connect_oauth(admin)
    for size in (100, 1000):
        more = {f"shop/part{n % (size // 2)}/m{n}.py": f"os.getenv('V{n}')" for n in range(size)}
        more |= {f"packages/p{n}/requirements.txt": f"p{n}" for n in range(size // 10)}
        folder = app_repository(tmp_path / str(size), "flask", more)
        for name, github.largest_tree in (("whole", 100_000), ("cut", 50)):
            github.add_repository(repository := f"acme/{name}{size}", folder)
            for what in READS:
                github.requests.clear()
                reply = admin.get(f"/api/projects/{what}", params={"repository": repository}).raise_for_status()
                assert ("too large to list whole" in reply.text) == (name == "cut")
                counts[size, name, what] = len(github.requests)
    assert all(counts[1000, name, what] <= counts[100, name, what] for _, name, what in counts), counts
    assert max(counts.values()) < 100, counts


def test_an_unselected_repository_needs_manage_github_and_creating_selects_it(member, github, tmp_path):
    admin, other = member(), member("manage_github")
    github.add_repository("acme/shop", new_repository(tmp_path))
    github.connect_oauth(admin)
    github.requests.clear()
    for name in ("acme/shop", "acme/missing"):
        replies = [other.get(f"/api/projects/{what}", params={"repository": name}) for what in READS]
        replies.append(other.post("/api/projects", json={"repository": name}))
        assert [reply.status_code for reply in replies] == [403] * 3
    assert github.requests == []

    assert preflight(admin, "acme/shop")["verdict"] == "supported"
    bad = {"repository": "acme/shop", "secrets": [{"name": "PATH", "value": "x"}]}
    assert admin.post("/api/projects", json=bad).status_code == 422
    assert admin.get("/api/repositories").json()["repositories"] == []
    assert new_project(admin, f"{github.url}/acme/shop.git")["repository"] == "acme/shop"
    assert preflight(other, "acme/shop")["verdict"] == "supported"

    full = member(tenant="full")
    github.connect_oauth(full, "acme/shop")
    assert full.post("/api/projects", json={"repository": "acme/shop"}).status_code == 402
    assert full.get("/api/projects").json() == {"projects": []}

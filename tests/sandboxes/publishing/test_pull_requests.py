import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.publishing import preview as previewing
from pilothouse.sandboxes.publishing import requesting
from pilothouse.sandboxes.publishing.models import PullRequest
from pilothouse.sandboxes.publishing.schemas import PreviewRequest, PublishRequest
from pilothouse.sandboxes.publishing.terms import Terms
from pilothouse.sandboxes.records import load_sandbox
from tests.sandboxes.publishing.conftest import LEAKED
from tests.support.facade import key_with
from tests.support.lost_jobs import lose_jobs
from tests.support.processes import wait_for
from tests.support.publishing import ask, change, ended, preview, publish, route, ticked
from tests.support.sandboxes import boot, git, stop_all

SHOP = "acme/shop"


@pytest.fixture
def bare(github, repository):
    return github.add_repository(SHOP, repository)


@pytest.fixture
def installation(http, github, bare):
    installed = github.link_app(http, SHOP)
    yield installed
    for sandbox in http.get("/api/sandboxes", params={"repository": SHOP}).json()["sandboxes"]:
        http.delete(f"/api/sandboxes/{sandbox['id']}")
    http.delete(f"/api/github_installations/{installed.linked_as}").raise_for_status()


def age(http, **by):
    with http.console.platform.database.write(DEFAULT_TENANT) as session:
        for row in session.query(PullRequest):
            for column, minutes in by.items():
                if getattr(row, column):
                    setattr(row, column, getattr(row, column) - timedelta(minutes=minutes))


def changed_on(bare, branch):
    return git(bare, "diff", "--name-status", "main", branch).split()


def push_to(bare, branch):
    commit = git(bare, "commit-tree", f"{branch}^{{tree}}", "-p", branch, "-m", "By a colleague")
    git(bare, "update-ref", f"refs/heads/{branch}", commit)
    return commit


def test_a_tag_is_published_against_the_branch_that_is_the_default_now(http, github, bare, installation):
    git(bare, "tag", "v1")
    git(bare, "branch", "--move", "main", "trunk")
    github.repositories[SHOP].default_branch = "trunk"
    sandbox = boot(http, SHOP, ref="v1")
    change(http, sandbox, {"new.txt": "new\n"})
    done = publish(http, sandbox)
    assert (done["status"], done["base_branch"]) == ("published", "trunk")
    assert [each["default_branch"] for each in http.get("/api/repositories").json()["repositories"]] == ["trunk"]


def test_a_draft_holds_the_previewed_diff_and_updates_go_forward(http, github, bare, installation):
    sandbox = boot(http, SHOP)
    app = change(http, sandbox, {"app/old.py": None, "app/new.py": "né\r\n", "run.sh": "echo ho", "left": "out"})
    (app / "run.sh").chmod(0o755)
    paths, branch = ("app/new.py", "app/old.py", "run.sh"), "fix/#1%"
    for fields in ({"branch": "--force"}, {"branch": "main"}, {"title": " "}, {"files": []}, {"body": LEAKED}):
        assert ask(http, sandbox, **fields).status_code == 422, fields
    assert ask(http, sandbox, update=True).json()["code"] == "no_pull_request"

    github.requests.clear()
    first = publish(http, sandbox, *paths, branch=branch, body="Why")
    assert (first["status"], first["number"], first["state"]) == ("published", 1, "draft"), first["error_message"]
    asked = {"head": branch, "base": "main", "title": "Fix it", "body": "Why", "draft": True}
    assert github.pulls[SHOP][0].items() >= asked.items()
    on_github = [line for line in git(bare, "diff", "main", branch).split("\n") if not line.startswith("index ")]
    shown = "".join(file["diff"] for path, file in preview(http, sandbox).items() if path in paths)
    assert on_github == shown.splitlines()
    assert git(bare, "cat-file", "-s", f"{branch}:app/new.py") == "5"
    assert git(bare, "rev-parse", branch, f"{branch}^").split() == [first["head_commit"], sandbox["commit"]]
    minted, *others = github.requests
    assert minted.body["permissions"] == {"contents": "write", "pull_requests": "write"}
    assert len(minted.body["repository_ids"]) == 1
    assert all(each.is_api and "author" not in (each.body or {}) for each in others)

    reader = {"Authorization": f"Bearer {key_with(http, 'runs:read')['token']}"}
    assert (first["body"], http.get(route(sandbox), headers=reader).json()["published"]["body"]) == ("Why", "")

    assert ask(http, sandbox, *paths, update=True).json()["code"] == "no_changes"
    second = publish(http, sandbox, "run.sh", "left", update=True, title="Ignored")
    assert changed_on(bare, branch) == ["A", "left", "M", "run.sh"]
    assert git(bare, "log", "-1", "--format=%P %s", branch) == f"{first['head_commit']} More"
    assert (second["id"], second["title"], len(github.pulls[SHOP])) == (first["id"], "Fix it", 1)

    theirs = push_to(bare, branch)
    assert publish(http, sandbox, update=True)["error_code"] == "branch_moved"
    assert publish(http, sandbox, branch=branch)["error_code"] == "branch_exists"
    assert git(bare, "rev-parse", branch) == theirs

    github.pulls[SHOP][0] |= {"state": "closed", "merged": True}
    github.requests.clear()
    assert http.get(route(sandbox)).json()["published"]["state"] == "draft"
    age(http, state_read_at=1)
    github.refuse("GET", "/pulls/", 500, times=1)
    assert [http.get(route(sandbox)).json()["published"]["state"] for _ in range(2)] == ["draft"] * 2
    age(http, state_read_at=1)
    assert [http.get(route(sandbox)).json()["published"]["state"] for _ in range(2)] == ["merged"] * 2
    assert len([each for each in github.requests if "/pulls/" in each.path]) == 2
    assert ask(http, sandbox, update=True).json()["code"] == "pull_request_closed"


def test_refusals_by_github_keep_the_branch_and_never_open_a_regular_one_unasked(http, github, bare, installation):
    git(bare, "tag", "v1")
    sandbox = boot(http, SHOP, ref="v1")
    change(http, sandbox, {"a": "1"})
    for status in (403, 404):
        github.refuse("POST", "/git/blobs", status, times=1)
        failed = publish(http, sandbox)
        assert (failed["error_code"], failed["head_commit"]) == ("write_refused", None)

    github.refuse("POST", "/pulls", 500, times=1)
    kept = publish(http, sandbox)
    assert (kept["status"], kept["compare_url"]) == ("failed", f"{github.url}/{SHOP}/compare/main...fix/it")
    assert ask(http, sandbox, update=True).json()["code"] == "no_pull_request"
    github.allows_drafts = False
    assert publish(http, sandbox, open=True)["error_code"] == "drafts_unsupported"
    assert github.pulls[SHOP] == []
    opened = publish(http, sandbox, regular=True)
    assert (opened["state"], opened["head_commit"], opened["error_code"]) == ("open", kept["head_commit"], None)
    assert ask(http, sandbox, open=True).status_code == 422

    files = ticked(http, sandbox)
    http.delete(f"/api/sandboxes/{sandbox['id']}")
    assert ask(http, sandbox, files=files, branch="late").json()["code"] == "sandbox_refused"
    state = http.get(route(sandbox)).json()
    assert (state["available"], state["patch_available"], state["pull_request"]["number"]) == (False, False, 1)


@pytest.mark.slow
def test_a_feature_can_set_the_terms_and_go_on_from_a_sandbox_of_the_branch(http, github, bare, installation):
    sandboxes = http.console._api.state.sandboxes
    caller = replace(sandboxes.platform.own_caller(), is_operator=True)

    def send(sandbox, *paths, **fields):
        record = load_sandbox(sandboxes.platform, DEFAULT_TENANT, sandbox["id"])
        # By this subject, the sandbox's own route shows it.
        terms = Terms(f"sandbox:{first['id']}", ["app/*", "made.yml"], {"made.yml": "a: 1\n"}, ["app/old.py"])
        shown = previewing.preview(sandboxes, caller, record, terms, PreviewRequest()).files
        files = [{"path": file.path, "digest": file.digest or ""} for file in shown if file.path in paths]
        requesting.publish(sandboxes, caller, record, terms, PublishRequest(files=files, **fields))
        return ended(http, first)

    first = boot(http, SHOP)
    change(http, first, {"app/old.py": "new", "other": ""})
    with pytest.raises(Invalid, match="without app/old"):
        send(first, "made.yml", title="Install", branch="install")
    with pytest.raises(Invalid, match="other: It is not among"):
        send(first, "other", "app/old.py", title="Install", branch="install")
    send(first, "made.yml", "app/old.py", title="Install", branch="install")
    theirs = push_to(bare, "install")
    second = boot(http, SHOP, ref="install")
    for number in "12":
        change(http, second, {"app/more.py": number})
        assert send(second, "made.yml", "app/more.py", update=True, message=number)["status"] == "published"
    assert changed_on(bare, "install") == ["A", "app/more.py", "M", "app/old.py", "A", "made.yml"]
    assert git(bare, "rev-parse", "install~2") == theirs


class User:
    id = "ann"


@pytest.mark.slow
@pytest.mark.parametrize("resolves", [False, True])
def test_the_job_asks_again_and_one_that_stalls_is_given_up(hosted, github, bare, postgres_url, resolves):
    reached, go_on, answer = threading.Event(), threading.Event(), [True]

    def permits(user, action, subject):
        if action == "publish_pull_request" and "AnyIO" not in threading.current_thread().name:
            reached.set()
            return isinstance(user, User) and go_on.wait(60) and answer[0]
        return True

    options = {"actor_resolver": lambda _: User(), "database_url": postgres_url()} if resolves else {}
    options |= {"permission_checker": permits, "local_sandboxes_enabled": True, **github.settings}
    http = hosted(auth=lambda request: request.headers.get("x-user") or User(), **options)
    token = github.connect_oauth(http, SHOP)
    try:
        sandbox = boot(http, SHOP)
        change(http, sandbox, {"a": "1", "b": token})
        assert preview(http, sandbox)["b"]["refusal_code"] == "secret"
        assert not http.get(route(sandbox), headers={"x-user": "bob"}).json()["available"]

        assert ask(http, sandbox).status_code == 202
        assert ask(http, sandbox, branch="second").status_code == 409
        assert reached.wait(60)
        age(http, moved_at=14)
        assert http.get(route(sandbox)).json()["pull_request"]["status"] == "running"
        age(http, moved_at=2)
        assert ended(http, sandbox)["error_code"] == "stalled"
        assert ask(http, sandbox, branch="changed").status_code == 202
        change(http, sandbox, {"a": "2"})
        go_on.set()
        assert ended(http, sandbox)["error_code"] == "files_changed"

        answer[0] = False
        assert publish(http, sandbox, branch="denied")["error_code"] == "forbidden"
        answer[0] = True
        assert publish(http, sandbox, branch="allowed")["status"] == "published"
        assert git(bare, "branch", "--format=%(refname:short)").split() == ["allowed", "main"]
        assert git(bare, "log", "-1", "--format=%an", "allowed") == "octocat"
    finally:
        go_on.set()
        stop_all(http)


@pytest.mark.slow
def test_a_publish_that_was_killed_goes_on_without_a_second_commit(serve, github, bare):
    server = serve(env=github.env | {"PILOTHOUSE_JOB_LEASE": "2"})
    with server.client((server.data_dir / "operator_token").read_text().strip()) as http:
        http.server = server
        github.link_app(http, SHOP)
        try:
            sandbox = boot(http, SHOP)
            change(http, sandbox, {"a": "1"})
            github.refuse("POST", "/pulls", 403, "A secondary rate limit", headers={"Retry-After": "60"}, times=1)
            assert ask(http, sandbox).status_code == 202
            wait_for(lambda: github.requests[-1].status == 403)
            server.kill()
            server.restart()
            assert ended(http, sandbox)["number"] == 1
            assert len([each for each in github.requests if each.path.endswith("/git/commits")]) == 1
        finally:
            stop_all(http)


@pytest.mark.slow
def test_a_publish_whose_job_is_lost_is_found_again(http, bare, installation, monkeypatch):
    lose_jobs(monkeypatch, "sandboxes.publish")
    change(http, sandbox := boot(http, SHOP), {"new.txt": "new\n"})
    done = publish(http, sandbox)
    assert (done["status"], changed_on(bare, done["branch"])) == ("published", ["A", "new.txt"])

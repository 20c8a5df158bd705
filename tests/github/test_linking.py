"""Getting from GitHub's pages back to a linked installation or a connected account."""

import html
import json
import re

import pytest

from tests.github.conftest import with_tenants
from tests.support.github import Installation

INSTALLATIONS, CONNECTION = "/api/github_installations", "/api/github_connection"


def linked(http):
    return [each["account_login"] for each in http.get(INSTALLATIONS).json()["installations"]]


def returning(installed, **query):
    return f"{INSTALLATIONS}/callback?installation_id={installed.id}" + "".join(f"&{k}={v}" for k, v in query.items())


def state_for(http, path):
    return http.get(path).headers["location"].rpartition("state=")[2]


def test_only_someone_who_administers_the_account_links_its_installation(admin, sign_in, github):
    github.organizations |= {
        "members": {"octocat": ("active", "member")},
        "invited": {"octocat": ("pending", "admin")},
        "outside": {},
        "strangers": {},
    }
    for account, collaborators, outcome in [
        ("strangers", (), "not_visible"),
        ("members", (), "not_admin"),
        ("invited", (), "not_admin"),
        ("outside", ("octocat",), "not_admin"),
        ("a-friend", ("octocat",), "not_admin"),
        ("acme", (), "linked"),
        ("octocat", (), "linked"),
        ("acme", (), "linked"),
    ]:
        installed = github.installation_on(account)
        installed.collaborators = collaborators
        assert github.travel(admin, returning(installed, setup_action="update")) == {"github_app": outcome}, account
    assert linked(admin) == ["acme", "octocat"]

    other = sign_in(tenant="another")
    assert github.travel(other, returning(installed)) == {"github_app": "already_linked"}
    assert linked(other) == []
    admin.delete(f"{INSTALLATIONS}/{admin.get(INSTALLATIONS).json()['installations'][0]['id']}").raise_for_status()
    assert github.travel(other, returning(installed)) == {"github_app": "linked"}


def test_a_code_counts_only_with_the_state_that_this_browser_and_user_were_given(admin, sign_in, github):
    installed, code = github.installation_on("acme"), github.new_code(github.settings["github_app_client_id"])
    state = state_for(admin, f"{INSTALLATIONS}/install")
    elsewhere, colleague = sign_in(), sign_in("colleague")
    colleague.cookies.update(admin.cookies)
    for http, sent in ((elsewhere, state), (colleague, state), (admin, f"9{state}"), (admin, "é")):
        assert "/login/oauth/authorize" in http.get(returning(installed, code=code, state=sent)).headers["location"]
    assert code in github.codes
    assert linked(admin) == []

    state = state_for(admin, f"{CONNECTION}/connect")
    back = f"{CONNECTION}/callback?code={github.new_code(github.settings['github_client_id'])}&state={state}"
    assert github.travel(elsewhere, back) == {"github": "invalid_state"}
    assert github.travel(admin, back) == {"github": "connected"}
    assert github.travel(admin, back) == {"github": "invalid_state"}


def test_trips_that_link_nothing_say_why(admin, sign_in, github):
    member, callback = sign_in("member"), f"{INSTALLATIONS}/callback"
    for path in ("connect", "callback"):
        assert github.travel(member, f"{CONNECTION}/{path}") == {"github": "forbidden"}
    for path in (f"{INSTALLATIONS}/install", callback, "/api/github_app_manifest/callback"):
        assert github.travel(member, path) == {"github_app": "forbidden"}
    assert github.travel(admin, f"{callback}?setup_action=request") == {"github_app": "requested"}
    assert github.travel(admin, f"{callback}?installation_id=x") == {"github_app": "no_installation"}
    stale = returning(Installation("acme"), code="used", state=state_for(admin, f"{INSTALLATIONS}/install"))
    assert github.travel(admin, stale) == {"github_app": "bad_code"}
    github.denies = True
    assert github.travel(admin, returning(Installation("acme"))) == {"github_app": "denied"}
    assert github.travel(admin, f"{CONNECTION}/connect") == {"github": "denied"}
    assert admin.post("/api/github_app_manifest", json={}).json()["code"] == "not_offered"
    assert (linked(admin), admin.get(CONNECTION).json()["connected"]) == ([], False)


def test_a_suspended_or_removed_installation_is_marked_until_github_mints_again(admin, github):
    github.add_repository("acme/shop")
    installed = github.link_app(admin, "acme/shop")
    path = f"{INSTALLATIONS}/{installed.linked_as}"

    def checked():
        return admin.post(f"{path}/check").json()["installation"]["status"]

    installed.suspended = True
    assert admin.get(f"{path}/repositories").json()["code"] == "reinstall_required"
    refused = admin.post("/api/sandboxes", json={"repository": "acme/shop"}).json()
    assert (refused["code"], "was suspended" in refused["error"]) == ("reinstall_required", True)
    assert checked() == "suspended"
    installed.suspended = False
    assert checked() == "active"
    github.rate_limit(600, times=1)
    assert admin.post(f"{path}/check").status_code == 429
    assert admin.get(INSTALLATIONS).json()["installations"][0]["status"] == "active"
    del github.installations[installed.id]
    assert checked() == "removed"


@pytest.mark.slow
def test_an_app_made_from_the_manifest_is_shown_once_and_its_lines_set_a_console_up(operating, github, monkeypatch):
    first = operating(github_url=github.url)
    assert (
        f"form-action 'self' {github.url}/;" in first.get("/settings/integrations").headers["content-security-policy"]
    )
    assert first.post("/api/github_app_manifest", json={"organization": "../x"}).status_code == 422
    form = first.post("/api/github_app_manifest", json={"organization": "acme"}).json()
    assert form["url"].startswith(f"{github.url}/organizations/acme/settings/apps/new?state=")
    manifest = json.loads(form["manifest"])
    assert "hook_attributes" not in manifest
    assert manifest["default_permissions"] == Installation("acme").permissions
    back = github.browse("POST", form["url"], data={"manifest": form["manifest"]}).headers["location"]
    variables = dict(re.findall(r"export PILOTHOUSE_(\w+)='(.*?)'", html.unescape(first.get(back).text)))
    assert github.travel(first, back) == {"github_app": "invalid_state"}
    files = [path for path in first.console.platform.settings.data_dir.rglob("*") if path.is_file()]
    assert not [path for path in files if variables["GITHUB_APP_CLIENT_SECRET"].encode() in path.read_bytes()]

    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    second = operating(github_url=github.url)
    github.add_repository("acme/shop")
    github.link_app(second, "acme/shop")
    assert second.get("/api/dashboard_assistant").json()["connections"]["github"] is True


@pytest.mark.slow
def test_an_installation_has_one_tenant_on_postgres_too(postgres_url, github, hosted):
    github.add_repository("acme/shop")
    http = hosted(database_url=postgres_url(), **with_tenants(github))
    http.headers["x-user"] = "one/admin"
    http.headers["x-csrf-token"] = http.get("/api/console").json()["csrf_token"]
    installed = github.link_app(http, "acme/shop")
    github.connect_oauth(http, "acme/shop")
    github.connect_oauth(http, "acme/shop")
    http.headers["x-user"] = "two/admin"
    assert github.travel(http, returning(installed)) == {"github_app": "already_linked"}
    assert http.get("/api/repositories").json()["repositories"] == []

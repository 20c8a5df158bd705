"""What a checkout and a publish are given."""

import base64

import pytest

from pilothouse.access.caller import Caller
from pilothouse.core.errors import Forbidden, Invalid
from pilothouse.github.choosing import select_repository
from pilothouse.github.repositories import checkout_of, find_repository, look_up_repository
from pilothouse.github.writing import write_access, writing_client
from tests.support.sandboxes import boot, git, workspace_of


def acting(http):
    platform = http.console.platform
    return platform, Caller(platform.policy, http.tenant_id, http.headers["x-user"])


def checkout(http, name):
    platform, caller = acting(http)
    return checkout_of(platform, caller.tenant_id, find_repository(platform, caller, name), None)


def test_each_checkout_gets_its_own_token_for_one_repository_and_none_is_stored(admin, github, shop, tmp_path):
    github.add_repository("acme/shop", shop)
    github.add_repository("acme/other")
    oauth_token = github.connect_oauth(admin, "acme/shop")
    assert checkout(admin, "acme/shop").token == oauth_token
    github.link_app(admin, "acme/shop", "acme/other")

    first, second = checkout(admin, "ACME/Shop"), checkout(admin, f"{github.url}/acme/shop.git")
    assert first.token != second.token
    assert github.tokens[first.token].repositories == ["acme/shop"]
    assert github.tokens[first.token].permissions == {"contents": "read", "metadata": "read"}
    credential = base64.b64encode(f"{first.username}:{first.token}".encode()).decode()
    git(tmp_path, "-c", f"http.extraHeader=Authorization: Basic {credential}", "clone", "--depth=1", first.clone_url)
    assert (tmp_path / "shop" / "README.md").read_text() == "A tiny app.\n"

    files = [path for path in admin.console.platform.settings.data_dir.rglob("*") if path.is_file()]
    stored = b"".join(path.read_bytes() for path in files)
    shown = admin.get("/api/github_connection").text + admin.get("/api/github_installations").text
    assert not [token for token in github.tokens if token.encode() in stored or token in shown]


def test_the_installation_writes_while_github_lets_it_and_then_only_the_connectors_own_account(admin, sign_in, github):
    github.add_repository("acme/shop")
    installed = github.link_app(admin, "acme/shop")
    platform, caller = acting(admin)
    repository = find_repository(platform, caller, "acme/shop")
    granted = github.tokens[writing_client(platform, caller, repository).token]
    assert granted.repositories == ["acme/shop"]
    assert granted.permissions == {"contents": "write", "pull_requests": "write", "metadata": "read"}

    installed.permissions["contents"] = "read"
    with pytest.raises(Invalid, match="may not write to Contents"):
        writing_client(platform, caller, repository)
    assert not write_access(platform, caller, repository).is_possible

    token = github.connect_oauth(admin)
    assert writing_client(platform, caller, repository).token == token
    assert write_access(platform, caller, repository).source == "oauth"
    assert "only for the user who connected it" in write_access(*acting(sign_in("member")), repository).reason


def test_public_repo_writes_only_to_a_public_repository(admin, github):
    github.add_repository("acme/shop")
    github.add_repository("acme/site", private=False)
    github.connect_oauth(admin, "acme/shop", "acme/site")
    state = admin.get("/api/github_connection/connect").headers["location"].rpartition("state=")[2]
    code = github.new_code(github.settings["github_client_id"], ["public_repo", "read:user"])
    admin.get("/api/github_connection/callback", params={"code": code, "state": state})
    platform, caller = acting(admin)
    assert write_access(platform, caller, find_repository(platform, caller, "acme/site")).source == "oauth"
    assert (
        "lacks the scope repo." in write_access(platform, caller, find_repository(platform, caller, "acme/shop")).reason
    )


def test_an_unselected_repository_is_looked_up_only_with_manage_github(admin, sign_in, github):
    github.add_repository("acme/shop")
    github.add_repository("acme/public", private=False)
    github.link_app(admin).only = ["acme/shop"]
    asked = len(github.requests)
    with pytest.raises(Forbidden):
        look_up_repository(*acting(sign_in("member")), "acme/shop")
    with pytest.raises(Invalid, match="not among the chosen"):
        checkout(admin, "acme/shop")
    assert len(github.requests) == asked

    platform, caller = acting(admin)
    for name in ("acme/public", "acme/absent", "other/shop"):
        with pytest.raises(Invalid, match="no repository"):
            look_up_repository(platform, caller, name)
    found = look_up_repository(platform, caller, "acme/SHOP")
    with platform.database.write(caller.tenant_id) as session:
        select_repository(platform, session, found)
    assert checkout(sign_in("member"), "acme/shop").repository == "acme/shop"


@pytest.mark.slow
def test_a_sandbox_boots_through_an_installation_and_its_workspace_holds_no_token(operating, github, shop):
    github.add_repository("acme/shop", shop)
    http = operating(**github.settings)
    github.link_app(http, "acme/shop")
    before = set(github.tokens)
    sandbox = boot(http, "acme/shop")
    [token] = set(github.tokens) - before
    assert {sent.token for sent in github.requests if sent.path.endswith("git-upload-pack")} == {token}
    files = [path for path in workspace_of(http, sandbox).rglob("*") if path.is_file()]
    assert not [path for path in files if token.encode() in path.read_bytes()]

import pytest

from pilothouse.core.settings import Settings
from pilothouse.github.hosts import api_url, install_url

CONNECTION = "/api/github_connection"


def usable(http):
    return [(each["name"], each["source"]) for each in http.get("/api/repositories").json()["repositories"]]


def test_the_choice_keeps_only_what_github_lists_and_an_installation_comes_first(admin, sign_in, github):
    for name in ("acme/shop", "acme/hidden", "octocat/notes"):
        github.add_repository(name)
    github.connect_oauth(admin, "acme/shop", "octocat/notes")
    installed = github.link_app(admin)
    installed.only, path = ["acme/shop"], f"/api/github_installations/{installed.linked_as}"
    reply = admin.patch(path, json={"repositories": [" Acme/SHOP", "acme/shop", "acme/hidden", "../user"]}).json()
    assert reply["ignored"] == ["acme/hidden", "../user"]
    offered = admin.get(f"{path}/repositories").json()["repositories"]
    assert [(each["full_name"], each["selected"]) for each in offered] == [("acme/shop", True)]
    assert usable(sign_in("member")) == [("acme/shop", "installation"), ("octocat/notes", "oauth")]

    admin.delete(path).raise_for_status()
    github.travel(admin, f"{CONNECTION}/connect")
    assert usable(admin) == [("acme/shop", "oauth"), ("octocat/notes", "oauth")]
    github.user = "someone-else"
    github.travel(admin, f"{CONNECTION}/connect")
    assert usable(admin) == []
    admin.delete(CONNECTION).raise_for_status()
    assert admin.get(f"{CONNECTION}/repositories").status_code == 404


def test_opening_the_list_brings_what_was_chosen_up_to_date(admin, github):
    github.add_repository("acme/shop")
    github.connect_oauth(admin, "acme/shop")
    vars(github.repositories["acme/shop"]).update(default_branch="trunk", private=False)
    admin.get(f"{CONNECTION}/repositories").raise_for_status()
    [chosen] = admin.get("/api/repositories").json()["repositories"]
    assert (chosen["default_branch"], chosen["is_private"]) == ("trunk", False)


@pytest.mark.slow
def test_a_long_list_is_read_in_pages_and_one_past_its_end_is_chosen_by_name(admin, github):
    for number in range(520):
        github.add_repository(f"acme/r{number:03}")
    github.connect_oauth(admin, "acme/r499", "acme/r519", "acme/absent")
    assert usable(admin) == [("acme/r499", "oauth"), ("acme/r519", "oauth")]
    github.requests.clear()
    listing = admin.get(f"{CONNECTION}/repositories").json()
    assert (len(listing["repositories"]), listing["truncated"], len(github.requests)) == (501, True, 5)


def test_a_short_rate_limit_is_waited_out_and_other_refusals_are_passed_on(admin, github):
    token = github.connect_oauth(admin)
    github.refuse(
        "GET", "/user/repos", 403, "You have exceeded a secondary rate limit", headers={"Retry-After": "1"}, times=1
    )
    assert admin.get(f"{CONNECTION}/repositories").status_code == 200
    github.rate_limit(1800, times=1)
    limited = admin.get(f"{CONNECTION}/repositories")
    assert (limited.status_code, limited.json()["code"]) == (429, "github_rate_limited")
    assert 1700 < int(limited.headers["retry-after"]) <= 1800
    del github.tokens[token]
    revoked = admin.get(f"{CONNECTION}/repositories")
    assert (revoked.status_code, "Connect GitHub again" in revoked.json()["error"]) == (502, True)


@pytest.mark.parametrize(
    ("host", "api", "apps"),
    [
        ("https://github.com", "https://api.github.com", "https://github.com/apps/"),
        ("https://acme.ghe.com/", "https://api.acme.ghe.com", "https://acme.ghe.com/apps/"),
        ("https://git.example.com", "https://git.example.com/api/v3", "https://git.example.com/github-apps/"),
    ],
)
def test_the_api_follows_the_host(host, api, apps):
    settings = Settings(github_url=host, github_app_slug="ours")
    assert (api_url(settings), install_url(settings)) == (api, f"{apps}ours/installations/new")

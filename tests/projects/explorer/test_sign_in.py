"""A project's account and its saved browser."""

import pytest

from tests.support.explorer import (
    ACCOUNT,
    LOGIN,
    LOGIN_FORM,
    PASSWORD,
    SESSION,
    following,
    go,
    results,
    start_walk,
    walked,
)
from tests.support.projects import path_of
from tests.support.recordings import refusal
from tests.support.sandbox_browsers import path_of as browser_path
from tests.support.site import Site


def masks(http, text):
    return http.console.platform.vault.scrubber("default").scrub(text) != text


def test_an_account_is_kept_shown_without_its_password_and_removed(given):
    http, path, password = given.http, path_of(given.project, "/sign_in"), "made-up-first-password"
    nothing = http.get(path).json()
    assert refusal(http.post(f"{path}/check")) == (409, "no_sign_in")
    assert refusal(http.post(f"{path}/save_browser")) == (409, "BROWSER_NOT_READY")
    for wrong in ({"password": " "}, {"login": " "}, {"login_url": "https://sso.example/login"}):
        reply = http.put(path, json=ACCOUNT | wrong)
        assert (reply.status_code, reply.json()["error"].partition(":")[0]) == (422, *wrong)
    assert http.get(path).json() == nothing

    http.put(path, json=ACCOUNT | {"password": password}).raise_for_status()
    pasted = {"login_url": f"{given.shop.url}/enter?next=/", "password": "", "login_field": " #who "}
    shown = http.put(path, json=ACCOUNT | pasted).json()["sign_in"]
    assert shown == nothing["sign_in"] | {
        "secret_ref": "APP_SIGN_IN",
        "login_url": "/enter?next=/",
        "login": LOGIN,
        "login_field": "#who",
        "password_set": True,
    }
    assert (masks(http, password), masks(http, LOGIN)) == (True, False)
    assert password not in http.get(path_of(given.project, "/secrets")).text
    assert http.put(path_of(given.project, "/secrets/APP_SIGN_IN"), json={"value": password}).status_code == 422

    (warning,) = http.put(path, json=ACCOUNT | {"password": "admin"}).json()["warnings"]
    assert "under 8 characters" in warning
    assert not masks(http, "/admin/")
    assert http.delete(path).json() == nothing
    assert masks(http, password), "The app that runs still knows it"
    platform = http.console.platform
    with platform.database.read("default") as session:
        assert platform.vault.names(session, f"projects/{given.project['id']}/") == []

    http.put(path, json=ACCOUNT | {"password": "made-up-last-password"}).raise_for_status()
    http.delete(path_of(given.project)).raise_for_status()
    assert masks(http, "made-up-last-password"), "The app may print it while it stops"
    with platform.database.read("default") as session:
        assert platform.vault.names(session, f"projects/{given.project['id']}/") == []


@pytest.mark.slow
def test_check_tells_each_outcome_and_a_saved_browser_begins_the_next_walk(given, model):
    http, shop, path = given.http, given.shop, path_of(given.project, "/sign_in")

    def check(**changes):
        http.put(path, json=ACCOUNT | changes).raise_for_status()
        return " ".join(http.post(f"{path}/check").raise_for_status().json().values())

    shop.pages["/json"] = LOGIN_FORM.replace("/login", "/token")
    shop.pages["/script"] = """<input id="a"><input id="b"><input id="c"><p id="go" onclick="fetch('/login', {method:
        'POST', body: new URLSearchParams({email: a.value, password: c.value})}).then(() => c.remove())">Go</p>"""
    assert check(password="made-up-but-wrong").startswith("failed The page still asks")
    assert refusal(http.post(f"{path}/save_browser")) == (422, "not_signed_in")
    assert check(login_url="/json", password="made-up-but-wrong") == "failed The app answered the form with 401."
    with Site() as other:
        shop.pages["/sso"] = f'<script>location = "{other.url}/sign-in"</script>'
        assert check(login_url="/sso").startswith("unsupported")
        assert other.requests == []
    assert check(login_url="/script", login_field="#a", password_field="#c", submit_field="#go").startswith("signed_in")
    # Signed in as it is, the login page would now send it away.
    assert check().startswith("signed_in")
    assert shop.sign_ins[2:] == [(LOGIN, PASSWORD)] * 2
    assert check(login_url="/") == "unsupported The login page has no password field."

    http.delete(path)
    assert http.post(f"{path}/save_browser").json()["sign_in"]["storage_state_set"]
    assert masks(http, SESSION)
    assert masks(http, "made-up-stored-token-0123456789")
    http.delete(browser_path(given.sandbox))
    shop.pages["/debug"] = f"<p>{SESSION}</p><script>document.write(localStorage.token.length)</script>"
    model.script = following(go("/debug"), go("/orders"))
    assert walked(http, start_walk(http, given.project))["stop_reason"] == "finished"
    debug, orders = (each["text"] for each in results(model.prompts[-1]))
    assert ("31" in debug.partition("Snapshot")[2], SESSION in debug, "Orders of Ada" in orders) == (True, False, True)
    assert "begins with a saved sign-in" in str(model.prompts[0].body)

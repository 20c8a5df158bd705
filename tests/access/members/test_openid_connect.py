import base64
import hashlib
import html

import httpx
import pytest

from pilothouse import Members, PilothouseError
from pilothouse.access.members.links import first_admin_link
from tests.support.members import PASSWORD, accept, new_email
from tests.support.openid import openid_provider
from tests.support.processes import free_port

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def provider():
    with openid_provider() as http:
        yield http


def at_provider(http, provider, email, *, subject=None, verified=True, changing=None, **wish):
    """Begins a sign-in and approves it there. Returns the address that the provider sends the browser back to."""
    claims = {"email": email, "name": "Ada"} | ({} if verified is None else {"email_verified": verified})
    provider.put(f"/users/{subject or email}", json=claims).raise_for_status()
    http.asked = httpx.URL(http.post("/api/session/oidc", json=wish).json()["url"])
    return provider.post(http.asked.copy_merge_params(changing or {}), data={"sub": subject or email}).headers[
        "location"
    ]


def outcome(team, provider, email, **options):
    """The role that they are signed in with, or the page that refuses them."""
    http = team.stranger()
    reply = http.get(at_provider(http, provider, email, **options))
    if reply.status_code == 303:
        return http.get("/api/console").json()["member"]["role"]
    assert http.get("/api/console").status_code == 401
    return html.unescape(reply.text)


def test_the_flow_is_bound_to_its_browser_and_returns_to_the_page(hosted, team_of, provider):
    team = team_of(hosted(auth=Members(), **provider.settings))
    email, http, other = team.add("admin").email, team.stranger(), team.stranger()
    back = at_provider(http, provider, email, next="/metrics?minutes=60")
    assert "another browser" in other.get(back).text
    at_provider(other, provider, email)
    assert "another browser" in other.get(back).text
    assert http.get(back).headers["location"] == "/metrics?minutes=60"
    assert http.get("/api/console").json()["user"] == "Ada"
    challenge = base64.urlsafe_b64encode(hashlib.sha256(provider.redeemed[-1]["code_verifier"].encode()).digest())
    assert http.asked.params["code_challenge"] == challenge.decode().rstrip("=")

    assert "Acme ID failed" in outcome(team, provider, email, changing={"nonce": "of-another-sign-in"})
    assert (
        http.get(at_provider(http, provider, email, next="/\\/other.example")).headers["location"] == "/other.example"
    )
    denied = provider.post(http.post("/api/session/oidc", json={}).json()["url"], data={"action": "deny"})
    assert http.get(denied.headers["location"]).status_code == 401


def test_who_may_join(hosted, team_of, provider):
    http = hosted(auth=Members(), oidc_allowed_domains="@Acme.example", password_sign_in=False, **provider.settings)
    team = team_of(http)
    assert "not a member" in outcome(team, provider, "early@acme.example")
    token = first_admin_link(team.platform, team.url).partition("#")[2]
    http.get(at_provider(http, provider, "first@example.com", token=token))
    http.headers["X-CSRF-Token"] = http.get("/api/console").json()["csrf_token"]
    http.post("/api/invitations", json={"email": "invited@example.com"}).raise_for_status()

    assert outcome(team, provider, "Invited@example.com") == "member"
    assert outcome(team, provider, "anyone@acme.example") == "viewer"
    assert outcome(team, provider, "renamed@example.com", subject="first@example.com") == "admin"
    assert "another account" in outcome(team, provider, "first@example.com", subject="a-newcomer")
    for email in ("anyone@example.com", "anyone@not-acme.example", "anyone@acme.example.com"):
        assert "not a member" in outcome(team, provider, email)
    for verified in (False, None):
        assert "no verified mail" in outcome(team, provider, "unproven@acme.example", verified=verified)
    team.add("admin", email="kate@example.com")
    assert "no verified mail" in outcome(team, provider, "\N{KELVIN SIGN}ate@example.com", subject="not-kate")
    credentials = {"email": team.add("member").email, "password": PASSWORD}
    assert http.post("/api/session", json=credentials).status_code == 403


def test_one_tenant_cannot_claim_an_address_for_itself(hosted, team_of, provider):
    team = team_of(hosted(auth=Members(), multi_tenant=True, **provider.settings))
    team.tenant_id = "red"
    admin, (invited, claimed) = team.signed_in("admin"), (new_email(), new_email())
    links = [admin.post("/api/invitations", json={"email": email}).json()["url"] for email in (invited, claimed)]
    assert "not a member" in outcome(team, provider, invited)
    assert "This link is for" in outcome(team, provider, new_email(), token=links[0].partition("#")[2])
    assert outcome(team, provider, invited, token=links[0].partition("#")[2]) == "member"
    accept(team.stranger(), links[1])
    assert "with a password" in outcome(team, provider, claimed)
    assert len(admin.get("/api/members").json()["members"]) == 3


def test_a_provider_that_is_down_or_badly_set(hosted, new_console):
    http = hosted(auth=Members(), oidc_issuer=f"http://127.0.0.1:{free_port()}", oidc_client_id="console")
    assert http.post("/api/session/oidc", json={}).json()["code"] == "provider_failed"
    for settings, said in [
        ({"oidc_issuer": "http://id.example", "oidc_client_id": "console"}, "use https"),
        ({"oidc_issuer": "https://id.example"}, "needs both"),
        ({"password_sign_in": False}, "nobody could sign in"),
    ]:
        with pytest.raises(PilothouseError, match=said):
            new_console(auth=Members(), **settings)

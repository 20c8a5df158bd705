from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from pilothouse import PERMISSION_ACTIONS, Members
from pilothouse.access.caller import Caller
from pilothouse.access.keys import create_key, revoke_key
from pilothouse.access.members.managing import change_role, remove_member, sign_out_everywhere
from pilothouse.access.schemas import NewApiKey
from tests.app.routes import ROUTES, fill
from tests.support.processes import wait_for

NEW_AGENT = {"agent": {"name": "New"}}


def permissions(http):
    return set(http.get("/api/console").json()["permissions"])


def test_what_each_role_may_do(members):
    viewer, member, admin = (members.signed_in(role) for role in ("viewer", "member", "admin"))
    assert permissions(viewer) == set()
    assert permissions(admin) == set(PERMISSION_ACTIONS) - {"run_commands"}
    assert {action for action in permissions(admin) - permissions(member) if not action.startswith("manage_")} == {
        "delete_traces"
    }
    assert viewer.post("/api/agents", json=NEW_AGENT).json()["error"].startswith("Your role, viewer, lacks")
    assert member.patch(f"/api/members/{member.member['id']}", json={"role": "admin"}).status_code == 403
    assert viewer.get("/api/members").json()["members"] == [viewer.member, member.member, admin.member]

    own, admins = (http.post("/api/api_keys", json={"name": "k"}).json()["api_key"]["id"] for http in (member, admin))
    assert [key["id"] for key in member.get("/api/api_keys").json()["api_keys"] if key["revocable"]] == [own]
    assert [member.delete(f"/api/api_keys/{key}").status_code for key in (own, admins)] == [204, 403]


def test_a_removed_members_provider_keys_leave_the_vault(hosted, team_of):
    team = team_of(hosted(auth=Members(), provider_key_scope="personal_override"))
    admin, leaver = team.signed_in("admin"), team.signed_in("member")
    for http in (admin, leaver):
        key = {"provider": "openai", "credential": f"sk-made-up-{http.member['id']}", "scope": "personal"}
        http.post("/api/provider_keys", json=key).raise_for_status()
    admin.delete(f"/api/members/{leaver.member['id']}").raise_for_status()

    def saved():
        with team.platform.database.read(team.tenant_id) as session:
            return team.platform.vault.names(session, "provider_keys/")

    wait_for(lambda: saved() == [f"provider_keys/openai/{admin.member['id']}"])


def test_taking_someones_name_gives_nothing_of_theirs(members):
    ada, other = members.signed_in("admin"), members.signed_in("member")
    for http in (ada, other):
        http.patch("/api/account", json={"name": "Ada"}).raise_for_status()
    scores = f"/api/traces/{'a' * 32}/scores"
    adas, own = (http.post(scores, json={"name": "feedback", "value": 1}).json()["score"] for http in (ada, other))
    other.patch("/api/account", json={"name": "Grace"})
    assert other.delete(f"{scores}/{own['id']}").status_code == 204
    other.patch("/api/account", json={"name": "Ada"})
    assert other.delete(f"{scores}/{adas['id']}").status_code == 403
    other.get("/api/projects/capabilities").raise_for_status()  # Seeing what one may not do is no refusal.
    [refusal] = ada.get("/api/audit_log", params={"outcome": "refused"}).json()["entries"]
    assert refusal["actor_name"] == other.member["email"]


@pytest.mark.slow
def test_a_viewer_is_refused_every_action_and_no_read(members, api, model):
    ids, viewer = fill(api, model), members.signed_in("viewer")
    for route in ROUTES:
        if route.action or route.method == "GET":
            assert (route.call(viewer, ids)[0] == 403) == bool(route.action), route.line


def test_keys_follow_their_creator_on_another_server(members):
    members.add("admin")
    http, command_line = members.signed_in("member"), members.platform.own_caller(members.tenant_id)
    key = members.key_of(http)
    change_role(members.platform, command_line, http.member["email"], "viewer")
    assert permissions(http) == set()
    wait_for(lambda: not permissions(key))
    with key.stream("GET", "/api/events") as stream:
        remove_member(members.platform, command_line, http.member["email"])
        stream.read()
    assert [each.get("/api/console").status_code for each in (http, key)] == [401, 401]


def test_the_last_admin_stays(team_of, any_api):
    team = team_of(any_api)
    one, other = team.signed_in("admin"), team.signed_in("admin")

    def demote(http, whom):
        return http.patch(f"/api/members/{whom.member['id']}", json={"role": "viewer"})

    with ThreadPoolExecutor() as pool:
        replies = list(pool.map(demote, [one, other], [other, one]))
    [last] = [http for http, reply in zip([one, other], replies, strict=True) if reply.is_success]
    assert demote(last, last).json()["code"] == "last_admin"
    assert last.delete(f"/api/members/{last.member['id']}").json()["code"] == "last_admin"


@pytest.mark.slow
def test_a_request_that_is_under_way_gives_no_access_once_its_callers_has_changed(hosted, team_of, monkeypatch):
    team = team_of(hosted(auth=Members()))
    platform, command_line, meanwhile = team.platform, team.platform.own_caller(), []
    team.add("admin")
    require = Caller.require

    def overtaken(caller, *arguments, **options):
        require(caller, *arguments, **options)
        if meanwhile:
            meanwhile.pop()()

    monkeypatch.setattr(Caller, "require", overtaken)
    invitation = ("POST", "/api/invitations", {"email": "back@example.com", "role": "admin"})
    for change, (method, path, body) in [
        (partial(change_role, role="viewer"), ("PATCH", "/api/members/{id}", {"role": "admin"})),
        (remove_member, invitation),
        (sign_out_everywhere, ("POST", "/api/api_keys", {"name": "Left behind"})),
    ]:
        http = team.signed_in("admin")
        meanwhile.append(partial(change, platform, command_line, http.member["id"]))
        assert http.request(method, path.format(**http.member), json=body).json().get("code") == "access_changed"

    key = create_key(platform, command_line, NewApiKey(name="Leaked"))
    meanwhile.append(partial(revoke_key, platform, command_line, key.id))
    assert team.stranger(key.token).post("/api/api_keys", json={"name": "Heir"}).json().get("code") == "access_changed"


@pytest.mark.slow
def test_commands_take_the_operators_setting_and_a_checker_only_narrows(hosted, team_of):
    def checker(member, action, subject):
        return {"edit_agents": False, "delete_traces": True}.get(action)

    team = team_of(hosted(auth=Members(), run_commands_role="admin", permission_checker=checker))
    admin, member = team.signed_in("admin"), team.signed_in("member")
    assert permissions(admin) == set(PERMISSION_ACTIONS) - {"edit_agents"}
    assert not permissions(member) & {"run_commands", "delete_traces", "edit_agents"}

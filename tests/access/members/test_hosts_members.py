import pytest

from pilothouse import PERMISSION_ACTIONS


def test_a_host_names_its_members_and_keeps_its_own_sign_in(team, users, caplog):
    listed = [{"id": 7, "name": "Ada", "email": "ada@example.com", "role": "owner", "salary": 1}, users["member"]]

    def members_of(tenant_id):
        yield from listed
        assert listed, "The app's database is down."

    http = team(
        members_resolver=members_of, member_invite_url="/team/new", permission_checker=lambda user, *_: user.admin
    )
    assert http.get("/api/members").json() == {
        "members": [
            {"id": "7", "name": "Ada", "email": "ada@example.com", "role": "owner"},
            {"id": "2", "name": "member", "email": None, "role": None},
        ],
        "invite_url": "/team/new",
    }
    listed.clear()
    assert [member["name"] for member in http.get("/api/members").json()["members"]] == ["admin"]
    assert "members_resolver raised" in caplog.text

    credentials = {"email": "ada@example.com", "password": "any"}
    assert http.post("/api/session", json=credentials).json()["code"] == "no_members"
    assert http.post("/api/session", json=credentials, headers={"x-user": "nobody"}).status_code == 401
    assert http.post("/api/invitations", json={"email": "new@example.com"}).json()["code"] == "no_members"

    assert [http.console.permitted(users[name], PERMISSION_ACTIONS[0]) for name in ("admin", "member")] == [True, False]
    with pytest.raises(ValueError, match="not a permission action"):
        http.console.permitted(users["admin"], "fly")

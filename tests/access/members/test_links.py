from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller
from sqlalchemy import update

from pilothouse import Members
from pilothouse.access.members.models import MemberLink
from pilothouse.core.database import now
from tests.support.members import PASSWORD, accept, new_email, sign_in
from tests.support.processes import free_port


def invite(http, **fields):
    return http.post("/api/invitations", json={"email": new_email()} | fields)


def describe(http, made):
    return http.post("/api/session/link", json={"token": made["url"].partition("#")[2]})


def test_an_invitation_admits_its_address_once(members):
    admin, email, guest = members.signed_in("admin"), new_email(), members.stranger()
    replaced, made = (invite(admin, email=email.title(), role="viewer").json() for _ in range(2))
    assert (made["url"].startswith(f"{members.url}/join#"), made["mailed"]) == (True, False)
    assert admin.get("/api/invitations").json()["invitations"] == [made["invitation"]]
    assert describe(guest, replaced).json()["code"] == "invalid_link"
    summary = {"purpose": "invitation", "email": email, "role": "viewer", "created_by": admin.member["email"]}
    assert describe(guest, made).json() == summary
    assert guest.get("/join").status_code == 200

    accept(guest, made["url"], name="Grace", email="someone.else@example.com")
    assert admin.get("/api/members").json()["members"][1] == guest.member | {"email": email, "role": "viewer"}
    assert describe(guest, made).status_code == 401
    assert invite(admin, email=email).json()["code"] == "already_member"
    for typed in ("ada", "a@example.com, b@example.com", "Ada <a@example.com>", "a\r\nBcc: b@example.com"):
        assert invite(admin, email=typed).status_code == 422


def test_what_ends_an_invitation(members, api):
    admin, guest = members.signed_in("admin"), members.stranger()
    members.add("admin")
    assert invite(members.key_of(admin), role="admin").json()["code"] == "missing_scope"
    withdrawn, of_the_demoted, expired = invite(api).json(), invite(admin).json(), invite(api).json()

    def standing():
        return [describe(guest, made).is_success for made in (withdrawn, of_the_demoted, expired)]

    admin.delete(f"/api/invitations/{withdrawn['invitation']['id']}").raise_for_status()
    assert standing() == [False, True, True]
    api.patch(f"/api/members/{admin.member['id']}", json={"role": "member"}).raise_for_status()
    assert standing() == [False, False, True]
    with members.platform.database.write(members.tenant_id) as session:
        session.execute(update(MemberLink).values(expires_at=now()))
    assert standing() == [False, False, False]


def test_a_link_gives_a_new_password(members, api):
    old = members.signed_in("member")
    made = api.post(f"/api/members/{old.member['id']}/password_link").json()
    assert old.get("/api/console").status_code == 200
    assert accept(members.stranger(), made["url"], "another made-up password").member == old.member
    assert old.get("/api/console").status_code == 401
    assert old.post("/api/session", json={"email": old.member["email"], "password": PASSWORD}).status_code == 401


@pytest.mark.slow
def test_an_invitation_is_mailed_when_it_can_be(hosted, team_of):
    mails = []

    class Inbox:
        async def handle_DATA(self, server, session, envelope):
            mails.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    smtp = Controller(Inbox(), hostname="127.0.0.1", port=free_port(), ready_timeout=30)
    http = hosted(auth=Members(), smtp_url=f"smtp://127.0.0.1:{smtp.port}", mail_from="console@example.com")
    sign_in(http, team_of(http).add("admin").email)
    assert invite(http).json()["mailed"] is False
    smtp.start()
    try:
        made = invite(http).json()
    finally:
        smtp.stop()
    assert (made["mailed"], mails[0]["To"]) == (True, made["invitation"]["email"])
    assert made["url"] in mails[0].get_content()

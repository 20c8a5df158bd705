from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select, update

from pilothouse import Members
from pilothouse.access.audit.models import AuditEvent
from pilothouse.access.members.models import MemberSession, PasswordAttempt, StoredMember
from pilothouse.core.database import NO_TENANT, now
from tests.support.members import PASSWORD, new_email, sign_in

NEW = "another made-up password"


def guess(http, email, password="not the password", **options):
    return http.post("/api/session", json={"email": email, "password": password}, **options)


def test_a_member_signs_in_and_out(members):
    email = members.add("member", name="Ada", password="cafe\u0301 au lait, please").email
    http = members.stranger()
    reply = guess(http, f" {email.upper()} ", "caf\u00e9 au lait, please")
    assert {"HttpOnly", "SameSite=lax", "Path=/"} <= set(reply.headers["set-cookie"].split("; "))
    info, token = http.get("/api/console").json(), http.cookies["pilothouse_session"]
    assert (info["user"], info["member"]["role"], info["csrf_token"]) == ("Ada", "member", reply.json()["csrf_token"])
    with members.platform.database.read(members.tenant_id) as session:
        assert session.scalar(select(StoredMember.password_hash)).startswith("$argon2id$")
        assert token not in session.scalar(select(MemberSession.digest))

    assert http.delete("/api/session").json()["code"] == "invalid_csrf_token"
    assert http.delete("/api/session", headers={"X-CSRF-Token": info["csrf_token"]}).status_code == 204
    assert http.get("/api/console", headers={"Cookie": f"pilothouse_session={token}"}).status_code == 401
    assert guess(http, email, headers={"Origin": "https://other.example"}).json()["code"] == "origin_not_allowed"


def test_the_audit_log_has_sign_ins_and_changes_to_members(members):
    admin, other = members.signed_in("admin"), members.add("viewer")
    guess(members.stranger(), other.email)
    admin.patch(f"/api/members/{other.id}", json={"role": "member"}).raise_for_status()
    with members.platform.database.read(members.tenant_id) as session:
        entries = {(each.operation, each.outcome, each.target_name) for each in session.scalars(select(AuditEvent))}
    assert entries >= {
        ("sign_in", "allowed", admin.member["email"]),
        ("sign_in", "failed", other.email),
        ("change_member_role", "allowed", other.email),
    }


def test_a_wrong_password_and_an_unknown_address_answer_alike(members):
    http, emails = members.stranger(), [members.add("viewer").email, members.add("viewer", password=None).email]
    replies = [guess(http, email) for email in (*emails, new_email(), "no\0address")]
    assert len({(reply.status_code, reply.text) for reply in replies}) == 1
    assert replies[0].status_code == 401
    page = http.get("/traces")
    assert (page.status_code, "data-sign-in" in page.text) == (401, True)


@pytest.mark.slow
def test_guesses_are_limited_across_servers(hosted, team_of, database_url, tmp_path):
    one, other = (hosted(auth=Members(), database_url=database_url, data_dir=tmp_path) for _ in range(2))
    team = team_of(one)
    for email in (new_email(), team.add("admin").email):
        with ThreadPoolExecutor(4) as pool:
            statuses = pool.map(lambda http, email=email: guess(http, email).status_code, [one, other] * 7)
        assert sorted(statuses) == [401] * 10 + [429] * 4
    refused = guess(other, email, PASSWORD)
    assert (refused.status_code, 600 < int(refused.headers["retry-after"]) <= 900) == (429, True)

    def rewrite(**values):
        with team.platform.database.write(NO_TENANT) as session:
            session.execute(update(PasswordAttempt).values(**values))

    rewrite(network="192.0.2.1")
    sign_in(other, email)  # Guesses from elsewhere do not lock a member out.
    with team.platform.database.write(NO_TENANT) as session:
        session.add_all(PasswordAttempt(email_digest=str(number), network="127.0.0.1") for number in range(100))
    assert guess(one, email, PASSWORD).status_code == 429
    rewrite(at=now() - timedelta(minutes=16))
    sign_in(one, email)


def test_sessions_are_listed_revoked_and_expire(members):
    first = members.signed_in("viewer")
    second, third, other = members.again(first), members.again(first), members.signed_in("admin")
    [own] = [each for each in second.get("/api/account").json()["sessions"] if each["is_current"]]
    assert (own["address"], len(first.get("/api/account").json()["sessions"])) == ("127.0.0.1", 3)

    def statuses():
        return [http.get("/api/console").status_code for http in (first, second, third, other)]

    assert other.delete(f"/api/account/sessions/{own['id']}").status_code == 404
    first.delete(f"/api/account/sessions/{own['id']}").raise_for_status()
    assert statuses() == [200, 401, 200, 200]
    first.delete("/api/account/sessions").raise_for_status()
    assert statuses() == [200, 401, 401, 200]
    other.delete(f"/api/members/{first.member['id']}/sessions").raise_for_status()
    assert statuses() == [401, 401, 401, 200]
    with members.platform.database.write(members.tenant_id) as session:
        session.execute(update(MemberSession).values(expires_at=now()))
    assert statuses() == [401] * 4


def test_a_new_password_ends_sessions_streams_and_all_keys_but_those_for_traces(members):
    http = members.signed_in("member")
    elsewhere, key, exporter = members.again(http), members.key_of(http), members.key_of(http, scopes=["traces:write"])

    def change(current, password=NEW, **more):
        return http.put("/api/account/password", json={"current_password": current, "password": password, **more})

    assert change("wrong").json()["error"] == "The current password is wrong."
    assert "12 characters" in change(PASSWORD, "short").json()["error"]
    with elsewhere.stream("GET", "/api/events") as stream:
        change(PASSWORD, keep_keys=True).raise_for_status()
        stream.read()
    assert [each.get("/api/console").status_code for each in (http, elsewhere, key)] == [200, 401, 200]
    change(NEW).raise_for_status()
    assert [each.get("/api/console").status_code for each in (http, key, exporter)] == [200, 401, 200]
    assert guess(elsewhere, http.member["email"], PASSWORD).status_code == 401

import re

import pytest

from pilothouse import LocalOnly, Members, PilothouseError
from tests.support.members import PASSWORD, accept, add_member, sign_in
from tests.support.processes import wait_for

pytestmark = pytest.mark.slow

ADA = "ada@example.com"


def test_the_command_line_manages_members_and_ends_local_access(serve):
    server = serve(env={"PILOTHOUSE_OPERATOR_TOKEN": "made-up-operator"})

    def users(*arguments, stdin=""):
        done = server.run("users", *arguments, stdin=stdin)
        return done.returncode, done.stdout + done.stderr

    with server.client() as http, server.client("made-up-operator") as operator:
        assert http.get("/api/console").json()["mode"] == "local"
        assert http.post("/api/invitations", json={"email": ADA}).status_code == 409
        create = ("create", "Ada@Example.com", "--role", "Admin", "--password-stdin")
        assert "at least 12 characters" in users(*create, stdin="short")[1]
        assert users(*create, stdin=f"\ufeff{PASSWORD}\r\n")[0] == 0
        wait_for(lambda: http.get("/api/traces").status_code == 401)
        assert (operator.get("/api/traces").status_code, http.post("/v1/traces", json={}).status_code) == (401, 401)
        assert sign_in(http, ADA).get("/api/console").json()["mode"] == "shared"

        assert users("remove", ADA) == (1, f"Error: {ADA} is the only admin. Make someone else an admin first.\n")
        users("create", "grace@example.com", "--role", "admin", "--no-password", "--name", "Grace")
        users("set-role", ADA, "viewer")
        assert users("list") == (0, f"{ADA}\tviewer\t\ngrace@example.com\tadmin\tGrace\n")
        users("reset-password", ADA, "--password-stdin", stdin="another made-up password")
        assert http.get("/api/console").status_code == 401
        sign_in(http, ADA, "another made-up password")
    server.restart()
    assert "token=" not in server.output.rpartition("is running")[2]
    assert "/join#" not in server.output


def test_a_shared_console_with_no_member_prints_a_link_that_works_once(serve):
    server = serve(env={"PILOTHOUSE_PUBLIC_URL": "https://console.example/tools/ph"})
    server.restart()
    older, link = re.findall(r"https://console.example/tools/ph/join#\S+", server.output)
    with server.client() as http:
        form = {"token": link.partition("#")[2], "password": PASSWORD}
        assert http.post("/tools/ph/api/session/join", json=form).status_code == 422
        assert accept(http, link, email=ADA).member["role"] == "admin"
        [cookie] = http.cookies.jar
        assert (cookie.path, cookie.secure) == ("/tools/ph", True)
        for spent in (link, older):
            form |= {"token": spent.partition("#")[2], "email": "late@example.com"}
            assert http.post("/api/session/join", json=form).json()["code"] == "invalid_link"


def test_a_mounted_console_that_has_a_member_is_not_local(new_console, hosted, tmp_path):
    email = add_member(new_console(auth=Members(), data_dir=tmp_path).platform, "admin").email
    http = hosted(auth=LocalOnly(), data_dir=tmp_path)
    assert http.get("/api/traces").status_code == 401
    assert sign_in(http, email).get("/api/traces").status_code == 200
    with pytest.raises(PilothouseError, match="Leave out actor_resolver"):
        new_console(auth=Members(), actor_resolver=str)

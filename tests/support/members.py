"""Members of a console, and HTTP clients that are signed in as them."""

import secrets

from pilothouse.access.members.managing import create_member
from pilothouse.access.members.schemas import NewMember

PASSWORD = "made-up password for tests"


def new_email(name="member"):
    return f"{name}-{secrets.token_hex(4)}@example.com"


def add_member(platform, role, tenant_id="default", **fields):
    """As `pilothouse users create` does, with no process. It has `id` and `email`."""
    new = NewMember(**{"email": new_email(role), "role": role, "password": PASSWORD} | fields)
    return create_member(platform, platform.own_caller(tenant_id), new)


def sign_in(http, email, password=PASSWORD):
    """The client keeps the cookie and the CSRF token. Its `member` is who it now is."""
    return _keep(http, http.post("/api/session", json={"email": email, "password": password}))


def accept(http, link, password=PASSWORD, **fields):
    """Follows an invitation's link, or the first admin's with `email`, and is then signed in."""
    form = {"token": link.partition("#")[2], "password": password, **fields}
    return _keep(http, http.post("/api/session/join", json=form))


def _keep(http, reply):
    assert reply.status_code == 200, reply.text
    http.headers["X-CSRF-Token"], http.member = reply.json()["csrf_token"], reply.json()["member"]
    return http

from dataclasses import dataclass

import pytest


@dataclass
class User:
    id: int
    name: str
    team: str | None
    admin: bool = False


@pytest.fixture
def users():
    return {
        "admin": User(1, "admin", "red", admin=True),
        "member": User(2, "member", "red"),
        "outsider": User(3, "outsider", "blue", admin=True),
        "teamless": User(4, "teamless", None),
    }


@pytest.fixture
def team(hosted, users):
    """Call it with hooks, for a client of a console where a header says who is signed in. It starts as the admin."""

    def start(**options):
        http = hosted(auth=lambda request: users.get(request.headers.get("x-user")), **options)
        http.headers["x-user"] = "admin"
        return http

    return start

from contextlib import ExitStack

import pytest

from tests.support.members import add_member, sign_in
from tests.support.processes import client


class Team:
    """A tenant of a console that has members, and browsers of its people."""

    def __init__(self, platform, url, tenant_id, clients):
        self.platform, self.url, self.tenant_id, self._clients = platform, url, tenant_id, clients

    def stranger(self, key=None):
        return self._clients.enter_context(client(self.url, key))

    def add(self, role, **fields):
        return add_member(self.platform, role, self.tenant_id, **fields)

    def signed_in(self, role):
        return sign_in(self.stranger(), self.add(role).email)

    def again(self, http):
        return sign_in(self.stranger(), http.member["email"])

    def key_of(self, http, **fields):
        return self.stranger(http.post("/api/api_keys", json={"name": "own", **fields}).json()["api_key"]["token"])


@pytest.fixture
def team_of():
    """Call it with the client of a tenant, or of a hosted console."""
    with ExitStack() as clients:

        def make(http):
            platform = http.console.platform if hasattr(http, "console") else http.platform
            return Team(platform, str(http.base_url), getattr(http, "tenant_id", "default"), clients)

        yield make


@pytest.fixture
def members(team_of, api):
    """Served by another process than the one that `add` writes from."""
    return team_of(api)

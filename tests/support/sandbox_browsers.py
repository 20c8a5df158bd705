"""Sandboxes whose app is a site of the test's own."""

from pilothouse.access.caller import Caller
from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.sandboxes.backend import Runtime
from tests.support.sandboxes import BareBackend


class SiteBackend(BareBackend):
    def __init__(self, url, mcp_url=""):
        self.url, self.mcp_url = url, mcp_url

    def create_sandbox(self, session, boot_spec):
        return Runtime(url=self.url, mcp_url=self.mcp_url, mcp_token=None, commit="c" * 40, branch="main")


class BrowsingBackend(SiteBackend):
    def browser_modes(self):
        return ("headless", "headed")


def on(backend):
    """A console's keywords."""
    return {"sandbox_service": "site", "sandbox_backends": {"site": backend}}


def path_of(sandbox):
    return f"/api/sandboxes/{sandbox['id']}/browser"


def start_browser(http, sandbox, **fields):
    reply = http.post(path_of(sandbox), json=fields, timeout=90)
    assert reply.status_code == 201, reply.text
    return reply.json()["browser"]


def read_browser(http, sandbox):
    return http.get(path_of(sandbox)).raise_for_status().json()["browser"]


def browsers_of(http):
    return http.console._api.state.sandbox_browsers


def operator_of(http):
    return Caller(http.console.platform.policy, DEFAULT_TENANT, is_operator=True)

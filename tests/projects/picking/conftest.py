import secrets
from contextlib import ExitStack, closing

import pytest

from pilothouse import Pilothouse
from tests.support.hosting import asgi_client
from tests.support.processes import client
from tests.support.tenants import SECRET_KEY


@pytest.fixture(scope="package")
def _console(github_server, tmp_path_factory):
    """The header `x-user` is `tenant/` and the actions that the user lacks. The tenant `full` is out of projects."""
    console = Pilothouse(
        data_dir=tmp_path_factory.mktemp("console"),
        secret_key=SECRET_KEY,
        auth=lambda request: request.headers.get("x-user"),
        multi_tenant=True,
        tenant_resolver=lambda user: user.partition("/")[0],
        permission_checker=lambda user, action, _: action not in user,
        quota_checker=lambda tenant, kind: "No more projects." if (tenant, kind) == ("full", "project") else None,
        local_sandboxes_enabled=True,
        trusted_tenants="*",
        **github_server.settings,
    )
    with closing(console), asgi_client(console) as http:
        yield console, str(http.base_url).rstrip("/")


@pytest.fixture
def member(_console):
    """Call it for a client of the test's tenant that lacks these actions."""
    console, url = _console
    own = secrets.token_hex(4)
    with ExitStack() as clients:

        def sign_in(*lacking, tenant=own):
            http = clients.enter_context(client(url))
            http.console, http.tenant_id, http.headers["x-user"] = console, tenant, f"{tenant}/{','.join(lacking)}"
            http.headers["x-csrf-token"] = http.get("/api/console").json()["csrf_token"]
            return http

        yield sign_in

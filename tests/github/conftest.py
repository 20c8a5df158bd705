import secrets
from contextlib import ExitStack, closing

import pytest

from pilothouse import Pilothouse
from tests.support.hosting import asgi_client
from tests.support.processes import client
from tests.support.sandboxes import new_repository
from tests.support.tenants import SECRET_KEY


def with_tenants(github):
    """The header `x-user` signs in as `tenant/name`. A `member` may not manage GitHub."""
    return github.settings | {
        "auth": lambda request: request.headers.get("x-user"),
        "multi_tenant": True,
        "tenant_resolver": lambda user: user.partition("/")[0],
        "permission_checker": lambda user, action, _: action != "manage_github" or not user.endswith("/member"),
        "local_sandboxes_enabled": True,
        "trusted_tenants": "*",
    }


@pytest.fixture(scope="package")
def _console(github_server, tmp_path_factory):
    options = with_tenants(github_server)
    options["github_app_private_key"] = options["github_app_private_key"].replace("\n", "\\n")
    console = Pilothouse(data_dir=tmp_path_factory.mktemp("console"), secret_key=SECRET_KEY, **options)
    with closing(console), asgi_client(console) as http:
        yield console, str(http.base_url).rstrip("/")


@pytest.fixture
def sign_in(_console):
    """Call it for a browser of that user, in the test's own tenant unless another is named."""
    console, url = _console
    own = secrets.token_hex(4)
    with ExitStack() as clients:

        def open_browser(name="admin", tenant=own):
            http = clients.enter_context(client(url))
            http.console, http.tenant_id, http.headers["x-user"] = console, tenant, f"{tenant}/{name}"
            http.headers["x-csrf-token"] = http.get("/api/console").json()["csrf_token"]
            return http

        yield open_browser


@pytest.fixture
def admin(sign_in):
    return sign_in()


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    return new_repository(tmp_path_factory.mktemp("shop"))

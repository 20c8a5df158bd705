from contextlib import closing, contextmanager
from types import SimpleNamespace

import pytest

from pilothouse import LocalOnly, Pilothouse
from tests.conftest import OPERATOR_TOKEN
from tests.support.agents import connect
from tests.support.explorer import Shop, ShopBackend
from tests.support.hosting import asgi_client
from tests.support.projects import boot_project, new_project
from tests.support.sandbox_browsers import on
from tests.support.sandboxes import new_repository
from tests.support.tenants import SECRET_KEY


@contextmanager
def shops_console(folder, **options):
    shared = SimpleNamespace(backend=ShopBackend(), denied=set(), used=[])
    console = Pilothouse(
        data_dir=folder / "data",
        secret_key=SECRET_KEY,
        quota_checker=lambda _, kind: f"No more of {kind}." if kind in shared.denied else None,
        usage_recorder=lambda _, kind, amount: shared.used.append(kind),
        **on(shared.backend) | options,
    )
    with closing(console), asgi_client(console) as http:
        http.console, shared.http = console, http
        yield shared


@pytest.fixture(scope="session")
def _shops_on_sqlite(tmp_path_factory):
    """One Chromium serves all these tests."""
    folder = tmp_path_factory.mktemp("explorer")
    with shops_console(folder, auth=LocalOnly(), operator_token=OPERATOR_TOKEN) as shared:
        shared.http.headers["Authorization"] = f"Bearer {OPERATOR_TOKEN}"
        shared.repository = new_repository(folder / "shop")
        yield shared


@pytest.fixture
def _shops_on_postgres(tmp_path, postgres_url, github):
    """That is a shared console, which takes no folder."""
    options = {"auth": lambda request: "ada", "permission_checker": lambda *_: True, "database_url": postgres_url()}
    with shops_console(tmp_path, allow_private_hosts=["127.0.0.1"], **github.settings | options) as shared:
        shared.http.headers["x-csrf-token"] = shared.http.get("/api/console").json()["csrf_token"]
        shared.repository = "acme/shop"
        github.add_repository(shared.repository, new_repository(tmp_path / "shop"))
        github.link_app(shared.http, shared.repository)
        yield shared


@pytest.fixture
def given(request, model):
    """A new project whose app is `shop`. `denied` are the quotas that are used up, and `used` is what was reported."""
    shared = request.getfixturevalue(f"_shops_on_{getattr(request, 'param', 'sqlite')}")
    with Shop() as shop:
        shared.backend.serve(shop)
        connect(shared.http, model)
        project = new_project(shared.http, shared.repository)
        sandbox = boot_project(shared.http, project)
        shared.denied.clear()
        shared.used.clear()
        yield SimpleNamespace(**vars(shared), shop=shop, project=project, sandbox=sandbox)
        shared.http.delete(f"/api/sandboxes/{sandbox['id']}")

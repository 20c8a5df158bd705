from contextlib import closing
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


@pytest.fixture(scope="session")
def _shops_console(tmp_path_factory):
    """One Chromium serves all these tests."""
    folder, shared = tmp_path_factory.mktemp("explorer"), SimpleNamespace(backend=ShopBackend(), denied=set(), used=[])
    console = Pilothouse(
        auth=LocalOnly(),
        data_dir=folder / "data",
        secret_key=SECRET_KEY,
        operator_token=OPERATOR_TOKEN,
        quota_checker=lambda _, kind: f"No more of {kind}." if kind in shared.denied else None,
        usage_recorder=lambda _, kind, amount: shared.used.append(kind),
        **on(shared.backend),
    )
    with closing(console), asgi_client(console) as http:
        http.console, http.headers["Authorization"] = console, f"Bearer {OPERATOR_TOKEN}"
        shared.http, shared.repository = http, new_repository(folder / "shop")
        yield shared


@pytest.fixture
def given(_shops_console, model):
    """A new project whose app is `shop`. `denied` are the quotas that are used up, and `used` is what was reported."""
    shared = _shops_console
    with Shop() as shop:
        shared.backend.serve(shop)
        connect(shared.http, model)
        project = new_project(shared.http, shared.repository)
        sandbox = boot_project(shared.http, project)
        shared.denied.clear()
        shared.used.clear()
        yield SimpleNamespace(**vars(shared), shop=shop, project=project, sandbox=sandbox)
        shared.http.delete(f"/api/sandboxes/{sandbox['id']}")

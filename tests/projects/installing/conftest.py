from contextlib import closing

import pytest

from pilothouse import LocalOnly, Pilothouse
from tests.conftest import OPERATOR_TOKEN
from tests.support.hosting import asgi_client
from tests.support.sandboxes import stop_all
from tests.support.tenants import SECRET_KEY


@pytest.fixture(scope="module")
def http(tmp_path_factory, github_server):
    options = {"secret_key": SECRET_KEY, "operator_token": OPERATOR_TOKEN, **github_server.settings}
    console = Pilothouse(auth=LocalOnly(), data_dir=tmp_path_factory.mktemp("installing"), **options)
    with closing(console), asgi_client(console) as client:
        client.console, client.headers["Authorization"] = console, f"Bearer {OPERATOR_TOKEN}"
        yield client
        stop_all(client)

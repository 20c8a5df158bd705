import pytest

from pilothouse import LocalOnly
from tests.support.agents import connect
from tests.support.tools import http_mcp_server

OPERATOR_TOKEN = "made-up-operator-token-4471"


@pytest.fixture(scope="package")
def shop(tmp_path_factory):
    """An MCP server over HTTP, for tests that leave it alive. It wants the header in `headers`."""
    folder = tmp_path_factory.mktemp("mcp")
    with http_mcp_server(folder, TOKEN="made-up-shop-token-9902") as server:
        server.folder, server.token = folder, "made-up-shop-token-9902"
        server.headers = {"Authorization": f"Bearer {server.token}"}
        yield server


@pytest.fixture
def operator(hosted, model):
    """A client of a local console that may run commands. A tool call may take a second there."""
    http = hosted(auth=LocalOnly(), operator_token=OPERATOR_TOKEN, tool_timeout=1)
    http.headers["Authorization"] = f"Bearer {OPERATOR_TOKEN}"
    connect(http, model)
    return http

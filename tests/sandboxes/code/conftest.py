from contextlib import closing

import pytest

from pilothouse import LocalOnly, Pilothouse
from tests.support import code
from tests.support.hosting import asgi_client
from tests.support.sandboxes import TINY_BOOT, boot, git, new_repository, stop_all, workspace_of

TOKEN = "made-up-operator-token-for-code"
# Were a session to get these, its key would go elsewhere.
OWN_ENV = "env: {ANTHROPIC_BASE_URL: 'http://127.0.0.1:1', HTTPS_PROXY: 'postgres.invalid:1'}\n"


@pytest.fixture
def cli(tmp_path):
    return code.StandIn(tmp_path / "cli")


@pytest.fixture(scope="module")
def _shared_bench(tmp_path_factory):
    folder, usage = tmp_path_factory.mktemp("code"), []
    cli = code.StandIn(folder / "cli")
    console = Pilothouse(
        auth=LocalOnly(),
        data_dir=folder / "data",
        operator_token=TOKEN,
        claude_code_max_turns=7,
        usage_recorder=lambda *given: usage.append(given),
        **cli.settings,
    )
    with closing(console), asgi_client(console) as http:
        http.console, http.cli, http.usage, http.headers["Authorization"] = console, cli, usage, f"Bearer {TOKEN}"
        code.connect(http)
        http.sandbox = boot(http, new_repository(folder / "tiny", {".pilothouse/sandbox.yml": TINY_BOOT + OWN_ENV}))
        http.workspace = workspace_of(http, http.sandbox)
        yield http
        stop_all(http)


@pytest.fixture
def bench(_shared_bench):
    """The operator's client, with a ready `sandbox` whose checkout is unchanged, its `workspace`, and the `cli`."""
    _shared_bench.cli.will()
    yield _shared_bench
    git(_shared_bench.workspace / "app", "clean", "-fdx")
    git(_shared_bench.workspace / "app", "checkout", ".")

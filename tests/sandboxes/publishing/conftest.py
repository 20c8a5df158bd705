import shutil
from contextlib import closing

import pytest

from pilothouse import LocalOnly, Pilothouse
from tests.conftest import OPERATOR_TOKEN
from tests.support.hosting import asgi_client
from tests.support.sandboxes import boot, git, new_repository, stop_all, workspace_of
from tests.support.tenants import SECRET_KEY

LEAKED = "ghp_" + "a1B2" * 9
BASE = {
    ".gitignore": "*.log\n",
    "app/tools.py": "".join(f"line {number}\n" for number in range(40)),
    "app/old.py": "old\n",
    "crlf.txt": "one\r\ntwo\r\n",
    "latin.txt": "caf\xe9\n".encode("latin-1"),
    "logo.bin": bytes(range(256)),
    "leak.py": f"TOKEN = '{LEAKED}'\nx = 1\n",
    "run.sh": "echo hi\n",
    "folder/inner.txt": "inner\n",
    "plain": "a file\n",
    "empty": "",
    "big.txt": "b" * (2**20 + 1),
    "with space.txt": "no newline",
}


@pytest.fixture(scope="package")
def _console(tmp_path_factory, github_server):
    options = {"secret_key": SECRET_KEY, "operator_token": OPERATOR_TOKEN, **github_server.settings}
    console = Pilothouse(auth=LocalOnly(), data_dir=tmp_path_factory.mktemp("publishing"), **options)
    with closing(console), asgi_client(console) as client:
        client.console, client.headers["Authorization"] = console, f"Bearer {OPERATOR_TOKEN}"
        yield client
        stop_all(client)


@pytest.fixture(scope="package")
def repository(tmp_path_factory):
    return new_repository(tmp_path_factory.mktemp("repository"), BASE)


@pytest.fixture(scope="package")
def _booted(_console, repository):
    return boot(_console, repository)


@pytest.fixture
def http(_console):
    return _console


@pytest.fixture
def sandbox(http, _booted):
    """Of a folder. Its checkout is put back after each test."""
    yield _booted
    workspace = workspace_of(http, _booted)
    shutil.rmtree(workspace / "app/.git", ignore_errors=True)
    for command in (["clean", "-ffdxq"], ["reset", "--hard", "-q"]):
        git(workspace / "app", f"--git-dir={workspace / 'base.git'}", "--work-tree=.", *command)

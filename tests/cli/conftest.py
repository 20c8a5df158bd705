import io
import sys
from subprocess import CompletedProcess

import pytest

from pilothouse.cli.main import main
from tests.support.processes import clean_environment, free_port


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """The command in the tests' own process, which saves starting Python. Keywords are variables."""
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    # Never the usual port, where the developer's own console may be.
    monkeypatch.setenv("PILOTHOUSE_PORT", str(free_port()))
    monkeypatch.setattr(sys, "excepthook", sys.excepthook)

    def run(*arguments, stdin=b"", **variables):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "argv", ["pilothouse", *map(str, arguments)])
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            for name, value in variables.items():
                patch.setenv(f"PILOTHOUSE_{name}", str(value))
            with pytest.raises(SystemExit) as ended:
                main()
        return CompletedProcess(arguments, ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def logged_in(cli, api):
    assert cli("login", "--url", api.server.url, stdin=api.key.encode()).returncode == 0
    return cli


@pytest.fixture
def api_env(api, tmp_path):
    """For the command as a process."""
    return clean_environment(tmp_path, {"PILOTHOUSE_URL": api.server.url, "PILOTHOUSE_API_KEY": api.key})

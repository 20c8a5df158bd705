import pytest

from pilothouse.core.settings import Settings
from pilothouse.sandboxes.local.backend import LocalBackend


@pytest.fixture
def backend(tmp_path):
    return LocalBackend(Settings(data_dir=tmp_path / "data"))


@pytest.fixture(autouse=True)
def _empty_home(tmp_path_factory, monkeypatch):
    """A sandbox inherits it."""
    monkeypatch.setenv("HOME", str(tmp_path_factory.mktemp("home")))

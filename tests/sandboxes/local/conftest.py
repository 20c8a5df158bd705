import pytest

from pilothouse.core.settings import Settings
from pilothouse.sandboxes.local.backend import LocalBackend


@pytest.fixture
def backend(tmp_path):
    return LocalBackend(Settings(data_dir=tmp_path / "data"))

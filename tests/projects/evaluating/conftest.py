import pytest

from tests.support.agents import calling
from tests.support.checkout import console_with_checkout


@pytest.fixture(scope="package")
def _world(tmp_path_factory):
    with console_with_checkout(tmp_path_factory.mktemp("evaluating")) as world:
        yield world


@pytest.fixture
def world(_world):
    _world.model.prompts.clear()
    _world.model.script = calling(("look_up", {"order_id": 7}))
    yield _world
    for sandbox in _world.http.get("/api/sandboxes").json()["sandboxes"]:
        _world.http.delete(f"/api/sandboxes/{sandbox['id']}")


@pytest.fixture
def http(world):
    return world.http

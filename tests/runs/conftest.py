import pytest

from pilothouse import LocalOnly
from tests.support.agents import connect


@pytest.fixture
def host(hosted, model):
    """Call it as you would `Pilothouse`, for a client of a console on the stand-in model that can declare tools."""

    def start(**options):
        http = hosted(**{"auth": LocalOnly(), **options})
        connect(http, model)
        return http

    return start

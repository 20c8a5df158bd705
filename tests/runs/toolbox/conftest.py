from functools import partial

import pytest

from tests.support.agents import connect, new_agent
from tests.support.tools import Site, call


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def use(api, model):
    """Call it with a tool's name and arguments, for what a run makes of that call."""
    connect(api, model)
    return partial(call, api, model, new_agent(api, tools=["fetch", "code", "memory", "ui"]))

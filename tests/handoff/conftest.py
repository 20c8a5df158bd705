from contextlib import ExitStack

import pytest

from tests.handoff.operators import Browsing
from tests.support.site import Site


@pytest.fixture(scope="session")
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="module")
def thinking(sqlite_console, site):
    """One run for all the tests that leave it as they found it."""
    with ExitStack() as closing:
        http = sqlite_console.new_tenant()
        closing.callback(http.close)
        yield closing.enter_context(Browsing(http, f"{site.url}/"))


@pytest.fixture
def browse(site, new_tenant, hosted, serve):
    """Call it for a run of the test's own. It asks for the consoles' fixtures so that they outlive its runs."""
    with ExitStack() as runs:
        yield lambda http, path="/", *calls: runs.enter_context(Browsing(http, site.url + path, *calls))

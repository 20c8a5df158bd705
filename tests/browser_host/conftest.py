from contextlib import suppress

import pytest

from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.protocol import Close, Open
from tests.support.browser_host import Driver, start_host
from tests.support.site import Site


@pytest.fixture(scope="session")
def site():
    with Site() as site:
        yield site


@pytest.fixture(scope="session")
def host(site):
    """`localhost` is not allowed, so it stands for a refused host."""
    host = start_host("127.0.0.1")
    Driver(host, site).ask(Open())  # With no session, it would exit while other modules run.
    yield host
    host.stop()


@pytest.fixture(scope="module")
def shared(host, site):
    driver = Driver(host, site)
    driver.ask(Open())
    yield driver
    driver.ask(Close())


@pytest.fixture
def fresh(host, site):
    """Opens sessions that no other test has used."""
    drivers = []

    def open_one(saved=None):
        drivers.append(driver := Driver(host, site))
        driver.ask(Open(saved))
        return driver

    yield open_one
    for driver in drivers:
        with suppress(BrowserRefused):
            driver.ask(Close())

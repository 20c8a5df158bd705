import pytest

from tests.support.receivers import Receiver


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening

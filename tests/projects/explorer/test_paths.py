import pytest
from hypothesis import given
from hypothesis import strategies as st

from pilothouse.projects.explorer.paths import path_within

APP = "http://app.test:8000"
PIECES = ["/", "\\", "//", "..", "@", ":", "?", "#", "\t", " ", "http:", "app.test", ":8000", "other.test", "[", APP]


@pytest.mark.parametrize(
    ("url", "path"),
    [
        (" /orders?status=late#top ", "/orders?status=late#top"),
        ("orders", "/orders"),
        ("HTTP://APP.test:8000", "/"),
        (f"{APP}//other.test", "/other.test"),
        *((url, None) for url in ("//other.test", "/\\other.test", "/\t/other.test", f"{APP}@other.test")),
        *((url, None) for url in ("https://app.test:8000", "http://app.test", "javascript:1", "file:///a", "http://[")),
    ],
)
def test_only_the_apps_own_addresses_are_paths(url, path):
    assert path_within(APP, url) == path


@given(st.lists(st.sampled_from(PIECES), max_size=6).map("".join))
def test_no_path_reads_as_another_host(url):
    if (path := path_within(APP, url)) is not None:
        assert path[0] == "/"
        assert path[1:2] not in ("/", "\\", "\t")

import asyncio
import gzip
import json
import time
from itertools import count, repeat
from urllib.parse import parse_qs, urlsplit

import pytest

from pilothouse import LocalOnly
from pilothouse.access.network import MARK_HEADER
from pilothouse.runs.toolbox import cache, download
from tests.support.agents import connect, new_agent
from tests.support.local_server import Answer
from tests.support.tools import call


@pytest.fixture
def use_locally(hosted, model, site):
    """As `use`, on a console that allows no private host, and that searches at `site`."""
    http = hosted(auth=LocalOnly(), search_url=f"{site.url}/search")
    connect(http, model)
    agent = new_agent(http, tools=["fetch", "search"])
    return lambda tool, **arguments: call(http, model, agent, tool, **arguments)


def test_a_page_is_read_in_its_own_encoding(use, site):
    kind = "text/plain; charset=iso-8859-1"
    site.pages["/menu"] = Answer(200, "Café".encode("latin-1"), {"Content-Type": kind})
    url = f"{site.url}/menu"
    assert use("fetch_url", url=url) == {
        "url": url,
        "status": 200,
        "content_type": kind,
        "body": "Café",
        "truncated": False,
    }
    assert site.requests[0][1][MARK_HEADER] == "1"


def test_a_body_is_read_only_up_to_the_limit(use, site):
    site.pages["/exact"] = Answer(200, b"a" * 50_000)
    site.pages["/endless"] = Answer(200, repeat(b"a" * 4096))
    site.pages["/inflating"] = Answer(200, repeat(gzip.compress(b"a" * 20_000_000)), {"Content-Encoding": "gzip"})
    for path in site.pages:
        page = use("fetch_url", url=site.url + path)
        assert (page["body"], page["truncated"]) == ("a" * 50_000, path != "/exact")
    site.pages["/layers"] = Answer(200, gzip.compress(gzip.compress(b"a")), {"Content-Encoding": "gzip, gzip"})
    assert "more than once" in use("fetch_url", url=f"{site.url}/layers")["error"]


def test_a_slow_server_is_not_waited_for(use_locally, site, monkeypatch):
    monkeypatch.setattr(download, "WHOLE_SECONDS", 0.3)
    site.pages["/drip"] = Answer(200, (time.sleep(0.02) or b"." for _ in count()))
    page = asyncio.run(download.download(f"{site.url}/drip", ["127.0.0.1"], 50_000))
    assert (page.text[0], page.truncated) == (".", True)
    site.pages["/search"] = lambda: time.sleep(1) or Answer()
    assert "did not answer in time" in use_locally("web_search", query="tea")["error"]


def test_three_redirects_are_followed_without_reading_their_bodies(use, site):
    site.pages = {f"/{hops}": Answer(302, repeat(b"x" * 4096), {"Location": f"/{hops - 1}"}) for hops in range(1, 5)}
    site.pages["/0"] = Answer(200, b"there")
    assert use("fetch_url", url=f"{site.url}/3")["url"] == f"{site.url}/0"
    assert "more than 3 times" in use("fetch_url", url=f"{site.url}/4")["error"]


def test_bad_addresses_are_errors_for_the_model(use, site):
    assert "whole http or https address" in use("fetch_url", url="shop/menu")["error"]
    assert "whole http or https address" in use("fetch_url", url="file:///menu.txt")["error"]
    assert "not a valid address" in use("fetch_url", url="http://127.0.0.1:port/")["error"]
    site.pages["/"] = Answer(302, headers={"Location": site.url.replace("http", "ftp")})
    assert "Only http and https" in use("fetch_url", url=site.url)["error"]


def test_a_private_address_is_refused_by_default(use_locally, site):
    assert "private address" in use_locally("fetch_url", url=f"{site.url}/search")["error"]
    assert site.connections == []


def test_the_cache_holds_successes_for_one_tenant_and_no_cookies(use, site, new_tenant, model):
    site.pages["/"] = Answer(200, b"hello", {"Set-Cookie": "visitor=1"})
    assert ["cached" in use("fetch_url", url=site.url) for _ in range(2)] == [False, True]
    other = new_tenant()
    connect(other, model)
    assert "cached" not in call(other, model, new_agent(other, tools=["fetch"]), "fetch_url", url=site.url)
    assert [use("fetch_url", url=f"{site.url}/gone")["status"] for _ in range(2)] == [404, 404]
    assert [headers["Cookie"] for _, headers in site.requests] == [None] * 4


def test_the_cache_is_bounded_in_size_and_age(monkeypatch):
    async def is_cached(results, argument):
        return "cached" in await results.through("tenant", "tool", argument, lambda _: asyncio.sleep(0, {}))

    async def fill_and_ask():
        results = cache.ResultCache()
        for number in range(cache.KEPT_RESULTS + 1):
            await is_cached(results, str(number))
        return [await is_cached(results, argument) for argument in ("1", "0")]

    assert asyncio.run(fill_and_ask()) == [True, False]
    monkeypatch.setattr(cache, "KEPT_SECONDS", 0)
    assert asyncio.run(fill_and_ask()) == [False, False]


def test_search(use_locally, site):
    topics = [{"Text": "Green"}, {"Name": "By place", "Topics": [{"Text": f"Place {n}"} for n in range(9)]}]
    found = {"Heading": "Tea", "AbstractText": "A drink.", "Answer": {"from": "widget"}, "RelatedTopics": topics}
    site.pages["/search"] = Answer(202, json.dumps(found).encode())
    assert use_locally("web_search", query="tea & cake") == {
        "query": "tea & cake",
        "abstract": "A drink.",
        "answer": "",
        "heading": "Tea",
        "related_topics": ["Green", "Place 0", "Place 1", "Place 2", "Place 3"],
    }
    assert parse_qs(urlsplit(site.requests[0][0]).query)["q"] == ["tea & cake"]
    site.pages["/search"] = Answer(200, b"<html>")
    assert use_locally("web_search", query="tea & cake")["cached"] is True
    assert "cannot be read" in use_locally("web_search", query="coffee")["error"]

"""Each place that shows a session leads to its replay."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.agents import connect, new_agent, run
from tests.support.model_server import Reply
from tests.support.replays import new_suite
from tests.support.spans import send, simple
from tests.support.suites import run_suite


@pytest.mark.slow
def test_each_place_links_to_its_replay(console, visit, model):
    model.script = lambda _: Reply("It arrives on Friday.")
    connect(console, model)
    agent = new_agent(console)
    send(console, trace := simple(attributes={"platform.agent_id": agent["id"]}))
    done = run(console, agent, "Where is my order?")
    suite = new_suite(console, agent, [{"key": "late", "prompt": "Is it late?"}])
    (result,) = run_suite(console, suite)["results"]
    context, own, reported = f"context/{done['context_id']}", f"run/{done['id']}", f"context/trace-{trace.id}"
    places = {
        f"/agents/{agent['id']}/run?conversation={done['context_id']}": [context],
        "/interactions": [context, reported],
        f"/interactions?agent_id={agent['id']}": [context, reported],
        f"/interactions/{done['context_id']}": [context, own],
        f"/agents/{agent['id']}?tab=runs": [own, reported],
        f"/runs/{done['id']}": [own],
        f"{suite.removeprefix('/api')}?scenario=late": [f"scenario_result/{result['id']}"],
    }
    page = visit(console.url)
    for place, replays in places.items():
        page.goto(place)
        links = page.get_by_role("link", name="Replay", exact=True)
        expect(links).to_have_count(len(replays))
        for link, replay in zip(links.all(), replays, strict=True):
            expect(link).to_have_attribute("href", re.compile(rf"/replay/{replay}(\?t=\d+)?$"))
        links.last.click()
        expect(page.get_by_role("region", name="Lanes")).to_be_visible()

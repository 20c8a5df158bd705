"""Candidates are gone through with the keyboard, and the accepted ones run."""

import re

import pytest
from playwright.sync_api import expect

from pilothouse.core.database import DEFAULT_TENANT
from pilothouse.projects.explorations.models import Exploration
from pilothouse.projects.explorations.records import changing
from pilothouse.projects.explorations.schemas import NewCandidate
from pilothouse.projects.explorations.submitting import add_candidates
from tests.browser.accessibility import check
from tests.browser.screens import button
from tests.browser.test_evaluation_forms import check_both_widths
from tests.support import recordings
from tests.support.agents import connect
from tests.support.explorations import own_evaluation, submit
from tests.support.processes import wait_for
from tests.support.projects import boot_project, new_project, project_now
from tests.support.replays import finished
from tests.support.shop import shop_repository
from tests.support.suites import read

pytestmark = pytest.mark.slow


def question(number, **fields):
    return {
        "prompt": f"When will order {number} arrive, and who is carrying it?",
        "group": "Orders",
        "rubric": "Gives the promised date and the carrier, and says so when the order has not shipped.",
        "provenance": {"urls": [f"/orders/{number}"], "steps": ["Opened Orders", f"Clicked order {number}"]},
    } | fields


def states(http, path, first):
    return [each["state"] for each in read(http, path)["candidates"][:first]]


def test_200_candidates_by_keyboard(operating, model, visit):
    http = operating(exploration_preselect_limit=3, usage_resolver=lambda _: {"runs_remaining": 2})
    connect(http, model)
    owner = own_evaluation(http)
    odd = {3: {"tools": ["find_orders"]}, 4: {"contains": ["date, carrier"]}}
    path = submit(http, owner, *(question(number, **odd.get(number, {})) for number in range(1, 201)))
    page = visit(f"{http.base_url}/evaluations/{owner['evaluation_id']}", expecting=[422])
    page.get_by_role("link", name="200 to review").click()
    at_hand, dialog = page.get_by_role("region", name="The candidate"), page.get_by_role("dialog")
    expect(page.get_by_text("3 of 200 open selected")).to_be_visible()

    page.keyboard.type("arrra")
    page.keyboard.type("uu")
    expect(at_hand).to_contain_text("The agent has no find_orders")
    decided = ["accepted", "rejected", "proposed", "proposed", "accepted", "proposed"]
    wait_for(lambda: states(http, path, 6) == decided)
    page.keyboard.type("ja")
    expect(page.get_by_role("listitem").filter(has_text="Refused")).to_contain_text("#4")
    page.keyboard.type("kk")
    expect(at_hand).to_contain_text("It could not be accepted")
    page.keyboard.type("e")
    page.keyboard.type(" Thanks.")
    page.get_by_label("Contains", exact=True).fill("date\ncarrier")
    check(page)
    page.keyboard.press("Control+Enter")
    expect(at_hand.get_by_text("carrying it? Thanks.")).to_be_visible()
    expect(button(at_hand, "Edit")).to_be_visible()
    page.keyboard.type("A")
    expect(page.get_by_text("3 scenarios joined the evaluation.")).to_be_visible()
    page.wait_for_url(re.compile("candidate=4"))
    check_both_widths(page)

    button(page, "Accept and run…").click()
    expect(dialog).to_contain_text("3 executions3 scenarios × 1 model · 2 remaining")
    expect(dialog).to_contain_text("That is more than you have left")
    page.keyboard.press("Enter")
    page.wait_for_url(re.compile(r"/evaluations/\w+\?run="))
    run = read(http, f"/api/evaluations/{owner['evaluation_id']}/runs/latest")["run"]
    assert run["expected_results"] == 3

    page.go_back()
    expect(at_hand).to_be_visible()
    page.keyboard.type("*")
    button(page, "Reject 191").click()
    expect(page.get_by_text("Closed", exact=True)).to_be_visible()


def test_a_walk_is_watched_stopped_replayed_and_run(operating, model, visit, tmp_path):
    http = operating()
    connect(http, model)
    project = new_project(http, shop_repository(tmp_path / "shop"))
    boot_project(http, project)
    page = visit(f"{http.base_url}/projects/{project['id']}?tab=explorations")
    expect(page.get_by_text("No explorations yet")).to_be_visible()

    recording = recordings.visit(http)
    recordings.post(http, recording, recordings.event({"type": 4}, ago=9000)).raise_for_status()
    platform, projects = http.console.platform, http.console._api.state.projects
    walk = Exploration(project_id=project["id"], source="explorer", budget={"minutes": 15, "steps": 150})
    with platform.database.write(DEFAULT_TENANT) as session:
        session.add(walk)
    with changing(platform, DEFAULT_TENANT, walk.id) as (_, walk):
        walk.status, walk.recording_id = "running", recording.rpartition("/")[2]
    expect(page.get_by_role("table", name="Explorations")).to_contain_text("Exploring")
    page.get_by_role("table", name="Explorations").get_by_role("link").click()
    expect(page.get_by_text("The explorer is on its way")).to_be_visible()

    found = {"urls": ["/"], "recording_id": walk.recording_id, "range": {"from_ms": 4000, "to_ms": 7000}}
    add_candidates(
        projects, DEFAULT_TENANT, walk.id, [NewCandidate(**question(1, tools=["browser_fly"], provenance=found))]
    )
    with changing(platform, DEFAULT_TENANT, walk.id) as (_, walk):
        walk.usage = {"minutes": 4.5, "steps": 42, "cost": 0.0312}
    expect(page.get_by_text("42 of 150")).to_be_visible()
    replay = page.get_by_role("link", name="Replay 3 s")
    began = read(http, f"{recording}/events")["events"][0]["first_ms"]
    expect(replay).to_have_attribute("href", f"/replay/{walk.recording_id}?t={began + 4000}")
    check_both_widths(page)
    button(page, "Stop and review").click()
    expect(page.get_by_text("Someone stopped it")).to_be_visible()

    expect(page.get_by_text("The agent has no browser_fly")).to_be_visible()
    page.keyboard.type("x")
    button(page, "Accept and run…").click()
    button(page.get_by_role("dialog"), "Accept and run").click()
    page.wait_for_url(re.compile(r"/evaluations/\w+\?run="))
    evaluation_id = project_now(http, project)["evaluation_id"]
    run = finished(http, f"/api/evaluations/{evaluation_id}/runs/{page.url.rpartition('=')[2]}")
    assert (run["status"], [each["scenario_key"] for each in run["results"]]) == ("complete", [f"x{walk.id}_1"])

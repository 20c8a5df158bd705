import json

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button
from tests.support.agents import calling
from tests.support.checkout import TOKEN, console_with_checkout
from tests.support.projects import new_project, project_now

pytestmark = pytest.mark.slow


@pytest.fixture
def world(tmp_path):
    with console_with_checkout(tmp_path) as world:
        yield world


def test_scenarios_are_written_and_run_and_a_set_runs_against_the_project(world, visit):
    http, world.model.script = world.http, calling(("look_up", {"order_id": 7}))
    world.backend.isolates = False
    project = new_project(http, world.repository)
    address = str(http.base_url.join(f"projects/{project['id']}?tab=evaluation"))
    page = visit(address, expecting=[409], extra_http_headers={"Authorization": f"Bearer {TOKEN}"})
    expect(page.get_by_text("No scenarios yet")).to_be_visible()
    check(page)
    button(page, "Write scenarios").click()
    page.get_by_role("dialog").get_by_role("textbox").fill("Where is 7? | contains: branch\nAnd 8? | contains: depot")
    page.get_by_role("dialog").get_by_role("button", name="Save").click()
    suite = f"/api/evaluations/{project_now(http, project)['evaluation_id']}"
    http.patch(suite, json={"evaluation": {"judge_kind": "rules"}})
    button(page, "Run evaluation").click()
    expect(page.get_by_text("will boot it first")).to_be_visible()
    button(page, "Start run").click()
    expect(page.get_by_text("code on this machine as")).to_be_visible()
    check(page)
    button(page, "Boot it and run").click()
    run = page.get_by_role("list", name="Runs").get_by_role("link")
    expect(run).to_contain_text("1/2", timeout=30_000)

    page.get_by_label("Evaluate", exact=True).select_option("support")
    button(page, "Choose").click()
    expect(page.get_by_role("link", name="support in shop")).to_be_visible()
    page.set_viewport_size(PHONE)
    check(page)
    page.set_viewport_size({"width": 1280, "height": 900})
    run.click()
    expect(page.get_by_text("Run #1 is stale")).to_be_visible()

    sets = [{"key": "smoke", "scenarios": [{"key": "a", "prompt": "Where is 7?"}]}]
    document = json.dumps({"catalog": "desk", "products": [{"key": "shop", "project": "shop", "sets": sets}]})
    (catalog,) = http.post("/api/scenario_catalogs", json={"document": document}).json()["catalogs"]
    world.model.script = calling(("run_support", {"message": "Hi"}))
    page.goto(f"/catalogs/{catalog['id']}")
    expect(page.get_by_label("Target of smoke")).to_have_value(project["id"])
    check(page)
    button(page, "Run smoke").click()
    button(page, "Start run").click()
    expect(page.get_by_role("link", name="against shop@main")).to_be_visible()
    expect(page.get_by_role("region", name="Models")).to_contain_text("1/1", timeout=30_000)

    document = json.dumps({"catalog": "desk", "products": [{"key": "shop", "sets": sets}]})
    http.post("/api/scenario_catalogs", json={"document": document}).raise_for_status()
    page.goto(f"/catalogs/{catalog['id']}")
    expect(page.get_by_label("Target of smoke")).to_have_value(project["id"])

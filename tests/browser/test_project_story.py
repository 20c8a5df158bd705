"""From a Django app that has never heard of the console, and lacks a variable, to its install pull request."""

import json
import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.screens import button, confirm, region
from tests.browser.test_evaluation_forms import check_both_widths
from tests.conftest import OPERATOR_TOKEN
from tests.support.agents import connect
from tests.support.apps import LOGIN, MISSING_VARIABLE, PASSWORD, app_repository
from tests.support.explorer import following, go, propose
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY, wait_for
from tests.support.projects import path_of, project_now
from tests.support.sandboxes import git, settled

pytestmark = pytest.mark.slow

SHOP, SECRET, A_BOOT = "acme/shop", "made-up-payments-key-7731", 240_000
LATE, CUSTOMERS, REFUND = "Which orders are late?", "How many customers are there?", "Refund order A-1002."
SETUP_ASSISTANT = following(
    ("read_step_log", {"step": "migrate"}),
    lambda prompt: (
        "request_secret",
        {"name": re.search(r"KeyError: '(\w+)'", prompt.tool_results[-1])[1], "prompt": "The settings read it."},
    ),
    ("retry_boot", {}),
)
EXPLORER = following(
    ("sign_in", {"secret_ref": "APP_SIGN_IN"}),
    go("/orders?status=late"),
    ("browser_snapshot", {}),
    # Only those who are signed in see an order's number.
    lambda prompt: propose(LATE, tools=["find_orders"], contains=re.findall(r"A-\d+", prompt.tool_results[-1])[:1]),
    [propose(CUSTOMERS, tools=["count_customers"], contains=["2"]), propose(REFUND, tools=["refund_order"])],
    ("finish", {"summary": "It lists orders."}),
)
# As a server would load the clone, with no sandbox around it.
DEPLOYED = """
import sys
from werkzeug.test import Client
from config.wsgi import application
print(*(Client(application).get(path, base_url="http://shop.example").status_code for path in sys.argv[1:]))
"""


def every_agent(prompt):
    if "request_secret" in prompt.tools:
        return SETUP_ASSISTANT(prompt)
    if "propose_candidate" in prompt.tools:
        return EXPLORER(prompt)
    if "find_orders" not in prompt.tools:
        return Reply(json.dumps({"reason": "It gives what was asked.", "score": 1}))
    if prompt.tool_results:
        return Reply(f"I found: {prompt.tool_results[-1]}")
    is_late = LATE in str(prompt.body)
    return Reply(tool_calls=[("find_orders", {"filters": {"status": "late"}}) if is_late else ("count_customers", {})])


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()


def test_an_app_is_picked_booted_explored_evaluated_and_installed(operating, github, model, visit, tmp_path):
    http, model.script = operating(**github.settings), every_agent
    connect(http, model)
    bare = github.add_repository(SHOP, app_repository(tmp_path / "shop", "django", lacks_variable=True))
    github.link_app(http, SHOP)
    page = visit(f"{http.base_url.join('/api/operator')}?token={OPERATOR_TOKEN}", expecting=[409])
    dialog, next_step = page.get_by_role("dialog"), region(page, "Next step")

    page.get_by_role("link", name="Projects").click()
    page.get_by_role("link", name="Pick a repository").click()
    page.get_by_role("combobox", name="Repository").fill(SHOP)
    page.keyboard.press("Enter")
    expect(page.get_by_text("Pilothouse can boot it")).to_be_visible()
    button(page, "Create project").click()
    button(next_step, "Boot the app").click()
    confirm(page, "Boot it")
    (project,) = http.get("/api/projects").json()["projects"]

    expect(page.get_by_text("Waiting for you: 1")).to_be_visible(timeout=A_BOOT)
    failed = project_now(http, project)["sandbox"]
    assert (failed["status"], MISSING_VARIABLE in failed["error_message"]) == ("failed", True)
    page.get_by_label(f"The setup assistant asks for {MISSING_VARIABLE}").fill(SECRET)
    page.keyboard.press("Enter")
    expect(next_step).to_contain_text("Choose the models and columns", timeout=A_BOOT)
    assert project_now(http, project)["sandbox"]["id"] == failed["id"]

    open_tab(page, "App data")
    for name in "Order", "Customer":
        page.get_by_role("checkbox", name=name, exact=True).check()
    button(page, "Save and boot").click()
    confirm(page, "Replace it")
    wait_for(lambda: project_now(http, project)["sandbox"]["id"] != failed["id"])
    assert settled(http, project_now(http, project)["sandbox"], 240)["status"] == "ready"

    open_tab(page, "Explorations")
    button(page, "Add an account").click()
    for label, value in (("Login URL", "/login"), ("Login", LOGIN), ("Password", PASSWORD)):
        page.get_by_label(label, exact=True).fill(value)
    confirm(page, "Save account")
    button(page.get_by_role("tabpanel"), "Explore the app").click()
    confirm(page, "Start exploring")
    expect(page.get_by_text(REFUND).first).to_be_visible(timeout=A_BOOT)
    expect(button(page, "Stop and review")).to_have_count(0, timeout=A_BOOT)
    expect(page.get_by_text("2 of 3 open selected")).to_be_visible()
    button(page, "Accept and run…").click()
    confirm(page, "Accept and run")
    expect(region(page, "Models")).to_contain_text("2/2", timeout=A_BOOT)

    page.goto(f"/projects/{project['id']}?tab=install")
    expect(page.get_by_text("Decide who gets in.")).to_be_visible()
    expect(page.get_by_text("config/pilothouse_console.py").last).to_be_attached()
    check_both_widths(page)
    button(page, "Open draft PR").click()
    expect(region(page, "The diff")).to_contain_text("LazyConsole")
    confirm(page, "Open draft PR")
    button(dialog, "Done").click(timeout=A_BOOT)
    expect(button(page, "Update draft PR")).to_be_visible()
    (pull,) = github.pulls[SHOP]
    assert git(bare, "diff", "--name-only", "main", pull["head"]).split() == [
        ".pilothouse/evals/shop.yml",
        ".pilothouse/sandbox.yml",
        ".pilothouse/tools/customer_tools.py",
        ".pilothouse/tools/order_tools.py",
        "config/pilothouse_console.py",
        "config/wsgi.py",
        "requirements.txt",
    ]
    carried = git(bare, "diff", "main", pull["head"])
    assert [text in carried for text in (LATE, "A-1002", CUSTOMERS, REFUND)] == [True, True, True, False]
    left = str([pull, carried, [prompt.body for prompt in model.prompts]])
    assert SECRET not in left
    assert PASSWORD not in left

    pull["draft"] = False
    afresh = settled(http, http.post(path_of(project, "/boot"), json={"anew": True}).json()["sandbox"], 240)
    assert (afresh["status"], afresh["commit"]) == ("ready", git(bare, "rev-parse", pull["head"]))
    expect(page.get_by_text("Nothing. Choose other models")).to_be_visible(timeout=60_000)
    expect(button(page, "Update PR")).to_be_visible()

    git(tmp_path, "clone", "--branch", pull["head"], bare, "clone")
    env = {"PYTHONPATH": f".{os.pathsep}{REPOSITORY / 'src'}", "HOME": str(tmp_path), MISSING_VARIABLE: SECRET}
    command = [sys.executable, "-c", DEPLOYED, "/login", "/pilothouse/", "/pilothouse/api/traces"]
    served = subprocess.run(command, cwd=tmp_path / "clone", env=env, capture_output=True, text=True, check=False)
    assert served.stdout.split() == ["200", "401", "401"], served.stderr

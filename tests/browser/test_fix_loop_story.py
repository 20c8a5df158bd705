"""The walk-through of docs/fixing.md: from a failing scenario to a pull request, and to a patch."""

import os
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from tests.browser.screens import button, region
from tests.browser.test_evaluation_forms import check_both_widths
from tests.support.code import KEYS, StandIn, connect
from tests.support.model_server import Reply
from tests.support.processes import REPOSITORY
from tests.support.sandboxes import SHOP, git, stop_all
from tests.support.shop import FIXED_TOOLS, shop_repository

pytestmark = pytest.mark.slow

TOKEN = "made-up-operator-token-for-the-shop"
A_BOOT = 180_000
SUMMARY = "The total ignored the quantity."


def assistant(prompt):
    if prompt.tool_results:
        return Reply(f"Your order: {prompt.tool_results[-1]}")
    return Reply(tool_calls=[("get_order", {"order_id": int(re.search(r"\d{4}", str(prompt.body))[0])})])


@pytest.fixture
def shop(serve, model, github, tmp_path):
    """The shop's own console, as its developer runs it."""
    model.script, cli, folder = assistant, StandIn(tmp_path / "cli"), shop_repository(tmp_path / "shop")
    own = {"PYTHONPATH": f"{folder}{os.pathsep}{REPOSITORY / 'src'}", "DATABASE_URL": f"sqlite:///{tmp_path}/shop.db"}
    subprocess.run([sys.executable, "-m", "shop.orders"], env=own, check=True)
    env = own | model.environment | cli.environment | github.env | {"PILOTHOUSE_OPERATOR_TOKEN": TOKEN}
    server = serve("--app", "shop.app:console", env=env)
    with server.client(TOKEN) as http:
        http.server, http.cli, http.folder = server, cli, folder
        yield http
        stop_all(http)


def open_catalog(shop, visit, text):
    page = visit(f"{shop.server.url}/catalogs", extra_http_headers={"Authorization": f"Bearer {TOKEN}"})
    dialog = page.get_by_role("dialog")
    button(page, "Import").click()
    page.get_by_role("textbox", name="Document").fill(text)
    button(dialog, "Review changes").click()
    button(dialog, "Import").click()
    return page


def start_fix(page, repository):
    dialog = page.get_by_role("dialog")
    button(page, "Run Orders").click()
    button(dialog, "Start run").click()
    card = page.get_by_role("article", name="missing content")
    expect(card).to_contain_text("total_of_several", timeout=A_BOOT)
    expect(region(page, "Models")).to_contain_text("2/3")
    button(card, "Implement with Claude Code").click()
    button(dialog, "Start a sandbox").click()
    starting = page.get_by_role("dialog", name="Start a sandbox")
    starting.get_by_role("combobox", name="Repository").fill(str(repository))
    starting.get_by_label("Branch, tag or commit").focus()
    starting.get_by_label("OpenAI").check()
    button(starting, "Start sandbox").click()
    expect(dialog.get_by_label("Sandbox", exact=True)).to_be_visible()
    expect(dialog.get_by_text("is booting")).to_have_count(0, timeout=A_BOOT)
    return dialog


def changed_lines(diff):
    return [line for line in diff.splitlines() if re.match(r"[+-](?![+-]{2} )", line)]


def test_a_failing_scenario_ends_as_a_draft_pull_request_with_its_proof(shop, github, visit):
    bare = github.add_repository("acme/shop", shop.folder)
    github.link_app(shop, "acme/shop")
    shop.cli.will(files={"shop/tools.py": FIXED_TOOLS}, says=SUMMARY)
    page = open_catalog(shop, visit, (SHOP / ".pilothouse/evals/shop.yml").read_text())
    dialog = start_fix(page, "acme/shop")
    expect(button(dialog, "Implement")).to_be_disabled()
    check_both_widths(page, "[role=dialog]")
    dialog.locator("input[type=password]").fill(KEYS["claude_code"])
    button(dialog, "Save key").click()
    expect(dialog).to_contain_text("will run on the organization’s API key")
    button(dialog, "Implement").click()

    compared = region(page, "Before and after")
    expect(compared).to_contain_text("1 of 1 passed · 1 fixed · 0 regressed", timeout=A_BOOT)
    expect(compared.get_by_role("listitem")).to_have_text([re.compile("total_of_several.*fixed.*missing content")])
    (session,) = shop.cli.sessions
    assert all(part in session["prompt"] for part in ("`shop/app.py`", "`shop/tools.py`", "What did order 1042 cost"))
    button(page, "Re-run the full suite").click()
    expect(region(page, "The full suite")).to_contain_text("3 of 3 passed", timeout=A_BOOT)
    check_both_widths(page)
    assert github.pulls["acme/shop"] == []

    button(page, "Open draft PR").click()
    expect(region(page, "The diff")).to_contain_text("order.unit_price * order.quantity")
    (sandbox,) = shop.get("/api/sandboxes").json()["sandboxes"]
    previewed = shop.post(f"/api/sandboxes/{sandbox['id']}/pull_request/preview", json={}).json()["files"]
    button(dialog, "Open draft PR").click()
    button(dialog, "Done").click(timeout=A_BOOT)
    (pull,) = github.pulls["acme/shop"]
    assert (pull["draft"], pull["base"]) == (True, "main")
    assert git(bare, "diff", "--name-only", "main", pull["head"]) == "shop/tools.py"
    assert changed_lines(git(bare, "diff", "main", pull["head"])) == changed_lines(
        "".join(f["diff"] for f in previewed)
    )
    assert git(bare, "show", f"{pull['head']}:shop/tools.py") == FIXED_TOOLS.strip()
    for part in ("**Fixed 1 of 1**", "[run 1](", "[run 2](", "The full suite ran", "3 of 3 passed", SUMMARY):
        assert part in pull["body"]
    assert re.search(r"\| total_of_several \| .* \| failed .* missing content \| passed .* \| fixed \|", pull["body"])

    compared.get_by_role("link", name="Before: run #1").click()
    expect(page.get_by_role("article", name="missing content")).to_contain_text("Fixed 1 of 1")
    expect(button(page, "acme/shop@main")).to_be_visible()
    check_both_widths(page)


def test_from_a_folder_it_waits_for_a_review_is_tried_again_and_ends_as_a_patch(shop, visit):
    connect(shop)
    shop.cli.will(files={"shop/tools.py": FIXED_TOOLS.replace("* order.quantity", "+ order.quantity")})
    catalog = (SHOP / ".pilothouse/evals/shop.yml").read_text() + f"            from_trace: {'a' * 32}\n"
    page = open_catalog(shop, visit, catalog)
    dialog = start_fix(page, shop.folder)

    def approve(change):
        button(dialog, "Implement").click()
        button(page, "Review the diff").click(timeout=A_BOOT)
        expect(dialog).to_contain_text(change)
        check_both_widths(page, "[role=dialog]")
        button(dialog, "Run it and verify").click()

    approve("+ order.quantity")
    expect(region(page, "Before and after")).to_contain_text("still failing", timeout=A_BOOT)
    shop.cli.will(files={"shop/tools.py": FIXED_TOOLS}, says=SUMMARY)
    button(page, "Try again").click()
    dialog.get_by_label("Agent", exact=True).select_option("codex")
    approve("* order.quantity")
    expect(region(page, "Before and after")).to_contain_text("1 fixed", timeout=A_BOOT)
    assert all(part in shop.cli.sessions[1]["prompt"] for part in ("+ order.quantity", "0 of 1 result passed", "28"))

    button(page, "Download patch").click()
    expect(region(page, "The diff")).to_contain_text("The full suite was not run")
    with page.expect_download() as download:
        button(dialog, "Download patch").click()
    git(shop.folder, "am", download.value.path())
    assert (shop.folder / "shop/tools.py").read_text() == FIXED_TOOLS
    assert git(shop.folder, "show", "--name-only", "--format=") == "shop/tools.py"
    assert all(part in git(shop.folder, "log", "-1") for part in ("Fixed 1 of 1", "Codex", SUMMARY))

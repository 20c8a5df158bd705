"""A catalog is imported, edited, restored, exported, run and deleted."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import check
from tests.browser.screens import button
from tests.browser.test_evaluation_forms import check_both_widths
from tests.catalogs.test_catalogs import ANSWER, EXAMPLES
from tests.support.agents import connect, new_agent
from tests.support.model_server import Reply


@pytest.mark.slow
def test_a_catalog_from_import_to_deletion(console, model, visit):
    connect(console, model)
    model.script = lambda _: Reply(ANSWER)
    new_agent(console, "Triage")
    page = visit(f"{console.url}/catalogs", expecting=[422])
    dialog, document = page.get_by_role("dialog"), page.get_by_role("textbox", name="Document")

    button(page, "Import").click()
    document.fill("catalog: desk\nproducts:\n  - name: No key")
    button(dialog, "Review changes").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Line 3")
    file = {"name": "desk.yml", "mimeType": "text/yaml", "buffer": EXAMPLES["yaml"].encode("utf-8-sig")}
    page.get_by_label("Catalog file").set_input_files(file)
    expect(document).to_have_value(EXAMPLES["yaml"])
    button(dialog, "Review changes").click()
    expect(dialog).to_contain_text("Scenarios: 2 added.")
    button(dialog, "Import").click()
    page.get_by_role("button", name=re.compile("^smoke")).click()
    expect(page.get_by_text("When does the money")).to_be_visible()
    check_both_widths(page)

    button(page, "Edit").click()
    expect(document).to_have_value(re.compile("1042"))
    document.fill(document.input_value().replace("1042", "7"))
    button(dialog, "Review changes").click()
    expect(dialog.locator("ins")).to_contain_text("order 7 arrive")
    check(page, "[role=dialog]")
    button(dialog, "Save catalog").click()
    expect(page.get_by_text("Edited since stored")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export YAML").click()
    assert "order 7 arrive" in download.value.path().read_text()
    button(page, "More actions").click()
    page.get_by_role("button", name="Restore from storage").click()
    expect(dialog.locator("del")).to_contain_text("order 7 arrive")
    button(dialog, "Restore").click()
    expect(page.get_by_text("In storage", exact=True)).to_be_visible()

    button(page, "Run smoke").click()
    expect(dialog).to_contain_text("1 scenario × 1 model")
    button(dialog, "Cancel").click()
    assert console.get("/api/evaluations").json()["evaluations"] == []
    button(page, "Run smoke").click()
    button(dialog, "Start run").click()
    page.wait_for_url(re.compile(r"/evaluations/\w+\?run="))
    (evaluation,) = console.get("/api/evaluations").json()["evaluations"]
    assert evaluation["latest_run"]["selection"]["catalog"]["set"] == "smoke"
    page.get_by_role("link", name="Catalogs", exact=True).first.click()
    expect(page.get_by_role("link", name="Support Desk")).to_be_visible()
    check_both_widths(page)
    page.get_by_role("link", name="Support Desk").click()
    expect(page.get_by_role("listitem", name="smoke")).to_contain_text("1/1")

    button(page, "More actions").click()
    button(page, "Delete catalog").click()
    button(dialog, "Delete catalog").click()
    expect(page.get_by_text("Keep your scenarios with your code")).to_be_visible()

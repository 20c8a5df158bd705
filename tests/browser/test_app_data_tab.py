import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button
from tests.support.app_tools import listing_repository, model
from tests.support.projects import new_project, path_of

MODELS = [
    model("Customer", "name", "city"),
    model("Invoice", "total"),
    model("Legacy", "name", module=None),
    model("Order", "customer_id", "number", "status", "total"),
    *(model(f"Report{number}", "title") for number in range(5)),
]


@pytest.mark.slow
def test_models_are_chosen_saved_and_booted(operating, visit, tmp_path):
    http = operating()
    own_file = {".pilothouse/tools/invoice_tools.py": "# Ours\n"}
    project = new_project(http, listing_repository(tmp_path / "shop", MODELS, own_file))
    token = http.headers["Authorization"].removeprefix("Bearer ")
    page = visit(f"{http.base_url.join('/api/operator')}?token={token}", expecting=[409])
    page.goto(f"/projects/{project['id']}?tab=data")
    expect(page.get_by_text("A boot lists the app's models")).to_be_visible()
    check(page)
    page.get_by_role("tabpanel").get_by_role("button", name="Boot the app").click()
    button(page, "Boot it").click()

    def box(name):
        return page.get_by_role("checkbox", name=name, exact=True)

    box("Invoice").check()
    box("Order").press("Space")
    expect(box("Legacy")).to_be_disabled()
    box("Read every column of Order").uncheck()
    expect(button(page, "Save and boot")).to_be_disabled()
    box("Read Order.status").check()
    box("Read Order.id").check()
    box("Filter Order.total").uncheck()
    page.get_by_role("button", name="Save", exact=True).click()
    expect(page.get_by_text("The sandbox was booted with other choices.")).to_be_visible()
    expect(page.get_by_text("which decides what is read")).to_be_visible()
    check(page)
    page.set_viewport_size(PHONE)
    check(page)
    button(page, "Save and boot").click()
    button(page, "Replace it").click()
    expect(page.get_by_text("2 models chosen.", exact=True)).to_be_visible()
    listing = http.get(path_of(project, "/app_models")).json()
    chosen = {"model": "Order", "filterable": ["id", "customer_id", "number", "status"], "returns": ["id", "status"]}
    assert (listing["schema_tools"][1], listing["applied"]) == (chosen, True)
    page.get_by_label("Search the models").fill("custom")
    expect(page.get_by_role("list", name="Models").get_by_role("listitem")).to_have_count(1)

"""A sandbox's changes are reviewed, published, updated and saved as a patch."""

import pytest
from playwright.sync_api import expect

from tests.browser.screens import button
from tests.browser.test_evaluation_forms import check_both_widths
from tests.conftest import OPERATOR_TOKEN
from tests.support.publishing import change
from tests.support.sandboxes import TINY_TOKEN, boot, git, new_repository

TOOLS = '''def refund(order_id: int) -> dict[str, str]:
    """Refund an order in full."""
    order = find_order(order_id)
    amount = order.subtotal
    return {"refunded": amount}
'''


@pytest.mark.slow
def test_changes_become_a_pull_request_and_a_patch(operating, github, visit, tmp_path):
    folder = new_repository(tmp_path / "shop", {"shop/tools.py": TOOLS})
    bare, http = github.add_repository("acme/shop", folder), operating(**github.settings)
    github.link_app(http, "acme/shop")
    git(bare, "branch", "taken")
    sandbox = boot(http, "acme/shop")
    address = f"{str(http.base_url).rstrip('/')}/sandboxes/{sandbox['id']}?tab=changes"
    page = visit(address, expecting=[422], extra_http_headers={"Authorization": f"Bearer {OPERATOR_TOKEN}"})
    dialog = page.get_by_role("dialog")
    expect(page.get_by_text("Nothing has changed yet")).to_be_visible()

    files = {
        "shop/tools.py": TOOLS.replace("subtotal", "total"),
        "notes.md": "<b>Why</b>\r\n\u202eso",
        "README.md": None,
    }
    change(http, sandbox, files | {".env": TINY_TOKEN, ".github/workflows/ci.yml": "", "logo.png": b"\0"})
    button(page, "Read again").click()
    expect(page.get_by_text("2 files cannot be published")).to_be_visible()
    expect(page.locator("ins").first).to_have_text("<b>Why</b>CR")
    check_both_widths(page)

    button(page, "Open draft PR").click()
    expect(dialog).to_contain_text("It holds a secret")
    dialog.get_by_role("checkbox", name="README.md").uncheck()
    expect(dialog.locator("del")).to_have_text("    amount = order.subtotal")
    dialog.get_by_label("Title").fill("Refund the whole order")
    expect(dialog.get_by_label("New branch")).to_have_value("pilothouse/refund-the-whole-order")
    check_both_widths(page, "[role=dialog]")
    change(http, sandbox, {"notes.md": "Changed meanwhile\n"})
    dialog.get_by_label("New branch").fill("taken")
    button(dialog, "Open draft PR").click()
    expect(dialog.get_by_role("alert")).to_contain_text("Changed since the preview")
    expect(dialog.locator("ins").first).to_have_text("Changed meanwhile")
    button(dialog, "Open draft PR").click()
    expect(dialog.get_by_role("alert")).to_contain_text("already exists")
    github.allows_drafts = False
    dialog.get_by_label("New branch").fill("refunds")
    page.keyboard.press("Enter")
    expect(dialog.get_by_role("link", name="Compare on GitHub")).to_be_visible()
    expect(button(dialog, "Done")).to_be_focused()
    button(dialog, "Open as a regular pull request").click()
    expect(dialog.get_by_role("link", name="View on GitHub")).to_have_attribute(
        "href", f"{github.url}/acme/shop/pull/1"
    )
    button(dialog, "Done").click()
    assert git(bare, "diff", "--name-only", "main", "refunds").split() == ["logo.png", "notes.md", "shop/tools.py"]
    check_both_widths(page)

    button(page, "Update PR").click()
    dialog.get_by_label("Only read paths matching").fill("shop/**, *.txt")
    page.keyboard.press("Enter")
    expect(dialog).to_contain_text("These go back to how they were checked outlogo.pngnotes.md")
    dialog.get_by_label("Commit message").fill("Keep to the tool")
    github.refuse("POST", "/git/blobs", 403)
    button(dialog, "Update PR").click()
    expect(button(dialog, "Download patch")).to_be_visible()
    button(dialog, "Download patch").click()
    with page.expect_download() as download:
        button(dialog, "Download patch").click()
    expect(dialog).to_contain_text(download.value.suggested_filename)
    git(folder, "am", download.value.path())
    assert git(folder, "show", "--name-only", "--format=%s").split("\n\n") == ["Update shop/tools.py", "shop/tools.py"]

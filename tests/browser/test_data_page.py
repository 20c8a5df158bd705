import pytest
from playwright.sync_api import expect

from tests.browser.screens import button, confirm
from tests.support.spans import listed, send, simple


@pytest.mark.slow
def test_limits_rules_an_erasure_and_an_export(console, visit):
    theirs, kept = simple("Where is my order?", attributes={"user.id": "customer-42"}), simple()
    send(console, theirs, kept, simple(ago=40 * 86_400))
    console.post(f"/api/traces/{theirs.id}/scenario", json={}).raise_for_status()
    page = visit(f"{console.url}/settings/data", expecting=[422])
    expect(page.get_by_text("3 traces")).to_be_visible()

    page.get_by_label("Traces, in days").fill("30")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Delete 1 trace now?")
    confirm(page, "Save and delete")
    expect(page.get_by_text("2 traces")).to_be_visible()

    page.get_by_label("Mail addresses").check()
    page.get_by_label("Patterns").fill("card (")
    button(page, "Try").click()
    expect(page.get_by_role("alert")).to_contain_text("Pattern 1 cannot be read")
    page.get_by_label("Patterns").fill("card .*\n\n")
    button(page, "Try").click()
    expect(page.get_by_label("As it would be stored")).to_have_value("I am [REDACTED:email], and my [REDACTED]")
    button(page, "Save rules").click()
    expect(page.get_by_text("Saved the rules")).to_be_visible()

    page.get_by_label("User id").fill("nobody")
    button(page, "Find their data").click()
    expect(page.get_by_text("Nothing of this user’s is stored")).to_be_visible()
    page.get_by_label("User id").fill("customer-42")
    button(page, "Find their data").click()
    expect(page.get_by_role("dialog").get_by_role("link")).to_contain_text("of Saved from traces")
    confirm(page, "Delete their data")
    expect(page.get_by_role("list", name="Recent deletions")).to_contain_text("Deleted")
    assert listed(console) == [kept.id]

    button(page, "Export").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Parquet").click()
    assert download.value.path().read_bytes()[:4] == b"PAR1"

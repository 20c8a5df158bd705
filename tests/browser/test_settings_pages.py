from playwright.sync_api import expect

from tests.browser.runs import exchange, send
from tests.browser.screens import button, confirm


def test_a_key_is_shown_once_held_to_its_scopes_and_revoked(console, visit):
    page = visit(f"{console.url}/settings/keys")
    expect(page.get_by_text("No keys yet")).to_be_visible()
    button(page, "New key").click()
    page.get_by_label("Name").fill("Nightly report")
    expect(page.get_by_role("checkbox", name="approvals:write")).not_to_be_checked()
    page.get_by_role("checkbox", name="traces:write").uncheck()
    button(page, "Create key").click()
    token = page.get_by_role("dialog").locator("pre").text_content()
    button(page, "Done").click()

    expect(page.get_by_role("row", name="Nightly report")).to_contain_text("traces:read")
    assert token not in page.content()
    with console.server.client(token) as program:
        assert program.get("/api/traces").status_code == 200
        assert program.post("/v1/traces", json={}).status_code == 403
        button(page, "Revoke Nightly report").click()
        confirm(page, "Revoke")
        expect(page.get_by_text("No keys yet")).to_be_visible()
        assert program.get("/api/traces").status_code == 401


def test_an_unpriced_call_leads_to_its_price_and_is_repriced(console, visit):
    run = send(console, exchange("Hi", model="house/model-7"), exchange("Hi"))
    page = visit(console.url + run.path)
    page.get_by_role("link", name="Set a price for house/model-7").click()
    page.get_by_label("Input", exact=True).fill("2")
    page.get_by_label("Output").fill("2")
    button(page, "Save price").click()
    models = page.get_by_role("table", name="Models in your traces")
    expect(models.get_by_role("row", name="house/model-7")).to_contain_text("Your price")

    page.go_back()
    expect(page.get_by_text("~$0.0024", exact=True)).to_be_visible()

    page.get_by_role("link", name="Prices").click()
    button(page, "Remove the price of house/model-7").click()
    confirm(page, "Remove")
    expect(models.get_by_role("row").nth(1)).to_contain_text("Unpriced")


def test_general_settings_keep_the_theme(serve, visit):
    server = serve()
    page = visit(f"{server.url}/settings/general", color_scheme="light", expecting=["ERR_FAILED"])
    button(page, "Dark").click()

    # With the app's script held back, only what runs before the first paint can set the theme.
    page.route("**/assets/index-*.js", lambda route: route.abort())
    page.reload()
    expect(page.locator("html")).to_have_css("color-scheme", "dark")
    expect(page.locator("body")).to_have_css("background-color", "rgb(11, 12, 15)")

import pytest
from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button, confirm, region
from tests.support.apps import MISSING_VARIABLE, app_repository
from tests.support.sandboxes import commit, git

EXAMPLE = f"# A test-mode key\n{MISSING_VARIABLE}=\nDATABASE_URL=\n" + "".join(f"FLAG_{n}=1\n" for n in range(7))


@pytest.mark.slow
@pytest.mark.usefixtures("no_install")
def test_a_folder_is_picked_booted_changed_and_deleted(operating, visit, tmp_path):
    http = operating()
    repository = app_repository(tmp_path / "shop", "django", {".env.example": EXAMPLE}, lacks_variable=True)
    git(repository, "branch", "old", commit(repository, {".python-version": "3.8"}))
    git(repository, "reset", "--hard", "HEAD~")
    token = http.headers["Authorization"].removeprefix("Bearer ")
    page = visit(f"{http.base_url.join('/api/operator')}?token={token}", expecting=[404, 409, 422])
    page.get_by_role("link", name="Projects").click()
    expect(page.get_by_text("From a repository to an evaluated agent")).to_be_visible()
    check(page)
    page.get_by_role("link", name="Pick a repository").click()
    expect(page.get_by_text("Add a provider under Settings")).to_be_visible()
    page.get_by_role("combobox", name="Repository").fill(str(tmp_path / "nothing"))
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("There is no folder")
    page.get_by_role("combobox", name="Repository").fill(str(repository))
    page.get_by_label("Branch, tag or commit").fill("old")
    page.keyboard.press("Enter")
    expect(page.get_by_text("It cannot be booted yet")).to_be_visible()
    check(page)
    page.get_by_label("Branch, tag or commit").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Pilothouse can boot it")).to_be_visible()
    expect(page.get_by_text("A test-mode key")).to_be_visible()
    check(page)
    page.set_viewport_size(PHONE)
    check(page)
    page.set_viewport_size({"width": 1440, "height": 900})
    page.get_by_role("button", name="more that it may do without").click()
    page.get_by_label("Value of FLAG_0").fill("made-up-flag-value")
    button(page, "Create project").click()

    next_step = region(page, "Next step")
    expect(next_step).to_contain_text("Boot the app in a sandbox")
    check(page)
    button(next_step, "Boot the app").click()
    expect(page.get_by_role("dialog")).to_contain_text(f"This runs {repository}'s code on this machine as ")
    check(page, "[role=dialog]")
    confirm(page, "Boot it")
    expect(next_step).to_contain_text("The boot failed", timeout=120_000)
    expect(page.get_by_role("region", name="Log of")).to_contain_text(MISSING_VARIABLE)
    check(page)
    path = f"/api/projects/{page.url.rpartition('/')[2]}"
    assert [each["name"] for each in http.get(f"{path}/secrets").json()["secrets"]] == ["FLAG_0"]
    http.put(f"{path}/secrets/{MISSING_VARIABLE}", json={"value": "made-up-payments-key"}).raise_for_status()
    button(next_step, "Boot again").click()
    expect(next_step).to_contain_text("Choose the models and columns", timeout=120_000)
    check(page)
    page.set_viewport_size(PHONE)
    check(page)

    button(page, "Settings").click()
    page.get_by_label("Name", exact=True).fill("Till")
    page.get_by_label("Branch, tag or commit").fill("old")
    confirm(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("3.8")
    check(page, "[role=dialog]")
    page.get_by_label("Branch, tag or commit").fill("")
    confirm(page, "Save")
    page.set_viewport_size({"width": 1440, "height": 900})
    page.locator("main").get_by_role("link", name="Projects").click()
    expect(page.get_by_role("row", name="Till")).to_contain_text("Ready")
    check(page)
    page.get_by_role("link", name="Till").click()
    button(page, "Delete the project").click()
    confirm(page, "Delete project")
    expect(page.get_by_text("From a repository to an evaluated agent")).to_be_visible()

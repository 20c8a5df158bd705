"""A team's first day, under a sub-path: the first admin, an invitation, a change of role, and the OpenID provider."""

import pytest
from playwright.sync_api import expect

from pilothouse import Members, Pilothouse
from pilothouse.access.members.links import first_admin_link
from tests.browser.accessibility import PHONE, check
from tests.browser.screens import button
from tests.support.hosting import asgi_client
from tests.support.members import PASSWORD, add_member
from tests.support.openid import openid_provider

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def team_console(tmp_path_factory):
    with openid_provider() as provider:
        console = Pilothouse(auth=Members(), data_dir=tmp_path_factory.mktemp("team"), **provider.settings)
        with asgi_client(console.wrap_asgi(None, "/tools/ph"), "/tools/ph") as http:
            yield console.platform, str(http.base_url).rstrip("/"), provider
        console.close()


def send_form(page, action, **fields):
    for label, value in fields.items():
        page.get_by_label(label.replace("_", " "), exact=True).fill(value)
    button(page, action).click()


def test_from_the_first_admin_to_a_removed_member(team_console, visit):
    platform, url, _ = team_console
    admin = visit(url, expecting=[401, 409])
    expect(admin.get_by_text("no members yet")).to_be_visible()
    check(admin)
    admin.goto(link := first_admin_link(platform, url))
    send_form(admin, "Create the admin", Mail_address="ada@example.com", Name="Ada", Password=PASSWORD)
    button(admin, "Invite member").click()
    admin.get_by_role("radio", name="Viewer").check()
    check(admin, "[role=dialog]")
    send_form(admin, "Create invitation", Mail_address="grace@example.com")
    invitation = admin.get_by_role("dialog").locator("pre").inner_text()
    check(admin, "[role=dialog]")
    button(admin, "Done").click()
    expect(admin.get_by_text("Invited by Ada")).to_be_visible()
    check(admin)

    guest = visit(link, expecting=[401], viewport=PHONE)
    expect(guest.get_by_text("This link no longer works")).to_be_visible()
    guest.goto(invitation)
    expect(guest.get_by_text("Ada has invited you as a viewer")).to_be_visible()
    check(guest)
    send_form(guest, "Join", Name="Grace", Password=PASSWORD)
    guest.wait_for_url(f"{url}/traces")
    guest.goto(f"{url}/settings/organization")
    expect(guest.get_by_text("Only an admin can invite")).to_be_visible()

    def manage(name, change):
        button(admin, f"Manage {name}").click()
        button(admin, change).click()

    manage("Ada", "Remove…")
    button(admin, "Remove").click()
    expect(admin.get_by_role("alert")).to_contain_text("is the only admin")
    button(admin, "Cancel").click()
    manage("Grace", "Change role…")
    admin.get_by_role("radio", name="Admin").check()
    button(admin, "Change role").click()
    expect(button(guest, "Invite member")).to_be_visible()
    check(guest)
    manage("Grace", "Remove…")
    button(admin, "Remove").click()
    expect(guest.get_by_text("Your session has ended")).to_be_visible()
    button(guest, "Sign in").click()
    send_form(guest, "Sign in", Mail_address="grace@example.com", Password=PASSWORD)
    expect(guest.get_by_role("alert")).to_contain_text("is wrong")
    check(guest)


def test_your_account_and_the_provider(team_console, visit):
    platform, url, provider = team_console
    email = add_member(platform, "member").email
    page = visit(f"{url}/settings/account", expecting=[401])
    send_form(page, "Sign in", Mail_address=email, Password=PASSWORD)
    expect(page.get_by_text("This browser")).to_be_visible()

    # The provider's page asks a CDN for its styles, so its form is sent from here.
    def approve_as(subject):
        def approve(route):
            back = provider.post(route.request.url, data={"sub": subject}).headers["location"]
            route.fulfill(status=302, headers={"Location": back})

        provider.put(f"/users/{subject}", json={"email": subject, "email_verified": True})
        other.route(f"{provider.base_url}/**", approve)
        button(other, "Continue with Acme ID").click()

    other = visit(f"{url}/settings/account", expecting=[401, 403])
    approve_as("stranger@example.com")
    expect(other.get_by_role("alert")).to_contain_text("stranger@example.com is not a member")
    check(other)
    other.goto(f"{url}/settings/account")
    approve_as(email)
    expect(button(other, "Sign out all others")).to_be_visible()
    expect(button(page, "Sign out all others")).to_be_visible()
    check(page)

    button(page, "Change password").click()
    check(page, "[role=dialog]")
    page.get_by_label("Current password").fill(PASSWORD)
    page.get_by_label("New password").fill("another made-up password")
    page.keyboard.press("Enter")
    expect(other.get_by_text("Your session has ended")).to_be_visible()
    expect(button(page, "Sign out all others")).to_be_hidden()
    button(page, "Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()

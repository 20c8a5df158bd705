"""Parts of the pages that several test files look for."""


def rows(page):
    return page.get_by_role("table", name="Traces").locator("tbody tr:has(a)")


def region(page, name):
    return page.get_by_role("region", name=name, exact=True)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def add_filter(page, field):
    button(page, "Filter").click()
    page.get_by_role("option", name=field, exact=True).click()


def confirm(page, action):
    button(page.get_by_role("dialog"), action).click()

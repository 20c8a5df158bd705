"""Runs axe-core in both themes, and looks for what is wider than the screen."""

from playwright.sync_api import expect

from tests.support.processes import REPOSITORY

AXE = REPOSITORY / "web/node_modules/axe-core/axe.min.js"
PHONE = {"width": 390, "height": 844}
VIOLATIONS = """async (scope) => (await axe.run(scope, {resultTypes: ["violations"]})).violations
    .flatMap((rule) => rule.nodes.map((node) => `${rule.id}: ${node.html} ${node.failureSummary}`))"""
# The strips of facts and of tabs, and wide tables, scroll sideways on purpose.
TOO_WIDE = """[...document.querySelectorAll("main, main *")]
    .filter((box) => box.getBoundingClientRect().right > innerWidth + 1)
    .filter((box) => !box.parentElement.closest("dl, [role=tablist], .truncate, [data-pans]"))
    .map((box) => box.outerHTML.slice(0, 200))"""


def check(page, scope="html"):
    expect(page.get_by_role("status", name="Loading")).to_have_count(0)
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(VIOLATIONS, scope) == [], f"{page.url} in {scheme}"
    assert page.evaluate(TOO_WIDE) == [], page.url

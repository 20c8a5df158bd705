from playwright.sync_api import expect

from tests.browser.accessibility import PHONE, check
from tests.support.scoring import sample_report

# Made before Playwright starts, as scoring needs an event loop of its own.
PAGE = sample_report(" <img src=x>").to_html()


def test_the_report_file_reads_on_any_screen_and_its_links_open_the_answers(browser, tmp_path):
    file = tmp_path / "report.html"
    file.write_text(PAGE)
    with browser.new_page() as page:
        page.goto(file.as_uri())
        answer = page.get_by_text("It is now due on 2027-03-01, so enjoy the book. <img src=x>")
        expect(answer).to_be_hidden()
        page.get_by_role("link", name="Renew my copy").click()
        expect(answer).to_be_visible()
        check(page)
        page.set_viewport_size(PHONE)
        check(page)

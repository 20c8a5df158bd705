import re
import threading
import time

import pytest

from pilothouse.browser import actions
from pilothouse.browser import protocol as p
from tests.support.browser_host import eventually
from tests.support.local_server import Answer


def test_an_agent_fills_a_form_and_reads_the_outcome(shared):
    assert "Title: Customer" in shared.visit("/").text
    fields = [
        actions.FormField(shared.ref("Customer name"), "textbox", "Grace"),
        actions.FormField(shared.ref("Plan"), "combobox", "Team"),
    ]
    text = shared.act(actions.FillForm(fields)).text
    assert ": Grace" in text
    assert '"Team" [selected]' in text
    assert "Saved: Grace" in shared.act(actions.Click(shared.ref("Save"))).text
    assert shared.act(actions.SelectOption(shared.ref("Plan"), ["Gold"])).error == "The list has no option 'Gold'."
    assert "Title: Account" in shared.act(actions.Click(shared.ref("Account"))).text
    assert "Title: Customer" in shared.act(actions.GoBack()).text


@pytest.mark.parametrize("ref", ["e999", "f7e1", "e1 >> css=input", ""])
def test_a_stale_ref_is_answered_with_a_fresh_snapshot(shared, ref):
    shared.visit("/")
    acted = shared.act(actions.Click(ref))
    assert "is not on the page now" in acted.error
    assert '"Save" [ref=' in acted.text


def test_a_dialog_is_reported_and_blocks_nothing(shared):
    shared.show("""<button onclick="document.title = prompt('Name?', 'x')">Ask</button>""")
    button = shared.ref("Ask")
    assert "Dialog (prompt): Name?" in shared.act(actions.Click(button)).text
    assert shared.look().dialog == p.Dialog("prompt", "Name?", "x")
    assert "A dialog is open" in shared.act(actions.Click(button)).error
    assert shared.ask(p.Save(), p.Saved).url.startswith(shared.site.url)
    assert "Title: Lin" in shared.act(actions.AnswerDialog(accept=True, text="Lin")).text
    assert shared.act(actions.AnswerDialog(accept=True)).error == "No dialog is open."
    assert "Dialog (alert): one" in shared.show("<script>alert('one'); alert('two')</script>Through").text
    assert "Dialog (alert): two" in shared.act(actions.AnswerDialog(accept=True)).text
    assert "Through" in shared.act(actions.AnswerDialog(accept=False)).text


@pytest.mark.slow
def test_a_long_page_comes_in_parts(shared):
    parts = [shared.show("".join(f"<p>Paragraph {number} of the page</p>" for number in range(400))).text]
    while "For more" in parts[-1]:
        parts.append(shared.act(actions.Snapshot(page=len(parts) + 1)).text)
    assert max(map(len, parts)) <= 8000
    assert re.findall(r"Paragraph (\d+)", "".join(parts)) == [str(number) for number in range(400)]


@pytest.mark.slow
def test_waiting_and_scrolling(shared):
    shared.show("""<div style="height: 3000px"></div><script>onscroll = () => document.title = scrollY;
        setTimeout(() => document.body.append('La' + 'te'), 500)</script>""")
    assert shared.act(actions.Wait(5, "Late")).error is None
    assert "did not show" in shared.act(actions.Wait(0.1, "Never")).error
    assert "Title: 400" in shared.act(actions.Scroll(400)).text


def test_tabs(fresh):
    driver = fresh()
    driver.visit("/")
    assert "- 2 (current): Checkout" in driver.act(actions.NewTab(driver.site.url + "/checkout")).text
    assert "Title: Customer" in driver.act(actions.SelectTab(1)).text
    assert driver.act(actions.SelectTab(9)).error == "There is no tab 9."
    assert "Title: Checkout" in driver.act(actions.CloseTab(1)).text
    assert "URL: about:blank" in driver.act(actions.CloseTab(2)).text


def test_a_checkpoint_stops_the_agent_until_it_is_cleared(shared):
    shared.site.pages["/buy"] = Answer(302, headers={"Location": "/checkout"})
    planned = {"checkpoints": ["*/checkout"]}
    arrived = shared.visit("/buy", **planned)
    assert (arrived.checkpoint, arrived.was_done, "Pay" in arrived.text) == ("*/checkout", True, False)
    stopped = shared.act(actions.TakeScreenshot(), **planned)
    assert (stopped.checkpoint, stopped.was_done, stopped.image) == ("*/checkout", False, None)
    assert shared.act(actions.Snapshot(), clear="*/checkout", **planned).checkpoint is None
    assert "Paid" in shared.act(actions.Click(shared.ref("Pay")), **planned).text
    shared.visit("/", **planned)
    assert shared.visit("/checkout", **planned).checkpoint == "*/checkout"
    assert shared.visit("/", **planned).checkpoint is None


@pytest.mark.slow
def test_a_page_that_never_yields_costs_one_action_and_can_be_closed(fresh):
    driver = fresh()
    driver.show("""<button onclick="for (;;);">Spin</button>""")
    assert driver.act(actions.Click(driver.ref("Spin"))).error == "The page did not answer in time."
    assert driver.look().tabs
    assert driver.act(actions.CloseTab(1)).error is None
    assert "Title: Customer" in driver.visit("/").text


@pytest.mark.slow
def test_an_agent_can_leave_a_page_whose_script_never_ends_and_a_person_can_reload_it(fresh):
    driver = fresh()
    driver.show("""<title>Spinner</title><button onclick="setTimeout(() => { for (;;); }, 200)">Spin</button>""")

    def hang():
        driver.steer(actions.ClickAt("button"))
        time.sleep(0.5)

    hang()
    driver.steer(actions.Reload())
    hang()
    assert "Title: Customer" in driver.visit("/").text


@pytest.mark.slow
def test_a_page_that_waits_for_a_slow_one_can_be_reloaded_with_its_script_whole(fresh):
    driver, arrives = fresh(), threading.Event()
    driver.site.pages["/slow"] = Answer(200, (b"" for _ in map(arrives.wait, [20])))
    driver.show("""<a href="/slow">Slow</a><script>document.title = "Scripted"</script>""")
    driver.steer(actions.ClickAt("a"))
    eventually(lambda: "/slow" in dict(driver.site.requests))
    driver.steer(actions.Reload())
    assert "Title: Scripted" in driver.read()
    arrives.set()

"""What a host records of its pages."""

import json
import time

import pytest

from pilothouse.browser import actions, protocol
from tests.support.browser_host import eventually, keys
from tests.support.local_server import Answer
from tests.support.site import Site

slow = pytest.mark.slow


class Tape:
    def __init__(self, driver):
        self.driver, self.film, self.notes = driver, [], []

    def drain(self, **options):
        recorded = self.driver.ask(protocol.Drain(**options), protocol.Recorded)
        self.film += [event["data"] for event in json.loads(recorded.film)]
        self.notes += [note["data"] for note in recorded.notes]
        return json.dumps([self.film, self.notes])

    def until(self, text):
        return eventually(lambda: text in (kept := self.drain()) and kept)

    @property
    def snapshots(self):
        return [json.dumps(event) for event in self.film if event["type"] == 2]


@pytest.fixture
def tape(fresh):
    return Tape(fresh())


def css(text):
    return Answer(200, text.encode(), {"Content-Type": "text/css"})


def test_a_page_is_recorded_with_its_styles_and_without_its_values(tape, site):
    with Site() as other:
        other.pages |= {"/a.css": css("@import 'b.css' screen; h1 { color: teal }"), "/b.css": css("p { color: plum }")}
        other.pages["/logo"] = Answer(
            200, b"<svg xmlns='http://www.w3.org/2000/svg'/>", {"Content-Type": "image/svg+xml"}
        )
        site.pages["/own.css"] = css("h2 { color: olive }")
        site.pages["/form"] = f"""<link rel=stylesheet href=/own.css><link rel=stylesheet href={other.url}/a.css>
            <meta name=csrf-token content=leak1><img src={other.url}/logo>
            <h1>Order</h1><input value=leak2><input type=hidden value=leak3>
            <textarea>leak4</textarea><div contenteditable aria-label=Notes role=textbox><b>leak5</b></div>
            <p data-aa-secret>leak6</p><input id=emptied value=leak7><input aria-label=Name><a href="#top">Top</a>
            <input type=submit value=Send><iframe srcdoc="<p>Framed</p><input value=x>"></iframe><script>
            emptied.value = ''; document.body.append('Half \\ud83d'); console.log('chatter'); console.warn('Careful');
            throw new TypeError('Broken')</script>"""
        tape.driver.visit("/form?code=leak8#leak9")
        name, notes = tape.driver.ref("Name"), tape.driver.ref("Notes")
        tape.driver.act(actions.Type(name, "leak10"))
        tape.driver.act(actions.Type(notes, "leak11"))
        tape.until("Framed")
        kept = tape.drain(is_last=True)
    assert [each for each in range(1, 12) if f"leak{each}" in kept] == []
    for shown in ("Order", "Send", "Half", "olive", "teal", "data:image/svg+xml", "@media screen {p { color: plum }}"):
        assert shown in tape.snapshots[-1]
    assert '"text": "******"' in kept
    assert [note for note in tape.notes if "level" in note and "404" not in note["message"]] == [
        {"level": "warning", "message": "Careful"},
        {"level": "error", "message": "Uncaught TypeError: Broken"},
    ]
    assert [(note["type"], note["url"]) for note in tape.notes if "type" in note] == [
        ("opened", "about:blank"),
        ("navigated", f"{site.url}/form"),
        ("closed", f"{site.url}/form"),
    ]


@slow
def test_the_stream_follows_the_current_tab(tape, site):
    tape.driver.show("<h1>First</h1><p id=clock></p><script>setInterval(() => clock.append('tick'), 20)</script>")
    tape.until("tick")
    tape.driver.act(actions.NewTab(f"{site.url}/account"))
    tape.until("Not signed in")
    tape.film.clear()
    time.sleep(0.2)
    assert "tick" not in tape.drain()
    tape.driver.act(actions.SelectTab(1))
    tape.until("First")
    assert [event["type"] for event in tape.film if "tick" in json.dumps(event) or event["type"] == 4][:2] == [4, 2]
    assert tape.notes[-1]["type"] == "tab"
    tape.driver.act(actions.SelectTab(2))
    tape.driver.act(actions.Click(tape.driver.ref("Sign in")))
    tape.until("Show password")


@slow
def test_a_secret_that_the_page_repeats_at_each_key_is_hidden_at_each_key(tape):
    tape.driver.show("""<input type=password autofocus
        oninput="echo.textContent = echo.title = 'Got ' + value; console.error('Got ' + value)"><p id=echo>""")
    tape.driver.steer(actions.ClickAt("input"))
    for key in "zqxjkvwz":
        tape.driver.send(*keys(key))
        tape.drain()
    kept = tape.drain(is_last=True)
    assert ("zqx" in kept, "Got [hidden]" in json.dumps(tape.film)) == (False, True)


@slow
def test_what_a_page_sends_is_only_ever_rrweb_and_is_bounded(tape):
    tape.driver.show("""<h1>Noisy</h1><script>onload = () => setTimeout(async () => {
        const marker = {kind: 'marker', age: -1e12, type: 5, data: {type: 'control_taken'}};
        for (const batch of [7, 'no', '['.repeat(1e5), JSON.stringify([marker])]) await __pilothouseRecorded(batch);
        for (let n = 0; n < 150; n++) console.error('Again');
        const large = JSON.stringify([{age: 0, type: 5, data: {text: 'x'.repeat(6e6)}}]);
        for (let n = 0; n < 4; n++) await __pilothouseRecorded(large);
        document.body.append('Af' + 'ter') }, 100)</script>""")
    assert tape.driver.act(actions.Wait(30, "After")).error is None
    assert len(tape.until("After")) < 13_000_000
    assert "After" in tape.snapshots[-1]
    assert "control_taken" not in json.dumps(tape.notes)
    assert len([note for note in tape.notes if "level" in note]) == 100
    assert max(event["timestamp"] for event in tape.film) <= time.time() * 1000


@slow
def test_documents_of_other_kinds_survive_being_recorded(tape, site):
    for headers, body in [
        ({"Content-Type": "text/html", "Content-Security-Policy": "sandbox allow-scripts; default-src 'none'"}, "<p>A"),
        ({"Content-Type": "application/json"}, "{}"),
        ({"Content-Type": "text/xml"}, "<a/>"),
        ({"Content-Type": "image/svg+xml"}, "<svg xmlns='http://www.w3.org/2000/svg'/>"),
    ]:
        tape.driver.show(Answer(200, body.encode(), headers))
    assert tape.driver.show(Answer(500, b"")).error
    assert "Customer name" in tape.driver.visit("/").text
    tape.until("Customer name")

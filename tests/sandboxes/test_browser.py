"""A sandbox's browser: its life, its tools, where it can go, and a person's use of it."""

import re
from contextlib import ExitStack, closing
from datetime import timedelta
from types import SimpleNamespace

import pytest

from pilothouse import LocalOnly, Pilothouse
from pilothouse.core.database import DEFAULT_TENANT, now
from pilothouse.sandboxes.browsing import starting
from pilothouse.sandboxes.browsing.driving import call_tool, read_storage_state
from pilothouse.sandboxes.browsing.records import running_browser
from pilothouse.sandboxes.models import Sandbox
from tests.conftest import OPERATOR_TOKEN, SECRET_KEY
from tests.handoff.operators import TOOLS, Operator, next_frame, refusal
from tests.support.hosting import asgi_client
from tests.support.local_server import Answer
from tests.support.processes import client, wait_for
from tests.support.recordings import stored
from tests.support.sandbox_browsers import (
    BrowsingBackend,
    SiteBackend,
    browsers_of,
    on,
    operator_of,
    path_of,
    read_browser,
    start_browser,
)
from tests.support.sandboxes import boot, new_repository
from tests.support.site import Site

BOARD = """<title>Board</title><ul aria-label="Lanes"><li>Open<li>Done</ul>
    <button draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</button>
    <button ondragover="event.preventDefault()" ondrop="said.textContent = 'Dropped'">Lane</button>
    <input type="file" aria-label="Sheet" onchange="files[0].text().then((text) => { said.textContent = text })">
    <button style="position: fixed; left: 600px; top: 400px" onclick="said.textContent = 'Hit'">Far</button>
    <p id="said"></p><script>console.warn("Low stock"); console.log("Loaded"); fetch("/missing")</script>"""
PAD = """<p id="said" style="user-select: none"></p><script>
    for (const kind of ["mousemove", "mousedown", "mouseup", "click", "auxclick", "contextmenu"])
        addEventListener(kind, (e) => said.append(` ${kind}/${e.buttons}@${e.clientX},${e.clientY}`))</script>"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """The console allows every port of this machine, which must not count for a sandbox's browser."""
    with Site() as app, Site() as other:
        usage, denied = [], set()
        console = Pilothouse(
            auth=LocalOnly(),
            data_dir=tmp_path_factory.mktemp("console"),
            secret_key=SECRET_KEY,
            operator_token=OPERATOR_TOKEN,
            allow_private_hosts=["127.0.0.1"],
            max_sandboxes=20,
            quota_checker=lambda _, kind: kind not in denied,
            usage_recorder=lambda _, kind, amount: kind == "browser_minutes" and usage.append(amount),
            **on(BrowsingBackend(app.url)),
        )
        with closing(console), asgi_client(console) as http:
            http.console, http.headers["Authorization"] = console, f"Bearer {OPERATOR_TOKEN}"
            repository = new_repository(tmp_path_factory.mktemp("repository"))
            yield SimpleNamespace(http=http, app=app, other=other, repository=repository, usage=usage, denied=denied)


class Driven:
    def __init__(self, http, sandbox):
        self.sandbox, self._browsers = sandbox, browsers_of(http)
        self.browser, self.text = running_browser(http.console.platform, DEFAULT_TENANT, sandbox["id"]), ""

    def __call__(self, tool, **arguments):
        acted = call_tool(self._browsers, self.browser, f"browser_{tool}", arguments)
        self.text = acted.text if "Snapshot:" in acted.text else self.text
        return acted

    def ref(self, name):
        return re.search(rf'"{name}".*?\[ref=(\w+)]', self.text)[1]


@pytest.fixture(scope="module")
def drive(place):
    sandbox = boot(place.http, place.repository)
    start_browser(place.http, sandbox, capabilities=["testing", "vision", "pdf"])
    return Driven(place.http, sandbox)


def expire_in(http, sandbox, seconds):
    with http.console.platform.database.write(DEFAULT_TENANT) as session:
        session.get(Sandbox, sandbox["id"]).expires_at = now() + timedelta(seconds=seconds)


def test_a_person_uses_it_and_its_stop_completes_the_recording_and_reports_the_minutes(place):
    http, sandbox = place.http, boot(place.http, place.repository)
    access = f"{path_of(sandbox)}-access"
    assert read_browser(http, sandbox) is None
    assert refusal(http.post(access)) == (409, "BROWSER_NOT_READY")
    browser = start_browser(http, sandbox)
    assert (browser["status"], browser["mode"]) == ("running", "headless")
    assert browser["server_key"] == f"browser:{sandbox['id']}"
    assert browser["live_url"].endswith(f"/sandboxes/{sandbox['id']}?tab=browser")
    assert not [name for name in browser["tools"] if re.search("verify|_xy|pdf|code|evaluate", name)]
    assert refusal(http.post(path_of(sandbox))) == (422, "browser_running")

    with ExitStack() as clients:
        grants = [http.post(access, json={"allowed_tools": TOOLS}).json() for _ in range(2)]
        first, second = (Operator(grant, clients.enter_context(client("", grant["token"]))) for grant in grants)
        status = first.do("status")
        assert (status["intervention"], status["run_id"], status["title"]) == ({"state": "paused"}, None, "Customer")
        with first.stream() as socket:
            assert next_frame(socket).startswith(b"\xff\xd8")
        first.do("type", selector="#customer-name", text="Grace Hopper")
        assert refusal(second.send("reload")) == (409, "CONTROL_HELD")
        assert first.do("resume")["control"] is None
        second.do("click", selector="a[href='/checkout']")
        wait_for(lambda: first.do("status")["title"] == "Checkout")
        assert http.delete(f"{access}/{first.id}").status_code == 204
        assert refusal(first.send("status")) == (401, "ACCESS_REVOKED")

        place.usage.clear()
        stopped, again = (http.delete(path_of(sandbox)).json()["browser"] for _ in range(2))
        assert stopped == again
        assert (stopped["status"], stopped["minutes"], stopped["live_url"], place.usage) == ("stopped", 1, None, [1])
        assert refusal(second.send("status")) == (401, "ACCESS_ENDED")
    assert {"grant", "type", "revoke"} <= {each["tool"] for each in http.get(f"{access}/audit").json()["entries"]}

    recording = f"/api/session_recordings/{browser['recording_id']}"
    assert http.get(recording).json()["recording"]["status"] == "completed"
    events = stored(http, recording, kind="rrweb,marker")
    markers = {each["data"]["type"] for each in events if each["kind"] == "marker"}
    assert markers >= {"opened", "navigated", "control_taken", "control_returned", "closed"}
    assert "rrweb" in {each["kind"] for each in events}
    assert "Grace" not in str(events)
    listed = {each["id"]: each["title"] for each in http.get("/api/sessions?source=agent").json()["sessions"]}
    assert listed[browser["recording_id"]] == f"Sandbox browser: {place.repository.name}"


def test_what_cannot_start_is_refused(place, monkeypatch):
    http, sandbox = place.http, boot(place.http, place.repository)
    monkeypatch.setattr(starting, "has_display", lambda: False)

    def refused(**fields):
        reply = http.post(path_of(sandbox), json=fields)
        return reply.status_code, reply.text

    for fields in ({"mode": "kiosk"}, {"capabilities": ["devtools"]}, {"start_url": place.other.url}):
        assert refused(**fields)[0] == 422
    assert "needs a display" in refused(mode="headed")[1]
    with monkeypatch.context() as patch:
        patch.setitem(http.console.platform.hooks.sandbox_backends, "site", SiteBackend(place.app.url))
        assert "has no browsers" in refused()[1]
    place.denied.add("browser_minutes")
    assert refused()[0] == 402
    place.denied.clear()
    expire_in(http, sandbox, 29)
    assert "expires within 30 seconds" in refused()[1]
    http.delete(f"/api/sandboxes/{sandbox['id']}")
    assert "has stopped" in refused()[1]
    assert read_browser(http, sandbox) is None


def test_it_opens_only_the_app(place, drive):
    app, away = place.app, place.other.url
    app.pages["/away"] = Answer(302, headers={"Location": away})
    app.pages["/links"] = f"""<a href="{away}">Link</a> <a href="{away}" target="_blank">Popup</a>
        <img src="{away}/image"><iframe src="{away}/frame"></iframe><iframe src="/checkout"></iframe>"""
    for url in (away, f"//{away[7:]}", "file:///etc/hostname", "javascript:1", f"{away}\\@{app.url[7:]}"):
        assert f"opens only {app.url}" in drive("navigate", url=url).error, url
    assert "Card number" in drive("navigate", url="/links").text
    clicked = drive("click", ref=drive.ref("Link"))
    assert "leads to another site" in clicked.error
    assert f"URL: {app.url}/links" in clicked.text
    drive("click", ref=drive.ref("Popup"))
    wait_for(lambda: "Tabs:" not in drive("snapshot").text)
    assert "it was closed" in drive("navigate", url="/away").error
    assert "Title: Customer" in drive("click", ref=drive.ref("Back to the app")).text
    assert place.other.requests == []


@pytest.mark.slow
def test_the_testing_tools_check_the_page_and_keep_its_secrets(drive):
    drive("navigate", url="/")
    assert drive("verify_element_visible", role="button", accessibleName="Save").error is None
    assert drive("verify_text_visible", text="Customer name").error is None
    assert drive("verify_value", ref=drive.ref("Plan"), value="Free").error is None
    assert drive("verify_text_visible", text="Saved").error == 'The page shows no text "Saved".'
    assert drive("verify_value", ref=drive.ref("Customer name"), value="Bo").error == 'The value is "Ada", not "Bo".'
    assert drive("generate_locator", ref=drive.ref("Save")).text.endswith(
        'page.get_by_role("button", name="Save", exact=True)'
    )
    assert drive("pdf_save").pdf.startswith(b"%PDF")
    drive("navigate", url="/sign-in")
    drive("type", ref=drive.ref("Password"), text="made-up-password")
    assert "holds a secret" in drive("verify_value", ref=drive.ref("Password"), value="made-up-password").error
    assert "No line" in drive("find", text="made-up").text
    assert "cannot hide" in drive("pdf_save").error


@pytest.mark.slow
def test_the_other_tools(place, drive):
    place.app.pages["/board"] = BOARD
    drive("navigate", url="/board")
    assert drive("verify_list_visible", ref=drive.ref("Lanes"), items=["Open", "Late"]).error.endswith('show "Late".')
    assert re.search(r'button "Far" \[ref=\w+]', drive("find", text="far").text)
    warnings = drive("console_messages", level="warning").text
    assert "[warning] Low stock" in warnings
    assert "Loaded" not in warnings
    assert f"404 GET {place.app.url}/missing" in drive("network_requests").text
    assert "Dropped" in drive("drag", start_ref=drive.ref("Card"), end_ref=drive.ref("Lane")).text
    assert "Hit" in drive("mouse_click_xy", x=610, y=410).text
    assert "browser_file_upload" in drive("click", ref=drive.ref("Sheet")).text
    assert "sku,count" in drive("file_upload", files=[{"name": "stock.csv", "text": "sku,count"}]).text


@pytest.mark.slow
def test_the_coordinate_tools_act_at_the_point_and_refuse_one_off_the_screen(place, drive):
    place.app.pages["/pad"] = PAD

    def heard(tool, **arguments):
        drive("navigate", url="/pad")
        assert drive(tool, **arguments).error is None
        return re.findall(r"(\w+)/(\d)@(\d+),(\d+)", drive("snapshot").text)

    assert heard("mouse_move_xy", x=300, y=200)[-1] == ("mousemove", "0", "300", "200")
    for button, held, kind in (("left", "0", "click"), ("middle", "0", "auxclick"), ("right", "2", "contextmenu")):
        assert (kind, held, "40", "500") in heard("mouse_click_xy", x=40, y=500, button=button)
    dragged = [each for each in heard("mouse_drag_xy", startX=100, startY=300, endX=500, endY=400) if each[1] == "1"]
    assert (dragged[0], dragged[-1]) == (("mousedown", "1", "100", "300"), ("mousemove", "1", "500", "400"))
    assert "mouseup/0@500,400" in drive.text
    for x in (-1, 1280):
        assert "off the screen" in drive("mouse_click_xy", x=x, y=10).error
    assert "off the screen" in drive("mouse_drag_xy", startX=1, startY=1, endX=1, endY=720).error


@pytest.mark.slow
def test_a_sign_in_carries_over_to_a_sandbox_at_another_address(place, drive, monkeypatch):
    http, browsers = place.http, browsers_of(place.http)
    place.app.pages["/keep"] = "<script>document.cookie = 'user=ada'; localStorage.theme = 'dark'</script>"
    drive("navigate", url="/keep")
    state = read_storage_state(browsers, drive.browser)
    with Site() as moved:
        moved.pages["/me"] = "<p>{who}</p><script>document.write(localStorage.theme)</script>"
        monkeypatch.setitem(http.console.platform.hooks.sandbox_backends, "site", BrowsingBackend(moved.url))
        sandbox = boot(http, place.repository)
        starting.start_browser(browsers, operator_of(http), sandbox["id"], start_url="/me", storage_state=state)
        assert re.search("Signed in as ada.*dark", Driven(http, sandbox)("snapshot").text, re.DOTALL)
        http.delete(path_of(sandbox))


@pytest.mark.slow
def test_it_ends_before_expiry_with_its_sandbox_and_with_its_host(place, operating):
    http = operating(**on(BrowsingBackend(place.app.url)))

    def ending(sandbox):
        browser = wait_for(lambda: (now := read_browser(http, sandbox))["status"] != "running" and now)
        recording = f"/api/session_recordings/{browser['recording_id']}"
        wait_for(lambda: http.get(recording).json()["recording"]["status"] == "completed")
        return browser["status"], browser["error_message"], browser["minutes"]

    sandbox = boot(http, place.repository)
    start_browser(http, sandbox)
    browsers_of(http).sessions.stop()
    assert ending(sandbox) == ("failed", "The browser closed unexpectedly. The server's log may say why.", 1)
    start_browser(http, sandbox)
    http.delete(f"/api/sandboxes/{sandbox['id']}")
    assert ending(sandbox) == ("stopped", "Its sandbox has stopped.", 1)
    sandbox = boot(http, place.repository)
    expire_in(http, sandbox, 35)
    start_browser(http, sandbox)
    assert ending(sandbox) == ("stopped", "Its sandbox was about to expire.", 1)

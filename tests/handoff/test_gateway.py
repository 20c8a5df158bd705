import json
from base64 import b64decode, b64encode

import pytest

from pilothouse.access.network import MARK_HEADER
from tests.handoff.operators import DASHBOARD, refusal
from tests.support.agents import answer
from tests.support.processes import wait_for

CORRECTION = "Corrected by the embedded operator"
FILE = {"name": "notes.txt", "content_type": "text/plain", "data": b64encode(b"hushed file").decode()}
GESTURES = {
    "click": {"x": 1, "y": 1},
    "type": {"text": "x"},
    "press_key": {"key": "ControlOrMeta+A"},
    "scroll": {"delta_y": 600, "delta_x": 0},
    "input": {"seq": 1, "events": [{"type": "text", "text": "x"}]},
    "select_tab": {"tab": 1},
    "close_tab": {"tab": 1},
    "answer_dialog": {"accept": True},
    "select_option": {"selector": "#plan", "values": ["Team"]},
    "upload": {"files": [FILE]},
    "go_back": {},
    "reload": {},
}
INVALID = [
    ("evaluate", {"script": "1"}),
    ("stream", {}),
    ("status", {"extra": 1}),
    ("click", {}),
    ("click", {"x": 1}),
    ("click", {"x": 1, "y": 1, "selector": "a"}),
    ("click", {"x": "1", "y": 1}),
    ("click", {"x": True, "y": 1}),
    ("click", {"x": -1, "y": 1}),
    ("click", {"selector": ""}),
    ("click", {"selector": "a" * 1001}),
    ("type", {"selector": "a"}),
    ("type", {"text": "a" * 100_001}),
    ("press_key", {"key": "F12"}),
    ("scroll", {"direction": "down", "amount": 600}),
    ("scroll", {"delta_y": 10_001}),
    ("resume", {"guidance": "a" * 10_001}),
    ("human_input", {"checkpoint_id": "a"}),
    ("human_input", {"checkpoint_id": "a", "response": " "}),
    ("input", {"seq": 1, "events": [{"type": "script"}]}),
    ("input", {"seq": 1, "events": [{"type": "pointer", "action": "down"}]}),
    ("input", {"seq": 1, "events": [{"type": "text", "text": "a", "extra": 1}]}),
    ("input", {"seq": 1, "events": [{"type": "text", "text": "a"}] * 501}),
    ("upload", {"files": [{"path": "notes.txt"}]}),
    ("upload", {"files": [FILE | {"name": "../notes.txt"}]}),
    ("upload", {"files": [FILE | {"data": "not Base64"}]}),
    ("upload", {"files": [FILE] * 11}),
]


def test_status_and_screenshot(thinking, site):
    operator = thinking.operator("status", "screenshot")
    status, screenshot = operator.do("status"), operator.do("screenshot")
    expected = {"status": "running", "intervention": None, "human_action": None, "control": None, "url": f"{site.url}/"}
    assert expected.items() <= status.items()
    assert status["viewport"] == {"width": screenshot["width"], "height": screenshot["height"]}
    assert (screenshot["content_type"], b64decode(screenshot["data"])[:2]) == ("image/jpeg", b"\xff\xd8")


def test_a_view_only_grant_can_do_nothing_else(thinking):
    operator = thinking.operator("status", "stream")
    for tool, arguments in (GESTURES | {"screenshot": {}, "interrupt": {}, "resume": {}, "human_input": {}}).items():
        assert refusal(operator.send(tool, **arguments)) == (403, "TOOL_NOT_ALLOWED"), tool


def test_nothing_changes_while_the_agent_has_the_browser(thinking):
    operator = thinking.operator()
    for tool, arguments in (GESTURES | {"resume": {}}).items():
        assert refusal(operator.send(tool, **arguments)) == (409, "NOT_PAUSED"), tool
    assert refusal(operator.send("human_input", checkpoint_id="none", response="Yes")) == (409, "STALE_CHECKPOINT")


def test_arguments_are_strict(thinking):
    operator = thinking.operator()
    for tool, arguments in INVALID:
        assert refusal(operator.send(tool, **arguments)) == (400, "INVALID_ARGUMENTS"), (tool, str(arguments)[:80])
    bodies = ["", "[]", "{", '{"tool": 1}', '{"tool": "status", "arguments": []}', '{"tool": "status", "extra": 1}']
    bodies += ['{"tool": "scroll", "arguments": {"delta_y": NaN}}', '{"tool": "\\ud800"}', "[" * 100_000]
    for body in bodies:
        reply = operator.http.post(operator.grant["control_url"], content=body)
        assert refusal(reply) == (400, "INVALID_ARGUMENTS"), body[:80]


def test_only_an_upload_may_be_large(thinking):
    def upload(operator, size):
        return refusal(operator.send("upload", files=[FILE | {"data": b64encode(bytes(size)).decode()}]))

    operator = thinking.operator()
    assert refusal(operator.send("type", text="a" * 2**20)) == (413, "too_large")
    assert upload(thinking.operator("status"), 2**20) == (413, "too_large")
    assert upload(operator, 20 * 2**20) == (409, "NOT_PAUSED")
    assert upload(operator, 20 * 2**20 + 1) == (413, "too_large")


def test_only_granted_origins_and_the_consoles_own_may_call(thinking):
    operator, http = thinking.operator("status"), thinking.http
    thinking.operator(allowed_origins=["https://of-another-grant.test"])

    def call(origin, tool="status"):
        reply = operator.post({"tool": tool}, headers={"Origin": origin})
        return reply.status_code, reply.json().get("code"), reply.headers.get("access-control-allow-origin")

    assert call(DASHBOARD) == (200, None, DASHBOARD)
    assert call(DASHBOARD, "interrupt") == (403, "TOOL_NOT_ALLOWED", DASHBOARD)
    assert call(http.server.url) == (200, None, None)
    for origin in (f"{DASHBOARD}:8443", f"{DASHBOARD}.test", "https://of-another-grant.test", "null"):
        assert call(origin) == (403, "ORIGIN_NOT_ALLOWED", None)
    with http.server.client() as page:
        for path in ("/browser/control", "/browser/frame"):
            assert page.post(path, headers={"Origin": DASHBOARD}).headers["access-control-allow-origin"] == DASHBOARD
            allowed = page.options(path, headers={"Origin": DASHBOARD}).headers
            assert allowed["access-control-allow-origin"] == DASHBOARD
            assert "Authorization" in allowed["access-control-allow-headers"]
            assert "access-control-allow-credentials" not in allowed
            assert refusal(page.options(path, headers={"Origin": "https://%.test"})) == (403, "ORIGIN_NOT_ALLOWED")


def test_an_agents_request_is_refused_even_with_a_grant(thinking):
    assert refusal(thinking.operator().post({"tool": "status"}, headers={MARK_HEADER: "1"})) == (403, "agent_request")


def test_a_flood_is_refused_and_slows_no_other_grant(thinking):
    operator, limited = thinking.operator(), []
    while len(limited) < 5:
        if (reply := operator.send("screenshot", extra=1)).status_code == 429:
            limited.append(reply)
    assert (refusal(limited[0]), limited[0].headers["retry-after"]) == ((429, "RATE_LIMITED"), "1")
    assert thinking.operator().do("screenshot")
    assert 1 <= [entry["outcome"] for entry in thinking.audit(operator)].count("RATE_LIMITED") < 5


def test_interrupt_correct_and_resume(browse, any_api):
    browsing = browse(any_api)
    operator = browsing.operator().take_over()
    assert operator.do("interrupt")["intervention"] == {"state": "paused"}
    assert refusal(operator.send("click", selector="#missing!")) == (422, "COMMAND_FAILED")
    assert operator.do("type", text=CORRECTION, selector="#customer-name") == {"ok": True}
    operator.do("press_key", key="End")
    operator.do("input", seq=1, events=[{"type": "paste", "text": ", hushed paste"}])
    operator.do("select_option", selector="#plan", values=["Business"])
    operator.do("click", selector="#save")
    assert operator.do("resume", guidance=f"hushed guidance {any_api.key}")["control"] is None
    assert refusal(operator.send("click", selector="#save")) == (409, "NOT_PAUSED")
    told = browsing.finish()
    assert f"Saved: {CORRECTION}, hushed paste" in told
    assert "hushed guidance [REDACTED]" in told

    trail = [entry for entry in browsing.audit(operator) if entry["tool"] != "status"]
    assert [(entry["tool"], entry["outcome"]) for entry in trail] == [
        *[(tool, "ok") for tool in ("grant", "interrupt", "interrupt")],
        ("click", "COMMAND_FAILED"),
        *[(tool, "ok") for tool in ("type", "press_key", "input", "select_option", "click", "resume")],
        ("click", "NOT_PAUSED"),
    ]
    assert trail[4]["details"] == {"selector": "#customer-name"}
    assert not any(secret in json.dumps(trail) for secret in (CORRECTION, "hushed", "Business"))
    first = any_api.get(f"{browsing.path}/audit?per_page=3").json()
    rest = any_api.get(f"{browsing.path}/audit?before={first['next_before']}").json()
    assert (first["entries"] + rest["entries"])[::-1] == browsing.audit(operator)


def test_tabs_dialogs_and_uploads(browse, api, site):
    site.pages["/tools"] = """<input id="file" type="file" onchange="files[0].text().then(t => location.hash = t)">
        <button id="ask" onclick="location.hash = prompt('Name?')">Ask</button>
        <a id="open" href="/checkout" target="_blank">Open</a>"""
    browsing = browse(api, "/tools")
    operator = browsing.operator().take_over()

    def shows(field, value):
        return wait_for(lambda: operator.do("status")[field] == value)

    operator.do("upload", files=[FILE], selector="#file")
    shows("url", f"{site.url}/tools#hushed%20file")
    operator.do("click", selector="#ask")
    shows("dialog", {"type": "prompt", "message": "Name?", "default_value": ""})
    operator.do("answer_dialog", accept=True, text="hushed answer")
    shows("url", f"{site.url}/tools#hushed%20answer")
    operator.do("click", selector="#open")
    shows("title", "Checkout")
    tabs = operator.do("status")["tabs"]
    assert len(tabs) == 2, tabs
    first, second = tabs
    operator.do("select_tab", tab=first["id"])
    operator.do("close_tab", tab=second["id"])
    shows("tabs", [first | {"current": True}])
    assert not any(secret in json.dumps(browsing.audit(operator)) for secret in ("hushed", "notes", FILE["data"]))


def test_one_grant_has_control_at_a_time(browse, api):
    browsing = browse(api)
    first, second = browsing.operator().take_over(), browsing.operator()
    assert (first.do("status")["control"], second.do("status")["control"]) == ("mine", "other")
    for tool, arguments in {"click": {"x": 1, "y": 1}, "interrupt": {}, "resume": {}}.items():
        assert refusal(second.send(tool, **arguments)) == (409, "CONTROL_HELD")
    browsing.revoke(first)
    assert {"control": None, "intervention": {"state": "paused"}}.items() <= second.do("status").items()
    second.do("click", x=1, y=1)
    assert second.do("status")["control"] == "mine"


@pytest.mark.parametrize("door", ["gateway", pytest.param("runs API", marks=pytest.mark.slow)])
def test_a_checkpoint(browse, api, door):
    browsing = browse(api, "/", ("request_handoff", {"instructions": "Check the name."}))
    operator, [request] = browsing.operator(), browsing.read()["input_requests"]
    status = operator.do("status")
    checkpoint = {"checkpoint_id": request["id"], "instructions": "Check the name.", "response_accepted": False}
    assert (status["status"], status["human_action"]) == ("waiting_for_human_live", checkpoint)
    for tool in ("interrupt", "resume"):
        assert refusal(operator.send(tool)) == (409, "HUMAN_WAIT_CONFLICT")
    assert refusal(operator.send("human_input", checkpoint_id="older", response="Yes")) == (409, "STALE_CHECKPOINT")
    operator.do("type", text=CORRECTION, selector="#customer-name")
    if door == "gateway":
        result = operator.do("human_input", checkpoint_id=request["id"], response="hushed response")
        assert result["human_action"] == checkpoint | {"response_accepted": True}
    else:
        answer(api, request, "hushed response").raise_for_status()
    assert refusal(operator.send("click", x=1, y=1)) == (409, "NOT_PAUSED")
    assert refusal(operator.send("human_input", checkpoint_id=request["id"], response="No")) == (
        409,
        "STALE_CHECKPOINT",
    )
    told = browsing.finish()
    assert "hushed response" in told
    assert CORRECTION in told
    assert "hushed" not in json.dumps(browsing.audit(operator))

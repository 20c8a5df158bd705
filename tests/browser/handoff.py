"""A site for an agent to browse, a dashboard that embeds the viewer, and short ways to use both."""

import html
import json
import threading
from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.browser.screens import button
from tests.support.agents import connect, new_agent, read_run, start
from tests.support.local_server import Answer, LocalServer
from tests.support.model_server import Reply
from tests.support.processes import wait_for

BASIC = ["status", "stream", "click", "type", "press_key", "scroll", "interrupt", "resume", "human_input"]
FURTHER = ["input", "select_tab", "close_tab", "answer_dialog", "select_option", "upload", "go_back", "reload"]
VIEWPORT = {"width": 1280, "height": 720}

# Each control is 200 by 40 pixels, with its centre here.
PLACES = {"name": (200, 120), "sign-in": (200, 180), "ask": (200, 240), "file": (200, 300), "plan": (500, 120)}
PLACES |= {"password": (200, 120), "submit": (200, 180)}
STYLE = "".join(
    f"#{name} {{position: absolute; left: {x - 100}px; top: {y - 20}px; width: 200px; height: 40px}}"
    for name, (x, y) in PLACES.items()
)
FRAME = f"""<!doctype html><meta charset="utf-8">
<style>* {{box-sizing: border-box; font: 18px sans-serif}} body {{margin: 40px 100px; height: 3000px}} {STYLE}</style>
<script>
let told = 0;
const tell = (what, value) => fetch("/tell", {{method: "POST", body: JSON.stringify([told++, what, value])}});
</script>"""
PAGES = {
    "/customer": """<title>Customer</title><h1>Customer record</h1>
<input id="name" aria-label="Customer name" value="Old name" oninput="tell('name', value)"
  onpaste="tell('paste', event.clipboardData.getData('text'))">
<button id="sign-in" onclick="window.open('/sign-in', 'sign-in', 'width=500,height=400')">Sign in</button>
<button id="ask" onclick="tell('answer', prompt('Which order?', '1042'))">Ask</button>
<input id="file" type="file" aria-label="Invoice"
  onchange="files[0].text().then((text) => tell('file', [files[0].name, text]))">
<select id="plan" aria-label="Plan" onchange="tell('plan', value)"><option>Free<option>Team</select>
<script>
onclick = (event) => tell("click", [event.clientX, event.clientY]);
ondblclick = () => tell("double", true);
onscroll = () => tell("scroll", scrollY);
onmessage = ({data}) => (document.querySelector("h1").textContent = data);
</script>""",
    "/sign-in": """<title>Sign in</title><h1>Your password</h1>
<form onsubmit="opener.postMessage(password.value ? 'Signed in' : 'Refused', '*');
  tell('password', password.value).then(() => window.close()); return false">
<input id="password" type="password" aria-label="Password"><button id="submit">Continue</button></form>""",
}
DASHBOARD = """<!doctype html><html lang="en"><title>Dashboard</title><body style="margin: 17px 23px">
<iframe title="Live browser" src="{}" style="width: 100%; height: 640px; border: 0"></iframe></html>"""


class Site(LocalServer):
    """Its pages tell it what happens in them. Under the name `localhost` it is also the dashboard."""

    def __init__(self):
        self._told = []

    @property
    def origin(self):
        return self.url.replace("127.0.0.1", "localhost")

    def answer_get(self, path, headers):
        address = urlsplit(path)
        framed = parse_qs(address.query).get("embed", ["about:blank"])[0]
        page = FRAME + PAGES[address.path] if address.path in PAGES else DASHBOARD.format(html.escape(framed))
        return Answer(200, page.encode(), {"Content-Type": "text/html"})

    def answer(self, path, headers, body):
        self._told.append(json.loads(body))
        return Answer(200)

    def told(self, what):
        return [value for _, kind, value in sorted(self._told) if kind == what]

    def wait_until_told(self, what, value):
        wait_for(lambda: self.told(what)[-1:] == [value])


def start_browsing(http, model, site, **fields):
    """The agent opens the page and thinks until a person has had the browser. Then it repeats what it reads."""
    thinking = threading.Event()

    def script(prompt):
        if not prompt.tool_results:
            return Reply(tool_calls=[("browser_navigate", {"url": f"{site.url}/customer"})])
        if "handed it back" in str(last := prompt.body["messages"][-1]["content"]):
            return Reply(f"I read:\n\n```\n{last}\n```")
        thinking.set()
        return Reply("I am reading the record.", pause=threading.Event())

    model.script = script
    connect(http, model)
    agent = new_agent(http, "Clerk", tools=["browser"], **fields)
    run = start(http, agent, "Report the customer's name.")
    wait_for(lambda: thinking.is_set() or read_run(http, run)["status"] not in ("pending", "running"))
    return agent, run


def report_of(http, run):
    return wait_for(lambda: (now := read_run(http, run))["status"] == "complete" and now)["output"]


def issue(http, run, tools, origins=()):
    asked = {"allowed_tools": tools, "allowed_origins": list(origins)}
    reply = http.post(f"/api/runs/{run['id']}/browser-access", json=asked)
    assert reply.status_code == 201, reply.text
    return reply.json()


def picture(viewer):
    return viewer.get_by_role("img", name="The agent's browser")


def expect_state(viewer, text):
    expect(viewer.get_by_role("status").filter(has_text=text)).to_be_visible()


def take_over(viewer, label="Interrupt"):
    button(viewer, label).click()
    expect_state(viewer, "You have control")


def on_screen(viewer, x, y):
    """Where a point of the agent's viewport is drawn on the operator's screen."""
    box = picture(viewer).bounding_box()
    return box["x"] + x * box["width"] / VIEWPORT["width"], box["y"] + y * box["height"] / VIEWPORT["height"]


def click(page, viewer, name):
    page.mouse.click(*on_screen(viewer, *PLACES[name]))


def replace_name(page, viewer, text):
    click(page, viewer, "name")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type(text)

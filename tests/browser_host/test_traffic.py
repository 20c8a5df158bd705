import asyncio
import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, closing

import pytest
from websockets.sync.server import serve

from pilothouse.access.network import MARK_HEADER, Guard
from pilothouse.browser import actions
from pilothouse.browser import protocol as p
from pilothouse.browser.host.pool import Pool
from pilothouse.browser.launcher import find_chromium
from pilothouse.core.settings import Settings
from tests.support.browser_host import Driver, eventually, start_host
from tests.support.local_server import Answer
from tests.support.site import Site


@pytest.fixture(scope="module")
def forbidden():
    with Site() as site:
        site.url = site.url.replace("127.0.0.1", "localhost")
        yield site
        assert site.connections == []


@pytest.mark.parametrize(
    "url", ["file:///nothing", "chrome://version", "data:,x", "javascript:1", "view-source:http://a"]
)
def test_only_http_and_https_open(shared, url):
    assert shared.act(actions.Navigate(url)).error == "Only http and https addresses can be opened."
    assert shared.act(actions.NewTab(url)).error == "Only http and https addresses can be opened."


def test_a_refusal_reaches_the_model_by_any_way_there(fresh, forbidden):
    driver, secure = fresh(), forbidden.url.replace("http", "https")
    driver.site.pages["/away"] = Answer(302, headers={"Location": forbidden.url})
    for url in (forbidden.url, secure, driver.site.url + "/away"):
        assert "localhost is a private address" in driver.act(actions.Navigate(url)).error
    for link in (f'href="{secure}"', f'href="{forbidden.url}" target="_blank"'):
        assert driver.show(f"<a {link}>Go</a>").error is None
        assert "localhost is a private address" in driver.act(actions.Click(driver.ref("Go"))).error


def test_scripts_have_no_way_around_the_guard(shared, forbidden):
    with closing(socket.socket(type=socket.SOCK_DGRAM)) as udp:
        udp.bind(("127.0.0.1", 0))
        udp.settimeout(0.5)
        shared.show(f"""<img src="{forbidden.url}"><iframe src="{forbidden.url}"></iframe><script>
            const url = "{forbidden.url}", udp = "127.0.0.1:{udp.getsockname()[1]}";
            const code = new Blob([`fetch("${{url}}").catch(() => postMessage(0))`]);
            const call = new RTCPeerConnection({{iceServers: [{{urls: "stun:" + udp}}]}});
            call.createDataChannel("x");
            Promise.all([
                fetch(url).catch(() => 0),
                new Promise((done) => new WebSocket(url.replace("http", "ws")).onerror = done),
                new Promise((done) => new Worker(URL.createObjectURL(code)).onmessage = done),
                call.setLocalDescription(),
                navigator.serviceWorker.register("/worker.js").catch(() => 0),
            ]).then(() => document.body.append("All " + "tried"))</script>""")
        assert shared.act(actions.Wait(10, "All tried")).error is None
        with pytest.raises(TimeoutError):
            udp.recv(1)
    assert forbidden.connections == []
    assert "/worker.js" not in dict(shared.site.requests)


def test_each_request_to_an_allowed_private_host_is_marked(shared):
    with serve(lambda socket: socket.send(socket.request.headers[MARK_HEADER]), "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        shared.show(f"""<script>fetch("/unmarked", {{headers: {{"{MARK_HEADER}": ""}}}});
            new WebSocket("ws://127.0.0.1:{server.socket.getsockname()[1]}").onmessage = (event) =>
                document.body.append("Mark " + event.data)</script>""")
        assert shared.act(actions.Wait(5, "Mark 1")).error is None
    eventually(lambda: "/unmarked" in dict(shared.site.requests))
    assert all(headers.get_all(MARK_HEADER) == ["1"] for _, headers in shared.site.requests)


@pytest.mark.slow
def test_requests_inside_tls_are_marked_and_the_real_certificate_is_checked(shared, tmp_path, monkeypatch):
    chain, key = tmp_path / "chain.pem", tmp_path / "key.pem"
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-out", chain, "-keyout", key], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(chain, key)
    page = """<script>new WebSocket(`wss://${location.host}/socket`).onmessage = (event) =>
        document.body.append("Socket " + event.data)</script>"""

    def answer(connection, request):
        if request.path != "/socket":
            response = connection.respond(200, f"<p>Page {request.headers[MARK_HEADER]}</p><!--{'x' * 2**20}-->{page}")
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "text/html"
            return response
        return None

    def greet(socket):
        socket.send(socket.request.headers[MARK_HEADER])

    monkeypatch.setenv("SSL_CERT_FILE", str(chain))
    host = start_host("127.0.0.1")
    with serve(greet, "127.0.0.1", 0, ssl=context, process_request=answer) as server, ExitStack() as stack:
        stack.callback(host.stop)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        visit, trusting = actions.Navigate(f"https://127.0.0.1:{server.socket.getsockname()[1]}/"), Driver(host, None)
        assert "no certificate that this machine trusts" in shared.act(visit).error
        trusting.ask(p.Open())
        assert "Page 1" in trusting.act(visit).text
        assert trusting.act(actions.Wait(5, "Socket 1")).error is None


@pytest.mark.slow
def test_chromium_asks_for_nothing_but_what_pages_do(site, monkeypatch):
    asked = set()

    async def resolve(guard, host, port):
        asked.add(host)
        if host != "127.0.0.1":
            raise OSError("Not found.")
        return [host]

    async def sign_in():
        pool = Pool(p.Launch("", "", find_chromium(Settings()), ["127.0.0.1"], 1, 60))
        try:
            await pool.open("one", None)
            page = pool.find("one").tabs.current.page
            await page.goto(site.url + "/sign-in")
            await page.fill("#email", "ada@example.com")
            await page.fill("#password", "made-up-password")
            await asyncio.sleep(2)
            await page.click("#submit")
            await asyncio.sleep(2)
        finally:
            await pool.stop()

    monkeypatch.setattr(Guard, "addresses_of", resolve)
    asyncio.run(sign_in())
    assert asked == {"127.0.0.1"}


def test_a_download_is_refused(shared):
    shared.site.pages["/file"] = Answer(200, b"data", {"Content-Disposition": "attachment"})
    assert "downloads are refused" in shared.visit("/file").error
    shared.show('<a href="/file">Get</a>')
    assert "downloads are refused" in shared.act(actions.Click(shared.ref("Get"))).error

"""A small site for a browser to visit: `with Site() as site`, then `site.url`."""

from html import escape
from http.cookies import SimpleCookie
from urllib.parse import parse_qs, urlsplit

from tests.support.local_server import Answer, LocalServer

PAGES = {
    "/": """<title>Customer</title><h1>Customer</h1>
        <label>Customer name <input id="customer-name" value="Ada"></label>
        <label>Plan <select id="plan"><option>Free<option>Team<option>Business</select></label>
        <button id="save" onclick="saved.textContent = 'Saved: ' + document.getElementById('customer-name').value"
        >Save</button><p id="saved" role="status"></p>
        <a href="/account">Account</a> <a href="/checkout">Checkout</a>""",
    "/account": """<title>Account</title><h1>Account</h1><p id="who">{who}</p>
        <button id="sign-in" onclick="window.open('/sign-in', 'sign-in', 'width=420,height=480')">Sign in</button>
        <script>onmessage = () => location.reload()</script>""",
    "/sign-in": """<title>Sign in</title><h1>Sign in</h1><form method="post" action="/sign-in">
        <label>Email <input id="email" name="email" autofocus></label>
        <label>Password <input id="password" name="password" type="password"></label>
        <button id="show" type="button" onclick="password.type = 'text'">Show password</button>
        <button id="submit">Continue</button></form>""",
    "/checkout": """<title>Checkout</title><h1>Checkout</h1>
        <label>Card number <input id="card" autocomplete="cc-number"></label>
        <button id="pay" onclick="paid.textContent = 'Paid'">Pay</button><p id="paid" role="status"></p>""",
    "/animated": """<title>Animated</title><style>@keyframes slide { to { translate: 1000px 0 } }</style>
        <div style="width: 200px; height: 200px; background: teal; animation: slide 3s linear infinite"></div>""",
    "/colours": """<title>Colours</title><script>let clicks = 0;
        onmousedown = () => { document.documentElement.style.background = `hsl(${++clicks * 47} 80% 50%)` }</script>""",
}
SIGNED_IN = """<title>Signed in</title><p>Signed in</p>
    <script>if (opener) { opener.postMessage('signed in'); close() }</script>"""


class Site(LocalServer):
    """A test may add to `pages`, as HTML or as an `Answer`. `requests` has each path with its headers, and `sign_ins`
    each email with its password. Any password signs in."""

    def __init__(self):
        self.pages, self.requests, self.sign_ins = dict(PAGES), [], []

    def answer_get(self, path, headers):
        self.requests.append((path, headers))
        page = self.pages.get(urlsplit(path).path, Answer(404, b"Not found"))
        if isinstance(page, Answer):
            return page
        user = SimpleCookie(headers.get("Cookie", "")).get("user")
        return _html(page.replace("{who}", f"Signed in as {escape(user.value)}" if user else "Not signed in"))

    def answer(self, path, headers, body):
        self.requests.append((path, headers))
        form = {name: values[0] for name, values in parse_qs(body.decode()).items()}
        self.sign_ins.append((form.get("email", ""), form.get("password", "")))
        cookie = SimpleCookie({"user": form.get("email", "someone")})
        return _html(SIGNED_IN, {"Set-Cookie": cookie["user"].OutputString()})


def _html(body, headers=None):
    page = f'<!doctype html><html lang="en">{body}</html>'
    return Answer(200, page.encode(), {"Content-Type": "text/html; charset=utf-8", **(headers or {})})

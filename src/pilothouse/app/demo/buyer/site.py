"""A supplier's site, made up for the demo: a sign-in through a popup, an order form and a review page."""

import threading
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

PRODUCTS = {"Canister stove": 27, "Trekking pole": 31, "Two-person tent": 148}

_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>{title} · Demo supplier</title>
<style>
body {{ font: 20px/1.5 system-ui, sans-serif; margin: 0; background: #f5f3ee; color: #22301f }}
header {{ background: #2f4a2c; color: white; padding: 18px 40px; font-weight: 600 }}
main {{ max-width: 560px; margin: 36px auto; padding: 8px 36px 36px; background: white; border-radius: 12px }}
label {{ display: block; margin: 14px 0 4px; font-weight: 600 }}
input, select, button {{ font: inherit; padding: 8px 14px; border: 1px solid #8a9486; border-radius: 8px }}
input, select {{ width: 100%; box-sizing: border-box; background: white }}
button {{ margin-top: 24px; background: #2f4a2c; color: white; cursor: pointer }}
</style><header>Demo supplier</header><main><h1>{title}</h1>{body}</main></html>"""
_WELCOME = """<p>Trade customers order here.</p>
<button onclick="window.open('/sign-in', 'sign-in', 'popup')">Sign in</button>"""
_SIGN_IN = """<form method="post"><p>Any name and password work.</p>
<label for="name">Name</label><input id="name" name="name" required autofocus>
<label for="password">Password</label><input id="password" name="password" type="password" required>
<button>Continue</button></form>"""
_SIGNED_IN = "<script>window.opener ? (opener.location.reload(), close()) : location.replace('/')</script>"
_FORM = f"""<form action="/review">
<label for="product">Product</label><select id="product" name="product" required><option value="">Choose…</option>
{"".join(f"<option>{name}</option>" for name in PRODUCTS)}</select>
<label for="quantity">Quantity</label><input id="quantity" name="quantity" type="number" min="1" max="999" required>
<label for="address">Deliver to</label><input id="address" name="address" required>
<button>Review order</button></form>"""

_order_numbers = count(5001)


def serve_supplier_site(folder: Path) -> str:
    """Gives its host and port. It keeps the port across restarts, since a waiting run remembers its address."""
    remembered = folder / "supplier_port"
    try:
        server = ThreadingHTTPServer(("127.0.0.1", int(remembered.read_text())), _Site)
    except (OSError, ValueError):
        server = ThreadingHTTPServer(("127.0.0.1", 0), _Site)
        remembered.write_text(str(server.server_port))
    threading.Thread(target=server.serve_forever, name="pilothouse-demo-site", daemon=True).start()
    return f"127.0.0.1:{server.server_port}"


class _Site(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        address = urlsplit(self.path)
        if address.path == "/sign-in":
            self._show("Sign in", _SIGN_IN)
        elif "supplier=in" not in self.headers.get("Cookie", ""):
            self._show("Welcome", _WELCOME)
        elif address.path == "/review" and (order := _describe(address.query)):
            form = f'<form method="post" action="/placed?{escape(address.query)}"><button>Place order</button></form>'
            self._show("Review your order", f"<p>{order}.</p>{form}")
        else:
            self._show("New order", _FORM)

    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if order := _describe(urlsplit(self.path).query):
            self._show("Thank you", f"<p>Order {next(_order_numbers)} is placed for {order}.</p>")
        else:
            self._show("Signed in", _SIGNED_IN, cookie="supplier=in; Path=/; HttpOnly")

    def _show(self, title: str, body: str, cookie: str | None = None) -> None:
        page = _PAGE.format(title=title, body=body).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Content-Length", str(len(page)))
        if cookie:
            self.send_header("Set-Cookie", cookie)
        self.end_headers()
        self.wfile.write(page)

    def log_message(self, format: str, *arguments: object) -> None:
        pass


def _describe(query: str) -> str | None:
    fields = dict(parse_qsl(query))
    product, quantity = fields.get("product", ""), fields.get("quantity", "")
    if product not in PRODUCTS or not quantity.isdecimal() or len(quantity) > 3:
        return None
    total = PRODUCTS[product] * int(quantity)
    return escape(f"{int(quantity)} × {product}, ${total:,} in all, to {fields.get('address', '')}")

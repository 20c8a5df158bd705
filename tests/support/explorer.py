"""Walks of a site of the test's own, by a model that follows a list."""

import json
import re
from itertools import groupby
from urllib.parse import parse_qs, urlsplit

from tests.support.local_server import Answer
from tests.support.model_server import Reply
from tests.support.processes import wait_for
from tests.support.projects import path_of
from tests.support.sandbox_browsers import BrowsingBackend
from tests.support.site import Site

LOGIN, PASSWORD, SESSION = "ada@example.com", "made-up pass&word 7781", "madeupsession5512"
ACCOUNT = {"login_url": "/login", "login": LOGIN, "password": PASSWORD}
LOGIN_FORM = """<title>Sign in</title><form><input name="q" aria-label="Search"></form>
    <form method="post" action="/login">
    <label>Email <input name="email"></label>
    <label>Password <input name="password" type="password" value="{typed}"></label>
    <button type="button">Show</button><button>Sign in</button></form>"""
ORDERS = """<title>Orders</title><h1>Orders of Ada</h1><a href="/orders?status=late">Late</a>
    <label>Note <input></label><script>localStorage.token = "made-up-" + "stored-token-0123456789"</script>"""


class Shop(Site):
    """`/orders` needs a sign-in, and `/login` sends those who have one there. `mail` is by address."""

    def __init__(self):
        super().__init__()
        self.password, self.mail = PASSWORD, {}
        self.pages |= {"/login": LOGIN_FORM.format(typed=""), "/orders": ORDERS}

    def answer_get(self, path, headers):
        is_known, page = SESSION in headers.get("Cookie", ""), urlsplit(path).path
        if page == ("/login" if is_known else "/orders"):
            return Answer(302, headers={"Location": "/orders" if is_known else "/login"})
        return super().answer_get(path, headers)

    def answer(self, path, headers, body):
        form = {name: values[0] for name, values in parse_qs(body.decode()).items()}
        self.sign_ins.append((form.get("email"), form.get("password")))
        if self.sign_ins[-1] == (LOGIN, self.password):
            return Answer(303, headers={"Location": "/orders", "Set-Cookie": f"session={SESSION}; HttpOnly"})
        if path == "/token":
            return Answer(401, b"Wrong password")
        return Answer(200, LOGIN_FORM.format(typed=form.get("password")).encode(), {"Content-Type": "text/html"})


class ShopBackend(BrowsingBackend):
    def __init__(self):
        super().__init__("")

    def serve(self, shop):
        self.shop, self.url = shop, shop.url

    def last_mail(self, session, to):
        return self.shop.mail.get(to)


def following(*turns):
    """Each turn is a call, a list of calls, a `Reply`, or a function of the prompt that gives one. Then it answers."""

    def script(prompt):
        items = prompt.body.get("messages") or prompt.body["input"]
        is_own = (item.get("role") == "assistant" or item.get("type") == "function_call" for item in items)
        done = sum(own for own, _ in groupby(is_own))
        turn = turns[done] if done < len(turns) else Reply("That is all.")
        turn = turn(prompt) if callable(turn) else turn
        return turn if isinstance(turn, Reply) else Reply(tool_calls=turn if isinstance(turn, list) else [turn])

    return script


def go(url):
    return "browser_navigate", {"url": url}


def propose(prompt, **fields):
    return "propose_candidate", {"prompt": prompt, "rubric": "Names each order.", **fields}


def results(prompt):
    return [json.loads(text) if text.endswith("}") else text for text in prompt.tool_results]


def ref_of(prompt, name):
    page = next(each["text"] for each in reversed(results(prompt)) if "Snapshot" in str(each))
    return re.search(rf'"{name}"[^\n]*?\[ref=(\w+)]', page)[1]


def start_walk(http, project, **budget):
    reply = http.post(path_of(project, "/explorations"), json={"budget": budget}, timeout=90)
    assert reply.status_code == 201, reply.text
    return reply.json()["exploration"]


def review_of(http, exploration):
    return http.get(f"/api/explorations/{exploration['id']}").raise_for_status().json()


def walked(http, exploration, seconds=120):
    """Its row, with its `candidates`."""

    def read():
        review = review_of(http, exploration)
        row = review["exploration"] | {"candidates": review["candidates"]}
        return row["status"] not in ("pending", "running") and row

    return wait_for(read, seconds)

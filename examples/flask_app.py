"""Pilothouse inside a Flask app, behind the app's session (user `staff`).

SECRET_KEY=$(openssl rand -hex 32) STAFF_PASSWORD=choose-one gunicorn flask_app:app
"""

import os

from flask import Flask, redirect, request, session
from flask.typing import ResponseReturnValue
from orders import MODEL, engine, refund
from support_agent import agent
from werkzeug.security import check_password_hash, generate_password_hash

from pilothouse import Pilothouse, flask_auth

PASSWORD_HASHES = {"staff": generate_password_hash(os.environ["STAFF_PASSWORD"])}
SIGN_IN_FORM = """<!doctype html><title>Sign in</title><form method="post">
<label>User <input name="username"></label> <label>Password <input name="password" type="password"></label>
<button>Sign in</button></form>"""

app = Flask(__name__)
app.config.update(SECRET_KEY=os.environ["SECRET_KEY"], SESSION_COOKIE_SAMESITE="Lax")

console = Pilothouse(auth=flask_auth(app, lambda: session.get("user")), sign_in_path="/sign-in")
console.instrument(service="shop")
app.wsgi_app = console.wrap_wsgi(app.wsgi_app, "/pilothouse")

console.tool(approval=True)(refund)
order_tools = console.add_schema_tools(
    "orders",  # A table's name will do in place of a model.
    filterable=["status", "total"],
    returns=["id", "status", "total"],
    scope=lambda user: {"clerk": user},
    engine=engine,
)
console.add_agent("Order Desk", model=MODEL, instructions="Look an order up first.", tools=[refund, *order_tools])


@app.route("/sign-in", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    known = PASSWORD_HASHES.get(request.form.get("username", ""))
    if not known or not check_password_hash(known, request.form["password"]):
        return SIGN_IN_FORM
    session["user"] = request.form["username"]
    return redirect("/pilothouse/")


@app.post("/ask")
def ask() -> ResponseReturnValue:
    return {"answer": agent.run_sync(request.args["question"]).output}

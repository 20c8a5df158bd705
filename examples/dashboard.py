"""Your own dashboard, on another origin, in which an operator (user `staff`) watches and takes over an agent's browser.

With `pilothouse demo` running, open http://localhost:8000 after:

    STAFF_PASSWORD=choose-one uvicorn dashboard:app

CONSOLE_URL, CONSOLE_KEY, AGENT_SLUG and DASHBOARD_ORIGIN point it at another console, agent or address.
"""

import os
import secrets
from html import escape
from typing import Annotated

import httpx2
from fastapi import Depends, FastAPI, Form, Header, HTTPException
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.security import HTTPBasic, HTTPBasicCredentials

from pilothouse import BrowserAccess, PilothouseError

CONSOLE_URL = os.environ.get("CONSOLE_URL", "http://127.0.0.1:4318")
KEY = os.environ.get("CONSOLE_KEY")  # It stays here. The page gets only a grant.
AGENT_SLUG = os.environ.get("AGENT_SLUG", "supplier-orders")
ORIGIN = os.environ.get("DASHBOARD_ORIGIN", "http://localhost:8000")
STAFF_SIGN_IN = f"staff:{os.environ['STAFF_PASSWORD']}".encode()
PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Purchasing</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<style>body {{ font: 16px system-ui; max-width: 1100px; margin: 2rem auto; padding: 0 1rem }}
iframe {{ width: 100%; height: 720px; border: 0 }} input, button {{ font: inherit; padding: .4rem .8rem }}</style>
<main><h1>Purchasing</h1>{body}</main></html>"""

access = BrowserAccess(CONSOLE_URL, KEY)
console = httpx2.Client(base_url=CONSOLE_URL, headers={"Authorization": f"Bearer {KEY}"} if KEY else {})
own_runs: set[str] = set()  # In a real app, a table of who may see which run.


def staff_only(given: Annotated[HTTPBasicCredentials, Depends(HTTPBasic())]) -> None:
    if not secrets.compare_digest(f"{given.username}:{given.password}".encode(), STAFF_SIGN_IN):
        raise HTTPException(401, "Wrong user name or password.", {"WWW-Authenticate": "Basic"})


app = FastAPI(dependencies=[Depends(staff_only)], default_response_class=HTMLResponse)


@app.get("/")
def home() -> str:
    task = '<label>Task <input name="task" value="Order 12 stoves" required></label>'
    return PAGE.format(body=f'<form method="post" action="/runs">{task} <button>Start</button></form>')


@app.post("/runs")
def start(task: Annotated[str, Form()], origin: Annotated[str, Header()] = "") -> RedirectResponse:
    if origin != ORIGIN:
        raise HTTPException(403, f"Open this dashboard as {ORIGIN}.")
    agents = console.get("/api/agents").raise_for_status().json()["agents"]
    run_id = access.start(next(agent["id"] for agent in agents if agent["slug"] == AGENT_SLUG), task)
    own_runs.add(run_id)
    return RedirectResponse(f"/runs/{run_id}", 303)


@app.get("/runs/{run_id}")
def watch(run_id: str) -> str:
    if run_id not in own_runs:
        raise HTTPException(404, "There is no such run.")
    try:
        grant = access.issue(
            run_id,
            allowed_tools=[
                "status",
                "stream",
                "interrupt",
                "resume",
                "human_input",
                "input",
                "select_tab",
                "answer_dialog",
            ],
            allowed_origins=[ORIGIN],
            max_fps=30,
        )
    except PilothouseError as refusal:
        run = console.get(f"/api/runs/{run_id}").raise_for_status().json()["run"]
        return PAGE.format(
            body=f'<p>{escape(run["output"] or run["error"] or refusal.message)}</p><a href="/">Start another</a>'
        )
    viewer = f'<iframe src="{escape(grant["embed_url"])}" title="The agent\'s browser"></iframe>'
    return PAGE.format(body=f'{viewer}<p><a href="/runs/{run_id}">Show the result</a> once the run has ended.</p>')

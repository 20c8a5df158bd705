"""Pilothouse inside a FastAPI app, behind the app's HTTP Basic sign-in (user `staff`).

STAFF_PASSWORD=choose-one uvicorn fastapi_app:app
"""

import os
import secrets

from fastapi import FastAPI, HTTPException, Request
from fastapi.security import HTTPBasic
from support_agent import agent

from pilothouse import Pilothouse

STAFF_SIGN_IN = f"staff:{os.environ['STAFF_PASSWORD']}".encode()
basic = HTTPBasic()


async def staff_only(request: Request) -> str:
    given = await basic(request)
    if not given or not secrets.compare_digest(f"{given.username}:{given.password}".encode(), STAFF_SIGN_IN):
        raise HTTPException(401, "Wrong user name or password.", {"WWW-Authenticate": "Basic"})
    return given.username


console = Pilothouse(auth=staff_only)
console.instrument(service="shop")

app = FastAPI()
app.mount("/pilothouse", console)


@app.post("/ask")
async def ask(question: str) -> dict[str, str]:
    return {"answer": (await agent.run(question)).output}

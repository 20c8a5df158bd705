"""A trace sink for other apps: traces and metrics and nothing else. People sign in as `staff`, programs send a key.

STAFF_PASSWORD=choose-one INGEST_KEY=$(openssl rand -hex 24) uvicorn traces_only:app
"""

import os
import secrets

from fastapi import FastAPI, HTTPException, Request
from fastapi.security import HTTPBasic

from pilothouse import Pilothouse

STAFF_SIGN_IN = f"staff:{os.environ['STAFF_PASSWORD']}".encode()
basic = HTTPBasic()


async def staff_only(request: Request) -> str:
    given = await basic(request)
    if not given or not secrets.compare_digest(f"{given.username}:{given.password}".encode(), STAFF_SIGN_IN):
        raise HTTPException(401, "Wrong user name or password.", {"WWW-Authenticate": "Basic"})
    return given.username


console = Pilothouse(auth=staff_only, traces_only=True, ingest_api_key=os.environ["INGEST_KEY"], trace_retention="30d")

app = FastAPI()
app.mount("/pilothouse", console)

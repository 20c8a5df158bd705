"""Pilothouse inside a FastAPI app, behind the app's HTTP Basic sign-in (user `staff`).

STAFF_PASSWORD=choose-one uvicorn fastapi_app:app
"""

import os
import secrets

from fastapi import FastAPI, HTTPException, Request
from fastapi.security import HTTPBasic
from orders import MODEL, Order, engine, refund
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

console.tool(approval=True)(refund)
order_tools = console.add_schema_tools(
    Order,
    filterable=["status", "total"],
    returns=["id", "status", "total"],
    scope=lambda user: Order.clerk == user,
    engine=engine,
)
console.add_agent("Order Desk", model=MODEL, instructions="Look an order up first.", tools=[refund, *order_tools])

app = FastAPI()
app.mount("/pilothouse", console)


@app.post("/ask")
async def ask(question: str) -> dict[str, str]:
    return {"answer": (await agent.run(question)).output}

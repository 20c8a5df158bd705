import pytest
from pydantic_ai import Agent

from pilothouse import LocalOnly, ToolContext
from tests.support.agents import connect


@pytest.fixture
def shop(hosted, model):
    """A console whose agents' tools note in `effects` what they really did."""
    http = hosted(auth=LocalOnly())
    connect(http, model)
    console, http.effects = http.console, []

    @console.tool(read_only=True)
    def look_up(order_id: int):
        http.effects.append("look_up")
        if order_id == 13:
            raise ValueError("the order service is down")
        return f"order {order_id} has shipped"

    @console.tool
    def notify(channel: str = "mail"):
        http.effects.append("notify")
        return "notified"

    @console.tool(approval=True)
    def refund():
        http.effects.append("refund")
        return "refunded"

    @console.tool(read_only=True)
    def pick_carrier(ctx: ToolContext):
        return ctx.ask("Which carrier?", ["Post", "Courier"])

    console.add_agent("Reader", model="gpt-4o-mini", tools=[look_up, pick_carrier, "memory", "agents"])
    console.add_agent("Configured", model="gpt-4o-mini", tools=[look_up, notify, refund])
    console.add_agent("Pydantic", Agent(tools=[look_up, notify, refund]), model="gpt-4o-mini")
    return http

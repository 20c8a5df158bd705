"""The agent that the examples run. It needs no key until AGENT_MODEL names a model, such as openai:gpt-6-luna."""

import os

import pydantic_ai
from pydantic_ai import Agent

pydantic_ai.BANNER_ENABLED = False  # The banner checks for a new version online.
Agent.instrument_all()
agent = Agent(os.environ.get("AGENT_MODEL", "test"), name="Support", instructions="Look orders up before you answer.")


@agent.tool_plain
def lookup_order(order_id: str) -> dict[str, str]:
    """Find an order."""
    return {"order_id": order_id, "status": "shipped"}

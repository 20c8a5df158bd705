"""The console that `runs.py` and `handoff.py` measure."""

from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly())


@console.tool  # Not read_only, so each call is marked on disk before it runs.
async def lookup_order(order_id: str) -> str:
    """Look up the status of an order."""
    return f"Order {order_id}: shipped"


console.add_agent("Instant", model="mock-0", tools=[lookup_order])
console.add_agent("Slow", model="mock-1", tools=[lookup_order])
console.add_agent("Waiting", model="mock-0", tools=[lookup_order], approval_required_tools=["lookup_order"])
console.add_agent("Browsing", model="mock-0", tools=["browser"])

"""The console that `evals.py` measures."""

from pilothouse import LocalOnly, Pilothouse

console = Pilothouse(auth=LocalOnly())


@console.tool(read_only=True)
async def lookup_order(order_id: str) -> str:
    """Look up the status of an order."""
    return f"Order {order_id}: shipped"


console.add_agent("Plain", model="mock-0")
console.add_agent("Desk", model="mock-0.5", tools=[lookup_order])

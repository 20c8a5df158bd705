"""A team's console, whose tools write down what they do and in which process."""

import os
from pathlib import Path

from pilothouse import Members, Pilothouse

console = Pilothouse(auth=Members())


def note(deed):
    with Path(os.environ["LEDGER"]).open("a") as ledger:
        print(deed, os.getpid(), file=ledger)


@console.tool
def open_case(order_id: int) -> str:
    """Open a support case for an order."""
    note("open_case")
    return "Case 7 is open."


@console.tool(approval=True)
def refund(order_id: int) -> str:
    """Refund an order in full."""
    note("refund")
    return "Refunded."


console.add_agent("Support", model="gpt-4o-mini", instructions="Help with orders.", tools=[open_case, refund])

"""A host whose tools write what they do to a file, and can be held half way."""

import os
import time
from pathlib import Path

from pydantic_ai import Agent

from pilothouse import KeysOnly, Pilothouse

NOTES = Path(os.environ["NOTES"])
console = Pilothouse(auth=KeysOnly(), job_lease=1)


def act(what):
    with (NOTES / "effects").open("a") as effects:
        print(what, file=effects)
    while (NOTES / f"hold-{what}").exists():
        time.sleep(0.01)
    return f"did {what}"


@console.tool(read_only=True)
def look():
    return act("look")


if "NEXT_RELEASE" in os.environ:

    @console.tool
    def notify(channel: str):
        return act("notify")
else:

    @console.tool
    def notify():
        return act("notify")


@console.tool(approval=True)
def refund():
    return act("refund")


console.add_agent("Configured", model="gpt-4o-mini", tools=[look, notify, refund])
console.add_agent("Pydantic", Agent(tools=[notify, refund]), model="gpt-4o-mini", approval_required_tools=["refund"])

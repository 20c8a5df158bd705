"""A support desk whose two stand-in models fail in different ways, with a judge."""

import json
import threading
from itertools import count

from pilothouse import LocalOnly
from tests.support.agents import connect, new_agent
from tests.support.model_server import Reply
from tests.support.suites import new_suite

STRONG, WEAK = "gpt-4o", "gpt-4o-mini"
MARKUP = "<img src=x onerror=alert(1)> **not bold**"
SUITE = """
# Orders
Where is order 1042? | tools: find_order | key: where
Where is order 404? | tools: find_order | key: lost
# Policy
What is the returns policy? | contains: 30 days | key: returns
Say hello to a new customer | key: hello | notes: Warm, and offers help.
"""


def find_order(order_id: int) -> str:
    """Looks an order up."""
    if order_id == 404:
        raise LookupError("No such order")
    return "shipped"


class Desk:
    """The script. The weak model calls no tool until its instructions tell it to."""

    def __init__(self):
        self.may_greet = threading.Event()
        self.may_greet.set()
        self._policy_answers = count()

    def __call__(self, prompt):
        text, weak = json.dumps(prompt.body), prompt.body["model"] == WEAK
        if "Reply with the JSON object" in text:
            return Reply(self._judge(text))
        if "Say hello" in text:
            self.may_greet.wait(30)
            return Reply(f"Hello and welcome! How can I help you today? {MARKUP if weak else ''}")
        if "returns policy" in text:
            period = "a month" if weak and next(self._policy_answers) % 2 else "30 days"
            return Reply(f"You may return anything within {period} of its delivery.")
        if prompt.tool_results:
            return Reply(f"I looked the order up, and this is what I found: {prompt.tool_results[0]}")
        if weak and "Always look" not in text:
            return Reply("Order #1042 is on its way, and will be with you soon.")
        return Reply(tool_calls=[("find_order", {"order_id": 404 if "order 404" in text else 1042})])

    def _judge(self, text):
        if "Several models" in text:
            return json.dumps({"winner": STRONG, "rationale": "It looks orders up."})
        if "An AI agent failed" in text:
            change = "Always look an order up." if "expected_tool_not_called" in text else None
            return json.dumps({"recommendation": "Tell it where the facts are.", "instruction_change": change})
        return "Hard to say." if "not bold" in text else json.dumps({"reason": "It does what was asked.", "score": 0.9})


def open_desk(hosted, model, **fields):
    """A client of the console, and the path of its suite, which has not run."""
    model.script = Desk()
    http = hosted(auth=LocalOnly(), allow_private_hosts=["127.0.0.1"])
    http.console.tool(read_only=True)(find_order)
    connect(http, model)
    agent = new_agent(http, "Support", provider="openai", model=STRONG, instructions="Help.", tools=["find_order"])
    terms = {"compare_models": [STRONG, WEAK], "judge_kind": "llm", "judge_model": "gpt-4o-mini", "trials": 2}
    return http, new_suite(http, agent, SUITE, **terms | fields)

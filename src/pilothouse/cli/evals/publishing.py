"""Sends a report to a console's collector."""

import hashlib
import json
from typing import Any

from pilothouse.cli.client import UNEXPECTED_REPLY, Client, patiently
from pilothouse.cli.exits import CommandError

DEFAULT_SOURCE = "ci"


def envelope_of(report: Any, run_id: str | None, source: str | None, agent: str | None, suite: str | None) -> Any:
    """With no id it takes one from its content, so that sending the same report twice stores it once."""
    envelope = {"version": 1, "source": source or DEFAULT_SOURCE, "agent_name": agent, "suite": suite, "report": report}
    digest = hashlib.sha256(json.dumps(envelope, sort_keys=True).encode()).hexdigest()
    return envelope | {"run_id": run_id or f"report-{digest[:24]}"}


def publish(client: Client, envelope: Any) -> Any:
    """Gives the receipt. Every attempt has the same `run_id`, so one that arrived unseen is not stored again."""

    def send() -> Any:
        receipt = client.post("/api/evaluation_reports", envelope)
        is_whole = receipt and all(receipt.get(name) for name in ("id", "evaluation_id", "url"))
        if not is_whole or (receipt.get("run_id"), receipt.get("status")) != (envelope.get("run_id"), "complete"):
            raise CommandError(f"{client.url} gave no receipt for the report.", code=UNEXPECTED_REPLY)
        return receipt

    return patiently(send, attempts=4)

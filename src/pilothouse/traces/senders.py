"""Which traces are an agent's own traffic, in the terms of a search."""

from collections import defaultdict
from collections.abc import Iterable

from pilothouse.traces.store.interface import Label, Sender

# Replays and judges are not the service's traffic.
LIVE_SOURCES = ["app", "workbench"]
# SQLite takes 1,000 alternatives in a condition.
_MOST_SENDERS = 500


def senders_of(labels: Iterable[Label]) -> list[Sender]:
    actions = defaultdict(set)
    for label in labels:
        if label.kind == "request":
            actions[label.agent, label.service, label.source, label.agent_id].add(label.action)
    return [Sender(*sender, sorted(names)) for sender, names in actions.items()][:_MOST_SENDERS]

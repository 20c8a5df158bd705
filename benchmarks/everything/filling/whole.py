"""Both grow with the scale: how many records there are of a kind, and how much lies behind the one that is read."""

from typing import Any

from benchmarks.everything.filling import agents, checkouts, evaluations, settings, traces
from benchmarks.everything.serving import Serving


def fill_store(serving: Serving) -> dict[str, Any]:
    ids: dict[str, Any] = {}
    for part in (traces, agents, evaluations, checkouts, settings):
        ids |= part.fill(serving, ids)
        serving.settle()
        serving.model.prompts.clear()
    return ids

"""Follows a console's traces by their place in its store, which neither a sender's clock nor a restart can upset."""

import json
import sys
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

from pilothouse.cli.client import Client, may_pass
from pilothouse.cli.exits import CommandError, treat_sigterm_as_ctrl_c
from pilothouse.cli.terminal import remark
from pilothouse.cli.traces.lines import Lines

PAUSE_SECONDS = 0.5
# A trace whose root span never comes, as when another service holds it, is shown after this much quiet.
QUIET_SECONDS = 30
MOST_REMEMBERED, IDS_PER_CALL = 500_000, 50


def print_tail(client: Client, filters: dict[str, Any], minutes: int | None, as_json: bool) -> None:
    treat_sigterm_as_ctrl_c()
    with suppress(KeyboardInterrupt):
        tail, lines = Tail(client, filters), Lines()
        remark(f"Following {client.url}. Ctrl+C stops.")
        if not as_json:
            print(lines.heading(), flush=True)
        for trace in tail.follow(minutes):
            print(json.dumps(trace) if as_json else lines.of(trace), flush=True)


class Tail:
    def __init__(self, client: Client, filters: dict[str, Any]) -> None:
        self._client, self._filters = client, filters
        self._place = client.get("/api/traces/arrivals")["last"]
        # By id: whether it had ended when it was shown, and when an open one last got a span.
        self._shown: OrderedDict[str, bool] = OrderedDict()
        self._open: dict[str, float] = {}

    def follow(self, minutes: int | None) -> Iterator[Any]:
        if minutes:
            past = self._client.pages(
                "/api/traces", "traces", "per_page", sys.maxsize, minutes=minutes, **self._filters
            )
            yield from self._ended(reversed(past["traces"]))
        is_lost = False
        while True:
            try:
                yield from self._news()
            except CommandError as error:
                if not may_pass(error):
                    raise
                if not is_lost:
                    remark("Lost the console. Trying again, and no trace will be missed.")
                is_lost = True
            else:
                if is_lost:
                    remark("The console is back.")
                is_lost = False
            time.sleep(PAUSE_SECONDS)

    def _news(self) -> Iterator[Any]:
        more = True
        while more:
            page = self._client.get("/api/traces/arrivals", after=self._place, **self._filters | {"q": None})
            traces = self._with_the_text(page["traces"])
            self._place, more = page["last"], page["more"]
            yield from self._ended(traces)
        quiet = [id for id, heard in self._open.items() if time.monotonic() - heard > QUIET_SECONDS]
        # Read again, as one may since have ended in a way that the filters leave out.
        yield from map(self._show, self._matching(quiet))
        for id in quiet:
            self._open.pop(id, None)

    def _with_the_text(self, arrived: list[Any]) -> list[Any]:
        """Arrivals cannot be searched. An open trace stays, since its words may be yet to come."""
        ended = [trace for trace in arrived if trace["complete"]]
        if not (self._filters.get("q") and ended):
            return arrived
        since = min(datetime.fromisoformat(trace["timestamp"]) for trace in ended)  # Or the whole index is searched.
        found = self._matching([trace["trace_id"] for trace in ended], since=since.isoformat())
        return [trace for trace in arrived if not trace["complete"]] + found

    def _matching(self, ids: list[str], **bounds: str) -> list[Any]:
        found: list[Any] = []
        for start in range(0, len(ids), IDS_PER_CALL):
            asked = {"trace_id": ids[start : start + IDS_PER_CALL], "per_page": IDS_PER_CALL}
            found += reversed(self._client.get("/api/traces", **asked, **bounds, **self._filters)["traces"])
        return found

    def _ended(self, traces: Iterable[Any]) -> Iterator[Any]:
        for trace in traces:
            id = trace["trace_id"]
            if trace["complete"] and not self._shown.get(id):
                yield self._show(trace)
            elif id not in self._shown:
                self._open[id] = time.monotonic()

    def _show(self, trace: Any) -> Any:
        self._open.pop(trace["trace_id"], None)
        self._shown[trace["trace_id"]] = trace["complete"]
        if len(self._shown) > MOST_REMEMBERED:
            self._shown.popitem(last=False)
        return trace

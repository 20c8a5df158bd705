"""What a console holds of traces: the store, the prices, and the work that goes on beside requests."""

from functools import partial
from typing import Annotated

from fastapi import Depends, Request

from pilothouse.access.platform import Platform
from pilothouse.core.database import NO_TENANT
from pilothouse.llm.prices import load_catalog
from pilothouse.telemetry.exporter.lent import find_lender
from pilothouse.traces.admission import Admission
from pilothouse.traces.announcer import Announcer
from pilothouse.traces.price_list import price_book
from pilothouse.traces.redaction.rulebook import Rulebook
from pilothouse.traces.repricing import REPRICE_JOB, all_repricings, reprice
from pilothouse.traces.store.interface import TraceStore
from pilothouse.traces.store.sql_store import SqlTraceStore

RECLAIM_JOB = "traces.reclaim"


class Traces:
    """One for each process."""

    def __init__(self, platform: Platform) -> None:
        self.platform = platform
        self.store: TraceStore = SqlTraceStore(platform.database.url, partial(price_book, platform.database))
        self.admission = Admission()
        self.rulebook = Rulebook(platform.database)
        self.lender = find_lender()
        self.announcer = Announcer(platform, self.store)
        # For each tenant, a second and how many refusals it has had.
        self.refusal_rates: dict[str, tuple[int, int]] = {}
        platform.jobs.register(REPRICE_JOB, lambda tenant_id, job: reprice(platform, self.store, tenant_id, **job))
        platform.jobs.register(RECLAIM_JOB, lambda _tenant, _job: self.store.reclaim_space(), is_long=True)
        platform.jobs.recover(REPRICE_JOB, lambda _: all_repricings(self.store))
        platform.jobs.recover(RECLAIM_JOB, lambda _: [{"tenant_id": NO_TENANT}])
        platform.jobs.schedule("traces.catch_up", "* * * * *", self.catch_up)

    def catch_up(self) -> None:
        """With the long traces that a process was killed before it summarised."""
        for tenant_id, trace_id in self.store.lagging():
            self.announcer.note(tenant_id, self.store.summarise(tenant_id, [trace_id]))

    def warm(self) -> None:
        """Does what the first requests would otherwise wait for."""
        load_catalog()

    def close(self) -> None:
        self.admission.close()
        self.announcer.close()
        self.store.close()


async def _traces_of(request: Request) -> Traces:
    traces: Traces = request.app.state.traces
    return traces


TracesDep = Annotated[Traces, Depends(_traces_of)]

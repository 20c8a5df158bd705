"""Replies while they stream. A page gets this process's at once, and another's through the run's row."""

from collections.abc import Container, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import now
from pilothouse.core.text import storable
from pilothouse.runs.models import Run


class Draft:
    def __init__(self, tenant_id: str, run_id: str, scrubber: Scrubber) -> None:
        self.tenant_id, self.run_id = tenant_id, run_id
        self.pieces: list[str] = []
        self.is_whole = False
        self._scrubber = scrubber

    def text(self) -> str:
        scrub = self._scrubber.scrub if self.is_whole else self._scrubber.scrub_so_far
        return scrub(storable("".join(self.pieces)))


class Piece(NamedTuple):
    run_id: str
    offset: int
    text: str


class Drafts:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self.own: dict[str, Draft] = {}
        # By run: the tenant and the text.
        self.others: dict[str, tuple[str, str]] = {}
        self.viewers: set[Viewer] = set()

    def show(self, draft: Draft) -> None:
        """Call it whenever the draft has changed."""
        self.own[draft.run_id] = draft
        for viewer in self.viewers.copy():
            if viewer.tenant_id == draft.tenant_id:
                viewer.changed[draft.run_id] = draft
        self._platform.events.wake(draft.tenant_id)

    def discard(self, draft: Draft) -> None:
        if self.own.get(draft.run_id) is draft:
            del self.own[draft.run_id]

    def look_at_others(self, own_runs: Container[str]) -> None:
        self.others = self._of_others(own_runs) if self.viewers else {}

    def texts(self, tenant_id: str, own_runs: Container[str]) -> dict[str, str]:
        others = {run_id: text for run_id, (tenant, text) in self._of_others(own_runs).items() if tenant == tenant_id}
        return others | {run_id: draft.text() for run_id, draft in self._own_of(tenant_id).items()}

    def _own_of(self, tenant_id: str) -> dict[str, Draft]:
        return {run_id: draft for run_id, draft in self.own.copy().items() if draft.tenant_id == tenant_id}

    def _of_others(self, own_runs: Container[str]) -> dict[str, tuple[str, str]]:
        # The few runs that are under way are found by their lease, whatever their tenant.
        streaming = select(Run.id, Run.tenant_id, Run.draft).where(Run.due_at > now(), Run.draft.is_not(None))
        with self._platform.database.across_tenants() as connection:
            rows = connection.execute(streaming).all()
        return {id: (tenant_id, text) for id, tenant_id, text in rows if text and id not in own_runs}

    @contextmanager
    def viewer(self, tenant_id: str) -> Iterator["Viewer"]:
        viewer = Viewer(self, tenant_id)
        self.viewers.add(viewer)
        viewer.changed |= self._own_of(tenant_id)
        try:
            yield viewer
        finally:
            self.viewers.discard(viewer)


class Viewer:
    """One event stream. However slowly it reads, it holds no more than each run's latest text."""

    def __init__(self, drafts: Drafts, tenant_id: str) -> None:
        self.tenant_id = tenant_id
        self.changed: dict[str, Draft] = {}
        self._drafts = drafts
        self._sent: dict[str, str] = {}

    def news(self) -> Iterator[Piece]:
        own, others = self._drafts.own, self._drafts.others
        texts = {run_id: text for run_id, (tenant_id, text) in others.items() if tenant_id == self.tenant_id}
        texts |= {run_id: self.changed.pop(run_id).text() for run_id in list(self.changed)}
        for run_id, text in texts.items():
            if text != (sent := self._sent.get(run_id, "")):
                offset = len(sent) if text.startswith(sent) else 0
                self._sent[run_id] = text
                yield Piece(run_id, offset, text[offset:])
        for run_id in [run_id for run_id in self._sent if run_id not in own and run_id not in others]:
            del self._sent[run_id]
            yield Piece(run_id, 0, "")

"""What a tenant's traces, runs and recordings take, and the moment before which they do not fit a limit."""

import heapq
from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, Text, cast, func, select

from pilothouse.recordings.models import EventRow, Recording
from pilothouse.runs.models import Message, Run
from pilothouse.traces.feature import Traces
from pilothouse.traces.files import folder_of
from pilothouse.traces.store.interface import moment_at
from pilothouse.upkeep.retention.schemas import Share, SpaceUsed

# Over the limit, it is cut to this share of it, so that the next few traces do not set it off again.
REFILL = 0.9
_ROWS_PER_STEP = 2000
# A row's other columns, and its entries in indexes.
_RUN_BYTES, _ROW_BYTES = 900, 200

Weights = Iterator[tuple[datetime, int]]


def _length(*columns: SQLColumnExpression[Any]) -> ColumnElement[int]:
    lengths: list[ColumnElement[int]] = [func.coalesce(func.length(cast(each, Text)), 0) for each in columns]
    return sum(lengths[1:], lengths[0])


def _sum_of(weight: ColumnElement[int], *where: ColumnElement[bool]) -> ColumnElement[int]:
    return select(func.coalesce(func.sum(weight), 0)).where(*where).scalar_subquery()


_MESSAGE = _length(Message.content, Message.tool_calls, Message.tool_arguments, Message.tool_result) + _ROW_BYTES
_RUN = _length(Run.instructions, Run.input_prompt, Run.output, Run.logs, Run.generations) + _RUN_BYTES
_RUN += _sum_of(_MESSAGE, Message.run_id == Run.id)
_EVENTS = func.coalesce(func.length(EventRow.payload), 0) + _ROW_BYTES
_RECORDING = _sum_of(_EVENTS, EventRow.recording_id == Recording.id) + _ROW_BYTES


class Scales:
    """For one tenant, at about one moment."""

    def __init__(self, traces: Traces, tenant_id: str) -> None:
        self._store, self._database, self._tenant_id = traces.store, traces.platform.database, tenant_id
        self._of_traces, self._of_recordings, self._attached, self.file_bytes = Counter[str](), Counter[str](), 0, 0
        for key, size in traces.platform.blobs.under(tenant_id):
            folders = key.split("/")[:-1]
            self.file_bytes += size
            if key.startswith("traces/"):
                self._of_traces["/".join(folders)] += size
            elif folders[-2:-1] == ["recordings"]:
                self._of_recordings[folders[-1]] += size
            elif folders[-2:-1] == ["conversations"]:
                self._attached += size

    def used(self) -> SpaceUsed:
        held = self._store.held_by(self._tenant_id)
        with self._database.read(self._tenant_id) as session:
            runs = session.execute(select(func.count(Run.id), func.sum(_RUN))).one()
            recordings = session.execute(select(func.count(Recording.id), func.sum(_RECORDING))).one()
        shares = {
            "traces": Share(count=held.traces, bytes=held.bytes + self._of_traces.total()),
            "runs": Share(count=runs[0], bytes=(runs[1] or 0) + self._attached),
            "recordings": Share(count=recordings[0], bytes=(recordings[1] or 0) + self._of_recordings.total()),
        }
        return SpaceUsed(**shares, bytes=sum(share.bytes for share in shares.values()), disk_bytes=None)

    def overflow(self, most_bytes: float) -> datetime | None:
        """What is this old or older has to go. It counts from the newest, so a second process deletes no more."""
        if self.used().bytes <= most_bytes:
            return None
        room = most_bytes * REFILL
        for moment, weight in heapq.merge(self._traces(), self._runs(), self._recordings(), reverse=True):
            if (room := room - weight) < 0:
                return moment
        return None

    def _traces(self) -> Weights:
        for start_us, trace_id, weight in self._store.weighed(self._tenant_id):
            yield moment_at(start_us), weight + (self._of_traces[folder_of(trace_id)] if self._of_traces else 0)

    def _runs(self) -> Weights:
        for moment, _, weight, attachments in self._newest_first(Run.created_at, Run.id, _RUN, Run.attachments):
            yield moment, int(weight) + sum(entry["byte_size"] for entry in attachments)

    def _recordings(self) -> Weights:
        for moment, id, weight in self._newest_first(Recording.last_activity_at, Recording.id, _RECORDING):
            yield moment, int(weight) + self._of_recordings[id]

    def _newest_first(self, moment: Any, id: Any, *columns: Any) -> Iterator[Any]:
        page = newest = select(moment, id, *columns).order_by(moment.desc(), id.desc()).limit(_ROWS_PER_STEP)
        while True:
            with self._database.read(self._tenant_id) as session:
                rows = session.execute(page).all()
            if not rows:
                return
            yield from rows
            page = newest.where(moment <= rows[-1][0], (moment < rows[-1][0]) | (id < rows[-1][1]))

"""Keeps the figures of the runs that were read last."""

import threading
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from pilothouse.evaluations.figures import Figures
from pilothouse.evaluations.models import UNFINISHED, EvaluationRun
from pilothouse.llm.prices import Rates
from pilothouse.traces.price_list import own_prices
from pilothouse.traces.store.interface import TraceStore

# In results and scenarios, which take a few KB each. Two runs are kept whatever their size, for a comparison.
_ROOM, _A_RUN_ITSELF = 30_000, 50
_KEPT_SECONDS = 120
# A large run that is under way may be shown this far behind, or an open page would take the CPU from its replays.
_LARGE, _LAG_SECONDS = 2000, 1.0


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    prices: dict[str, Rates] | None = None
    moment: tuple[object, ...] = ()
    figures: Figures | None = None
    read_at: float = 0
    asked_at: float = 0
    landed: int = 0

    @property
    def size(self) -> int:
        return _A_RUN_ITSELF + (len(self.figures.results) + len(self.figures.scenarios) if self.figures else 0)


class FigureCache:
    """Under the run, its update time and the prices in force."""

    def __init__(self, store: TraceStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._runs: OrderedDict[str, _Kept] = OrderedDict()

    def of(self, session: Session, run: EvaluationRun, *, exact: bool = False) -> Figures:
        with self._lock:
            kept = self._runs.setdefault(run.id, _Kept())
            self._runs.move_to_end(run.id)
            kept.asked_at = time.monotonic()
            while len(self._runs) > 2 and next(iter(self._runs.values())).asked_at < kept.asked_at - _KEPT_SECONDS:
                self._runs.popitem(last=False)
        prices, moment = own_prices(session), (run.updated_at, run.landed_results, run.status)
        # A page asks for a run and its matrix together, and one reading serves both.
        with kept.lock:
            # Results become fewer when an end user's data is deleted.
            if kept.figures is None or kept.prices != prices or run.landed_results < kept.landed:
                kept.figures = Figures.read(session, run, self._store)
            elif kept.moment == moment or (not exact and _may_lag(run, kept)):
                return kept.figures
            else:
                kept.figures = kept.figures.caught_up(session, run, self._store)
            kept.prices, kept.moment, kept.read_at, figures = prices, moment, time.monotonic(), kept.figures
            kept.landed = run.landed_results
        with self._lock:
            while len(self._runs) > 2 and sum(each.size for each in self._runs.values()) > _ROOM:
                self._runs.popitem(last=False)
        return figures


def _may_lag(run: EvaluationRun, kept: _Kept) -> bool:
    return run.status in UNFINISHED and run.landed_results > _LARGE and time.monotonic() < kept.read_at + _LAG_SECONDS

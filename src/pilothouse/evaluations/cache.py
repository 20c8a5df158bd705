"""Keeps the figures of the runs that were read last."""

import threading
from collections import OrderedDict
from dataclasses import dataclass, field

from sqlalchemy.orm import Session

from pilothouse.evaluations.figures import Figures
from pilothouse.evaluations.models import EvaluationRun
from pilothouse.llm.prices import Rates
from pilothouse.traces.price_list import own_prices
from pilothouse.traces.store.interface import TraceStore

# In results and scenarios, which take a few KB each. Two runs are kept whatever their size, for a comparison.
_ROOM, _A_RUN_ITSELF = 30_000, 50


@dataclass
class _Kept:
    lock: threading.Lock = field(default_factory=threading.Lock)
    prices: dict[str, Rates] | None = None
    moment: tuple[object, ...] = ()
    figures: Figures | None = None

    @property
    def size(self) -> int:
        return _A_RUN_ITSELF + (len(self.figures.results) + len(self.figures.scenarios) if self.figures else 0)


class FigureCache:
    """Under the run, its update time and the prices in force."""

    def __init__(self, store: TraceStore) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._runs: OrderedDict[str, _Kept] = OrderedDict()

    def of(self, session: Session, run: EvaluationRun) -> Figures:
        with self._lock:
            kept = self._runs.setdefault(run.id, _Kept())
            self._runs.move_to_end(run.id)
        prices, moment = own_prices(session), (run.updated_at, run.landed_results, run.status)
        # A page asks for a run and its matrix together, and one reading serves both.
        with kept.lock:
            if kept.figures is None or kept.prices != prices:
                kept.figures = Figures.read(session, run, self._store)
            elif kept.moment != moment:
                kept.figures = kept.figures.caught_up(session, run, self._store)
            kept.prices, kept.moment, figures = prices, moment, kept.figures
        with self._lock:
            while len(self._runs) > 2 and sum(each.size for each in self._runs.values()) > _ROOM:
                self._runs.popitem(last=False)
        return figures

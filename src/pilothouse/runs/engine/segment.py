"""One process's stretch of work on a run: what its turns and its calls share."""

import asyncio
import logging
import time
import traceback
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pilothouse.core.text import storable
from pilothouse.runs.answers import read_answers
from pilothouse.runs.attachments import with_files
from pilothouse.runs.costs import cost_of
from pilothouse.runs.engine.actor import NOT_AT_HAND, restore_actor
from pilothouse.runs.engine.calls import Calls
from pilothouse.runs.engine.journal import Journal
from pilothouse.runs.engine.recorder import Recorder, RunLost
from pilothouse.runs.errors import Interrupted, RunFailure
from pilothouse.runs.models import Run
from pilothouse.runs.tools.context import LOST_ACTOR, RunInfo, ToolContext
from pilothouse.traces.price_list import price_book

if TYPE_CHECKING:
    from pilothouse.llm.prices import PriceBook
    from pilothouse.runs.browsing.driving import Browsing
    from pilothouse.runs.feature import Runs

SHORTEST_CREDENTIAL = 12  # Shorter ones are stand-ins such as "ollama", and masking those would mangle text.


class Segment:
    """Making one reads the database, and so does `prepare`."""

    def __init__(self, runs: "Runs", run: Run, journal: Journal) -> None:
        self.runs, self.run, self.journal = runs, run, journal
        # By request. None means declined.
        self.answers: dict[str, Any] = dict(journal.scripted)
        if not journal.plan.script and any(call.questions for call in journal.calls.values()):
            self.answers = read_answers(runs.platform, run)
        self.recorder = Recorder(runs, run, journal)
        self.calls = Calls(self)
        self.messages = journal.plan.messages
        self.is_winding_down = self.is_interrupted = False
        self.browsing: Browsing | None = None
        # While the driver works, moving this to now stops it.
        self.deadline: asyncio.Timeout | None = None
        self._actor: Any = None
        self._prices: PriceBook = price_book(runs.platform.database, run.tenant_id)

    def prepare(self, actor: Any) -> None:
        run, plan = self.run, self.journal.plan
        if actor is NOT_AT_HAND:
            kept = LOST_ACTOR if plan.actor_is_object else plan.actor
            actor = restore_actor(self.runs, run.tenant_id, run.actor_id, kept)
        self._actor = actor
        self.messages = with_files(self.runs.platform.blobs, run, plan.messages)

    @property
    def known_actor(self) -> Any:
        return None if self._actor is LOST_ACTOR else self._actor

    def tool_context(self, call_id: str, answers: Iterable[tuple[str, Any]] = ()) -> ToolContext:
        run, plan = self.run, self.journal.plan
        info = RunInfo(
            id=run.id,
            trace_id=run.trace_id,
            conversation_id=run.conversation_id,
            agent_id=run.agent_id,
            agent_name=plan.agent_name,
            agent_slug=plan.agent_slug,
        )
        position = list(self.journal.calls).index(call_id) + 1 if call_id else 0
        return ToolContext(
            run=info,
            tenant_id=run.tenant_id,
            actor=self._actor,
            call_id=call_id,
            idempotency_key=f"{run.id}-{position}",
            answers=answers,
            clean=self.clean,
        )

    def clean(self, text: str) -> str:
        return self.recorder.scrubber.scrub(storable(text))

    def mask(self, credential: str | None) -> None:
        """One from the host's resolver is in no vault, and a provider's error may quote it."""
        if credential and len(credential) >= SHORTEST_CREDENTIAL and self.clean(credential) == credential:
            vault = self.runs.platform.vault
            vault.mask_for_a_while(self.run.tenant_id, credential)
            self.recorder.refresh_scrubber()

    def log_exception(self, logger: logging.Logger, what: str) -> None:
        """The traceback goes as text, masked, since the host's log handlers know nothing of our secrets."""
        logger.warning("%s in run %s.\n%s", what, self.run.id, self.clean(traceback.format_exc())[-20_000:])

    def charge(self, generation: dict[str, Any]) -> None:
        if (cost := cost_of(generation, self._prices, time.time())) is not None:
            self.recorder.cost = (self.recorder.cost or 0) + cost

    def stop_if_interrupted(self) -> None:
        """A model call is dropped at once. A call that may change something is left to end first."""
        if self.is_interrupted and not self.calls.under_way and self.deadline and not self.deadline.expired():
            self.deadline.reschedule(0)

    def check_limits(self) -> None:
        """Before a turn, and before a tool call too: its result would need another turn."""
        if self.is_winding_down:
            raise RunLost
        if self.is_interrupted:
            raise Interrupted
        if self.browsing and self.browsing.failure:
            raise self.browsing.failure
        plan, cost = self.journal.plan, self.recorder.cost or 0
        if len(self.journal.turns) >= plan.max_turns:
            raise RunFailure(
                f"The run reached its limit of {plan.max_turns} model turns without an answer. "
                "Raise the agent's turn limit, or make its instructions say when to stop.",
                "turn_limit",
            )
        if cost >= plan.max_cost:
            raise RunFailure(
                f"The run has cost ${cost:.4f}, which reaches its limit of ${plan.max_cost:g}. "
                "Raise the agent's cost limit, or choose a cheaper model.",
                "cost_limit",
            )

"""The agent's side of a run's browser: it opens it, acts in it, and tells the model what it missed."""

import asyncio
import time
from contextlib import nullcontext
from typing import Any, TypeVar
from urllib.parse import urljoin

from sqlalchemy import update
from sqlalchemy.orm import Session

from pilothouse.access.scrubber import scrubbed
from pilothouse.browser.actions import Snapshot, Wait
from pilothouse.browser.client import Browser, BrowserRefused
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import Act, Acted
from pilothouse.browser.recording import action_of
from pilothouse.runs.browsing.borrowing import EPOCHS_OF_A_DRIVER, borrow, browser_stopped
from pilothouse.runs.browsing.control import attach, open_browser
from pilothouse.runs.engine.activity import activity
from pilothouse.runs.engine.journal import BrowserOpened, Call, HandedBack, Masked, Note
from pilothouse.runs.engine.segment import Segment
from pilothouse.runs.errors import RunFailure
from pilothouse.runs.models import Run
from pilothouse.runs.tools.context import Asked
from pilothouse.runs.tools.tool import ErrorWithResult, ToolError, UnknownOutcome, WithFiles

T = TypeVar("T")

MOST_CRASHES = 3
FULL_RETRY_SECONDS = 0.5
LOOK_SECONDS = 45

HANDED_BACK = "A person had the browser and has handed it back. The page may have changed, so plan again from here."
REOPENED = (
    "The browser was closed, and this is a new browser session. Earlier refs, other tabs and whatever was typed "
    "but not sent are gone."
)


class Browsing:
    def __init__(self, segment: Segment) -> None:
        self._segment, self._journal, self._recorder = segment, segment.journal, segment.recorder
        self._checkpoints = {each["url_pattern"]: each["instructions"] for each in segment.journal.plan.checkpoints}
        self._browser: Browser
        self.owner_id, self._epoch = segment.run.id, segment.run.handovers
        self._crashes = 0
        # A tool cannot end a run, so the loop raises this before its next step.
        self.failure: RunFailure | None = None

    async def begin(self) -> None:
        """Before the first turn, so that a person can watch from the start."""
        await self._open()
        await self._catch_up()
        if self._segment.run.intervention == "resuming":
            await self._recorder.save(self._acknowledge_resume)

    async def act(self, action: Any, call_id: str) -> Any:
        command = Act(action=action, epoch=self._epoch, checkpoints=list(self._checkpoints))
        call, began = self._journal.calls[call_id], time.time()
        try:
            with nullcontext() if isinstance(action, Wait) else self._segment.calls.not_to_be_cut_off():
                acted = await self._ask(command)
        except asyncio.CancelledError:
            self.record(call, began, Acted(error="It was cut short."))
            raise
        except BrowserRefused as refusal:
            self.record(call, began, Acted(error=refusal.message))
            if refusal.reason != "gone":
                raise ToolError(refusal.message) from None
            await self._replace()
            raise UnknownOutcome("The browser stopped, so the outcome of this action is unknown.") from None
        self.record(call, began, acted)
        if acted.checkpoint:
            memo = {"pattern": acted.checkpoint, "was_done": acted.was_done}
            raise Asked("checkpoint", self._checkpoints[acted.checkpoint], None, memo)
        if acted.error:
            raise ErrorWithResult(acted.error, {"text": acted.text})
        files = [(kind, data) for kind, data in (("image/jpeg", acted.image), ("application/pdf", acted.pdf)) if data]
        return WithFiles({"text": acted.text}, files) if files else {"text": acted.text}

    async def ask(self, command: Any, expected: type[T]) -> T:
        """For a command that is no action of the model's, so nothing of it is kept."""
        return await self._browser.ask(command, expected)

    def record(self, call: Call, began: float, acted: Acted) -> None:
        if not (recordings := self._segment.runs.recordings).is_on:
            return
        action = scrubbed(action_of(call.name, call.arguments, acted, began), self._recorder.scrubber)
        recordings.add_action(self._segment.run.tenant_id, self.owner_id, began, action | {"call_id": call.id})

    async def _ask(self, command: Act) -> Acted:
        acted = await self._browser.ask(command, Acted)
        if secrets := [secret for secret in acted.secrets if secret not in self._journal.masked]:
            self._recorder.record(Masked(at_ns=time.time_ns(), values=secrets))
        return acted

    async def _open(self) -> None:
        runs, is_waiting = self._segment.runs, False
        while True:
            try:
                record = await asyncio.to_thread(self._session, is_first_try=not is_waiting)
                break
            except BrowserRefused as refusal:
                if refusal.reason != "full":
                    raise RunFailure(refusal.message, "browser_unavailable") from None
            if not is_waiting:
                is_waiting, busy = (
                    True,
                    f"All {runs.platform.settings.max_browsers} browsers are in use (max_browsers).",
                )
                self._recorder.report(activity("browser", "browser", "Waiting for a browser", "started", busy))
            await asyncio.sleep(FULL_RETRY_SECONDS)
        if is_waiting:
            self._recorder.report(activity("browser", "browser", "Waited for a browser", "done"))
        self._browser = runs.browsers.reach(record)
        if record.id != self._journal.session_id:
            self._recorder.record(BrowserOpened(at_ns=time.time_ns(), session_id=record.id))

    def _session(self, *, is_first_try: bool) -> BrowserSession:
        """That of the sandbox's browser, a copy of it, or else one that goes anywhere."""
        runs, run, plan, first = self._segment.runs, self._segment.run, self._journal.plan, None
        is_new = is_first_try and not self._journal.session_id
        if plan.browser:
            borrowed = borrow(runs, run, plan.browser.id, may_drive=is_new and not plan.script)
            if borrowed.driver_run_id == run.id:
                self.owner_id, self._epoch = borrowed.id, borrowed.drivers * EPOCHS_OF_A_DRIVER + run.handovers
                if (record := runs.browsers.find(run.tenant_id, borrowed.id)) is None:
                    raise browser_stopped()
                return attach(runs, run.id, record)
            first = runs.browsers.unseal(borrowed.id, borrowed.sealed_start or b"")
            first.url = urljoin(borrowed.origin, plan.browser.start_url or first.url)
        if is_new:
            links = {"agent_id": run.agent_id, "conversation_id": run.conversation_id, "actor_id": run.actor_id}
            runs.recordings.begin(run.tenant_id, run.id, run_id=run.id, **links)
        return open_browser(runs, run.tenant_id, run.id, first, plan.browser.id if plan.browser else None)

    async def _replace(self) -> None:
        self._crashes += 1
        try:
            if self._crashes >= MOST_CRASHES:
                raise RunFailure(
                    f"The browser stopped {MOST_CRASHES} times. The server's log may say why.", "browser_died"
                )
            await self._open()
            await self._catch_up()
        except RunFailure as failure:
            self.failure = failure

    async def _catch_up(self) -> None:
        """After a person or a new session: what the model planned is void, and it reads the page again."""
        journal, answers = self._journal, self._segment.answers
        passed = [call for call in journal.calls.values() if not call.ended and _checkpoint_id(call) in answers]
        if not (passed or journal.unreported or journal.is_browser_new):
            return
        cleared = [call.questions[-1].memo.get("pattern") for call in passed if answers[_checkpoint_id(call)]]
        # It comes first, since it brings the secrets that the person typed, which their words may repeat.
        page = await self._read_page(next(iter(cleared), None))
        for call in passed:
            self._end_checkpoint(call, answers[_checkpoint_id(call)])
            self._recorder.record(HandedBack(at_ns=time.time_ns()))
        lines = [REOPENED] * journal.is_browser_new + [HANDED_BACK] * bool(journal.unreported)
        for handed in journal.unreported:
            if handed.guidance is not None:
                lines += [f"Their guidance: {handed.guidance}"] if handed.guidance else []
                label = f"Handed back by {handed.by}" if handed.by else "Handed back"
                self._recorder.report(
                    activity(f"back-{handed.at_ns}", "person", label, "done", self._segment.clean(handed.guidance))
                )
        text = self._segment.clean("\n".join([*lines, "", page]))
        self._recorder.record(Note(at_ns=time.time_ns(), turn=len(journal.turns), text=text))

    async def _read_page(self, clear: str | None) -> str:
        try:
            async with asyncio.timeout(LOOK_SECONDS):
                acted = await self._ask(Act(action=Snapshot(), epoch=self._epoch, clear=clear))
        except (BrowserRefused, TimeoutError):
            raise RunFailure("The browser stopped answering as the run went on.", "browser_died") from None
        return acted.text

    def _end_checkpoint(self, call: Call, response: str | None) -> None:
        memo, calls = call.questions[-1].memo, self._segment.calls
        result: dict[str, Any] = {"response": response} if response else {"declined": True}
        if memo:
            action = "The action was done, and led to" if memo["was_done"] else "The action was not done, since this is"
            result = {"text": f"{action} a page that a person must see first.", **result}
        calls.succeed(call, result)

    def _acknowledge_resume(self, session: Session) -> None:
        resuming = (Run.id == self._segment.run.id) & (Run.intervention == "resuming")
        session.execute(update(Run).where(resuming).values(intervention=None))


def _checkpoint_id(call: Call) -> str:
    return call.questions[-1].request_id if call.questions and call.questions[-1].kind == "checkpoint" else ""

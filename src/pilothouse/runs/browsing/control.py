"""Who has a run's browser: the agent, or a person. These block, and leave permission to their caller."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from sqlalchemy import func, select, update
from sqlalchemy.orm import Session

from pilothouse.access.execution import require_execution_enabled
from pilothouse.browser.client import BrowserRefused
from pilothouse.browser.models import BrowserSession
from pilothouse.browser.protocol import Saved
from pilothouse.core.database import now
from pilothouse.core.errors import Conflict, Overloaded
from pilothouse.runs.answering import checked_answer, settle_request
from pilothouse.runs.browsing.borrowing import EPOCHS_OF_A_DRIVER, mark
from pilothouse.runs.ending import find_run
from pilothouse.runs.engine.journal import HandedBack, append_page
from pilothouse.runs.errors import AlreadySettled
from pilothouse.runs.models import UNFINISHED, InputRequest, Run
from pilothouse.sandboxes.browsing.models import SandboxBrowser

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

# A holder who has sent nothing and watched nothing for this long has left.
HOLD = timedelta(seconds=60)


@dataclass(frozen=True)
class Operator:
    # Such as a grant's id. It is the browser's `holder` while they have control.
    id: str
    name: str | None
    # Says whether another holder's access has ended, in which case control is free.
    has_ended: Callable[[Session, str], bool]


@dataclass(frozen=True)
class Checkpoint:
    id: str
    instructions: str
    is_answered: bool


@dataclass(frozen=True)
class Control:
    tenant_id: str
    # Empty for a sandbox's browser that no run drives.
    run_id: str
    status: str
    intervention: str | None
    checkpoint: Checkpoint | None
    # For `protocol.Steer`.
    epoch: int
    holder: str | None
    held_until: datetime | None
    browser: BrowserSession | None

    @property
    def has_ended(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_waiting(self) -> bool:
        return self.status == "awaiting_input" or self.intervention == "paused"

    @property
    def is_with_a_person(self) -> bool:
        return self.intervention == "paused" or bool(self.checkpoint and not self.checkpoint.is_answered)


def read_control(session: Session, run_id: str) -> Control | None:
    """None if there is no such run."""
    columns = (Run.tenant_id, Run.status, Run.intervention, Run.handovers, Run.holder, Run.held_until, BrowserSession)
    query = (
        select(*columns, SandboxBrowser.drivers)
        .outerjoin_from(Run, SandboxBrowser, SandboxBrowser.driver_run_id == Run.id)
        .outerjoin(BrowserSession, BrowserSession.owner_id == func.coalesce(SandboxBrowser.id, Run.id))
    )
    if (row := session.execute(query.where(Run.id == run_id)).first()) is None:
        return None
    tenant_id, status, intervention, handovers, holder, held_until, browser, drivers = row
    epoch = (drivers or 0) * EPOCHS_OF_A_DRIVER + handovers
    checkpoint = _checkpoint(session, run_id) if status == "awaiting_input" else None
    holder = holder if held_until and held_until > now() else None
    return Control(tenant_id, run_id, status, intervention, checkpoint, epoch, holder, held_until, browser)


def _checkpoint(session: Session, run_id: str) -> Checkpoint | None:
    """Of the present pause."""
    newest_first = select(InputRequest).where(InputRequest.run_id == run_id).order_by(InputRequest.created_at.desc())
    requests = session.scalars(newest_first.limit(100)).all()
    for request in requests:
        if request.kind == "checkpoint" and request.pause == requests[0].pause:
            return Checkpoint(request.id, request.prompt, request.status != "pending")
    return None


def ensure_open(runs: "Runs", control: Control) -> BrowserSession:
    """For someone who comes to look. The browser of a waiting run opens again if it was freed or has died."""
    if control.has_ended:
        raise _run_ended()
    if (record := control.browser) and control.is_waiting and record.owner_id == control.run_id:
        try:
            return open_browser(runs, control.tenant_id, control.run_id)
        except BrowserRefused as refusal:
            if refusal.reason != "full":
                raise Overloaded(refusal.message, code="BROWSER_UNAVAILABLE") from None
    elif record and runs.browsers.answers(record):
        return record
    raise Conflict("This run has no browser yet. Ask again when it has a session_id.", code="BROWSER_NOT_READY")


def open_browser(
    runs: "Runs", tenant_id: str, run_id: str, first: Saved | None = None, parent_id: str | None = None
) -> BrowserSession:
    record = runs.browsers.ensure_open(tenant_id, run_id, first, parent_id)
    runs.keeper.wake()
    return attach(runs, run_id, record)


def attach(runs: "Runs", run_id: str, record: BrowserSession) -> BrowserSession:
    """Names the session on the run, which tells its pages that there is a browser to show."""
    tenant_id = record.tenant_id
    is_new = (Run.id == run_id) & Run.session_id.is_distinct_from(record.id)
    with runs.platform.database.write(tenant_id) as session:
        session.execute(update(BrowserSession).where(BrowserSession.owner_id == run_id).values(watched_at=now()))
        if status := session.scalar(update(Run).where(is_new).values(session_id=record.id).returning(Run.status)):
            runs.platform.events.publish(tenant_id, "run", run_id, status, session=session)
    return record


def note_watched(runs: "Runs", control: Control, holder: str) -> None:
    """Call it for each command, and each second of a stream. It writes only now and then."""
    record, idle = control.browser, runs.platform.settings.browser_idle_timeout
    if record and now() - record.watched_at > min(HOLD / 6, idle / 4):
        runs.browsers.note_watched(record)
    if control.holder == holder and control.held_until and control.held_until - now() < HOLD * 0.8:
        with runs.platform.database.write(control.tenant_id) as session:
            held: type[Run | SandboxBrowser] = Run if control.run_id else SandboxBrowser
            still_held = (held.id == (control.run_id or (record and record.owner_id))) & (held.holder == holder)
            session.execute(update(held).where(still_held).values(held_until=now() + HOLD))


def take_control(runs: "Runs", control: Control, operator: Operator) -> int:
    """Before a gesture. Gives the epoch to send it with."""
    if control.holder == operator.id and control.is_with_a_person:
        return control.epoch
    with runs.platform.database.write(control.tenant_id) as session:
        run, control = _locked(session, control.run_id)
        if not control.is_with_a_person:
            raise not_paused()
        is_taken = hold(session, run, control, operator)
    if is_taken:
        mark(runs, run, "control_taken", operator.name)
    return control.epoch


def interrupt(runs: "Runs", seen: Control, operator: Operator) -> None:
    with runs.platform.database.write(seen.tenant_id) as session:
        run, control = _locked(session, seen.run_id)
        _refuse_at_a_checkpoint(control)
        is_taken = hold(session, run, control, operator)
        if run.intervention != "paused":
            # A run that no process works on has nothing to finish first.
            run.intervention = "requested" if run.worker else "paused"
            if not run.worker and run.status != "awaiting_input":
                run.status, run.due_at = "running", None
        runs.platform.events.publish(run.tenant_id, "run", run.id, run.status, session=session)
    runs.dispatcher.interrupt(run.id)
    if is_taken:
        mark(runs, run, "control_taken", operator.name)


def hand_back(runs: "Runs", seen: Control, operator: Operator, guidance: str) -> None:
    require_execution_enabled(runs.platform.settings)
    with runs.platform.database.write(seen.tenant_id) as session:
        run, control = _locked(session, seen.run_id)
        _refuse_at_a_checkpoint(control)
        if run.intervention != "paused":
            raise not_paused()
        hold(session, run, control, operator)
        handed_back = HandedBack(at_ns=time.time_ns(), guidance=guidance, by=operator.name)
        append_page(runs.platform.vault, session, run, [handed_back])
        run.intervention, run.handovers, run.holder = None, run.handovers + 1, None
        if run.status != "awaiting_input":
            run.intervention = "resuming"
            runs.dispatcher.make_due(run)
        runs.platform.events.publish(run.tenant_id, "run", run.id, run.status, session=session)
    mark(runs, run, "control_returned", operator.name)
    if run.worker:
        runs.dispatcher.resume(run)


def answer_checkpoint(runs: "Runs", seen: Control, operator: Operator, checkpoint_id: str, response: str) -> None:
    require_execution_enabled(runs.platform.settings)
    stale = Conflict("That is not the checkpoint at which the run waits. Read status again.", code="STALE_CHECKPOINT")
    if not seen.checkpoint or seen.checkpoint.id != checkpoint_id or seen.checkpoint.is_answered:
        raise stale
    with runs.platform.database.read(seen.tenant_id) as session:
        request = session.get_one(InputRequest, checkpoint_id)
    answer = checked_answer(runs, request, response)
    try:
        take_control(runs, seen, operator)
        settle_request(runs, request, answer, operator.name)
    except Conflict as conflict:
        raise stale if isinstance(conflict, AlreadySettled) or conflict.code == "NOT_PAUSED" else conflict from None


def _locked(session: Session, run_id: str) -> tuple[Run, Control]:
    run, control = find_run(session, run_id, lock=True), read_control(session, run_id)
    if control is None or control.has_ended:
        raise _run_ended()
    return run, control


def hold(session: Session, held: Run | SandboxBrowser, control: Control, operator: Operator) -> bool:
    """True if nobody has held the browser since the agent had it."""
    if control.holder not in (None, operator.id) and not operator.has_ended(session, str(control.holder)):
        raise Conflict("Someone else has control of this browser. Wait until they hand it back.", code="CONTROL_HELD")
    was_free, held.holder, held.held_until = held.holder is None, operator.id, now() + HOLD
    return was_free


def _refuse_at_a_checkpoint(control: Control) -> None:
    if control.checkpoint and not control.checkpoint.is_answered:
        raise Conflict("The run waits at a checkpoint. Answer that with human_input.", code="HUMAN_WAIT_CONFLICT")


def _run_ended() -> Conflict:
    return Conflict("This run has ended, and so has its browser.", code="RUN_ENDED")


def not_paused() -> Conflict:
    return Conflict("The agent has the browser. Interrupt it, and wait until it is paused.", code="NOT_PAUSED")

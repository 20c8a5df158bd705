"""Settles a request for input. The last answer of a pause resumes its run."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.audit.occasion import note
from pilothouse.access.caller import Caller
from pilothouse.access.execution import require_execution_enabled
from pilothouse.access.grants import Scope
from pilothouse.access.members.roles import Member
from pilothouse.core.database import now
from pilothouse.core.errors import Forbidden, Invalid, NotFound
from pilothouse.core.text import storable
from pilothouse.runs.answers import keep_answer
from pilothouse.runs.browsing.borrowing import mark
from pilothouse.runs.ending import expire_requests, find_run
from pilothouse.runs.engine.activity import activity
from pilothouse.runs.errors import AlreadySettled
from pilothouse.runs.models import InputRequest, Run
from pilothouse.runs.reading import request_rows
from pilothouse.runs.schemas import InputRequestReply
from pilothouse.runs.views import run_summary

if TYPE_CHECKING:
    from pilothouse.runs.feature import Runs

SHORTEST_SECRET = 8
LONGEST_SECRET = 10_000
LONGEST_ANSWER = 100_000


@dataclass(frozen=True)
class RequestSubject:
    """What the host's permission_checker is asked about."""

    id: str
    kind: str
    tool_name: str
    arguments: Any
    requested_by_id: str | None
    subject: Run


def answer_request(runs: "Runs", caller: Caller, request_id: str, answer: Any) -> InputRequestReply:
    request = _open_request(runs, caller, request_id)
    checked, warnings = _vetted(runs, caller, request, answer)
    note(caller, detail="declined" if checked is None else "approved" if request.kind == "confirm" else request.kind)
    return settle_request(runs, request, checked, caller.label).model_copy(update={"warnings": warnings})


def warnings_of_answer(runs: "Runs", caller: Caller, request_id: str, answer: Any) -> list[str]:
    return _vetted(runs, caller, _open_request(runs, caller, request_id), answer)[1]


def decline_request(runs: "Runs", caller: Caller, request_id: str) -> InputRequestReply:
    return settle_request(runs, _open_request(runs, caller, request_id), None, caller.label)


def checked_answer(runs: "Runs", request: InputRequest, answer: Any) -> str | bool | None:
    """As it is to be kept. None declines."""
    checked = _checked(request, answer)
    if request.kind in ("text", "checkpoint"):
        return runs.platform.vault.scrubber(request.tenant_id).scrub(str(checked))
    return checked or None


def read_request(runs: "Runs", caller: Caller, request_id: str) -> InputRequest:
    """For one who means to answer it."""
    caller.require_any_scope("workflows:run", "approvals:write")
    with runs.platform.database.read(caller.tenant_id) as session:
        return _find(session, request_id)


def _vetted(runs: "Runs", caller: Caller, request: InputRequest, answer: Any) -> tuple[str | bool | None, list[str]]:
    checked = checked_answer(runs, request, answer)
    checks = runs.before_secret_answer if request.kind == "secret" else []
    return checked, [warning for check in checks for warning in check(caller, request, str(checked))]


def _open_request(runs: "Runs", caller: Caller, request_id: str) -> InputRequest:
    request = read_request(runs, caller, request_id)
    with runs.platform.database.read(caller.tenant_id) as session:
        run = find_run(session, request.run_id)
    _require_right_to_answer(caller, request, run)
    require_execution_enabled(runs.platform.settings)
    if request.status == "pending" and request.expires_at and request.expires_at <= now():
        expire_requests(runs, caller.tenant_id, run.id)
        with runs.platform.database.read(caller.tenant_id) as session:
            request = _find(session, request_id)
    if request.status != "pending":
        raise AlreadySettled(request.status)
    return request


def _find(session: Session, request_id: str) -> InputRequest:
    if (request := session.scalar(select(InputRequest).where(InputRequest.id == storable(request_id)))) is None:
        raise NotFound("There is no such request for input.")
    return request


def _require_right_to_answer(caller: Caller, request: InputRequest, run: Run) -> None:
    scope: Scope = "approvals:write" if request.kind in ("confirm", "secret") else "workflows:run"
    subject = RequestSubject(
        request.id, request.kind, request.tool_name, request.arguments, request.requested_by_id, run
    )
    caller.require("answer_input_request", subject, scope=scope)
    policy = caller.policy
    if (
        policy.multi_tenant
        and not (policy.hooks.permission_checker or isinstance(caller.actor, Member))
        and request.requested_by_id not in (None, caller.actor_id)
    ):
        raise Forbidden("This run acts for another user, and only they can answer it.", code="not_the_actor")


def _checked(request: InputRequest, answer: Any) -> str | bool:
    if request.kind == "confirm":
        if answer is None or isinstance(answer, bool):
            return answer is not False
        if answer not in ("true", "false"):
            raise Invalid("Answer a confirm request with true or false.")
        return bool(answer == "true")
    if isinstance(answer, bool) or not isinstance(answer, str | int | float) or not str(answer).strip():
        raise Invalid("The answer is blank, or is not text. Write one, or decline the request.")
    text = storable(str(answer))
    if request.kind == "choice" and text not in (request.options or ()):
        raise Invalid(f"The answer must be one of the options: {', '.join(request.options or ())}.")
    if request.kind == "secret" and len(text := text.strip()) < SHORTEST_SECRET:
        raise Invalid(
            f"A secret needs {SHORTEST_SECRET} characters or more. Masking a shorter one would hide other text."
        )
    if len(text) > (longest := LONGEST_SECRET if request.kind == "secret" else LONGEST_ANSWER):
        raise Invalid(f"The answer is over the limit of {longest:,} characters.")
    return text


def settle_request(runs: "Runs", seen: InputRequest, answer: str | bool | None, by: str | None) -> InputRequestReply:
    platform = runs.platform
    with platform.database.write(seen.tenant_id) as session:
        run, request = find_run(session, seen.run_id, lock=True), _find(session, seen.id)
        if request.status != "pending":
            raise AlreadySettled(request.status)
        request.status = "declined" if answer is None else "answered"
        request.settled_at, request.settled_by = now(), by
        run.logs = [*run.logs, activity(request.id, "person", _decision(request), "done", request.prompt)]
        if answer is not None:
            keep_answer(platform, session, request, answer)
            for keep in runs.on_secret_answer if request.kind == "secret" else ():
                keep(session, request, str(answer))
        was_held = request.kind == "checkpoint" and run.holder is not None
        if request.kind == "checkpoint":
            run.handovers, run.holder = run.handovers + 1, None
        still_waiting = select(InputRequest.id).where(InputRequest.run_id == run.id, InputRequest.status == "pending")
        if not session.scalar(still_waiting.limit(1)):
            runs.dispatcher.make_due(run)
        platform.events.publish(seen.tenant_id, "input_request", request.id, request.status, session=session)
        platform.events.publish(seen.tenant_id, "run", run.id, run.status, session=session)
        [row] = request_rows(session, InputRequest.id == request.id)
    if was_held:
        mark(runs, run, "control_returned", by)
    reply = InputRequestReply(input_request=row, run=run_summary(run))
    if run.worker:
        runs.dispatcher.resume(run)
    return reply


def _decision(request: InputRequest) -> str:
    verb = "Declined" if request.status == "declined" else "Approved" if request.kind == "confirm" else "Answered"
    return f"{verb} by {request.settled_by}" if request.settled_by else verb

"""Writes entries. One joins the transaction of the change that it tells of, so neither is stored without the other."""

import getpass
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from sqlalchemy import event
from sqlalchemy.orm import Session, SessionTransaction

from pilothouse.access.actors import label_of
from pilothouse.access.audit.models import AuditEvent, new_id_at
from pilothouse.access.audit.occasion import Deed, Door, Occasion, Outcome, current, opened
from pilothouse.access.audit.targets import choose_target, target_in_path, target_of
from pilothouse.access.members.roles import Member
from pilothouse.core.database import TenantSession, now, tenant_of
from pilothouse.core.errors import Overloaded, PilothouseError
from pilothouse.core.text import storable

if TYPE_CHECKING:
    from pilothouse.access.caller import Caller
    from pilothouse.access.platform import Platform

logger = logging.getLogger(__name__)

LONGEST_TEXT = 200
# With no write, as for an estimate or a form with a mistake, these are not worth an entry.
_EDITS = {"edit_agents", "edit_evaluations", "replace_scenarios"}
_BOOKKEEPING = {"pilothouse_jobs", "pilothouse_secrets", AuditEvent.__tablename__}
_CLAIM, _FIRST_ROW = "audit_claim", "audit_first_row"

_claiming = threading.Lock()
_refused_this_minute: dict[object, set[object]] = {}


@contextmanager
def audited(platform: "Platform", door: Door, operation: str, *, is_read: bool = False) -> Iterator[None]:
    """For a door that is no HTTP request of its own. It blocks as it ends."""
    outer = current()
    occasion = Occasion(door, operation, platform, outer.address if outer else None, is_read)
    try:
        with opened(occasion):
            yield
    except Exception as error:
        occasion.outcome = outcome_of(error.status if isinstance(error, PilothouseError) else 500)
        raise
    finally:
        write_rest(occasion)


def join_command(platform: "Platform") -> str | None:
    """If a command is running, it learns whose database it has. Gives a name for whoever typed it."""
    occasion = current()
    if occasion is None or occasion.door != "cli":
        return None
    occasion.platform = platform
    return machine_user()


def machine_user() -> str:
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return f"{getpass.getuser()} (command line)"
    return "command line"


def outcome_of(status: int) -> Outcome:
    return "allowed" if status < 400 else "refused" if status in (402, 403) else "failed"


def has_rest(occasion: Occasion) -> bool:
    """Whether there is something to tell that no transaction has taken along."""
    if (deed := occasion.deed) is None:
        return False
    if deed.is_refused or deed.is_noted:
        return True
    return not occasion.is_read and (occasion.outcome == "refused" or not _EDITS.issuperset(deed.actions))


def write_rest(occasion: Occasion) -> None:
    platform = occasion.platform
    if platform is None or not has_rest(occasion) or (deed := _claim(occasion)) is None:
        return
    entry = _entry(platform, occasion, deed)
    if entry.outcome == "refused" and _is_repeat(platform, entry):
        return
    try:
        with platform.database.write(entry.tenant_id) as session:
            session.add(entry)
    except Overloaded:  # What it tells of is over by now, and must not be reported as failed.
        logger.error("The audit log could not take %s, %s, by %s.", entry.operation, entry.outcome, entry.actor_id)


def _claim(occasion: Occasion) -> Deed | None:
    with _claiming:
        deed, occasion.deed = occasion.deed, None
    if deed:
        occasion.recorded.update(deed.actions)
        occasion.has_entry = True
    return deed


def _entry(platform: "Platform", occasion: Occasion, deed: Deed, changed: object | None = None) -> AuditEvent:
    caller, moment = deed.caller, now()
    route = occasion.request.get("route") if occasion.request else None
    in_path = target_in_path(route.path, occasion.request["path_params"]) if route and occasion.request else None
    target = choose_target(target_of(deed.subject), in_path, target_of(changed))
    key_id = caller.key and caller.key.id
    texts = {
        "operation": occasion.operation or (route.name if route else "unknown"),
        "address": occasion.address,
        "actor_id": caller.actor_id,
        "actor_name": _actor_name(caller),
        "key_name": key_id and caller.label,
        "target_id": target and target.id,
        "target_name": target and target.name,
        "detail": deed.detail,
    }
    scrub = platform.vault.common_scrubber.scrub
    return AuditEvent(
        tenant_id=caller.tenant_id,
        id=new_id_at(moment),
        created_at=moment,
        actions=" ".join(deed.actions),
        outcome="refused" if deed.is_refused else occasion.outcome,
        door=occasion.door,
        key_id=key_id,
        target_type=target and target.type,
        **{name: scrub(storable(text))[:LONGEST_TEXT] for name, text in texts.items() if text},
    )


def _actor_name(caller: "Caller") -> str | None:
    if isinstance(caller.actor, Member):
        return caller.actor.email  # They choose their own name, and could choose another's.
    if caller.key and caller.key.id:
        return label_of(caller.actor)
    return caller.label or ("Operator" if caller.is_operator else None)


def _is_repeat(platform: "Platform", entry: AuditEvent) -> bool:
    """A client that retries in a loop leaves one entry a minute."""
    minute = entry.created_at.replace(second=0, microsecond=0)
    who = (id(platform), entry.tenant_id, entry.actor_id, entry.actor_name, entry.key_id, entry.address)
    what = (*who, entry.operation, entry.actions, entry.target_type, entry.target_name or entry.target_id, entry.detail)
    with _claiming:
        if minute not in _refused_this_minute:
            _refused_this_minute.clear()
        seen = _refused_this_minute.setdefault(minute, set())
        is_repeat = what in seen
        seen.add(what)
    return is_repeat


def _waiting_for(session: Session) -> Occasion | None:
    occasion = current()
    deed = occasion and occasion.deed
    return occasion if deed and deed.caller.tenant_id == tenant_of(session) else None


@event.listens_for(TenantSession, "before_flush")
def _remember_first_row(session: Session, *_: object) -> None:
    """It is the target where permission was asked about no record, as for a new agent."""
    if _FIRST_ROW not in session.info and _waiting_for(session):
        for row in (*session.deleted, *session.new, *session.dirty):
            if row.__tablename__ not in _BOOKKEEPING and target_of(row):
                session.info[_FIRST_ROW] = row
                return


@event.listens_for(TenantSession, "before_commit")
def _join_transaction(session: Session) -> None:
    occasion = _waiting_for(session)
    if occasion is None or occasion.platform is None:
        return
    session.flush()  # New rows get their ids.
    if deed := _claim(occasion):
        session.info[_CLAIM] = occasion, deed
        session.add(_entry(occasion.platform, occasion, deed, session.info.get(_FIRST_ROW)))


@event.listens_for(TenantSession, "after_commit")
def _settle(session: Session) -> None:
    session.info.pop(_CLAIM, None)


@event.listens_for(TenantSession, "after_transaction_end")
def _give_back(session: Session, transaction: SessionTransaction) -> None:
    if transaction.parent is None and _CLAIM in session.info:
        occasion, deed = session.info.pop(_CLAIM)
        occasion.deed = deed

"""Issuing and revoking grants."""

from datetime import timedelta

from sqlalchemy import select

from pilothouse.access import tokens
from pilothouse.access.caller import Caller
from pilothouse.core.database import new_id, now
from pilothouse.core.errors import NotFound
from pilothouse.core.text import storable
from pilothouse.handoff.audit import audit_entry
from pilothouse.handoff.models import Grant
from pilothouse.handoff.schemas import CONTROL_TOOLS, BrowserGrant, BrowserTool, NewBrowserGrant
from pilothouse.handoff.subjects import Kind, Subject, find_subject, session_of
from pilothouse.runs.feature import Runs


def issue_grant(
    runs: Runs,
    caller: Caller,
    kind: Kind,
    subject_id: str,
    new: NewBrowserGrant,
    base_url: str,
    *,
    has_websockets: bool = True,
) -> BrowserGrant:
    caller.require_scope("runs:read")
    with runs.platform.database.read(caller.tenant_id) as session:
        subject = find_subject(session, kind, subject_id)
    _require_right_to(caller, new.allowed_tools, subject)
    token = tokens.new_token()
    grant = Grant(
        tenant_id=caller.tenant_id,
        id=new_id(),
        session_id=session_of(runs, subject).id,
        digest=tokens.digest(token),
        allowed_tools=list(dict.fromkeys(new.allowed_tools)),
        allowed_origins=list(dict.fromkeys(new.allowed_origins)),
        max_fps=new.max_fps,
        key_id=caller.key.id if caller.key else None,
        actor_id=caller.actor_id,
        issued_by=caller.label,
        expires_at=now() + timedelta(seconds=new.expires_in),
        **{kind: subject.id},
    )
    details = {"allowed_tools": grant.allowed_tools, "allowed_origins": grant.allowed_origins}
    with runs.platform.database.write(caller.tenant_id) as session:
        session.add_all([grant, audit_entry(grant, "grant", details)])
    gateway = f"{base_url}/browser"
    return BrowserGrant(
        access_id=grant.id,
        token=token,
        expires_at=grant.expires_at,
        run_id=grant.run_id,
        sandbox_id=grant.sandbox_id,
        session_id=grant.session_id,
        allowed_tools=grant.allowed_tools,
        allowed_origins=grant.allowed_origins,
        max_fps=grant.max_fps,
        embed_url=f"{gateway}/view/{grant.id}#token={token}",
        sdk_url=f"{gateway}/sdk.js",
        control_url=f"{gateway}/control",
        stream_url=f"ws{gateway.removeprefix('http')}/stream",
        frame_url=f"{gateway}/frame",
        transport="websocket" if has_websockets else "polling",
    )


def revoke_grant(runs: Runs, caller: Caller, kind: Kind, subject_id: str, access_id: str) -> None:
    """For anyone who could have issued it. Doing it again changes nothing."""
    caller.require_scope("runs:read")
    with runs.platform.database.read(caller.tenant_id) as session:
        subject = find_subject(session, kind, subject_id)
        grant = session.scalar(select(Grant).where(Grant.id == storable(access_id), getattr(Grant, kind) == subject.id))
    if grant is None:
        raise NotFound(f"This {kind.removesuffix('_id')} has no such grant.")
    _require_right_to(caller, grant.allowed_tools, subject)
    with runs.platform.database.write(caller.tenant_id) as session:
        standing = select(Grant).where(Grant.id == grant.id, Grant.revoked_at.is_(None)).with_for_update()
        if grant := session.scalar(standing):
            grant.revoked_at = now()
            session.add(audit_entry(grant, "revoke", {"by": caller.label}))
            runs.platform.events.publish(caller.tenant_id, "browser_access", subject.id, "revoked", session=session)


def _require_right_to(caller: Caller, tools: list[BrowserTool], subject: Subject) -> None:
    if CONTROL_TOOLS.intersection(tools):
        caller.require("take_over_browser", subject, scope="workflows:run")

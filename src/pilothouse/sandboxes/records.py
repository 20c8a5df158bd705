"""Finding a sandbox, and what its backend and its clients are told of it."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Select, select
from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.access.scrubber import Scrubber
from pilothouse.core.database import now
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.sandboxes.backend import SandboxSession
from pilothouse.sandboxes.models import BOOTING, LIVE, Sandbox

SETTLED_JOB = "projects.sandbox_settled"


class RuntimeAddress(NamedTuple):
    mcp_url: str
    token: str | None


def find_sandbox(session: Session, sandbox_id: str, *, lock: bool = False) -> Sandbox:
    if sandbox := session.get(Sandbox, sandbox_id, with_for_update=lock) if sandbox_id.isalnum() else None:
        return sandbox
    raise NotFound("There is no such sandbox.")


def load_sandbox(platform: Platform, tenant_id: str, sandbox_id: str) -> Sandbox:
    with platform.database.read(tenant_id) as session:
        return find_sandbox(session, sandbox_id)


def sandbox_to_command(platform: Platform, caller: Caller, sandbox_id: str) -> Sandbox:
    """For a caller who acts in it. `Sandboxes.sandbox_to_run_in` also checks that something may start there."""
    caller.require_scope("workflows:run")
    sandbox = load_sandbox(platform, caller.tenant_id, sandbox_id)
    caller.require("run_commands", sandbox, scope="workflows:run")
    return sandbox


def may_read_code(caller: Caller, sandbox: Sandbox | None) -> bool:
    """What a coding agent was asked, printed or wrote shows the repository's code. It is for those who may run one."""
    return caller.has_scope("workflows:run") and caller.may("run_commands", sandbox)


def live_sandboxes() -> Select[Sandbox]:
    """Those that are booting or ready, newest first."""
    live = select(Sandbox).where(~Sandbox.is_released, Sandbox.expires_at > now(), Sandbox.status.in_(LIVE))
    return live.order_by(Sandbox.created_at.desc())


def require_ready(sandbox: Sandbox) -> None:
    if sandbox.is_ready:
        return
    ending = "failed to boot" if sandbox.status == "failed" else "has stopped"
    state = "is still booting. Wait until it is ready" if sandbox.status in BOOTING else f"{ending}. Start a new one"
    raise Invalid(f"The sandbox of {sandbox.repository} {state}.", code="sandbox_refused")


def runtime_address(platform: Platform, session: Session, sandbox: Sandbox) -> RuntimeAddress:
    require_ready(sandbox)
    has_token = platform.vault.names(session, sandbox.token_name)
    return RuntimeAddress(sandbox.mcp_url or "", platform.vault.get(session, sandbox.token_name) if has_token else None)


def session_of(platform: Platform, sandbox: Sandbox, secrets: Iterable[str] = ()) -> SandboxSession:
    """`secrets` are those that the vault does not hold."""
    scrubber = platform.vault.scrubber(sandbox.tenant_id)
    if secrets := list(secrets):
        scrubber = Scrubber(secrets, under=scrubber)
    return SandboxSession(
        id=sandbox.id, repository=sandbox.repository, expires_at=sandbox.expires_at, scrubber=scrubber
    )


def announce(platform: Platform, session: Session, sandbox: Sandbox) -> None:
    platform.events.publish(sandbox.tenant_id, "sandbox", sandbox.id, sandbox.status, session=session)


def tell_project(platform: Platform, session: Session, sandbox: Sandbox) -> None:
    """That its sandbox is ready, has failed or has stopped."""
    if sandbox.project_id:
        platform.jobs.enqueue(session, SETTLED_JOB, sandbox_id=sandbox.id, status=sandbox.status)

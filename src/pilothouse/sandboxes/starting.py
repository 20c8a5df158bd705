"""Asks for a boot, or for a failed one to go on, which a job then does. Restarts a booted app."""

from typing import Any

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.core.database import new_id, now
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Conflict, Invalid
from pilothouse.core.settings import Settings
from pilothouse.github.repositories import Repository, find_repository
from pilothouse.llm.failures import ModelFailure
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.booting import BOOT_JOB, refresh_runtime
from pilothouse.sandboxes.bootstrap.specs import bootstrap_spec
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.lending import lent_endpoints
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.reading import boot_of
from pilothouse.sandboxes.records import announce, find_sandbox, live_sandboxes
from pilothouse.sandboxes.schemas import NewSandbox


def start_sandbox(sandboxes: Sandboxes, caller: Caller, new: NewSandbox, console_url: str) -> Sandbox:
    platform = sandboxes.platform
    sandboxes.require_running(caller)
    repository = find_repository(platform, caller, new.repository)
    spec = _spec_for(platform.settings, new)
    sandbox = draft_sandbox(sandboxes, caller, repository, new.ref, console_url)
    sandbox.boot_spec = spec.model_dump() if spec else None
    sandbox.lent_providers = sorted(set(new.lend_providers))
    if sandbox.lent_providers:
        caller.require("manage_credentials", sandbox)
        try:
            lent_endpoints(platform, sandbox)
        except ModelFailure as failure:
            raise Invalid(str(failure)) from None
    with platform.database.write(caller.tenant_id) as session:
        queue_boot(sandboxes, session, sandbox)
    caller.record_usage("execution")
    return sandbox


def _spec_for(settings: Settings, new: NewSandbox) -> BootSpec | None:
    fields: dict[str, Any] = {"start_url": new.start_url, "keep_on_failure": new.keep_on_failure}
    if new.bootstrap in ("never", False):
        return BootSpec(apply="never", **fields) if any(fields.values()) else None
    return bootstrap_spec(settings, "without_console" if new.bootstrap == "auto" else "always", **fields)


def draft_sandbox(
    sandboxes: Sandboxes, caller: Caller, repository: Repository, ref: str | None, console_url: str
) -> Sandbox:
    settings = sandboxes.platform.settings
    return Sandbox(
        id=new_id(),
        tenant_id=caller.tenant_id,
        backend=settings.sandbox_service,
        repository=repository.name,
        source=repository.source,
        installation_id=repository.installation_id,
        default_branch=repository.default_branch,
        is_private=repository.is_private,
        repository_ref=ref,
        lent_providers=[],
        console_url=console_url,
        actor_id=caller.actor_id,
        expires_at=now() + settings.sandbox_lifetime,
    )


def queue_boot(sandboxes: Sandboxes, session: Session, sandbox: Sandbox) -> None:
    _require_room(sandboxes, session, sandbox.tenant_id)
    session.add(sandbox)
    session.flush()
    sandboxes.platform.jobs.enqueue(session, BOOT_JOB, sandbox_id=sandbox.id)
    announce(sandboxes.platform, session, sandbox)


def resume_boot(sandboxes: Sandboxes, caller: Caller, sandbox_id: str, from_step: str | None) -> Sandbox:
    platform = sandboxes.platform
    sandbox = sandboxes.sandbox_to_run_in(caller, sandbox_id)
    reply = boot_of(sandboxes, sandbox)
    if not (reply.resumable and reply.boot):
        raise Invalid("Only a failed boot that was kept, and has not expired, can be resumed. Start a new sandbox.")
    if from_step and from_step not in reply.boot.resumable_steps:
        raise Invalid(f"The boot can resume from: {', '.join(reply.boot.resumable_steps)}.")
    with platform.database.write(caller.tenant_id) as session:
        _require_room(sandboxes, session, caller.tenant_id)
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        if sandbox.status != "failed":
            raise Invalid("The boot has been resumed or stopped meanwhile.")
        sandbox.status, sandbox.error_message = "provisioning", None
        arguments = {"generation": sandbox.generation, "resumes": True, "from_step": from_step}
        platform.jobs.enqueue(session, BOOT_JOB, sandbox_id=sandbox.id, **arguments)
        announce(platform, session, sandbox)
    return sandbox


def restart_app(sandboxes: Sandboxes, caller: Caller, sandbox_id: str) -> Sandbox:
    sandbox = sandboxes.sandbox_to_run_in(caller, sandbox_id)
    if sandbox.held_because:
        raise Conflict(sandbox.held_because, code="sandbox_held")
    try:
        return refresh_runtime(sandboxes, caller.tenant_id, sandbox_id)
    except BootFailed as failure:
        raise Invalid(str(failure), code="restart_failed") from None


def _require_room(sandboxes: Sandboxes, session: Session, tenant_id: str) -> None:
    take_turn(session.connection(), f"sandboxes:{tenant_id}")
    if len(session.scalars(live_sandboxes()).all()) >= (most := sandboxes.platform.settings.max_sandboxes):
        raise Conflict(
            f"{most} sandboxes are booting or ready, which is the limit. Stop one first.", code="too_many_sandboxes"
        )

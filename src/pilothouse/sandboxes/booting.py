"""Starts a sandbox's app through its backend, and records how that went."""

import logging
from dataclasses import replace
from typing import Any, Literal

from sqlalchemy.orm import Session

from pilothouse.access.reach import require_machine
from pilothouse.core.database import fenced, now
from pilothouse.core.errors import PilothouseError
from pilothouse.core.jobs import JobMoved
from pilothouse.core.outages import patiently
from pilothouse.core.text import storable
from pilothouse.github.choosing import refresh_repository
from pilothouse.github.client import GitHub
from pilothouse.github.repositories import Checkout, checkout_of
from pilothouse.llm.failures import ModelFailure
from pilothouse.sandboxes.backend import BootFailed, RefreshesRuntime, ResumesBoots, Runtime
from pilothouse.sandboxes.boot_spec import BootSpec
from pilothouse.sandboxes.ending import fail, release_soon
from pilothouse.sandboxes.feature import LOCAL, Sandboxes
from pilothouse.sandboxes.lending import lend_trace_key, lent_endpoints, provider_variables
from pilothouse.sandboxes.models import BOOTING, LIVE, Sandbox
from pilothouse.sandboxes.records import announce, find_sandbox, load_sandbox, require_ready, session_of, tell_project

logger = logging.getLogger(__name__)

BOOT_JOB = "sandboxes.boot"
MOST_CUT_OFFS = 2
CUT_OFF = "The console stopped while this sandbox was booting. Start a new one."


def boot(sandboxes: Sandboxes, tenant_id: str, job: dict[str, Any]) -> None:
    platform = sandboxes.platform
    with platform.database.write(tenant_id) as session:
        sandbox = find_sandbox(session, job["sandbox_id"], lock=True)
        if sandbox.status not in BOOTING:
            return None
        # A run may be waiting for a project's boot, so that one begins again.
        cut_offs = sandbox.generation - job.get("generation", 0)
        if cut_offs and not (sandbox.project_id and 0 < cut_offs <= MOST_CUT_OFFS):
            return fail(platform, session, sandbox, CUT_OFF)
        sandbox.status = "provisioning"
        former = sandboxes.backend_of(sandbox) if cut_offs else None
        resumes = job.get("resumes") and not cut_offs
        if not resumes:
            sandbox.holder = sandboxes.own_holder_id(sandbox)
        traces = _next_generation(sandboxes, session, sandbox)
    try:
        if former and not (former.terminate(sandbox.id) and sandboxes.backend_of(sandbox).terminate(sandbox.id)):
            raise BootFailed(CUT_OFF)
        _launch(sandboxes, sandbox, traces, "resume" if resumes else "create", job.get("from_step"))
    except JobMoved:
        with fenced(None), platform.database.write(tenant_id) as session:
            if (sandbox := find_sandbox(session, sandbox.id, lock=True)).status not in LIVE:
                release_soon(platform, session, sandbox)  # This process may have started its app since it was released.
        raise
    except BootFailed as failure:
        is_kept = bool(sandbox.boot_spec and sandbox.boot_spec["keep_on_failure"])
        with platform.database.write(tenant_id) as session:
            sandbox = find_sandbox(session, sandbox.id, lock=True)
            if sandbox.status == "provisioning":
                fail(platform, session, sandbox, str(failure), is_kept=is_kept)
            else:
                release_soon(platform, session, sandbox)
    return None


def refresh_runtime(sandboxes: Sandboxes, tenant_id: str, sandbox_id: str) -> Sandbox:
    """Starts a ready sandbox's app again, on its checkout as it is now. After `BootFailed` it can be tried again."""
    with sandboxes.platform.database.write(tenant_id) as session:
        sandbox = find_sandbox(session, sandbox_id, lock=True)
        require_ready(sandbox)
        if not isinstance(sandboxes.backend_of(sandbox), RefreshesRuntime):
            raise BootFailed(f"The backend {sandbox.backend} cannot restart an app.")
        traces = _next_generation(sandboxes, session, sandbox)
    _launch(sandboxes, sandbox, traces, "restart")
    return load_sandbox(sandboxes.platform, tenant_id, sandbox_id)


def _next_generation(sandboxes: Sandboxes, session: Session, sandbox: Sandbox) -> dict[str, str]:
    sandbox.generation += 1
    announce(sandboxes.platform, session, sandbox)
    return lend_trace_key(sandboxes.platform, session, sandbox)


def _launch(
    sandboxes: Sandboxes,
    sandbox: Sandbox,
    traces: dict[str, str],
    how: Literal["create", "resume", "restart"],
    from_step: str | None = None,
) -> None:
    platform = sandboxes.platform
    platform.vault.read_anew(sandbox.tenant_id)
    given = session_of(platform, sandbox)
    try:
        if sandbox.backend == LOCAL:  # The job may be older than the setting.
            require_machine(platform.settings, sandbox.tenant_id)
        backend, endpoints = sandboxes.backend_of(sandbox), lent_endpoints(platform, sandbox)
        checkout = _checkout(sandboxes, sandbox) if how == "create" else None
        secrets = filter(None, [checkout.token if checkout else None, *(each.api_key for each in endpoints)])
        given = session_of(platform, sandbox, secrets)
        given = replace(given, checkout=checkout, environment=traces | provider_variables(endpoints))
        spec = _spec_of(sandboxes, sandbox)
        if how == "resume" and isinstance(backend, ResumesBoots):
            runtime = backend.resume_boot(given, spec, from_step)
        elif how == "restart" and isinstance(backend, RefreshesRuntime):
            runtime = backend.refresh_runtime(given, spec)
        else:
            runtime = backend.create_sandbox(given, spec)
    except Exception as error:
        message = storable(given.scrubber.scrub(str(error)))
        if not isinstance(error, BootFailed | PilothouseError | ModelFailure):
            message = f"The backend {sandbox.backend} raised {type(error).__name__}: {message}"
            logger.error("The sandbox %s did not boot. %s", sandbox.id, message)
        raise BootFailed(message) from None
    patiently(_record, sandboxes, sandbox, runtime)


def _checkout(sandboxes: Sandboxes, sandbox: Sandbox) -> Checkout:
    """The default branch is read anew, as a pull request from a tag or a commit is opened against it."""
    platform, tenant_id, known = sandboxes.platform, sandbox.tenant_id, sandbox.as_repository()
    checkout = checkout_of(platform, tenant_id, known, sandbox.repository_ref)
    if checkout.token:
        current = refresh_repository(platform, tenant_id, known, GitHub(platform.settings, checkout.token))
        with platform.database.write(tenant_id) as session:
            row = find_sandbox(session, sandbox.id, lock=True)
            row.default_branch, row.is_private = current.default_branch, current.is_private
    return checkout


def _spec_of(sandboxes: Sandboxes, sandbox: Sandbox) -> BootSpec | None:
    if sandbox.project_id and sandboxes.project_spec:
        return sandboxes.project_spec(sandbox)
    return BootSpec.model_validate(sandbox.boot_spec) if sandbox.boot_spec else None


def _record(sandboxes: Sandboxes, booted: Sandbox, runtime: Runtime) -> None:
    platform = sandboxes.platform
    with platform.database.write(booted.tenant_id) as session:
        sandbox = find_sandbox(session, booted.id, lock=True)
        if sandbox.status not in ("provisioning", "ready"):
            return release_soon(platform, session, sandbox)  # It was stopped as it booted.
        sandbox.status, sandbox.ready_at = "ready", sandbox.ready_at or now()
        sandbox.url, sandbox.mcp_url = runtime.url, runtime.mcp_url
        sandbox.commit, sandbox.branch = runtime.commit, runtime.branch
        sandbox.app_models = [model.model_dump() for model in runtime.app_models]
        sandbox.generation += 1
        if runtime.mcp_token:
            platform.vault.put(session, sandbox.token_name, runtime.mcp_token)
        tell_project(platform, session, sandbox)
        return announce(platform, session, sandbox)

from functools import partial

from sqlalchemy import select

from pilothouse.sandboxes.booting import BOOT_JOB, boot
from pilothouse.sandboxes.code.jobs import register_code_jobs
from pilothouse.sandboxes.ending import RELEASE_JOB, reap, release
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.models import BOOTING, Sandbox
from pilothouse.sandboxes.publishing.job import run_publish
from pilothouse.sandboxes.publishing.models import UNDER_WAY, PullRequest
from pilothouse.sandboxes.publishing.requesting import PUBLISH_JOB


def register_sandbox_jobs(sandboxes: Sandboxes) -> None:
    jobs = sandboxes.platform.jobs
    jobs.register(BOOT_JOB, partial(boot, sandboxes), is_long=True)
    jobs.register(RELEASE_JOB, lambda tenant_id, job: release(sandboxes, tenant_id, job["sandbox_id"]), is_long=True)
    jobs.register(PUBLISH_JOB, partial(run_publish, sandboxes), is_long=True)
    register_code_jobs(sandboxes)
    jobs.schedule("sandboxes.reap", "* * * * *", partial(reap, sandboxes))
    # A release that was lost is the reaper's.
    booting = Sandbox.status.in_(BOOTING)
    jobs.recover(BOOT_JOB, select(Sandbox.tenant_id, Sandbox.id.label("sandbox_id")).where(booting))
    publishes = select(PullRequest.tenant_id, PullRequest.attempt, PullRequest.id.label("pull_request_id"))
    jobs.recover(PUBLISH_JOB, publishes.where(PullRequest.status.in_(UNDER_WAY)))

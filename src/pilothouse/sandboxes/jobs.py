from functools import partial

from pilothouse.sandboxes.booting import BOOT_JOB, boot
from pilothouse.sandboxes.ending import RELEASE_JOB, reap, release
from pilothouse.sandboxes.feature import Sandboxes


def register_sandbox_jobs(sandboxes: Sandboxes) -> None:
    jobs = sandboxes.platform.jobs
    jobs.register(BOOT_JOB, partial(boot, sandboxes), is_long=True)
    jobs.register(RELEASE_JOB, lambda tenant_id, job: release(sandboxes, tenant_id, job["sandbox_id"]), is_long=True)
    jobs.schedule("sandboxes.reap", "* * * * *", partial(reap, sandboxes))

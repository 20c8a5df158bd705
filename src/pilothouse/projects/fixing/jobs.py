from functools import partial

from sqlalchemy import select

from pilothouse.projects.fixing.evidence import evidence
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.install import install_paths
from pilothouse.projects.fixing.models import Fix
from pilothouse.projects.fixing.queueing import VERIFY_JOB, after_code_session
from pilothouse.projects.fixing.verifying import verify


def register_fix_loop(fixing: Fixing) -> None:
    fixing.platform.jobs.register(VERIFY_JOB, partial(verify, fixing), is_long=True)
    being_verified = Fix.status.in_(("verifying", "running_suite"))
    fixing.platform.jobs.recover(VERIFY_JOB, select(Fix.tenant_id, Fix.code_session_id).where(being_verified))
    fixing.sandboxes.after_code_session.append(partial(after_code_session, fixing))
    fixing.sandboxes.evidence = partial(evidence, fixing)
    fixing.sandboxes.install_paths = partial(install_paths, fixing.platform)

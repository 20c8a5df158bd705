"""DBOS, which runs each try of a job as a workflow and continues it after a crash. No other module imports it."""

import logging
import os
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar, NamedTuple

from pilothouse.core.database import Database, new_id

logger = logging.getLogger(__name__)

Perform = Callable[[str, str], None]


class Claim(NamedTuple):
    job_id: str
    try_id: str
    dead_worker: str | None


class JobEngine:
    """Launched by the first job, from that job's thread: after any fork, and away from the host's event loop."""

    _locks: ClassVar[dict[int, threading.Lock]] = {}  # By process id, since a fork may copy one that is held.

    def __init__(self, database: Database, data_dir: Path, perform: Perform) -> None:
        self.worker_id = new_id()
        self._launching = self._locks.setdefault(os.getpid(), threading.Lock())
        self._database = database
        self._data_dir = data_dir
        self._perform = perform
        self._workflow: Perform | None = None
        self._bypassed = False

    def run(self, claim: Claim) -> None:
        workflow = self._launch_once()
        if workflow is None:
            self._perform(claim.job_id, claim.try_id)
            return
        from dbos import DBOS, SetWorkflowID

        try:
            if claim.dead_worker and DBOS.get_workflow_status(claim.try_id):
                DBOS.resume_workflow(claim.try_id).get_result()
            else:
                with SetWorkflowID(claim.try_id):
                    workflow(claim.job_id, claim.try_id)
        finally:
            DBOS.delete_workflow(claim.try_id)

    def close(self) -> None:
        with self._launching:
            if self._workflow is not None:
                from dbos import DBOS

                DBOS.destroy(destroy_registry=True)
            self._workflow, self._bypassed = None, True

    def _launch_once(self) -> Perform | None:
        with self._launching:
            if self._workflow is None and not self._bypassed:
                # DBOS is one instance a process, and a second launch silently takes over the first one's database.
                self._bypassed = "dbos" in sys.modules
                if self._bypassed:
                    logger.warning(
                        "DBOS is already in use in this process, so this console runs its jobs without it. "
                        "They still survive a crash, and start again from their beginning."
                    )
                else:
                    self._workflow = self._launch()
            return self._workflow

    def _launch(self) -> Perform:
        from dbos import DBOS, DBOSPortableJSONSerializer

        # On SQLite its tables have no prefix, so they get a file of their own.
        own_file = f"sqlite:///{self._data_dir / 'jobs.db'}"
        shared = self._database.url.render_as_string(hide_password=False)
        DBOS(
            config={
                "name": "pilothouse",
                "system_database_url": own_file if self._database.is_sqlite else shared,
                "dbos_system_schema": "pilothouse_dbos",
                "sys_db_pool_size": 5,
                "executor_id": self.worker_id,
                "application_version": "1",  # The default is a hash of the code, which strands jobs on an upgrade.
                "serializer": DBOSPortableJSONSerializer(),
                "enable_otlp": False,
                "log_level": "ERROR",
            }
        )

        @DBOS.step(name="pilothouse.perform")
        def perform(job_id: str, try_id: str) -> None:
            self._perform(job_id, try_id)

        @DBOS.workflow(name="pilothouse.job")
        def workflow(job_id: str, try_id: str) -> None:
            perform(job_id, try_id)

        DBOS.launch()
        return workflow

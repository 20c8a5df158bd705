"""The features as one process runs them."""

from functools import partial

from pilothouse.access.audit.expiring import schedule_expiring_entries
from pilothouse.access.platform import Platform
from pilothouse.agents.providers.leavers import register_deleting_leavers_keys
from pilothouse.alerts.jobs import register_alert_jobs
from pilothouse.app.operating.readiness import Readiness
from pilothouse.app.warming import warm_up
from pilothouse.core.watchdog import Watchdog
from pilothouse.evaluations.feature import Evaluations
from pilothouse.evaluations.live.jobs import start_live_scoring
from pilothouse.evaluations.running.runner import Runner
from pilothouse.handoff.feature import Handoff
from pilothouse.projects.assembly import assemble_projects
from pilothouse.projects.feature import Projects
from pilothouse.projects.fixing.feature import Fixing
from pilothouse.projects.fixing.jobs import register_fix_loop
from pilothouse.recordings.abandoned import schedule_ending_visits
from pilothouse.runs.declarations import Declarations
from pilothouse.runs.engine.actor import find_actor
from pilothouse.runs.feature import Runs
from pilothouse.sandboxes.feature import Sandboxes
from pilothouse.sandboxes.jobs import register_sandbox_jobs
from pilothouse.traces.feature import Traces
from pilothouse.upkeep.erasing.job import register_erasing
from pilothouse.upkeep.retention.jobs import start_retention


class Features:
    """Routes find each attribute in `app.state`."""

    def __init__(self, platform: Platform, declarations: Declarations) -> None:
        self.platform = platform
        self.readiness = Readiness(platform.database)
        self.traces = Traces(platform)
        self.sandboxes = Sandboxes(platform)
        self.runs = Runs(self.traces, self.sandboxes, declarations)
        self.sandboxes.find_actor = partial(find_actor, self.runs)
        self.sandbox_browsers = self.runs.sandbox_browsers
        self.handoff = Handoff(self.runs)
        self.evaluations = Evaluations(self.runs)
        self.evaluations.runner = Runner(self.evaluations)
        self.projects = Projects(self.evaluations)
        self._register_jobs()
        self.sandboxes.start()
        database = platform.database
        self._watchdog = None if database.is_sqlite else Watchdog(database.url, platform.settings.job_lease)

    def take_work(self) -> None:
        if self.platform.settings.takes_work:
            self.platform.jobs.start()
        if not self.platform.settings.traces_only:
            self.runs.dispatcher.start()
            self.evaluations.runner.start()
        warm_up(self.traces.warm)

    def close(self) -> None:
        self.platform.jobs.close()
        self.handoff.audit.write()
        self.evaluations.runner.close()
        self.runs.close()
        self.sandboxes.close()
        self.traces.close()
        if self._watchdog:
            self._watchdog.close()

    def _register_jobs(self) -> None:
        if not self.platform.database.is_sqlite:
            self.platform.jobs.schedule("vault.forget_retired", "* * * * *", self.platform.vault.forget_retired)
        schedule_expiring_entries(self.platform)
        schedule_ending_visits(self.platform)
        register_deleting_leavers_keys(self.platform)
        start_retention(self.traces)
        register_sandbox_jobs(self.sandboxes)
        start_live_scoring(self.runs)
        register_erasing(self.runs)
        register_alert_jobs(self.evaluations)
        assemble_projects(self.projects)
        register_fix_loop(Fixing(self.evaluations, self.sandboxes))

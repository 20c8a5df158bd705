"""What a grant is to the browser of: a run, or a sandbox."""

from typing import Literal

from sqlalchemy.orm import Session

from pilothouse.browser.models import BrowserSession
from pilothouse.core.errors import NotFound
from pilothouse.runs.browsing.control import ensure_open, read_control
from pilothouse.runs.ending import find_run
from pilothouse.runs.feature import Runs
from pilothouse.runs.models import Run
from pilothouse.sandboxes.browsing.driving import no_browser
from pilothouse.sandboxes.browsing.ending import current_browser
from pilothouse.sandboxes.models import Sandbox
from pilothouse.sandboxes.records import find_sandbox

Subject = Run | Sandbox
# The column of a grant, and of its trail, that names the subject.
Kind = Literal["run_id", "sandbox_id"]


def find_subject(session: Session, kind: Kind, subject_id: str) -> Subject:
    return find_run(session, subject_id) if kind == "run_id" else find_sandbox(session, subject_id)


def session_of(runs: Runs, subject: Subject) -> BrowserSession:
    if isinstance(subject, Sandbox):
        browser = current_browser(runs.sandbox_browsers, subject.tenant_id, subject.id)
        if browser and browser.is_running and (record := runs.browsers.find(subject.tenant_id, browser.id)):
            return record
        raise no_browser()
    with runs.platform.database.read(subject.tenant_id) as session:
        if (control := read_control(session, subject.id)) is None:
            raise NotFound("There is no such run.")
    return ensure_open(runs, control)

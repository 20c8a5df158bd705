"""Whether a repository can boot, and how, from a bounded number of its files and without running any."""

from contextlib import suppress
from typing import Literal

from packaging.requirements import Requirement
from pydantic import BaseModel

from pilothouse.core.errors import Invalid
from pilothouse.sandboxes.backend import BootFailed
from pilothouse.sandboxes.bootstrap.change import plan_change
from pilothouse.sandboxes.bootstrap.conflicts import require_no_conflict
from pilothouse.sandboxes.bootstrap.dependency import depends_on_console
from pilothouse.sandboxes.bootstrap.mounting import MAKES_CONSOLE, MOUNT_PATH
from pilothouse.sandboxes.bootstrap.origin import THIS_VERSION
from pilothouse.sandboxes.bootstrap.starter import starting_sandbox_yml
from pilothouse.sandboxes.guest.entries import Framework
from pilothouse.sandboxes.guest.layout import Layout, read_layout
from pilothouse.sandboxes.guest.project import Manager
from pilothouse.sandboxes.guest.pythons import require_new_python
from pilothouse.sandboxes.guest.sources import Sources
from pilothouse.sandboxes.local.sandbox_file import NAME, sandbox_file_in

Verdict = Literal["supported", "bootstrap", "unsupported"]
LABELS = {"fastapi": "FastAPI", "django": "Django", "flask": "Flask"}


class Preflight(BaseModel):
    verdict: Verdict
    reason: str
    framework: Framework | None = None
    # As the repository pins or bounds it.
    python_version: str | None = None
    manager: Manager | None = None
    # One to start from, for an unsupported repository that a file of its own could boot.
    sandbox_yml: str | None = None
    # The rest describes a bootstrap, to be done or done. First, every file that it changes.
    paths: list[str] = []
    mount_path: str | None = None
    console_file: str | None = None
    access: str | None = None
    lock_advice: str | None = None


def preflight(sources: Sources) -> Preflight:
    layout = None
    try:
        if (file := sandbox_file_in(sources)) and file.manifest:
            with suppress(Invalid):
                layout = read_layout(sources)
            return _report("supported", f"It boots as its {NAME} says.", sources, layout)
        layout = read_layout(sources)
        if layout.project and has_console(sources, layout):
            require_new_python(layout.project)
            return _report("supported", "It has Pilothouse already.", sources, layout)
        plan_change(sources, layout, Requirement(THIS_VERSION))
    except (Invalid, BootFailed) as refusal:
        return _report("unsupported", str(refusal), sources, layout)
    reason = f"The sandbox adds Pilothouse to this {LABELS[layout.framework or '']} app."
    return _report("bootstrap", reason, sources, layout)


def has_console(sources: Sources, layout: Layout) -> bool:
    if layout.project and depends_on_console(sources, layout.project):
        return True
    return bool(layout.entry and MAKES_CONSOLE.search(sources.text(layout.entry.file)))


def _is_too_old(sources: Sources, layout: Layout | None) -> bool:
    """No `sandbox.yml` gets past a Python or a locked version that Pilothouse cannot run with."""
    try:
        if layout and layout.project:
            require_new_python(layout.project)
            require_no_conflict(sources, layout.project)
    except Invalid:
        return True
    return False


def _report(verdict: Verdict, reason: str, sources: Sources, layout: Layout | None) -> Preflight:
    report = Preflight(verdict=verdict, reason=reason, framework=layout.framework if layout else None)
    if layout and (project := layout.project):
        report.python_version, report.manager = project.python_version or project.requires_python, project.manager
    if verdict == "unsupported":
        report.sandbox_yml = None if _is_too_old(sources, layout) else starting_sandbox_yml(layout)
    elif layout:
        with suppress(Invalid):
            change = plan_change(sources, layout, Requirement(THIS_VERSION))
            if verdict == "bootstrap" or change.console_file in sources:
                report.paths, report.mount_path = [str(path) for path in change.paths], MOUNT_PATH
                report.console_file, report.access = str(change.console_file), change.access
                report.lock_advice = change.lock_advice
    return report

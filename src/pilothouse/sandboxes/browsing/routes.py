from fastapi import APIRouter, Request

from pilothouse.access.authentication import CallerDep
from pilothouse.access.caller import Caller
from pilothouse.core.requests import base_url
from pilothouse.recordings.models import Recording
from pilothouse.sandboxes.browsing.ending import current_browser, stop_browser
from pilothouse.sandboxes.browsing.feature import SandboxBrowsers, SandboxBrowsersDep
from pilothouse.sandboxes.browsing.models import SandboxBrowser
from pilothouse.sandboxes.browsing.schemas import NewSandboxBrowser, SandboxBrowserReply, SandboxBrowserRow
from pilothouse.sandboxes.browsing.starting import modes_of, start_browser, why_no_browser
from pilothouse.sandboxes.reading import read_sandbox
from pilothouse.sandboxes.records import load_sandbox

router = APIRouter(prefix="/api/sandboxes/{sandbox_id}/browser", tags=["Sandboxes"])


@router.post("", status_code=201)
def start_sandbox_browser(
    sandbox_id: str,
    request: Request,
    browsers: SandboxBrowsersDep,
    caller: CallerDep,
    new: NewSandboxBrowser | None = None,
) -> SandboxBrowserReply:
    """It answers once the browser runs."""
    browser = start_browser(browsers, caller, sandbox_id, **(new or NewSandboxBrowser()).model_dump())
    return _reply(request, browsers, caller, sandbox_id, browser)


@router.get("")
def get_sandbox_browser(
    sandbox_id: str, request: Request, browsers: SandboxBrowsersDep, caller: CallerDep
) -> SandboxBrowserReply:
    sandbox = read_sandbox(browsers.sandboxes, caller, sandbox_id)
    return _reply(request, browsers, caller, sandbox.id, current_browser(browsers, caller.tenant_id, sandbox.id))


@router.delete("")
def stop_sandbox_browser(
    sandbox_id: str, request: Request, browsers: SandboxBrowsersDep, caller: CallerDep
) -> SandboxBrowserReply:
    """Its cookies and storage go. Its recording is completed, and its minutes are reported."""
    return _reply(request, browsers, caller, sandbox_id, stop_browser(browsers, caller, sandbox_id))


def _reply(
    request: Request, browsers: SandboxBrowsers, caller: Caller, sandbox_id: str, browser: SandboxBrowser | None
) -> SandboxBrowserReply:
    platform, sandboxes, row = browsers.platform, browsers.sandboxes, None
    if browser:
        row = SandboxBrowserRow.model_validate(browser)
        if browser.is_running:
            row.live_url = f"{base_url(request, platform.settings.public_url)}/sandboxes/{sandbox_id}?tab=browser"
        with platform.database.read(caller.tenant_id) as session:
            row.recording_id = browser.id if session.get(Recording, browser.id) else None
    sandbox = load_sandbox(platform, caller.tenant_id, sandbox_id)
    return SandboxBrowserReply(
        browser=row, modes=modes_of(sandboxes, sandbox), unavailable_because=why_no_browser(sandboxes, sandbox)
    )

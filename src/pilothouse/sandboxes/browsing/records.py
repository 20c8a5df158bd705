"""Finding a sandbox's browser."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from pilothouse.access.platform import Platform
from pilothouse.sandboxes.browsing.models import SandboxBrowser


def latest_browser(session: Session, sandbox_id: str) -> SandboxBrowser | None:
    own = select(SandboxBrowser).where(SandboxBrowser.sandbox_id == sandbox_id)
    return session.scalar(own.order_by(SandboxBrowser.created_at.desc()).limit(1))


def running_browser(platform: Platform, tenant_id: str, sandbox_id: str) -> SandboxBrowser | None:
    """By its record. `ending.checked` also asks the browser itself."""
    with platform.database.read(tenant_id) as session:
        browser = latest_browser(session, sandbox_id)
    return browser if browser and browser.is_running else None


def announce(platform: Platform, session: Session, browser: SandboxBrowser) -> None:
    platform.events.publish(browser.tenant_id, "sandbox_browser", browser.sandbox_id, browser.status, session=session)

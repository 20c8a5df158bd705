"""Which sandbox a run may use."""

from collections.abc import Iterable

from pydantic import BaseModel
from sqlalchemy import select

from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid, NotFound
from pilothouse.runs.errors import SANDBOX_REFUSED
from pilothouse.sandboxes.models import KEY_PREFIX, Sandbox
from pilothouse.sandboxes.records import load_sandbox, require_ready

NO_SUCH_SANDBOX = "There is no such sandbox here. Give the id of one of your own that is ready."


class UsedSandbox(BaseModel):
    """What a run keeps of its sandbox."""

    session_id: str
    server_key: str
    repository: str
    repository_ref: str | None

    @classmethod
    def of(cls, sandbox: Sandbox) -> "UsedSandbox":
        ref = sandbox.repository_ref or sandbox.branch
        return cls(
            session_id=sandbox.id, server_key=sandbox.server_key, repository=sandbox.repository, repository_ref=ref
        )

    def __str__(self) -> str:
        """A folder goes by its last part, as a report may leave this machine."""
        name = self.repository.rpartition("/")[2] if self.repository.startswith("/") else self.repository
        return f"{name}{f'@{self.repository_ref}' if self.repository_ref else ''} · {self.session_id[:8]}"


def refusal(message: str) -> Invalid:
    return Invalid(message, code=SANDBOX_REFUSED)


def ready_sandbox(platform: Platform, tenant_id: str, id_or_key: str) -> Sandbox:
    try:
        sandbox = load_sandbox(platform, tenant_id, id_or_key.strip().lower().removeprefix(KEY_PREFIX))
    except NotFound:
        raise refusal(NO_SUCH_SANDBOX) from None
    require_ready(sandbox)
    return sandbox


def replaced_by(platform: Platform, tenant_id: str, chosen_id: str, kept_ids: Iterable[str]) -> list[str]:
    """A project's sandbox stands for its app, so another of that repository takes its place, with the same tools."""
    with platform.database.read(tenant_id) as session:
        repository = session.scalar(select(Sandbox.repository).where(Sandbox.id == chosen_id))
        kept = select(Sandbox.id).where(Sandbox.id.in_(list(kept_ids)), Sandbox.project_id.is_not(None))
        return list(session.scalars(kept.where(Sandbox.repository == repository)))

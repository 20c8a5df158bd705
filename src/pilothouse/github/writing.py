"""What can write to a repository for a caller: the installation that it was reached through, or their own account."""

from dataclasses import dataclass
from typing import Literal

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.github.app_tokens import InstallationUnavailable, installation_client, refresh_installation
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.hosts import APP_SETTINGS, unset
from pilothouse.github.models import Connection, Installation
from pilothouse.github.records import connection_client, load_installation, load_links
from pilothouse.github.repositories import Repository

WRITING = {"contents": "write", "pull_requests": "write"}


@dataclass(frozen=True)
class WriteAccess:
    source: Literal["installation", "oauth"] | None
    # Why nothing can write.
    reason: str | None = None

    @property
    def is_possible(self) -> bool:
        return self.source is not None


def write_access(platform: Platform, caller: Caller, repository: Repository) -> WriteAccess:
    """From what GitHub last said. It is not asked again."""
    if repository.source == "local":
        return WriteAccess(None, "This repository is a folder, which has no pull requests.")
    installations, connection = load_links(platform, caller.tenant_id)
    reasons = []
    if repository.installation_id:
        installation = next((each for each in installations if each.id == repository.installation_id), None)
        if not (reason := _installation_refusal(platform, installation, repository)):
            return WriteAccess("installation")
        reasons.append(reason)
    if connection:
        if not (reason := _connection_refusal(caller, connection, repository)):
            return WriteAccess("oauth")
        reasons.append(reason)
    return WriteAccess(None, " ".join(reasons) or "The GitHub account was disconnected. Connect it again.")


def writing_client(platform: Platform, caller: Caller, repository: Repository) -> GitHub:
    """An installation's token is minted now. If GitHub no longer serves it so, the caller's account is next."""
    access = write_access(platform, caller, repository)
    if access.source == "installation" and repository.installation_id:
        installation = load_installation(platform, caller.tenant_id, repository.installation_id)
        if github := _minted(platform, installation, repository):
            return github
        access = write_access(platform, caller, repository)
    if access.source == "oauth":
        return connection_client(platform, caller.tenant_id)
    raise Invalid(access.reason or f"The GitHub App has no access to {repository.name}.", code="cannot_write")


def _minted(platform: Platform, installation: Installation, repository: Repository) -> GitHub | None:
    if not (listed := installation.selected(repository.name)):
        return None
    try:
        return installation_client(platform, installation, WRITING, listed["id"])
    except InstallationUnavailable:
        return None
    except GitHubError as error:
        if error.github_status != 422:
            raise
    refresh_installation(platform, installation)
    return None


def _installation_refusal(platform: Platform, installation: Installation | None, repository: Repository) -> str | None:
    if installation is None or unset(platform.settings, APP_SETTINGS):
        return "The installation of the GitHub App that this was checked out through is no longer linked."
    if installation.status != "active":
        return InstallationUnavailable(installation).message
    if not installation.selected(repository.name):
        return f"{repository.name} is no longer among the installation's chosen repositories."
    if not installation.can_write:
        return (
            f"The GitHub App may not write to Contents and Pull requests on {installation.account_login}. "
            "Grant both on GitHub, and check again under Settings → Integrations."
        )
    return None


def _connection_refusal(caller: Caller, connection: Connection, repository: Repository) -> str | None:
    if connection.actor_id is None and not caller.policy.is_local:
        return (
            f"It is not known which user connected the GitHub account {connection.login}. Connect it again, signed in."
        )
    if connection.actor_id != caller.actor_id:
        return f"The GitHub account {connection.login} publishes only for the user who connected it."
    if "repo" not in connection.scopes and (repository.is_private or "public_repo" not in connection.scopes):
        needed = "repo" if repository.is_private else "repo or public_repo"
        return f"The connection to {connection.login} lacks the scope {needed}. Connect it again with that scope."
    return None

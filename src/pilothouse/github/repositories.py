"""The repositories that a tenant may check out. One is named `owner/name`, or by its absolute path on this machine."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.errors import Invalid
from pilothouse.github.app_tokens import InstallationUnavailable, installation_client
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.folders import find_folder, is_path
from pilothouse.github.hosts import web_url
from pilothouse.github.listing import Link, fetch_repository, listing_client
from pilothouse.github.models import Installation
from pilothouse.github.records import connection_client, load_installation, load_links
from pilothouse.github.schemas import NAME
from pilothouse.github.schemas import Source as Source


@dataclass(frozen=True)
class Repository:
    name: str
    source: Source
    default_branch: str | None = None
    # Our record of the installation that it is reached through.
    installation_id: str | None = None
    is_private: bool = True
    # Given while it may not be in a selection, which otherwise holds it.
    github_id: int | None = None


@dataclass(frozen=True)
class Checkout:
    repository: str
    # A branch, a tag or a commit. None is the default branch.
    ref: str | None
    clone_url: str
    username: str | None = None
    token: str | None = field(default=None, repr=False)


def selected_repositories(platform: Platform, tenant_id: str) -> list[Repository]:
    """Each once. An installation comes before the connection, and one that works before one that is marked."""
    installations, connection = load_links(platform, tenant_id)
    found: dict[str, Repository] = {}
    links: list[Link | None] = [*sorted(installations, key=lambda each: each.status != "active"), connection]
    for link in filter(None, links):
        for listed in link.repositories:
            found.setdefault(listed["full_name"].lower(), _through(link, listed))
    return [found[name] for name in sorted(found)]


def find_repository(platform: Platform, caller: Caller, name: str) -> Repository:
    """A selected repository, or a folder. Anything else is refused with what to do about it."""
    repository = _known(platform, caller, name)
    if repository is None:
        raise Invalid(
            f"{name} is not among the chosen repositories. Choose it under Settings → Integrations.",
            code="repository_not_selected",
        )
    if repository.installation_id:
        installation = load_installation(platform, caller.tenant_id, repository.installation_id)
        if installation.status != "active":
            raise InstallationUnavailable(installation)
    return repository


def look_up_repository(platform: Platform, caller: Caller, name: str) -> Repository:
    """As `find_repository`, and with `manage_github` any other that a link reaches. `select_repository` keeps it."""
    if _known(platform, caller, name):
        return find_repository(platform, caller, name)
    caller.require("manage_github")
    name = full_name(platform, name)
    installations, connection = load_links(platform, caller.tenant_id)
    owner = name.partition("/")[0].lower()
    own = [each for each in installations if each.status == "active" and each.account_login.lower() == owner]
    if not installations and not connection:
        raise Invalid("GitHub is not connected. Connect it under Settings → Integrations.", code="github_not_connected")
    links: list[Link | None] = [*own, connection]
    for link in filter(None, links):
        with suppress(InstallationUnavailable):
            if listed := fetch_repository(listing_client(platform, link), link, name):
                return _through(link, listed.model_dump())
    raise Invalid(
        f"GitHub shows this console no repository {name}. Check the name, or give the App access to it.",
        code="repository_not_found",
    )


def full_name(platform: Platform, name: str) -> str:
    """People paste a repository's address, too."""
    bare = name.strip().removeprefix(web_url(platform.settings, "")).removesuffix("/").removesuffix(".git")
    if not re.fullmatch(NAME, bare, re.ASCII):
        raise Invalid("Name a repository as owner/name, or on a local console by its whole path.")
    return bare


def checkout_of(platform: Platform, tenant_id: str, repository: Repository, ref: str | None) -> Checkout:
    """An installation's token is minted now, for this repository alone, and is stored nowhere."""
    if repository.source == "local":
        return Checkout(repository.name, ref, Path(repository.name).as_uri())
    token = reading_client(platform, tenant_id, repository).token
    return Checkout(repository.name, ref, web_url(platform.settings, f"{repository.name}.git"), "x-access-token", token)


def reading_client(platform: Platform, tenant_id: str, repository: Repository, *, pulls: bool = False) -> GitHub:
    """Through an installation it can read this repository's contents, or else its pull requests, and no more."""
    if repository.installation_id is None:
        return connection_client(platform, tenant_id)
    installation = load_installation(platform, tenant_id, repository.installation_id)
    listed = installation.selected(repository.name)
    if not (github_id := listed["id"] if listed else repository.github_id):
        raise Invalid(f"{repository.name} is no longer chosen. Choose it under Settings → Integrations.")
    try:
        return installation_client(
            platform, installation, {"pull_requests" if pulls else "contents": "read"}, github_id
        )
    except GitHubError as error:
        if error.github_status != 422:
            raise
        advice = "Give the App access to it on GitHub."
        raise GitHubError(f"The App cannot read {repository.name}: {error.github_message} {advice}", 422) from None


def _known(platform: Platform, caller: Caller, name: str) -> Repository | None:
    if is_path(name):
        folder, branch = find_folder(caller, name)
        return Repository(str(folder), "local", branch)
    wanted = full_name(platform, name).lower()
    return next(
        (each for each in selected_repositories(platform, caller.tenant_id) if each.name.lower() == wanted), None
    )


def _through(link: Link, listed: dict[str, Any]) -> Repository:
    installation_id = link.id if isinstance(link, Installation) else None
    source: Source = "installation" if installation_id else "oauth"
    return Repository(
        listed["full_name"], source, listed["default_branch"], installation_id, listed["private"], listed["id"]
    )

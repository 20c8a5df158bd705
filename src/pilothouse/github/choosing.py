"""Which of a link's repositories the tenant may use. Each function takes an installation's id, or None for OAuth."""

import re
from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy.orm import Session

from pilothouse.access.caller import Caller
from pilothouse.access.platform import Platform
from pilothouse.core.engines import take_turn
from pilothouse.core.errors import Invalid
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.hosts import web_url
from pilothouse.github.listing import Link, fetch_repository, list_repositories, listing_client
from pilothouse.github.records import connection_of, find_connection, find_installation, installations_of
from pilothouse.github.repositories import Repository
from pilothouse.github.schemas import NAME, ListedRepository, OfferedRepository, RepositoryListing

MOST_LOOKED_UP = 20
SELECTING = "github:selection"


def offer_repositories(platform: Platform, caller: Caller, installation_id: str | None) -> RepositoryListing:
    link = _managed(platform, caller, installation_id)
    listed, has_more = list_repositories(listing_client(platform, link), link)
    _keep_current(platform, caller.tenant_id, listed)
    chosen = {each["id"] for each in link.repositories}
    if has_more:
        unlisted = chosen - {each.id for each in listed}
        listed += [ListedRepository(**each) for each in link.repositories if each["id"] in unlisted]
    offered = [OfferedRepository(**each.model_dump(), selected=each.id in chosen) for each in listed]
    return RepositoryListing(repositories=sorted(offered, key=lambda each: each.full_name.lower()), truncated=has_more)


def choose_repositories(
    platform: Platform, caller: Caller, installation_id: str | None, names: list[str]
) -> tuple[Link, list[str]]:
    """Replaces the selection. Gives back the names that GitHub does not know, which are left out."""
    link = _managed(platform, caller, installation_id)
    known = _confirmed(platform, link, names) if names else {}
    chosen = {listed.id: listed.model_dump() for name in sorted(names) if (listed := known.get(name.lower()))}
    with platform.database.write(caller.tenant_id) as session:
        take_turn(session.connection(), SELECTING)
        link = _find(platform, session, installation_id)
        link.repositories = list(chosen.values())
    return link, [name for name in names if name.lower() not in known]


def select_repository(platform: Platform, session: Session, repository: Repository) -> None:
    """Adds one that `look_up_repository` gave, which has checked the permission."""
    if repository.github_id is None:
        return
    take_turn(session.connection(), SELECTING)
    link = _find(platform, session, repository.installation_id)
    listed = ListedRepository(
        id=repository.github_id,
        full_name=repository.name,
        private=repository.is_private,
        default_branch=repository.default_branch,
        html_url=web_url(platform.settings, repository.name),
    )
    link.repositories = [*(each for each in link.repositories if each["id"] != listed.id), listed.model_dump()]


def refresh_repository(platform: Platform, tenant_id: str, repository: Repository, github: GitHub) -> Repository:
    """With the default branch and the visibility that GitHub gives now, or as it was if GitHub does not say."""
    try:
        listed = ListedRepository.model_validate(github.get(f"/repos/{repository.name}"))
    except GitHubError:
        return repository
    _keep_current(platform, tenant_id, [listed])
    return replace(repository, default_branch=listed.default_branch, is_private=listed.private)


def _keep_current(platform: Platform, tenant_id: str, listed: Iterable[ListedRepository]) -> None:
    """A name is left as it was chosen, since sandboxes and evaluations know a repository by it."""
    facts = {each.id: each.model_dump(include={"default_branch", "private"}) for each in listed}
    with platform.database.write(tenant_id) as session:
        take_turn(session.connection(), SELECTING)
        links: list[Link | None] = [*installations_of(platform, session), connection_of(platform, session)]
        for link in filter(None, links):
            link.repositories = [each | facts.get(each["id"], {}) for each in link.repositories]


def _confirmed(platform: Platform, link: Link, names: list[str]) -> dict[str, ListedRepository]:
    github = listing_client(platform, link)
    listed, has_more = list_repositories(github, link)
    known = {each.full_name.lower(): each for each in listed}
    if not has_more:
        return known
    known = {each["full_name"].lower(): ListedRepository(**each) for each in link.repositories} | known
    others = {name.lower() for name in names if re.fullmatch(NAME, name, re.ASCII)} - known.keys()
    if len(others) > MOST_LOOKED_UP:
        raise Invalid(f"Add at most {MOST_LOOKED_UP} repositories at a time that the list does not show.")
    return known | {name: found for name in others if (found := fetch_repository(github, link, name))}


def _managed(platform: Platform, caller: Caller, installation_id: str | None) -> Link:
    caller.require("manage_github")
    with platform.database.read(caller.tenant_id) as session:
        return _find(platform, session, installation_id)


def _find(platform: Platform, session: Session, installation_id: str | None) -> Link:
    if installation_id is None:
        return find_connection(platform, session)
    return find_installation(platform, session, installation_id)

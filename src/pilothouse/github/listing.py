"""The repositories that GitHub lists for an installation, or for the connected account."""

from pilothouse.access.platform import Platform
from pilothouse.github.app_tokens import app_client, installation_client
from pilothouse.github.client import GitHub, GitHubError
from pilothouse.github.models import Connection, Installation
from pilothouse.github.records import connection_client
from pilothouse.github.schemas import ListedRepository

MOST_LISTED = 500
Link = Installation | Connection


def listing_client(platform: Platform, link: Link) -> GitHub:
    if isinstance(link, Installation):
        return installation_client(platform, link, {"metadata": "read"})
    return connection_client(platform, link.tenant_id)


def list_repositories(github: GitHub, link: Link) -> tuple[list[ListedRepository], bool]:
    """With whether GitHub has more."""
    if isinstance(link, Installation):
        found, has_more = github.pages("/installation/repositories", "repositories", most=MOST_LISTED)
    else:
        found, has_more = github.pages("/user/repos", most=MOST_LISTED, sort="pushed")
    return [ListedRepository.model_validate(each) for each in found], has_more


def fetch_repository(github: GitHub, link: Link, name: str) -> ListedRepository | None:
    try:
        listed = ListedRepository.model_validate(github.get(f"/repos/{name}"))
        if isinstance(link, Installation) and not listed.private:
            # Any token reads a public repository, so GitHub is asked whether this one is the installation's.
            serving = app_client(github.settings).get(f"/repos/{listed.full_name}/installation")
            return listed if serving["id"] == link.github_id else None
    except GitHubError as error:
        if error.github_status == 404:
            return None
        raise
    return listed

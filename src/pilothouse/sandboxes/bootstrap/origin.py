"""Where an app gets Pilothouse from: the version or the git URL that this console was installed from."""

import json
import re
from importlib.metadata import distribution
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement

from pilothouse.core.errors import Invalid
from pilothouse.core.version import __version__

THIS_VERSION = f"pilothouse=={__version__}"
_GIT_URL = re.compile(r"git\+(https?|ssh|git)://[\w.~%+@:/#=&-]+")
_ADVICE = (
    "Set bootstrap_requirement (PILOTHOUSE_BOOTSTRAP_REQUIREMENT) to one like "
    f"`{THIS_VERSION}` or `pilothouse @ git+https://example.com/pilothouse.git@v1`."
)


def published_requirement(chosen: str | None) -> Requirement:
    """No error repeats it, as it may hold a password."""
    try:
        requirement = Requirement(chosen or _installed_from())
    except InvalidRequirement:
        raise Invalid(f"The requirement for Pilothouse cannot be read. {_ADVICE}") from None
    if requirement.name.lower() != "pilothouse" or requirement.marker or not (requirement.url or requirement.specifier):
        raise Invalid(f"The requirement must name Pilothouse and a version or a git URL, with no marker. {_ADVICE}")
    if requirement.url:
        if not _GIT_URL.fullmatch(requirement.url):
            raise Invalid(f"Only a version or a remote git URL of Pilothouse is written into a checkout. {_ADVICE}")
        parts = urlsplit(requirement.url)
        if parts.password or (parts.username and parts.scheme != "git+ssh"):
            raise Invalid(f"Pilothouse's git URL holds credentials, so it is not written into a checkout. {_ADVICE}")
    return requirement


def _installed_from() -> str:
    """A folder or a file means nothing on another machine, so its version stands for it."""
    origin = json.loads(distribution("pilothouse").read_text("direct_url.json") or "{}")
    source = origin.get("vcs_info", {})
    if source.get("vcs") != "git" or origin["url"].startswith("file:"):
        return THIS_VERSION
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"pilothouse @ git+{origin['url']}@{source['commit_id']}{inside}"

"""Addresses within an app."""

from urllib.parse import urljoin, urlsplit

from pilothouse.browser.origins import origin_of


def path_within(origin: str, url: str) -> str | None:
    """With its query and fragment. None if it leads anywhere else."""
    try:
        # A browser reads a backslash as a slash, so that /\host is another site.
        address = urljoin(origin, url.strip().replace("\\", "/"))
    except ValueError:
        return None
    if origin_of(address) != origin:
        return None
    parts = urlsplit(address)
    return parts._replace(scheme="", netloc="", path=f"/{parts.path.lstrip('/')}").geturl()

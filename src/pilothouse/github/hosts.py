"""Where GitHub is, and which ways into it are set up."""

from urllib.parse import urlsplit

from pilothouse.core.settings import Settings

APP_SETTINGS = (
    "github_app_id",
    "github_app_slug",
    "github_app_client_id",
    "github_app_client_secret",
    "github_app_private_key",
)
OAUTH_SETTINGS = ("github_client_id", "github_client_secret")


def unset(settings: Settings, names: tuple[str, ...]) -> list[str]:
    return [name for name in names if not getattr(settings, name)]


def host_of(settings: Settings) -> str:
    return urlsplit(settings.github_url).netloc.lower()


def web_url(settings: Settings, path: str) -> str:
    return f"{settings.github_url.rstrip('/')}/{path}"


def api_url(settings: Settings) -> str:
    if settings.github_api_url:
        return settings.github_api_url.rstrip("/")
    return f"https://api.{host_of(settings)}" if _is_cloud(settings) else web_url(settings, "api/v3")


def install_url(settings: Settings) -> str:
    apps = "apps" if _is_cloud(settings) else "github-apps"
    return web_url(settings, f"{apps}/{settings.github_app_slug}/installations/new")


def _is_cloud(settings: Settings) -> bool:
    return host_of(settings) == "github.com" or host_of(settings).endswith(".ghe.com")

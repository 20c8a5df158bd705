"""Where the console is: the prefix that it is mounted under, and the server that it runs in."""

from collections.abc import Iterable
from urllib.parse import unquote, urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from starlette.types import ASGIApp, Receive, Scope, Send

from pilothouse.core.requests import HOST_MOUNT


def own_scope(scope: Scope, public_url: str | None) -> Scope:
    """A copy in which `root_path` is the prefix that a browser sees, and `path` always goes on from it."""
    mount = host_mount = scope.get("root_path", "").rstrip("/")
    rest = _less(scope["path"], mount)
    if public_url and (public_path := unquote(urlsplit(public_url).path)) and not mount.startswith(public_path):
        mount, rest = public_path, _less(rest, public_path)  # A proxy may or may not have taken it off.
    return {**scope, "root_path": mount, "path": mount + (rest or "/"), HOST_MOUNT: host_mount}


def beside_asgi(host: ASGIApp, console: ASGIApp, at: str) -> ASGIApp:
    at = f"/{at.strip('/')}"

    async def dispatch(scope: Scope, receive: Receive, send: Send) -> None:
        root = scope.get("root_path", "").rstrip("/")
        if scope["type"] != "lifespan" and _is_under(path := _less(scope["path"], root), at):
            await console({**scope, "root_path": root + at, "path": root + path}, receive, send)
        else:
            await host(scope, receive, send)

    vars(dispatch).update(app=host, mounts={at: console})  # For a sandbox's manifest, which looks for the console.
    return dispatch


def beside_wsgi(host: WSGIApplication, console: WSGIApplication, at: str) -> WSGIApplication:
    at = f"/{at.strip('/')}".encode().decode("latin-1")  # WSGI gives a path's bytes as Latin-1.

    def dispatch(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        path = environ.get("PATH_INFO", "")
        if not _is_under(path, at):
            return host(environ, start_response)
        moved = {"SCRIPT_NAME": environ.get("SCRIPT_NAME", "") + at, "PATH_INFO": path.removeprefix(at)}
        return console({**environ, **moved}, start_response)

    vars(dispatch).update(app=host, mounts={at.encode("latin-1").decode(): console})
    return dispatch


def _is_under(path: str, mount: str) -> bool:
    return f"{path}/".startswith(f"{mount}/")


def _less(path: str, mount: str) -> str:
    return path.removeprefix(mount) if _is_under(path, mount) else path

"""The address that a message's links begin with. A worker sees no request to tell it, so each channel keeps one."""

from typing import NamedTuple
from urllib.parse import quote, urlsplit

from starlette.requests import Request

from pilothouse.alerts.models import Channel
from pilothouse.core.requests import HOST_MOUNT, base_url


class Whereabouts(NamedTuple):
    url: str
    mount: str


def whereabouts_of(request: Request, public_url: str | None) -> Whereabouts:
    return Whereabouts(base_url(request, public_url), quote(request.scope[HOST_MOUNT]))


def link_base(public_url: str | None, channel: Channel) -> str:
    """A public URL need not name the path that a host app mounts the console on."""
    if public_url is None:
        return channel.console_url
    public, mount = urlsplit(public_url), channel.console_mount
    return f"{public.scheme}://{public.netloc}{mount}" if mount.startswith(public.path) else public_url

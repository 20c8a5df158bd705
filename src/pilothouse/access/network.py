"""The network guard: which addresses something that a model aims may reach."""

import socket
from collections.abc import Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address
from typing import TYPE_CHECKING

from anyio import to_thread

if TYPE_CHECKING:
    import httpx2

# On each request to an allowed private host. Every console refuses a request that has it.
MARK_HEADER = "x-pilothouse-agent-request"
DEFAULT_PORTS = {"http": 80, "https": 443}

# Some Python releases call these global, yet clouds serve a machine's own credentials there.
_CLOUD_INTERNAL = (IPv4Network("192.0.0.0/24"), IPv4Network("168.63.129.16/32"))
_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class AddressRefused(Exception):
    """The message is fit for a model or a person to read."""


def is_public(address: IPv4Address | IPv6Address) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that one."""
    if isinstance(address, IPv4Address):
        return address.is_global and not address.is_multicast and not any(address in net for net in _CLOUD_INTERNAL)
    if address in _NAT64:
        return is_public(IPv4Address(address.packed[-4:]))
    if inner := address.ipv4_mapped or address.sixtofour:
        return is_public(inner)
    return address in _GLOBAL_UNICAST and address.is_global


class Guard:
    def __init__(self, allowed: Sequence[str]) -> None:
        """`allowed` are the private hosts that may be reached, each as `host` or `host:port`."""
        self._allowed = {_host_and_port(entry) for entry in allowed}

    def allows_privately(self, host: str, port: int) -> bool:
        """By the name that was asked for: another name for the same address may be another site."""
        return not self._allowed.isdisjoint({(_plain(host), None), (_plain(host), port)})

    async def addresses_of(self, host: str, port: int) -> list[str]:
        """Connect to these and never to the name, whose next answer may differ."""
        try:
            # The system's resolver also reads the odd spellings of an address, such as 0x7f.1 and 2130706433.
            answers = await to_thread.run_sync(
                lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM), abandon_on_cancel=True
            )
        except (OSError, UnicodeError):
            raise OSError(f"The host {host} was not found.") from None
        addresses = list(dict.fromkeys(str(answer[4][0]) for answer in answers))
        if not self.allows_privately(host, port) and not all(is_public(ip_address(each)) for each in addresses):
            raise AddressRefused(
                f"{host} is a private address, so it is refused. "
                "An operator can allow it with PILOTHOUSE_ALLOW_PRIVATE_HOSTS."
            )
        return addresses


def port_of(scheme: str, port: int | None) -> int:
    """Refuses every scheme but http and https."""
    if scheme not in DEFAULT_PORTS:
        raise AddressRefused("Only http and https addresses can be opened.")
    if port is not None and not 0 < port < 65_536:
        raise AddressRefused(f"{port} is not a port.")
    return port or DEFAULT_PORTS[scheme]


def guarded_transport(allowed: Sequence[str], *, mark: bool = True) -> "httpx2.AsyncBaseTransport":
    """A refusal is an `httpx2.ConnectError` whose cause is `AddressRefused`. The first call blocks for a moment."""
    from pilothouse.access.guarded_http import GuardedTransport

    return GuardedTransport(Guard(allowed), mark=mark)


def _host_and_port(entry: str) -> tuple[str, int | None]:
    host, _, port = entry.strip().rpartition(":")
    if port.isdecimal() and host and (":" not in host or host.endswith("]")):
        return _plain(host), int(port)
    return _plain(entry.strip()), None


def _plain(host: str) -> str:
    host = host.lower().strip("[]").removesuffix(".")
    try:
        return str(ip_address(host))
    except ValueError:
        return host

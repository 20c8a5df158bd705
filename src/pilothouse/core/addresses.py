"""Telling this machine's addresses from all others."""

from functools import lru_cache
from ipaddress import IPv6Address, ip_address


@lru_cache(maxsize=256)
def is_loopback(host: str) -> bool:
    """Whether a host name or address, with no port, can only mean this machine."""
    try:
        address = ip_address(host)
    except ValueError:
        return host.lower().removesuffix(".").rpartition(".")[2] == "localhost"
    if isinstance(address, IPv6Address) and address.ipv4_mapped:
        return address.ipv4_mapped.is_loopback
    return address.is_loopback

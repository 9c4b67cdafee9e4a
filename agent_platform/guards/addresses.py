"""Decides which IP addresses a tenant's connection may reach."""

from collections.abc import Iterable
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# `is_global` passes these, in all versions of Python or in some.
_NOT_PUBLIC = [
    ip_network("100.64.0.0/10"),  # carrier-grade NAT
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),  # protocol assignments
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2002::/16"),  # 6to4, which wraps any IPv4 address
    ip_network("3fff::/20"),  # documentation
]


def may_reach(host: str, address: str, allow: Iterable[str]) -> bool:
    """Return whether this address of `host` is public, or allowed by name, address or network in `allow`."""
    ip = _destination(ip_address(address))
    return _is_public(ip) or any(_matches(entry, host, ip) for entry in allow)


def _destination(ip: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    """Return the IPv4 address that a mapped or NAT64 address leads to, and any other unchanged."""
    if isinstance(ip, IPv6Address) and (ip.ipv4_mapped is not None or ip in _NAT64):
        return IPv4Address(ip.packed[-4:])
    return ip


def _is_public(ip: IPv4Address | IPv6Address) -> bool:
    return (
        ip.is_global
        and not ip.is_multicast
        and (ip.version == 4 or ip in _GLOBAL_UNICAST)
        and not any(ip in network for network in _NOT_PUBLIC)
    )


def _matches(entry: str, host: str, ip: IPv4Address | IPv6Address) -> bool:
    try:
        return ip in ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return entry.lower().rstrip(".") == host.lower().rstrip(".")

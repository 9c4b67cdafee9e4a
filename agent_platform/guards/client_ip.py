"""Finds a request's IP address, for the limits that go by address."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from django.conf import settings
from django.http import HttpRequest


def sender_of(request: HttpRequest) -> IPv4Address | IPv6Address | None:
    """Return the nearest hop that isn't a trusted proxy. It could have forged those beyond it."""
    proxies = [ip_network(entry, strict=False) for entry in settings.AGENT_TRUSTED_PROXIES]
    hops = [*request.headers.get("X-Forwarded-For", "").split(","), request.META.get("REMOTE_ADDR", "")]
    sender = None
    for hop in reversed(hops):
        try:
            address = ip_address(hop.strip())
        except ValueError:
            break
        sender = getattr(address, "ipv4_mapped", None) or address
        if not any(sender in network for network in proxies):
            break
    return sender

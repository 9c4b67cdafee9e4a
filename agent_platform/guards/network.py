"""Opens TCP connections to hosts that a tenant chose, for any protocol.

A name is resolved once, and the socket goes to the very address that was checked, so a second answer from
DNS cannot lead it elsewhere.
"""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Address
from time import monotonic

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.db import pool
from agent_platform.domains import ascii_domain
from agent_platform.errors import PlatformError
from agent_platform.guards import resolver
from agent_platform.guards.addresses import may_reach

DEFAULT_SECONDS = 30.0
# So that one silent address leaves time for a host's next.
SECONDS_PER_ADDRESS = 10.0

_HOST = re.compile(r"[\w.:-]+", re.ASCII)


class Unreachable(PlatformError):
    """The look-up or the connection failed, so nothing was sent. `cause` is a phrase that says why."""

    def __init__(self, place: str, error: Exception) -> None:
        self.cause = cause_of(error)
        message = _("%(place)s cannot be reached: %(cause)s. Check the address, and that its server is up.")
        message %= {"place": place, "cause": self.cause}
        super().__init__("OUTBOUND_UNREACHABLE", message, status=502, retryable=True)


def connect(host: str, port: int, *, deadline: float | None = None, trusted: bool = False) -> socket.socket:
    """Return a socket that is connected to an allowed address of the host, or raise PlatformError.

    `deadline` is a time of `time.monotonic`, and the socket's timeout is what is left of it. `trusted` skips
    the address check, for a host that the operator gave.
    """
    if not 0 < port < 65536:
        message = _("There is no port %(port)d. Choose one from 1 to 65535.")
        raise PlatformError("OUTBOUND_REQUEST_INVALID", message % {"port": port})
    deadline = _or_default(deadline)
    *others, last = allowed_addresses(host, deadline=deadline, trusted=trusted)
    for address in others:
        with suppress(OSError):
            return _open(address, port, deadline)
    try:
        return _open(last, port, deadline)
    except OSError as error:
        name = _dns_name(host)
        raise Unreachable(f"[{name}]:{port}" if ":" in name else f"{name}:{port}", error) from None


def allowed_addresses(host: str, *, deadline: float | None = None, trusted: bool = False) -> list[str]:
    """Return the host's addresses that may be reached, of which there is at least one, or raise as `connect`.

    This is for a library that opens its own socket. Give it an address to connect to, and the host's name
    only to check the certificate against.
    """
    name = _dns_name(host)
    pool.release()
    try:
        found = _resolve(name, seconds_until(_or_default(deadline)))
    except OSError as error:
        raise Unreachable(name, error) from None
    if allowed := [each for each in found if trusted or may_reach(name, each, settings.AGENT_OUTBOUND_ALLOW)]:
        return allowed
    message = _("%(host)s is not a public address. The operator can add it to AGENT_OUTBOUND_ALLOW.")
    raise PlatformError("OUTBOUND_ADDRESS_REFUSED", message % {"host": name}, status=403)


def seconds_until(deadline: float) -> float:
    """Return the timeout for a socket's next operation, or raise TimeoutError if the deadline has passed."""
    if (seconds := deadline - monotonic()) <= 0:
        raise TimeoutError
    return seconds


def cause_of(error: Exception) -> str:
    """Return a phrase for a network failure, to go within a sentence."""
    if isinstance(error, TimeoutError):
        return _("the time ran out")
    return str(error).rstrip(".") or type(error).__name__


def _or_default(deadline: float | None) -> float:
    return monotonic() + DEFAULT_SECONDS if deadline is None else deadline


def _dns_name(host: str) -> str:
    """Return the host as DNS spells it, and an IPv6 address without its brackets."""
    with suppress(ValueError):
        name = ascii_domain(host[1:-1] if host.startswith("[") and host.endswith("]") else host)
        if _HOST.fullmatch(name) and name.count(":") != 1:
            return name
    # It isn't shown, as a URL that was pasted here may hold a password.
    message = _("The host is not valid. Give only its name or address, with no scheme, port, path or space.")
    raise PlatformError("OUTBOUND_REQUEST_INVALID", message)


def _resolve(host: str, seconds: float) -> list[str]:
    with suppress(ValueError):
        return [str(IPv4Address(host))]
    return resolver.addresses_of(host, seconds)


def _open(address: str, port: int, deadline: float) -> socket.socket:
    opened = socket.create_connection((address, port), min(seconds_until(deadline), SECONDS_PER_ADDRESS))
    try:
        opened.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        opened.settimeout(seconds_until(deadline))
    except OSError:
        opened.close()
        raise
    return opened

"""Normalise the hosts to which a secret may be sent, or on which a model may make up addresses."""

import re
from collections.abc import Iterable
from ipaddress import ip_address

from django.utils.translation import gettext as _

from agent_platform.domains import ascii_domain
from agent_platform.errors import PlatformError

_NAME = re.compile(r"[a-z0-9_-]+(\.[a-z0-9_-]+)*")


def canonical_host(text: str) -> str | None:
    """Return the canonical spelling of a host name or address, or None if the text is neither."""
    try:
        host = ascii_domain(text.strip()).lower().removesuffix(".")
    except ValueError:
        return None
    try:
        return str(ip_address(host.removeprefix("[").removesuffix("]")))
    except ValueError:
        return host if _NAME.fullmatch(host) else None


def checked_hosts(texts: Iterable[str]) -> list[str]:
    hosts = []
    for text in texts:
        host = canonical_host(text)
        if host is None:
            raise PlatformError(
                "SECRET_INVALID",
                _(
                    "%(text)r is not a host. Write it as in api.example.com, "
                    "with no scheme, port, path or wildcard."
                )
                % {"text": text},
            )
        hosts.append(host)
    return list(dict.fromkeys(hosts))

"""Shares the web server's connections: each request, stream and socket holds a place while it is open.

Tenants share three quarters of the connections. Strangers get what tenants leave, and take nothing from
them. The rest is for clients that have yet to say who they are, or to hear that they are refused.
"""

import logging
from collections.abc import MutableMapping
from functools import cache
from typing import Any

from cachetools import TTLCache
from django.utils.translation import gettext as _

from agent_platform import capacity
from agent_platform.api import callers
from agent_platform.errors import PlatformError
from agent_platform.fair_share import Holdings, Share

logger = logging.getLogger(__name__)

RETRY_SECONDS = 2
PLACED = "agent_platform.placed"
"""The key in the ASGI scope that says whether its request holds a place."""

_warned: TTLCache[object, bool] = TTLCache(1000, ttl=60)


class Place:
    """One request's place. Only the event loop may use it."""

    def __init__(self, scope: MutableMapping[str, Any]) -> None:
        self._scope = scope
        self.share: Share | None = None

    def take(self, share: Share, *, regardless: bool = False) -> bool:
        """Hold a place in this share, instead of any other. Return False if the share has too many."""
        if share != self.share:
            self.leave()
            holdings = _holdings(share)
            if regardless or holdings.allows(share):
                holdings.add(share)
                self.share, self._scope[PLACED] = share, True
        return self.share is not None

    def leave(self) -> None:
        if self.share:
            _holdings(self.share).remove(self.share)
            self.share, self._scope[PLACED] = None, False


def too_many(share: Share) -> PlatformError:
    """Return the refusal of a caller who has no place, and log it."""
    if not callers.is_tenant(share):
        return busy(share)
    warn_once(f"Tenant {share.tenant} has too many requests open, and more are refused.")
    message = _("Your tenant has too many requests open at once. Nothing was done. Try again shortly.")
    return PlatformError("TOO_MANY_REQUESTS", message, status=429, data={"retryAfter": RETRY_SECONDS})


def busy(share: Share) -> PlatformError:
    """Return the refusal of a request that the server cannot get to, and log it."""
    whose = f"tenant {share.tenant}" if callers.is_tenant(share) else "callers who are not yet authenticated"
    warn_once(f"The web server is overloaded, and refuses requests of {whose}.")
    message = _("The server is too busy to take this request. Nothing was done. Try again shortly.")
    return PlatformError("SERVER_BUSY", message, status=503, data={"retryAfter": RETRY_SECONDS})


def warn_once(message: str) -> None:
    """Log a warning, unless it was logged within the last minute."""
    if message not in _warned:
        _warned[message] = True
        logger.warning(message)


def _holdings(share: Share) -> Holdings:
    tenants, strangers = _all_holdings()
    if callers.is_tenant(share):
        return tenants
    strangers.size = capacity.web_clients() * 7 // 8 - tenants.total
    return strangers


@cache
def _all_holdings() -> tuple[Holdings, Holdings]:
    clients = capacity.web_clients()
    return Holdings(clients * 3 // 4), Holdings(clients * 7 // 8, reserve=clients // 16)

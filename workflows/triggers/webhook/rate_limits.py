"""The webhooks' rate limits, counted in the cache, which all processes share."""

from math import ceil
from time import time

from django.conf import settings
from django.core.cache import cache
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.errors import PlatformError
from agent_platform.guards.client_ip import sender_of
from agent_platform.pubsub import warn_of_outage
from workflows.models import Definition

WINDOW_SECONDS = 60
REFUSALS = 60
OUTAGE_RETRY_SECONDS = 10


def count_refusal(request: HttpRequest) -> None:
    message = _("This address has had more than %(limit)d requests refused in a minute.")
    _count(f"refused:{sender_of(request)}", REFUSALS, message)


def count_delivery(definition: Definition, limit: int) -> None:
    message = _("This webhook takes %(limit)d deliveries a minute.")
    _count(f"verified:{definition.tenant_id}:{definition.code}", limit, message)


def _count(name: str, limit: int, message: str) -> None:
    """Count a request, and refuse it over the limit. A window opens with its first request.

    `add` and `incr` are atomic, so no request goes uncounted.
    """
    if not settings.AGENT_WEBHOOK_RATE_LIMIT:
        return
    try:
        now = time()
        opened = cache.get_or_set(f"webhook:{name}", now, WINDOW_SECONDS) or now
        counter = f"webhook:{name}:{opened}"
        cache.add(counter, 0, 2 * WINDOW_SECONDS)
        count = cache.incr(counter)
    except Exception as error:
        warn_of_outage("Webhooks are refused, because they cannot be counted", error)
        raise PlatformError(
            "WEBHOOK_LIMITER_UNAVAILABLE",
            _("The server cannot take deliveries just now. Send it again shortly."),
            status=503,
            data={"retryAfter": OUTAGE_RETRY_SECONDS},
        ) from None
    if count > limit:
        seconds = min(max(ceil(opened + WINDOW_SECONDS - now), 1), WINDOW_SECONDS)
        fix = _("Send it again in %(seconds)d s.") % {"seconds": seconds}
        raise PlatformError(
            "WEBHOOK_RATE_LIMITED",
            f"{message % {'limit': limit}} {fix}",
            status=429,
            data={"retryAfter": seconds},
        )

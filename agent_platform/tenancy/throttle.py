"""Limits on failed logins.

An attempt is stored before its password is checked, so a burst of them gains nothing. A limit by name would
let a stranger lock a member out, so a browser in which they have logged in before is counted by itself.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from ipaddress import IPv6Address, IPv6Network
from math import ceil
from secrets import token_hex

from django.conf import settings
from django.db.models import Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import ngettext

from agent_platform import clock
from agent_platform.errors import PlatformError
from agent_platform.guards.client_ip import sender_of
from agent_platform.tenancy.models import LoginAttempt

WINDOW = timedelta(minutes=15)
FOR_NAME_AT_SOURCE, FOR_NAME, FOR_ADDRESS = 5, 25, 50
COOKIE, COOKIE_AGE = "known_browser", timedelta(days=365)


@contextmanager
def attempt(request: HttpRequest, username: str) -> Iterator[None]:
    """Count a login attempt, or refuse it past a limit.

    The block checks the password, and raises if wrong.
    """
    browser = request.get_signed_cookie(COOKIE, None, salt=_salt(username), max_age=COOKIE_AGE)
    source = browser or _address(request)
    own = Q(username=username, source=source)
    limits = [(own, FOR_NAME_AT_SOURCE)]
    if not browser:
        limits += [(Q(username=username), FOR_NAME), (Q(source=source), FOR_ADDRESS)]

    now, attempts = clock.now(), LoginAttempt.objects
    _forget(attempts.filter(time__lte=now - WINDOW))
    this = attempts.create(username=username, source=source, time=now)
    others = attempts.exclude(pk=this.pk).order_by("-time").values_list("time", flat=True)
    if blocking := [time for which, limit in limits for time in others.filter(which)[limit - 1 : limit]]:
        this.delete()
        raise _refusal(max(blocking) + WINDOW - now)
    yield
    _forget(attempts.filter(own))


def remember_browser(response: HttpResponse, username: str) -> None:
    response.set_signed_cookie(
        COOKIE,
        token_hex(16),
        salt=_salt(username),
        max_age=COOKIE_AGE,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )


def _salt(username: str) -> str:
    """Return the cookie's salt, which makes it valid for this user name only."""
    return f":{username}"


def _address(request: HttpRequest) -> str:
    sender = sender_of(request)
    # One subscriber holds a whole /64.
    return str(IPv6Network((int(sender), 64), strict=False) if isinstance(sender, IPv6Address) else sender)


def _forget(attempts: QuerySet[LoginAttempt]) -> None:
    # By key, because MySQL could deadlock two deletes that go by different indexes.
    LoginAttempt.objects.filter(pk__in=list(attempts.values_list("pk", flat=True)[:500])).delete()


def _refusal(wait: timedelta) -> PlatformError:
    seconds = max(ceil(wait.total_seconds()), 1)
    minutes = ceil(seconds / 60)
    message = ngettext(
        "There have been too many failed logins. Try again in %(minutes)d minute.",
        "There have been too many failed logins. Try again in %(minutes)d minutes.",
        minutes,
    )
    return PlatformError(
        "LOGIN_THROTTLED", message % {"minutes": minutes}, status=429, data={"retryAfter": seconds}
    )

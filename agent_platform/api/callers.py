"""Recognises whose request has arrived, without the database, so that it can queue in that tenant's share.

Only credentials that have been proven before are recognised. That decides a request's place in the queue
and nothing else: its view authenticates it all the same. Whoever is not recognised is a stranger, and all
strangers together count as one tenant.
"""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, nullcontext, suppress
from hashlib import sha256
from typing import Any

from cachetools import TTLCache
from django.conf import settings
from django.db import Error
from django.http import HttpRequest, HttpResponse, parse_cookie

from agent_platform.api.health import PROBES
from agent_platform.fair_share import Share, charged_to
from agent_platform.tenancy.logins import Login, bearer_token
from agent_platform.tenancy.models import User

Recogniser = Callable[[HttpRequest], Share | None]

# Strangers at one address, such as a proxy's, queue apart by what they ask for, but in no more lines.
LINES_PER_ADDRESS = 16

# A revoked credential is forgotten at its first answer, or in time if it never lets a request finish.
_members: TTLCache[bytes, Share] = TTLCache(20_000, ttl=600)
_lock = threading.Lock()
_recognisers: dict[str, Recogniser] = {}


def register(prefix: str, recogniser: Recogniser) -> None:
    """Have a function recognise the callers of the paths with this prefix. It runs on the event loop."""
    _recognisers[prefix] = recogniser


def recognise(request: Any) -> Share:
    """Return the share in which a request queues."""
    scope, path = request.scope, request.path_info
    address = request.META.get("REMOTE_ADDR", "")
    if path in PROBES:
        return Share(path, address)
    recogniser = next((each for prefix, each in _recognisers.items() if path.startswith(prefix)), None)
    if share := recogniser(request) if recogniser else member(scope):
        return share
    return Share(None, f"{address} {hash((path, *_credentials(scope))) % LINES_PER_ADDRESS}")


def member(scope: Mapping[str, Any]) -> Share | None:
    """Return the share of the member whose token or session the headers have, if that is known."""
    with _lock:
        return next(filter(None, map(_members.get, _credentials(scope))), None)


def peek(request: Any, size: int) -> bytes:
    """Return the start of a request's body, and leave all of it for the view to read."""
    start: bytes = request._stream.read(size)
    request._stream.seek(0)
    return start


def is_tenant(share: Share) -> bool:
    return isinstance(share.tenant, int)


def share_of(tenant_id: int | None, user_id: int) -> Share:
    """Return a member's share. One member's flood does not hold up the others of the tenant."""
    return Share(tenant_id or 0, f"member {user_id}")


def remember(request: HttpRequest, credential: str, user: User) -> None:
    """Note that a request's token or session key has proven to be this member's."""
    share = vars(request)["proven_share"] = share_of(user.tenant_id, user.pk)
    with _lock:
        _members[_digest(credential)] = share


def authenticate(request: HttpRequest) -> Share | None:
    """Return the share that the token or session of a request proves, where no middleware has seen it."""
    authorization, key = (
        request.headers.get("Authorization", ""),
        request.COOKIES.get(settings.SESSION_COOKIE_NAME),
    )
    if user := Login(authorization, key).user():
        remember(request, bearer_token(authorization) or key or "", user)
    return settle(request)


def proven(request: HttpRequest, share: Share) -> AbstractContextManager[None]:
    """Note whose a request has proven to be, and return a block whose work is charged to that tenant."""
    vars(request)["proven_share"] = share
    return charged_to(Share(share.tenant))


def settle(request: Any) -> Share | None:
    """Return the share that an answered request proved. If none, forget its credentials: they have ended."""
    share: Share | None = vars(request).get("proven_share")
    if share is None and request.path_info not in PROBES:
        with _lock:
            for digest in _credentials(request.scope):
                _members.pop(digest, None)
    return share


def middleware(get_response: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    """Charge the request of a member who is logged in to their tenant."""

    def respond(request: HttpRequest) -> HttpResponse:
        tenant_id = None
        # If the database is busy or away, it is for the view to say so.
        with suppress(Error):
            if (key := request.session.session_key) and isinstance(user := request.user, User):
                remember(request, key, user)
                tenant_id = user.tenant_id
        with charged_to(Share(tenant_id)) if tenant_id else nullcontext():
            return get_response(request)

    return respond


def _credentials(scope: Mapping[str, Any]) -> Iterator[bytes]:
    headers = dict(scope.get("headers", ()))
    if token := bearer_token(headers.get(b"authorization", b"").decode("latin-1")):
        yield _digest(token)
    if key := parse_cookie(headers.get(b"cookie", b"").decode("latin-1")).get(settings.SESSION_COOKIE_NAME):
        yield _digest(key)


def _digest(credential: str) -> bytes:
    return sha256(credential.encode(errors="replace")).digest()

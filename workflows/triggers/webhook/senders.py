"""Recognises a webhook's true sender on arrival, so that strangers at its path don't queue in its share."""

import threading
from functools import partial
from typing import Any, NamedTuple

from cachetools import LRUCache, TTLCache
from django.conf import settings
from django.dispatch import receiver
from django.http import HttpRequest
from django.utils import translation
from django.utils.translation import gettext as _

from agent_platform import threads
from agent_platform.api import callers
from agent_platform.api.body_limit import WEBHOOKS
from agent_platform.fair_share import Share
from agent_platform.signals import request_turned_away
from workflows.models import Definition
from workflows.triggers import starting
from workflows.triggers.webhook import signatures


class _Webhook(NamedTuple):
    definition: Definition
    auth_type: str | None
    key: bytes


_by_path: LRUCache[str, _Webhook] = LRUCache(4096)
_reported: TTLCache[int, bool] = TTLCache(10_000, ttl=60)
_lock = threading.Lock()


def share_of(definition: Definition) -> Share:
    return Share(definition.tenant_id, definition.code)


def remember(path: str, definition: Definition, auth_type: str | None, key: bytes) -> None:
    """Note how the webhook at a path verifies deliveries now. An empty key verifies none."""
    with _lock:
        _by_path[path] = _Webhook(definition, auth_type, key)


def forget(path: str) -> None:
    with _lock:
        _by_path.pop(path, None)


def _webhook_of(request: HttpRequest) -> _Webhook | None:
    if not request.path_info.startswith(WEBHOOKS):
        return None
    with _lock:
        return _by_path.get(request.path_info.removeprefix(WEBHOOKS).removesuffix("/"))


def _recognise(request: HttpRequest) -> Share | None:
    webhook = _webhook_of(request)
    if not (webhook and webhook.key):
        return None
    body = callers.peek(request, settings.AGENT_MAX_WEBHOOK_BYTES)
    is_verified = signatures.verified(webhook.auth_type, webhook.key, request.headers, iter([body]))
    return share_of(webhook.definition) if is_verified else None


@receiver(request_turned_away)
def _report(request: HttpRequest, **_signal: Any) -> None:
    """Tell the owner, once a minute. Some senders, such as GitHub, never send again."""
    if (webhook := _webhook_of(request)) and webhook.definition.pk not in _reported:
        _reported[webhook.definition.pk] = True
        with translation.override(settings.LANGUAGE_CODE):
            cause = _("More deliveries arrived at once than the server could take, and some were refused.")
            threads.start("webhook-refused", partial(starting.skip, webhook.definition, cause))


callers.register(WEBHOOKS, _recognise)

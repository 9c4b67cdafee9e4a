"""Recognises a webhook's true sender on arrival, so that strangers at its path don't queue in its share."""

import threading
from typing import NamedTuple

from cachetools import LRUCache
from django.conf import settings
from django.http import HttpRequest

from agent_platform.api import callers
from agent_platform.fair_share import Share
from workflows.models import Definition
from workflows.triggers.webhook import signatures

PREFIX = "/agent/webhook/"


class _Webhook(NamedTuple):
    share: Share
    auth_type: str | None
    key: bytes


_by_path: LRUCache[str, _Webhook] = LRUCache(10_000)
_lock = threading.Lock()


def share_of(definition: Definition) -> Share:
    return Share(definition.tenant_id, definition.code)


def remember(path: str, definition: Definition, auth_type: str | None, key: bytes) -> None:
    """Note how the webhook at a path verifies deliveries now. An empty key verifies none."""
    with _lock:
        _by_path[path] = _Webhook(share_of(definition), auth_type, key)


def forget(path: str) -> None:
    with _lock:
        _by_path.pop(path, None)


def _recognise(request: HttpRequest) -> Share | None:
    with _lock:
        webhook = _by_path.get(request.path_info.removeprefix(PREFIX).removesuffix("/"))
    if not (webhook and webhook.key):
        return None
    body = callers.peek(request, settings.AGENT_MAX_WEBHOOK_BYTES)
    is_verified = signatures.verified(webhook.auth_type, webhook.key, request.headers, iter([body]))
    return webhook.share if is_verified else None


callers.register(PREFIX, _recognise)

"""Limits a request's body in front of Django's ASGI handler, which reads all of it before any view runs."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext as _

from agent_platform.api import errors
from agent_platform.api.early_refusals import header_list, refusal
from agent_platform.errors import PlatformError
from agent_platform.guards.jsontext import check_size

Application = Callable[[Any, Any, Any], Awaitable[None]]

WEBHOOKS = "/agent/webhook/"
_CUT = "agent_platform.body_cut"


def limit_bodies(application: Application) -> Application:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        limit = _limit(scope.get("path", ""), headers.get(b"content-type", b""))
        declared = int(headers.get(b"content-length", 0))
        received = 0
        # A webhook's owner is told of a delivery that is too large, if its sender can be proven. A token
        # proves that without the body. A signature covers all of it, so it is spooled like an upload.
        is_webhook = scope.get("path", "").startswith(WEBHOOKS)
        has_token = is_webhook and b"x-webhook-token" in headers
        is_signed = is_webhook and any(b"-signature" in name for name in headers)
        allowance = max(limit, settings.AGENT_MAX_UPLOAD_BYTES) if is_signed else limit

        async def receive_within_limit() -> Any:
            nonlocal received
            if _CUT in scope:
                await asyncio.Future()  # Django listens for a disconnect, until it has answered.
            if declared <= allowance:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= allowance:
                    return message
            if has_token:
                scope[_CUT] = True
                return {"type": "http.request"}
            try:
                check_size(max(declared, received), _("The request body"), limit)
            except PlatformError as error:
                await _refuse(error, send, scope["path"])
            # Django takes this for a client that left: it drops what it has, and answers nothing.
            return {"type": "http.disconnect"}

        try:
            await application(scope, receive_within_limit if scope["type"] == "http" else receive, send)
        except OSError as error:
            # Django spools a large body to a file, before any view or middleware runs.
            if not (received and (no_room := errors.unavailable(error))):
                raise
            await _refuse(no_room, send, scope["path"])

    return limited


def was_cut(request: HttpRequest) -> bool:
    """Return whether a webhook's body was over the limit, and has been passed on truncated."""
    return _CUT in getattr(request, "scope", {})


def _limit(path: str, content_type: bytes) -> int:
    if path.startswith(WEBHOOKS):
        return settings.AGENT_MAX_WEBHOOK_BYTES
    if content_type.startswith(b"multipart/form-data"):
        return settings.AGENT_MAX_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


async def _refuse(error: PlatformError, send: Any, path: str) -> None:
    response = refusal(error, path)
    await send({"type": "http.response.start", "status": error.status, "headers": header_list(response)})
    await send({"type": "http.response.body", "body": response.content})

"""Django's ASGI handler takes in a whole body before any view runs, so the limit must stand before it."""

from collections.abc import Awaitable, Callable
from typing import Any

from django.conf import settings
from django.utils.translation import gettext as _

from agent_platform.api.envelope import failure
from agent_platform.errors import PlatformError
from agent_platform.guards.jsontext import check_size

Application = Callable[[Any, Any, Any], Awaitable[None]]


def limit_bodies(application: Application) -> Application:
    async def limited(scope: Any, receive: Any, send: Any) -> None:
        headers = dict(scope.get("headers", ()))
        limit = _limit(scope.get("path", ""), headers.get(b"content-type", b""))
        declared = int(headers.get(b"content-length", 0))
        received = 0

        async def receive_within_limit() -> Any:
            nonlocal received
            try:
                check_size(declared, _("The request body"), limit)
                message = await receive()
                received += len(message.get("body", b""))
                check_size(received, _("The request body"), limit)
            except PlatformError as error:
                await _refuse(error, send)
                # Django takes this for a client that left: it drops what it has, and answers nothing.
                return {"type": "http.disconnect"}
            return message

        await application(scope, receive_within_limit if scope["type"] == "http" else receive, send)

    return limited


def _limit(path: str, content_type: bytes) -> int:
    if path.startswith("/agent/webhook/"):
        return settings.AGENT_MAX_WEBHOOK_BYTES
    if content_type.startswith(b"multipart/form-data"):
        return settings.AGENT_MAX_UPLOAD_BYTES
    return settings.DATA_UPLOAD_MAX_MEMORY_SIZE


async def _refuse(error: PlatformError, send: Any) -> None:
    body = failure(error).content
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    await send({"type": "http.response.start", "status": error.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})
